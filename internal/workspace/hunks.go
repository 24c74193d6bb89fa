package workspace

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"

	"pawl/internal/journal"
	"pawl/internal/tree"
)

// hunks are what the run has changed in one file and not yet committed.
type hunks struct {
	path     tree.Path
	from, to file
	fault    error // why they cannot be told, if they cannot
}

// hunks returns the run's whole change, and the part of it that no earlier
// commit of the run holds.
func (w *Workspace) hunks() (all []tree.Change, fresh []hunks, err error) {
	if err := w.delivered(); err != nil {
		return nil, nil, err
	}
	all = w.History.Changes()
	earlier, now := map[tree.Path]tree.Change{}, map[tree.Path]tree.Change{}
	for _, c := range w.landed.Changes {
		current := fileOnly(w.known(c.Path)) // The run may have taken its change back.
		earlier[c.Path], now[c.Path] = c, tree.Change{Path: c.Path, Before: current, After: current}
	}
	for _, c := range all {
		now[c.Path] = c
	}
	for _, path := range slices.Sorted(maps.Keys(now)) {
		h, err := w.hunksOf(now[path], earlier[path])
		if h.fault = err; err != nil || h.from.Entry != h.to.Entry {
			fresh = append(fresh, h)
		}
	}
	return all, fresh, nil
}

// delivered fails unless the run's change is in the user's folder.
func (w *Workspace) delivered() error {
	switch {
	case w.Baseline.Against:
		return errors.New("a review has no change of its own to commit")
	case len(w.undos)%2 == 1:
		return cannotCommit("run pawl undo again to bring it back, and resume", "the run's change has been undone")
	case !w.Baseline.Isolated || len(w.applied) > 0:
		return nil
	}
	plan, err := w.plan(w.origin.Workspace, w.gains(), w.gate.Limits.SnapshotFile)
	if err == nil && len(plan.Changes)+len(plan.Conflicts) > 0 {
		return cannotCommit("apply it first", "the run's change is not in your folder")
	}
	return err
}

// hunksOf returns c less what has been committed of it. It fails with
// errConflict if c holds lines of the user's.
func (w *Workspace) hunksOf(c, committed tree.Change) (h hunks, err error) {
	h.path = c.Path
	if h.to, err = w.load(c.Path, c.After); err != nil {
		return h, err
	}
	if h.from, err = w.load(c.Path, c.Before); err != nil {
		return h, err
	}
	if _, touched := w.theirs[c.Path]; touched && c.Before != c.After && c.After.Exists() {
		replayed := h.from
		for _, span := range w.spans[c.Path] {
			span.Before, span.After = fileOnly(span.Before), fileOnly(span.After)
			if replayed, err = w.step(replayed, span); err != nil {
				return h, err
			}
		}
		if replayed.Hash != h.to.Hash || w.adopted[c.Path] {
			return h, errConflict
		}
	}
	if committed.Path != "" {
		h.from, err = w.step(h.from, Change{Change: committed})
	}
	return h, err
}

func (h *History) load(path tree.Path, e tree.Entry) (file, error) {
	content, err := h.Content(path, e)
	return file{e, content}, err
}

// unparted explains why the hunks of path cannot be committed.
func unparted(path tree.Path, err error) error {
	switch {
	case errors.Is(err, errConflict):
		return cannotCommit(yourself, "the run's lines in %s cannot be parted from your uncommitted work", path)
	case errors.Is(err, journal.ErrNoBlob):
		return cannotCommit(yourself, "%s is too large for a snapshot", path)
	}
	return err
}

// restage returns what the hunks make of HEAD and of the user's index.
func (c *committer) restage(fresh []hunks) (head, index []Restaging, err error) {
	modes, _ := word(c.git.Run(c.ctx, nil, "config", "--type=bool", "core.fileMode")) // Unset is true.
	filters, err := c.filters(fresh)
	if err != nil {
		return nil, nil, err
	}
	for _, h := range fresh {
		t := c.files[h.path]
		var base, staged version
		if err = cmp.Or(h.fault, c.obstacle(h.path, filters[c.fromTop(h.path)])); err == nil {
			base, err = c.graft(h, t.base, modes != "false")
		}
		if staged = base; err == nil && t.staged != t.base {
			if staged = t.staged; h.to.Exists() { // What is staged outlives a deletion.
				staged, err = c.graft(h, t.staged, modes != "false")
			}
		}
		if err != nil && c.settled(h) {
			continue
		} else if err != nil {
			return nil, nil, unparted(h.path, err)
		}
		if base != t.base {
			head = append(head, Restaging{h.path, t.base, base})
		}
		if staged != t.staged {
			index = append(index, Restaging{h.path, t.staged, staged})
		}
	}
	return head, index, nil
}

// graft returns a version that git has, with h made to it.
func (c *committer) graft(h hunks, stock version, trustModes bool) (version, error) {
	if !h.to.Exists() {
		return "", nil
	}
	mode := gitMode(h.to.Entry)
	sameKind := stock != "" && h.to.IsLink() == (stock.mode() == "120000")
	switch unchanged := h.from.Exists() && gitMode(h.from.Entry) == mode; {
	case sameKind && (unchanged || !trustModes):
		mode = stock.mode()
	case !trustModes && !h.to.IsLink():
		mode = "100644"
	}
	id, err := c.graftContent(h, stock)
	return version(mode + " " + id), err
}

func (c *committer) graftContent(h hunks, stock version) (id string, err error) {
	var stored []byte
	if stock.is(h.from.Entry) {
		stored = h.from.content
	} else if stock != "" {
		if stored, err = c.blob(stock.id()); err != nil {
			return "", err
		}
	}
	// git converts neither a link nor a file that it already has with CRLF.
	conversion := "--path=" + string(c.fromTop(h.path))
	if h.to.IsLink() || bytes.Contains(stored, crlf) {
		conversion = "--no-filters"
	}
	to, err := c.store(h.to.content, conversion)
	switch {
	case err != nil, to == stock.id(), stock.is(h.from.Entry):
		return to, err
	case !h.from.Exists() && len(stored) == 0: // git add -N leaves an empty file.
		return to, nil
	case !h.from.Exists(), stock == "":
		return "", errConflict
	}
	from, err := c.store(h.from.content, conversion)
	switch {
	case err != nil, from == stock.id():
		return to, err
	case from == to:
		return stock.id(), nil
	case h.from.IsLink(), h.to.IsLink():
		return "", errConflict
	}
	base, err1 := c.blob(from)
	changed, err2 := c.blob(to)
	if err := errors.Join(err1, err2); err != nil {
		return "", err
	}
	merged, err := merge(base, stored, changed)
	if err != nil {
		return "", err
	}
	return c.store(merged, "--no-filters")
}

func (c *committer) blob(id string) ([]byte, error) {
	return c.git.Run(c.ctx, nil, "cat-file", "blob", id)
}

func (c *committer) store(content []byte, conversion string) (string, error) {
	return word(c.git.Unfiltered(c.ctx, content, "hash-object", "-w", "--stdin", conversion))
}
