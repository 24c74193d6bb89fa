package tool

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/gate"
	"pawl/internal/text"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// A Kit is the tools of one role, at one desk. It is not safe for concurrent use.
type Kit struct {
	gate      *gate.Gate
	workspace *workspace.Workspace
	desk      *workspace.Desk
	// Room returns how many bytes of text a result may have now.
	Room func() int

	seen  map[string]tree.Hash // files, as the role last saw or wrote them
	shown map[tree.Path]bool   // workspace files that it has read, or seen the diff of
	exits map[tree.Hash]int    // the last status of each command
	jobs  []*job
}

// NewKit returns the kit of the role at desk.
func NewKit(w *workspace.Workspace, desk *workspace.Desk) *Kit {
	return &Kit{
		gate: w.Gate(), workspace: w, desk: desk, Room: func() int { return MaxResult },
		seen: map[string]tree.Hash{}, shown: map[tree.Path]bool{}, exits: map[tree.Hash]int{},
	}
}

// Tools returns what every role has.
func (k *Kit) Tools() []Tool {
	return []Tool{
		New("bash", "Run a command in a fresh shell in the workspace, with no terminal or stdin.", k.bash),
		New("job", "Read the new output of a background command, wait for it or stop it. Without an id, list them.", k.job),
		New("read", "Read a text file in pages, an image, or a folder's listing.", k.read),
		New("edit", "Replace text in a file. Each old must match exactly once; all edits apply or none.", k.edit),
		New("write", "Create a file, or replace one that you have read.", k.write),
	}
}

// room leaves space for the lines that a result adds to its text.
func (k *Kit) room() int { return k.Room() * 7 / 8 }

// act has do make a result while the camera watches, and adds what that saw.
func (k *Kit) act(ctx context.Context, do func() (Result, error)) (r Result, err error) {
	report, err := k.desk.Do(ctx, func() (err error) {
		r, err = do()
		return err
	})
	r.Changed = len(report.Changed) > 0
	if told := Tell(report); told != "" {
		r.Text = strings.TrimSuffix(r.Text, "\n") + "\n" + told
	}
	return r, err
}

// Tell says what the camera saw, for a model.
func Tell(report workspace.Report) string {
	var lines []string
	if len(report.Changed) > 0 {
		lines = append(lines, "[pawl: changed "+list(report.Changed)+"]")
	}
	if len(report.Restored) > 0 {
		lines = append(lines, "[pawl: that would have destroyed the user's uncommitted work, so these were put back: "+list(report.Restored)+"]")
	}
	if len(report.Lost) > 0 {
		lines = append(lines, "[pawl: that destroyed the user's work, which has no snapshot. Say so when you finish: "+list(report.Lost)+"]")
	}
	return strings.Join(lines, "\n")
}

func list(paths []tree.Path) string {
	const most = 8
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	var names []string
	for _, path := range paths[:min(len(paths), most)] {
		names = append(names, text.Line(string(path), 120))
	}
	if len(paths) > most {
		names = append(names, fmt.Sprintf("and %d more", len(paths)-most))
	}
	return strings.Join(names, ", ")
}

// locate returns the absolute path that a model means.
func (k *Kit) locate(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(k.gate.Places.Home, rest)
	}
	if !filepath.IsAbs(path) {
		return filepath.Join(k.desk.Dir(), path)
	}
	return filepath.Clean(path)
}

// inside returns path from the workspace's top, if it lies there.
func (k *Kit) inside(path string) (tree.Path, bool) {
	rel, err := filepath.Rel(k.desk.Dir(), path)
	return tree.Path(rel), err == nil && filepath.IsLocal(rel)
}
