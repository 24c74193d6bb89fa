package cli

import (
	"cmp"
	"context"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/brief"
	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/policy"
	"pawl/internal/tomlfile"
	"pawl/internal/tree"
)

// choiceFlags are what a user can say when they start or resume a run.
type choiceFlags struct {
	engine.Choices
	roles, allow []string
}

func (f *choiceFlags) addAllow(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.allow, "allow", nil, "allow `WHAT`: write=PATH, read=PATH, net=HOST, net=registries, port=N, env=NAME,\npublish=FILTER, subscribe=FILTER, commit or release (repeatable)")
}

func (f *choiceFlags) addModels(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Model, "model", "", "every role's model, as `PROVIDER/ID`, or an outside agent: claude, codex or opencode")
	flags.StringArrayVar(&f.roles, "role", nil, "one role's model or outside agent, as `ROLE=PROVIDER/ID`; the roles are planner,\nimplementer, reviewer, fixer and, in an exec, agent (repeatable)")
	flags.IntVar(&f.MaxSteps, "max-steps", 0, "give each role at most `N` model calls, in place of the usual limits on steps and time")
	flags.Float64Var(&f.MaxCost, "max-cost", 0, "stop before a model call could take the run's cost over `USD`")
}

func (f *choiceFlags) parse(a *app, cmd *cobra.Command) (engine.Choices, error) {
	c := f.Choices
	if cmd.Flags().Changed("max-steps") && c.MaxSteps < 1 {
		return c, event.Usagef("--max-steps must be at least 1")
	}
	if cmd.Flags().Changed("max-cost") && (c.MaxCost <= 0 || math.IsNaN(c.MaxCost) || math.IsInf(c.MaxCost, 0)) {
		return c, event.Usagef("--max-cost must be an amount above 0")
	}
	c.Roles = map[policy.Role]string{}
	for _, entry := range f.roles {
		name, model, _ := strings.Cut(entry, "=")
		role, err := policy.ParseRole(name)
		if err != nil {
			return c, err
		}
		if c.Roles[role] = model; model == "" {
			return c, event.Usagef("--role %s names no model; write %s=PROVIDER/ID", entry, role)
		}
	}
	cwd, err := os.Getwd()
	if err != nil {
		return c, err
	}
	for _, entry := range f.allow {
		grant, err := policy.ParseGrant(entry, cwd, gate.Getenv(a.environ)("HOME"))
		if err != nil {
			return c, err
		}
		if target, err := filepath.EvalSymlinks(grant.Value); err == nil && (grant.Kind == policy.Read || grant.Kind == policy.Write) {
			grant.Value = target
		}
		c.Grants = append(c.Grants, grant)
	}
	return c, nil
}

// orderFlags are those of the commands that start work.
type orderFlags struct {
	choiceFlags
	request              delivery.Requested
	briefFile, taskFile  string
	mayChange, mayRemove []string
	junit, from, design  string
	detach, carryOn      bool
}

func (f *orderFlags) addChecks(cmd *cobra.Command) {
	f.addAllow(cmd)
	cmd.Flags().StringArrayVar(&f.request.Checks, "check", nil, "require that the shell command `CMD` passes (repeatable)")
	cmd.Flags().StringArrayVar(&f.mayChange, "may-change", nil, "let existing tests or check configuration at `PATH` change (repeatable)")
}

func (f *orderFlags) addBrief(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.briefFile, "brief", "", "take the criteria and checks from the TOML brief in `FILE`")
	cmd.Flags().StringVar(&f.junit, "junit", "", "also write the result to `FILE` as JUnit XML")
}

func (f *orderFlags) addTask(cmd *cobra.Command) {
	f.addModels(cmd)
	cmd.Flags().StringVar(&f.taskFile, "file", "", "read the task from `FILE`")
	cmd.Flags().BoolVar(&f.detach, "detach", false, "print the run's ID, and go on in the background")
}

