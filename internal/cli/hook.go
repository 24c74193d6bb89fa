package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/claudehook"
	"pawl/internal/engine"
	"pawl/internal/gate"
	"pawl/internal/githook"
)

// The programs that pawl has a hook for.
const (
	forClaude = "claude"
	forGit    = "git"
)

func (a *app) hook() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Verify each turn of Claude Code, or each git push",
		Long: "The hook runs pawl verify, with the flags that you give to install. Your other hooks go on running.\n" +
			"For hooks around pawl's own tool calls, use [[hooks]] in config.toml.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },

		Example: "  pawl hook install claude\n  pawl hook install git --check 'make lint'\n  pawl hook remove git",
	}
	run := &cobra.Command{Use: "run", Short: "Act as a hook; this is what install writes", Example: "  pawl hook run git -- \"$@\""}
	run.AddCommand(a.runClaudeHook(), a.runGitHook())
	cmd.AddCommand(a.installHook(), a.removeHook(), run)
	return cmd
}

// A hooking is what has become of a hook.
type hooking struct {
	Hook      string `json:"hook"`
	Path      string `json:"path"`
	Installed bool   `json:"installed"`
}

// onHook completes a command that names a hook. do returns what to tell the user.
func (a *app) onHook(cmd *cobra.Command, do func(_ *cobra.Command, h *hooking, workspace string, repo githook.Repository) (string, error)) *cobra.Command {
	cmd.ValidArgs, cmd.Args = []string{forClaude, forGit}, cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		workspace, repo, err := a.repository(cmd.Context())
		if err != nil {
			return err
		}
		h := hooking{Hook: args[0], Path: repo.Hook()}
		if h.Hook == forClaude {
			h.Path = claudehook.Settings(workspace)
		}
		words, err := do(cmd, &h, workspace, repo)
		if err != nil {
			return err
		}
		if a.json {
			return emit(a, h)
		}
		a.out.Linef("%s %s.", words, h.Path)
		return nil
	}
	return cmd
}

func (a *app) repository(ctx context.Context) (workspace string, repo githook.Repository, err error) {
	if workspace, err = engine.Workspace(a.dir); err == nil {
		repo, err = githook.Open(ctx, a.environ, workspace)
	}
	return workspace, repo, err
}

func (a *app) installHook() *cobra.Command {
	f := &orderFlags{}
	cmd := a.onHook(&cobra.Command{
		Use: "install claude|git", Short: "Add pawl's hook, or replace its flags", Example: "  pawl hook install claude",
	}, func(cmd *cobra.Command, h *hooking, workspace string, repo githook.Repository) (string, error) {
		order, err := f.order(a, cmd, nil)
		if err != nil {
			return "", err
		}
		command, err := hookLine(h.Hook, order)
		if err != nil {
			return "", err
		}
		h.Installed = true
		if h.Hook == forGit {
			return "Each push is now verified first, by", repo.Install(cmd.Context(), command)
		}
		return "From its next start here, Claude Code verifies each turn that changes the source, by", claudehook.Install(workspace, repo.Excludes(), command)
	})
	f.addChecks(cmd)
	return cmd
}

// hookLine returns the shell text that runs a hook on the terms of an order.
func hookLine(hook string, o engine.Order) (string, error) {
	quote := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
	self, err := gate.Self()
	words := []string{quote(self), "hook run", hook}
	if hook == forClaude {
		words = append(words, `-C "$CLAUDE_PROJECT_DIR"`)
	}
	for _, check := range o.Checks {
		words = append(words, "--check="+quote(check))
	}
	for _, path := range o.MayChange {
		words = append(words, "--may-change="+quote(string(path)))
	}
	for _, grant := range o.Choices.Grants {
		words = append(words, "--allow="+quote(grant.String()))
	}
	return strings.Join(words, " "), err
}

func (a *app) removeHook() *cobra.Command {
	return a.onHook(&cobra.Command{
		Use: "remove claude|git", Aliases: []string{"uninstall"}, Short: "Take pawl's hook out, and leave yours", Example: "  pawl hook remove git",
	}, func(_ *cobra.Command, h *hooking, workspace string, repo githook.Repository) (_ string, err error) {
		var found bool
		if h.Hook == forGit {
			found, err = repo.Remove()
		} else {
			found, err = claudehook.Remove(workspace, repo.Excludes())
		}
		if !found {
			return "There is no hook of pawl's in", err
		}
		return "Removed pawl's hook from", err
	})
}
