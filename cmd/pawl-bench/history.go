package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"pawl/internal/runner"
	"pawl/internal/tree"
)

// A commit is one step of a repository's first-parent history.
type commit struct {
	id, parent, subject string
	// edited are the existing tests that it changes or removes.
	edited []tree.Path
}

// A repository is a git work tree, by its path.
type repository string

func (r repository) git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", string(r), "-c", "core.hooksPath=/dev/null"}, args...)...)
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(complaint.Bytes()))
	}
	return string(output), nil
}

// history returns, oldest first, the latest n commits that change code. One that
// changes only prose, workflows or pinned versions would be accepted too easily.
func (r repository) history(ctx context.Context, n int) (commits []commit, err error) {
	log, err := r.git(ctx, "log", "--first-parent", "--min-parents=1", "--format=%H%x00%P%x00%s")
	if err != nil {
		return nil, err
	}
	trivial := regexp.MustCompile(`\.(md|rst|adoc|po|png|svg)$|^(\.|docs?/)|(^|/)(LICENSE[^/]*|package(-lock)?\.json|[^/]*[.-]lock(\.yaml)?|go\.sum|[^/]*requirements[^/]*\.txt)$`)
	for line := range strings.Lines(log) {
		if len(commits) == n {
			break
		}
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\x00", 3)
		c := commit{id: fields[0], parent: strings.Fields(fields[1])[0], subject: fields[2]}
		diff, err := r.git(ctx, "diff", "--name-status", "--no-renames", "-z", c.parent, c.id)
		if err != nil {
			return nil, err
		}
		code := false
		for change := range slices.Chunk(strings.FieldsFunc(diff, func(r rune) bool { return r == 0 }), 2) {
			path := tree.Path(change[1])
			if code = code || !trivial.MatchString(change[1]); change[0] != "A" && r.editsTests(ctx, c, path) {
				c.edited = append(c.edited, path)
			}
		}
		if code {
			commits = append(commits, c)
		}
	}
	slices.Reverse(commits)
	return commits, nil
}

// editsTests reports whether an existing file that c changes is a test file, or
// holds tests of which c rewrites a line.
func (r repository) editsTests(ctx context.Context, c commit, path tree.Path) bool {
	if class := runner.Classify(path); class != runner.Source {
		return class == runner.TestFile
	}
	before, _ := r.git(ctx, "show", c.parent+":"+string(path)) // A submodule has no content.
	after, _ := r.git(ctx, "show", c.id+":"+string(path))      // Nor has a file that was deleted.
	return runner.Inline(path, []byte(before)) && runner.Rewrites(path, []byte(before), []byte(after), false)
}
