package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

// ErrStale means that a file has changed since its Plan was made.
var ErrStale = errors.New("has changed in the meantime; try again")

// A Plan carries a run's changes into a folder, or takes them out again, while
// keeping what the user has done there since.
type Plan struct {
	Changes   []Change
	Merged    []tree.Path // the files of Changes that hold the user's edits too
	Conflicts []tree.Path // the user's edits and the plan's cannot both be kept
	// Skipped stays as it is: files too large for a snapshot, and ignored files
	// that have changed since, such as a log.
	Skipped []tree.Path
	// Redo means that the plan takes back an earlier undo.
	Redo bool

	maxSize int64
	merges  [][]byte // the content that the journal does not hold yet
}

// changesByPath holds each path's changes, in order.
type changesByPath map[tree.Path][]Change

// plan works out what comes of making changes in dir, and writes nothing.
func (h *History) plan(dir string, changes changesByPath, maxSize int64) (Plan, error) {
	plan := Plan{maxSize: maxSize}
	uncopied := func(e tree.Entry) bool { return e.IsFile() && (e.Blob == tree.BlobID{} || e.Size > maxSize) }
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		standing := changes[path][0].Standing
		if !standing.isSourceOrIgnored() || h.latest[path].Standing == Secret {
			continue
		}
		start, err := readFile(dir, path, maxSize)
		end, merged := start, false
		for i := 0; i < len(changes[path]) && err == nil; i++ {
			c := changes[path][i]
			end, err = h.replay(end, c)
			merged = end.Hash != c.After.Hash
		}
		switch {
		case err != nil && slices.ContainsFunc(changes[path], func(c Change) bool { return uncopied(c.Before) || uncopied(c.After) }):
			plan.Skipped = append(plan.Skipped, path)
		case errors.Is(err, errConflict), errors.Is(err, errUncopyable):
			plan.refuse(path, standing)
		case err != nil:
			return Plan{}, err
		case start.Entry != end.Entry:
			plan.Changes = append(plan.Changes, Change{tree.Change{Path: path, Before: start.Entry, After: end.Entry}, standing})
			if merged {
				plan.Merged = append(plan.Merged, path)
			}
			if end.IsFile() && (merged || end.Hash == start.Hash) {
				plan.merges = append(plan.merges, end.content)
			}
		}
	}
	plan.dropObstructed(dir)
	return plan, nil
}

// refuse leaves a path out of the plan. That is a conflict unless the path is
// ignored.
func (p *Plan) refuse(path tree.Path, standing Standing) {
	if standing == Ignored {
		p.Skipped = append(p.Skipped, path)
	} else {
		p.Conflicts = append(p.Conflicts, path)
	}
}

// dropObstructed takes out the changes that would displace something for which the plan
// does not account: what a folder holds, or a file where a folder is needed.
func (p *Plan) dropObstructed(dir string) {
	after := map[tree.Path]tree.Entry{}
	for _, c := range p.Changes {
		after[c.Path] = c.After
	}
	stays := func(path tree.Path) bool {
		e, planned := after[path]
		return !planned || e.Exists()
	}
	for _, c := range slices.Backward(p.Changes) {
		if c.Before.Mode.IsDir() && !c.After.Mode.IsDir() {
			entries, err := os.ReadDir(filepath.Join(dir, string(c.Path)))
			if err != nil || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return stays(join(c.Path, e.Name())) }) {
				delete(after, c.Path)
				if c.After.Exists() {
					p.refuse(c.Path, c.Standing)
				}
			}
		} else if above := fileAbove(dir, c.Path); above != "" && !after[above].Mode.IsDir() {
			delete(after, c.Path)
			p.refuse(c.Path, c.Standing)
		}
	}
	p.Changes = slices.DeleteFunc(p.Changes, func(c Change) bool {
		_, planned := after[c.Path]
		return !planned
	})
	slices.Sort(p.Conflicts)
	slices.Sort(p.Skipped)
}

// replay makes the change c to a file that may no longer be as c found it, merging
// if need be. It fails with errConflict if both cannot be kept.
func (h *History) replay(now file, c Change) (file, error) {
	mode := now.Mode
	if mode == c.Before.Mode {
		mode = c.After.Mode
	}
	sameKind := func(e tree.Entry) bool { return now.Exists() == e.Exists() && now.Mode.Type() == e.Mode.Type() }
	switch {
	case sameKind(c.After) && (now.Hash == c.After.Hash || sameKind(c.Before) && c.Before.Hash == c.After.Hash):
		now.Mode = mode
		return now, nil
	case sameKind(c.Before) && now.Hash == c.Before.Hash:
		content, err := h.Content(c.Path, c.After)
		if sameKind(c.After) {
			c.After.Mode = mode
		}
		return file{c.After, content}, err
	case c.Before.Mode.IsDir() && c.After.Mode.IsDir():
		return now, nil // The mode of a folder that has gone is no one's concern.
	case !now.IsFile() || now.IsLink() || !sameKind(c.Before) || !sameKind(c.After) || !c.Standing.IsSource():
		return now, errConflict
	}
	from, err1 := h.Content(c.Path, c.Before)
	to, err2 := h.Content(c.Path, c.After)
	if err := cmp.Or(err1, err2); err != nil {
		return now, err
	}
	merged, err := merge(from, now.content, to)
	return file{tree.Of(mode, merged), merged}, err
}

// carryOut makes a plan's changes in the gate's workspace, after recording fact.
// Both sides of them are in the journal first, so they can be taken back, also
// after a crash.
func (h *History) carryOut(g *gate.Gate, thread *journal.Thread, effect gate.Effect, plan Plan, fact event.Fact) error {
	if len(plan.Changes) == 0 {
		return nil
	}
	for _, content := range plan.merges {
		thread.Keep(content)
	}
	for _, c := range plan.Changes {
		if c.Before.IsFile() {
			stageFile(thread, g.Workspace, c.Path, c.Before)
		}
	}
	if err := thread.Record(); err != nil {
		return err
	}
	if err := plan.checkFolder(g.Workspace); err != nil {
		return err
	}
	h.note(thread, fact)
	err := g.Change(thread, effect, g.Workspace, g.Workspace, func(f gate.Folder) error {
		for _, c := range slices.Backward(plan.Changes) {
			// A long plan leaves the user time to save a file.
			if c.Before.IsFile() && !c.After.Mode.IsDir() {
				if err := plan.checkFile(g.Workspace, c); err != nil {
					return err
				}
			}
			if err := h.put(f, c.Path, c.After); err != nil {
				return err
			}
		}
		return nil
	})
	return errors.Join(err, thread.Record())
}

// checkFolder checks that dir is still as the plan found it.
func (p Plan) checkFolder(dir string) error {
	again := Plan{Changes: slices.Clone(p.Changes)}
	again.dropObstructed(dir)
	if refused := slices.Concat(again.Conflicts, again.Skipped); len(refused) > 0 {
		return fmt.Errorf("%s %w", refused[0], ErrStale)
	}
	for _, c := range p.Changes {
		if err := p.checkFile(dir, c); err != nil {
			return err
		}
	}
	return nil
}

// checkFile fails with ErrStale unless c's path is still as the plan found it.
func (p Plan) checkFile(dir string, c Change) error {
	if now, err := readFile(dir, c.Path, p.maxSize); err != nil || now.Entry != c.Before {
		return fmt.Errorf("%s %w", c.Path, ErrStale)
	}
	return nil
}

func (s changesByPath) add(changes []Change) {
	for _, c := range changes {
		s[c.Path] = append(s[c.Path], c)
	}
}
