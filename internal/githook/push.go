package githook

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strings"

	"pawl/internal/event"
	"pawl/internal/gate"
)

// A Push is one commit that a ref of the remote is to name.
type Push struct {
	Ref, Commit string
	// Base is where the commit leaves what has been pushed before. It is the
	// commit itself where they have nothing in common.
	Base string
}

// Pushes reads what git tells a pre-push hook. It leaves out deletions and tags
// of things that are no commits.
func (r Repository) Pushes(ctx context.Context, refs io.Reader) (pushes []Push, _ error) {
	lines := bufio.NewScanner(refs)
	for lines.Scan() {
		u, err := parseUpdate(lines.Text())
		if err != nil {
			return nil, err
		}
		commit, err := r.commit(ctx, u.object)
		if err != nil {
			return nil, err
		}
		if commit == "" {
			continue
		}
		base, err := r.base(ctx, commit, u.replaced)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(pushes, func(p Push) bool { return p.Commit == commit && p.Base == base }) {
			pushes = append(pushes, Push{u.ref, commit, base})
		}
	}
	return pushes, lines.Err()
}

// An update has a ref of the remote name an object in place of another.
type update struct{ object, ref, replaced string }

// parseUpdate reads from the end, since the first field is as the user typed it.
// A ref can hold any space but ASCII's.
func parseUpdate(line string) (update, error) {
	fields := strings.Split(line, " ")
	n := len(fields)
	if n < 4 {
		return update{}, event.Usagef("%q is not what git tells a pre-push hook", line)
	}
	return update{fields[n-3], fields[n-2], fields[n-1]}, nil
}

// commit returns the commit that an object leads to, or nothing.
func (r Repository) commit(ctx context.Context, object string) (string, error) {
	commit, err := ask(ctx, r.git, "rev-parse", "--verify", "--quiet", "--end-of-options", object+"^{commit}")
	if gate.Negative(err) {
		return "", nil
	}
	return commit, err
}

// base returns the commit's fork from what the ref names now or, for a new ref,
// from the branches of the remotes.
func (r Repository) base(ctx context.Context, commit, replaced string) (string, error) {
	known, err := r.commit(ctx, replaced)
	if err == nil && known == "" {
		known, err = ask(ctx, r.git, "rev-list", "--boundary", commit, "--not", "--remotes")
		known = boundary(known)
	}
	if err != nil || known == "" {
		return commit, err
	}
	fork, err := ask(ctx, r.git, append([]string{"merge-base", commit}, strings.Fields(known)...)...)
	if gate.Negative(err) {
		return commit, nil
	}
	return fork, err
}

// boundary returns the commits that rev-list marks as such.
func boundary(list string) string {
	var commits []string
	for word := range strings.FieldsSeq(list) {
		if commit, marked := strings.CutPrefix(word, "-"); marked {
			commits = append(commits, commit)
		}
	}
	return strings.Join(commits, " ")
}

// MayChange returns the paths of git's setting pawl.mayChange, by which a user
// says of one push that its tests are meant to change.
func (r Repository) MayChange(ctx context.Context) ([]string, error) {
	values, err := ask(ctx, r.git, "config", "-z", "--get-all", "pawl.mayChange")
	if gate.Negative(err) {
		return nil, nil
	}
	return strings.FieldsFunc(values, func(c rune) bool { return c == 0 }), err
}

// Holds reports whether the working tree is exactly the commit, ignored files aside.
func (r Repository) Holds(ctx context.Context, commit string) (bool, error) {
	if head, err := r.commit(ctx, "HEAD"); head != commit || err != nil {
		return false, err
	}
	files, err := ask(ctx, r.git, "ls-files", "-v", "-z")
	for file := range strings.FieldsFuncSeq(files, func(c rune) bool { return c == 0 }) {
		if file[0] != 'H' { // git has been told not to look at it.
			return false, nil
		}
	}
	if err != nil {
		return false, err
	}
	status, err := r.git.Unfiltered(ctx, nil, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty")
	return len(status) == 0 && err == nil, err
}
