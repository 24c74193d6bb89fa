package gate

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/policy"
)

// exposed reports whether a role of this run could write at path.
func (a Authority) exposed(path string) bool {
	return !filepath.IsAbs(path) || slices.ContainsFunc(append(a.Grants.Values(policy.Write), a.Workspace), func(top string) bool {
		return policy.Within(path, top) || policy.Within(resolve(path), resolve(top))
	})
}

// hostEnv returns the environment of a program that runs outside the cage. Its
// PATH lacks each folder that a role could plant a program in, such as that of
// an active virtual environment.
func (a Authority) hostEnv() []string {
	dirs := slices.DeleteFunc(filepath.SplitList(Getenv(a.Environ)("PATH")), a.exposed)
	return append(slices.Clip(a.Environ), "PATH="+strings.Join(dirs, string(filepath.ListSeparator)))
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

// Installed reports whether the PATH in environ holds a program.
func Installed(environ []string, program string) bool {
	if filepath.IsAbs(program) {
		environ, program = []string{"PATH=" + filepath.Dir(program)}, filepath.Base(program)
	}
	return hostCommand(context.Background(), environ, "", program).Err == nil
}

// Self returns the absolute path by which this program was started. Links are
// kept, since an upgrade may move what they lead to.
func Self() (string, error) {
	path, err := exec.LookPath(os.Args[0])
	if err != nil {
		return os.Executable()
	}
	return filepath.Abs(path)
}
