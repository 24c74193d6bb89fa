package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"pawl/internal/design"
	"pawl/internal/event"
	"pawl/internal/policy"
	"pawl/internal/text"
	"pawl/internal/tool"
	"pawl/internal/tree"
)

// stepDesign takes the next step of a design, which has one action of its own.
func (r *Run) stepDesign(ctx context.Context) error {
	step := design.Next(r.State, r.Design)
	if step.Action == design.Write {
		return r.writeDesign(ctx)
	}
	return r.perform(ctx, step)
}

func (s *stage) forDesign(m *message) {
	if len(s.Design.Drafts) == 0 {
		return
	}
	m.heading("The draft")
	m.data("It reads:", string(s.Design.Drafts[len(s.Design.Drafts)-1].Document()))
	if len(s.Design.Reviews) > 0 {
		var objections []string
		for _, o := range s.Design.Reviews[len(s.Design.Reviews)-1].Objections {
			objections = append(objections, text.Line(o.Issue+" "+o.Remedy, 2000))
		}
		m.list("The last review's objections, which a revision answers", objections)
	}
}

func (s *stage) submitDesign() tool.Tool {
	if s.role == policy.Reviewer {
		return s.redacting(tool.New("submit", "Give your review, and end your role.", func(_ context.Context, r design.Review) (tool.Result, error) {
			return accepted, s.record(s.thread, r)
		}))
	}
	return s.redacting(tool.New("submit", "Hand the whole design over, and end your role.", func(_ context.Context, d design.Draft) (tool.Result, error) {
		if err := d.Vet(); err != nil {
			return tool.Refusef("Mend this and submit again: %v.", err), nil
		}
		return accepted, s.record(s.thread, d)
	}))
}

// writeDesign puts the last draft in the workspace.
func (r *Run) writeDesign(ctx context.Context) (err error) {
	draft := r.Design.Drafts[len(r.Design.Drafts)-1]
	document := draft.Document()
	written := design.Written{Path: r.designPath(draft.Title), Hash: tree.Sum(document)}
	desk, err := r.workspace.Enter(ctx, r.thread, nil)
	if err != nil {
		return err
	}
	_, err = desk.Do(ctx, func() error { return desk.Write(filepath.Join(desk.Dir(), string(written.Path)), document) })
	if errors.As(err, new(*os.PathError)) {
		err = &event.BlockedError{Missing: err.Error(), Remedy: "make that writable, then resume"}
	}
	if err = errors.Join(err, desk.Close(ctx)); err != nil {
		return err
	}
	return r.record(r.thread, written)
}

// designPath returns a name that is free, or that the run wrote before it was interrupted.
func (r *Run) designPath(title string) tree.Path {
	stem, changes := "docs/design/"+slug(title), r.workspace.Changes()
	path := tree.Path(stem + ".md")
	for n := 2; r.workspace.Holds(path) && (len(changes) == 0 || changes[0].Path != path); n++ {
		path = tree.Path(fmt.Sprintf("%s-%d.md", stem, n))
	}
	return path
}
