package workspace

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/aymanbagabas/go-udiff"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

// A Plan carries a run's changes into a folder, or takes them out again, while
// keeping what the user has done there since.
type Plan struct {
	Changes   []Change
	Conflicts []tree.Path // the user's edits and the plan's cannot both be kept
	// Redo means that the plan takes back an earlier undo.
	Redo bool

	content map[tree.Hash][]byte // of both sides of Changes
}

// PlanUndo works out how to revert the run in the folder dir, or the last undo
// if there was one.
func (h *History) PlanUndo(dir string, maxSize int64) (Plan, error) {
	steps := map[tree.Path][]Change{}
	if len(h.undos) > 0 {
		for _, c := range h.undos[len(h.undos)-1].Changes {
			steps[c.Path] = []Change{reversed(c)}
		}
	} else {
		for path, spans := range h.spans {
			for _, c := range slices.Backward(spans) {
				steps[path] = append(steps[path], reversed(c))
			}
		}
	}
	plan, err := h.plan(dir, steps, maxSize)
	plan.Redo = len(h.undos)%2 == 1
	return plan, err
}

func reversed(c Change) Change {
	c.Before, c.After = c.After, c.Before
	return c
}

// plan works out what comes of making each path's steps in dir, in order.
func (h *History) plan(dir string, steps map[tree.Path][]Change, maxSize int64) (Plan, error) {
	plan := Plan{content: map[tree.Hash][]byte{}}
	for _, path := range slices.Sorted(maps.Keys(steps)) {
		standing := steps[path][0].Standing
		if standing > Ignored {
			continue
		}
		start, err := readFile(dir, path, maxSize)
		end := start
		for i := 0; i < len(steps[path]) && err == nil; i++ {
			end, err = h.step(end, steps[path][i])
		}
		switch {
		case errors.Is(err, errConflict) && standing == Ignored: // Such as a log that has grown since.
		case errors.Is(err, errConflict), err == nil && start.Entry != end.Entry && obstructed(dir, path, start, end, steps):
			plan.Conflicts = append(plan.Conflicts, path)
		case err != nil:
			return Plan{}, err
		case start.Entry != end.Entry:
			plan.content[start.Hash], plan.content[end.Hash] = start.content, end.content
			plan.Changes = append(plan.Changes, Change{tree.Change{Path: path, Before: start.Entry, After: end.Entry}, standing})
		}
	}
	return plan, nil
}

// obstructed reports whether putting end at path would take the place of
// something that no step accounts for: a folder's files, or a file above it.
func obstructed(dir string, path tree.Path, start, end file, steps map[tree.Path][]Change) bool {
	foreign := false
	if start.Mode.IsDir() && end.IsFile() {
		_ = fs.WalkDir(os.DirFS(dir), string(path), func(inner string, _ fs.DirEntry, _ error) error {
			foreign = foreign || steps[tree.Path(inner)] == nil
			return nil
		})
	}
	for above := path.Dir(); above != "." && end.Exists(); above = above.Dir() {
		info, err := os.Lstat(filepath.Join(dir, string(above)))
		foreign = foreign || err == nil && !info.IsDir() && steps[above] == nil
	}
	return foreign
}

var errConflict = errors.New("the changes conflict")

// A file is an entry with its content.
type file struct {
	tree.Entry
	content []byte
}

func readFile(dir string, path tree.Path, maxSize int64) (file, error) {
	for above := path.Dir(); above != "."; above = above.Dir() {
		if info, err := os.Lstat(filepath.Join(dir, string(above))); err == nil && !info.IsDir() {
			return file{}, nil // What lies behind a link is not at this path.
		}
	}
	info, err := os.Lstat(filepath.Join(dir, string(path)))
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return file{}, nil
	case err != nil:
		return file{}, err
	case info.IsDir():
		return file{Entry: tree.Entry{Mode: info.Mode()}}, nil
	case info.Size() > maxSize || info.Mode().Type()&^fs.ModeSymlink != 0:
		return file{}, errConflict // It could not be given back.
	}
	opened, err := open(dir, path, info.Mode())
	if err != nil {
		return file{}, err
	}
	defer opened.Close()
	content, err := io.ReadAll(opened)
	return file{tree.Of(info.Mode(), content), content}, err
}

// step makes the change c to a file that may not be as c found it.
func (h *History) step(now file, c Change) (file, error) {
	mode := now.Mode
	if mode == c.Before.Mode {
		mode = c.After.Mode
	}
	sameKind := func(e tree.Entry) bool { return now.Exists() == e.Exists() && now.Mode.Type() == e.Mode.Type() }
	switch {
	case sameKind(c.After) && now.Hash == c.After.Hash:
		now.Mode = mode
		return now, nil
	case sameKind(c.Before) && now.Hash == c.Before.Hash:
		content, err := h.Content(c.Path, c.After)
		if sameKind(c.After) {
			c.After.Mode = mode
		}
		return file{c.After, content}, err
	case !now.IsFile() || now.IsLink() || !sameKind(c.Before) || !sameKind(c.After) || !c.Standing.IsSource():
		return now, errConflict
	}
	from, err1 := h.Content(c.Path, c.Before)
	to, err2 := h.Content(c.Path, c.After)
	if err := cmp.Or(err1, err2); err != nil {
		return now, err
	}
	edits, ok := udiff.Merge(udiff.Lines(string(from), string(now.content)), udiff.Lines(string(from), string(to)))
	if !ok || isBinary(from) || isBinary(to) || isBinary(now.content) {
		return now, errConflict
	}
	merged, err := udiff.ApplyBytes(from, edits)
	return file{tree.Of(mode, merged), merged}, err
}

// Undo carries out a plan in the gate's workspace. Both sides of it are in the
// journal first, so the next undo can take it back, also after a crash.
func (h *History) Undo(g *gate.Gate, thread *journal.Thread, plan Plan) error {
	return h.carryOut(g, thread, gate.Undo, g.Workspace, plan, Undone{plan.Changes})
}

func (h *History) carryOut(g *gate.Gate, thread *journal.Thread, effect gate.Effect, dir string, plan Plan, fact event.Fact) error {
	for _, content := range plan.content {
		thread.Keep(content)
	}
	h.note(thread, fact)
	err := g.Change(thread, effect, dir, dir, func(f gate.Folder) error {
		for _, c := range slices.Backward(plan.Changes) {
			if err := h.put(f, c.Path, c.After); err != nil {
				return err
			}
		}
		return nil
	})
	return errors.Join(err, thread.Record())
}