func (f *orderFlags) addBase(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.request.Base, "base", "HEAD", "compare the working tree with the commit at which it forked from `REV`")
}

func (f *orderFlags) addMayRemove(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.mayRemove, "may-remove", nil, "let your uncommitted work at `PATH` be removed, and not put back (repeatable)")
}

// order returns what the flags ask for. args may hold the task.
func (f *orderFlags) order(a *app, cmd *cobra.Command, args []string) (o engine.Order, err error) {
	o.Requested, o.Design = f.request, f.design
	if f.design != "" {
		o.Task = "Build the design in " + filepath.Base(f.design)
	}
	if o.Workspace, err = engine.Workspace(a.dir); err != nil {
		return o, err
	}
	if o.Choices, err = f.parse(a, cmd); err != nil {
		return o, err
	}
	if o.MayChange, err = inside(o.Workspace, f.mayChange); err != nil {
		return o, err
	}
	if o.MayRemove, err = inside(o.Workspace, f.mayRemove); err != nil {
		return o, err
	}
	if f.junit != "" {
		o.JUnit, _ = filepath.Abs(f.junit) // parse has found the working directory.
		if info, err := os.Stat(filepath.Dir(o.JUnit)); err != nil || !info.IsDir() {
			return o, event.Usagef("--junit %s: there is no folder %s", f.junit, filepath.Dir(o.JUnit))
		}
	}
	if f.briefFile != "" {
		b, err := brief.Load(f.briefFile)
		if err != nil {
			return o, err
		}
		o.Brief = &b
	}
	if len(args) > 0 || f.taskFile != "" {
		o.Task, err = f.task(cmd.Context(), a, args)
	}
	return o, err
}

func (f *orderFlags) task(ctx context.Context, a *app, args []string) (string, error) {
	source := a.stdin
	switch {
	case len(args) > 0 && f.taskFile != "":
		return "", event.Usagef("give the task as an argument or with --file, not both")
	case len(args) > 0 && args[0] != "-":
		return args[0], nil
	case f.taskFile != "" && f.taskFile != "-":
		file, err := os.Open(f.taskFile)
		if err != nil {
			return "", event.Usagef("%v", err)
		}
		defer file.Close()
		source = file
	}
	saved, err := readAll(ctx, source, engine.MaxTask)
	if err != nil || len(saved) > engine.MaxTask { // The engine says that it is too long.
		return saved, err
	}
	task, err := tomlfile.Text(source.Name(), []byte(saved))
	return string(task), err
}

// readAll reads up to one byte past limit, unless ctx ends first.
func readAll(ctx context.Context, source io.Reader, limit int64) (string, error) {
	var content []byte
	done := make(chan error, 1)
	go func() {
		var err error
		content, err = io.ReadAll(io.LimitReader(source, limit+1))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if err != nil {
			return "", event.Usagef("%v", err)
		}
		return string(content), nil
	}
}

// inside returns paths from the workspace's top. Relative ones start there.
func inside(workspace string, names []string) (paths []tree.Path, err error) {
	for _, name := range names {
		rel := filepath.Clean(name)
		if filepath.IsAbs(name) {
			rel, _ = filepath.Rel(workspace, name) // Both are absolute.
		}
		if name == "" || !filepath.IsLocal(rel) {
			return nil, event.Usagef("%q is not in the workspace", name)
		}
		paths = append(paths, tree.Path(filepath.ToSlash(rel)))
	}
	return paths, nil
}

func (a *app) addBy(cmd *cobra.Command, by *string) {
	cmd.Flags().StringVar(by, "by", cmp.Or(gate.Getenv(a.environ)("USER"), "the owner"), "your `NAME`, for the record")
}

func parseID(word string) (event.ID, error) {
	id, err := strconv.ParseInt(word, 10, 64)
	if err != nil || id < 1 {
		return 0, event.Usagef("%q is no ID", word)
	}
	return event.ID(id), nil
}
