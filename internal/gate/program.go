package gate

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/policy"
)

// exposed reports whether a role of this run could write at path.
func (g *Gate) exposed(path string) bool {
	return !filepath.IsAbs(path) || slices.ContainsFunc(append(g.Grants.Values(policy.Write), g.Workspace), func(top string) bool {
		return Within(path, top) || Within(resolve(path), resolve(top))
	})
}

// hostEnv returns the environment of a program that runs outside the cage. Its
// PATH lacks each folder that a role could plant a program in, such as that of
// an active virtual environment.
func (g *Gate) hostEnv() []string {
	dirs := slices.DeleteFunc(filepath.SplitList(Getenv(g.Environ)("PATH")), g.exposed)
	return append(slices.Clip(g.Environ), "PATH="+strings.Join(dirs, string(filepath.ListSeparator)))
}

// hostCommand returns a command of the user's own, found by the PATH in env.
func hostCommand(ctx context.Context, env []string, dir, name string, args ...string) *exec.Cmd {
	for _, folder := range filepath.SplitList(Getenv(env)("PATH")) {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			cmd := exec.CommandContext(ctx, path, args...)
			cmd.Dir, cmd.Env = dir, env
			return cmd
		}
	}
	return &exec.Cmd{Err: &exec.Error{Name: name, Err: exec.ErrNotFound}}
}
