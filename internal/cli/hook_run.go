package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"pawl/internal/claudehook"
	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/githook"
)

func (a *app) runClaudeHook() *cobra.Command {
	f := &orderFlags{}
	cmd := &cobra.Command{
		Use: forClaude, Short: "Answer the hook event of Claude Code's on stdin", Example: "  pawl hook run claude < event.json", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var reply claudehook.Reply
			order, err := f.order(a, cmd, nil)
			if err == nil {
				_, _, err = a.open()
			}
			if err == nil {
				reply, err = claudehook.Handle(cmd.Context(), a.engine, inMode(order, delivery.Verify), a.stdin)
			}
			if err != nil { // To Claude Code, exit 2 would mean: refuse the user's prompt.
				reply = claudehook.Unverified(err.Error())
			}
			return emit(a, reply)
		},
	}
	f.addChecks(cmd)
	f.addBase(cmd)
	return cmd
}

func (a *app) runGitHook() *cobra.Command {
	f := &orderFlags{}
	cmd := &cobra.Command{
		Use: forGit + " [REMOTE URL]", Short: "Verify the commits that git names on stdin", Example: "  pawl hook run git -- \"$@\"", Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			_, repo, err := a.repository(ctx)
			if err != nil {
				return err
			}
			meant, err := repo.MayChange(ctx)
			if err != nil {
				return err
			}
			f.mayChange = slices.Concat(f.mayChange, meant)
			order, err := f.order(a, cmd, nil)
			if err != nil {
				return err
			}
			return a.verifyPushes(ctx, repo, inMode(order, delivery.Verify))
		},
	}
	f.addChecks(cmd)
	return cmd
}

func (a *app) verifyPushes(ctx context.Context, repo githook.Repository, order engine.Order) error {
	pushes, err := repo.Pushes(ctx, a.stdin)
	if err != nil {
		return err
	}
	e, _, err := a.open()
	if err != nil {
		return err
	}
	for _, push := range pushes {
		a.err.Linef("pawl: verifying %.10s for %s, against %.10s", push.Commit, push.Ref, push.Base)
		err := repo.Verify(ctx, e, order, push, func(e *engine.Engine, o engine.Order) error {
			run, err := e.Begin(o)
			if err != nil {
				return err
			}
			return a.drive(ctx, run)
		})
		if errors.As(err, new(exit)) {
			a.err.Linef("pawl: the push is refused. If tests are meant to change: git -c pawl.mayChange=PATH push. To skip all hooks: git push --no-verify.")
		}
		if err != nil {
			return err
		}
	}
	return nil
}
