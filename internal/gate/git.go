package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// ErrNoGit means that git is not installed, or that a folder is in no repository.
var ErrNoGit = errors.New("not a git repository")

// A Git runs the user's git outside the cage, with everything off that a
// repository could use to run code: hooks, filters, fsmonitor and transports.
// pawl uses only plumbing, which starts no diff driver.
type Git struct {
	dir string
	env []string
}

// Git returns the git of the repository around dir.
func (g *Gate) Git(dir string) Git { return g.gitAt(dir) }

// Git returns the git of a's workspace, for work that comes before any cage.
func (a Authority) Git() Git { return a.gitAt(a.Workspace) }

// GitOutside returns the git of the repository around dir, for use outside any run.
func GitOutside(environ []string, dir string) Git {
	return Authority{Workspace: dir, Environ: environ}.gitAt(dir)
}

func (a Authority) gitAt(dir string) Git {
	env := slices.DeleteFunc(a.hostEnv(), func(entry string) bool {
		// A git hook that starts pawl points these at its own repository.
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}, name)
	})
	return Git{dir, append(env, "GIT_OPTIONAL_LOCKS=0", "GIT_ALLOW_PROTOCOL=", "GIT_LITERAL_PATHSPECS=1", "LC_ALL=C")}
}

// Run returns the output of a git command that reads no file of the work tree.
func (g Git) Run(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	cmd := hostCommand(ctx, g.env, g.dir, "git", append([]string{"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"}, args...)...)
	if stdin != nil {
		cmd.Stdin = bytes.NewReader(stdin)
	}
	output, err := cmd.Output()
	failure, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound), failed && bytes.Contains(failure.Stderr, []byte("not a git repository")):
		return nil, ErrNoGit
	case failed:
		return output, &GitError{args[0], failure.ExitCode(), strings.TrimSpace(string(failure.Stderr))}
	}
	return output, err
}

// Unfiltered is Run for a command that converts between the work tree and the
// repository, and so would start the filters that git's settings name.
func (g Git) Unfiltered(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	keys, err := g.Run(ctx, nil, "config", "-z", "--name-only", "--get-regexp", `^filter\.`)
	if err != nil && !Negative(err) {
		return nil, err
	}
	g.env = slices.Clone(g.env)
	count := 0
	for key := range strings.FieldsFuncSeq(string(keys), func(r rune) bool { return r == 0 }) {
		// An empty value is no command, and false for "required".
		g.env = append(g.env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", count))
		count++
	}
	if count > 0 {
		g.env = append(g.env, fmt.Sprint("GIT_CONFIG_COUNT=", count))
	}
	return g.Run(ctx, stdin, args...)
}

// A GitError is a git command that failed.
type GitError struct {
	Command string
	Code    int
	Message string
}

func (e *GitError) Error() string { return "git " + e.Command + ": " + e.Message }

// Negative reports whether err is git's way to answer no: exit status 1.
func Negative(err error) bool {
	failure, ok := errors.AsType[*GitError](err)
	return ok && failure.Code == 1
}
