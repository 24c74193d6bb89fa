package engine

import (
	"path/filepath"

	"pawl/internal/design"
	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/tomlfile"
	"pawl/internal/tree"
)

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
