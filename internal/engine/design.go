package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"pawl/internal/agent"
	"pawl/internal/delivery"
	"pawl/internal/design"
	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/tomlfile"
	"pawl/internal/tool"
	"pawl/internal/tree"
)

// next asks the run's protocol for its next step.
func (r *Run) next() delivery.Step {
	if r.Mode == design.Mode {
		return design.Next(r.State, r.Design)
	}
	return delivery.Next(r.State)
}

// system returns the role's standing instructions.
func (s *stage) system() string {
	switch {
	case s.Mode != design.Mode:
		return agent.System(s.role)
	case s.role == policy.Planner:
		return agent.System("designer")
	default:
		return agent.System("design-reviewer")
	}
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

// writeDesign puts the last draft in the workspace, under a name that is free.
func (r *Run) writeDesign(ctx context.Context) (err error) {
	draft := r.Design.Drafts[len(r.Design.Drafts)-1]
	written, document := design.Written{}, draft.Document()
	for n, suffix := 2, ""; ; n, suffix = n+1, fmt.Sprint("-", n) {
		written = design.Written{Path: tree.Path("docs/design/" + slug(draft.Title) + suffix + ".md"), Hash: tree.Sum(document)}
		if changes := r.workspace.Changes(); !r.workspace.Holds(written.Path) || len(changes) > 0 && changes[0].Path == written.Path {
			break
		}
	}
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

func readDesign(path string) (d rundir.Design, err error) {
	content, err := tomlfile.Read(path)
	if err != nil {
		return d, err
	}
	criteria, line, err := design.Criteria(content)
	if err != nil {
		return d, &event.UsageError{File: path, Line: line, Cause: err.Error()}
	}
	return rundir.Design{Text: text.Visible(string(content)), Hash: tree.Sum(content), Criteria: criteria}, nil
}

// ApproveDesign records a human's approval of the document at path, as it now is.
func (e *Engine) ApproveDesign(path, by string) (design.Approval, error) {
	d, err := readDesign(path)
	if err != nil {
		return design.Approval{}, err
	}
	approval := design.Approval{Hash: d.Hash, By: by}
	if approval.Path, err = filepath.Abs(path); err != nil {
		return approval, err
	}
	return approval, e.Journal.Thread("", event.Human).Record(approval)
}

// approvedDesign reads the document at path, if a human has approved it as it is.
func (e *Engine) approvedDesign(path string) (rundir.Design, error) {
	d, err := readDesign(path)
	if err != nil {
		return d, err
	}
	abs, _ := filepath.Abs(path) // It serves only to word the refusal.
	refusal, facts := "nobody has approved this design", event.Reader{}
	event.Reads[design.Approval](facts)
	err = e.Journal.Replay(journal.Query{Sender: event.Human}, facts, func(_ event.Event, fact event.Fact) error {
		if approval := fact.(design.Approval); approval.Hash == d.Hash {
			refusal = ""
		} else if approval.Path == abs && refusal != "" {
			refusal = "this design has changed since it was approved"
		}
		return nil
	})
	if err == nil && refusal != "" {
		err = &event.UsageError{File: path, Cause: refusal + "; read it, then run pawl design approve"}
	}
	return d, err
}
