package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"pawl/internal/brief"
	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/ladder"
	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// askForEvidence mails the steps of each check that waits for a person, once
// for a source state.
func (r *Run) askForEvidence() error {
	for _, review := range r.Standing() {
		for _, v := range review.Verification {
			c, _ := r.Frozen.Check(v.ID)
			if c.Needs == "" || !c.Required || v.Status != check.Blocked || review.Verdict != delivery.Unproven {
				continue
			}
			if _, err := r.engine.asks.Ask(r.thread, ladder.Question{Mail: r.Origin.Mail.ID, Call: evidenceCall(c.ID) + review.Source.Short(), Text: r.evidenceRequest(c, review.Source)}); err != nil {
				return err
			}
		}
	}
	return nil
}

func evidenceCall(id brief.CheckID) string { return fmt.Sprintf("check %s ", id) }

// evidenceRequest tells a person how to run a check, and how to report it.
func (r *Run) evidenceRequest(c brief.Check, source tree.Hash) string {
	steps := []string{fmt.Sprintf("Build the source in %s (state %s).", r.Workspace, source.Short())}
	for line := range strings.Lines(text.Clip(c.Steps, ladder.MaxText/2)) {
		if line = strings.TrimSpace(line); line != "" {
			steps = append(steps, unnumbered(line))
		}
	}
	steps = append(steps, fmt.Sprintf("Report it: pawl attest %s %s --build BUILD --observed TEXT --file EVIDENCE", r.ID, c.ID))
	var question strings.Builder
	fmt.Fprintf(&question, "Check %s needs a %s.\n", c.ID, c.Needs)
	for i, step := range steps {
		fmt.Fprintf(&question, "%d. %s\n", i+1, step)
	}
	fmt.Fprintf(&question, "Or go on without it: pawl waive %s %s --reason TEXT", r.ID, c.ID)
	return question.String()
}

// unnumbered returns an item of a list without its number or bullet.
func unnumbered(line string) string {
	mark, rest, _ := strings.Cut(line, " ")
	if rest != "" && len(mark) < 4 && strings.ContainsAny(mark, ".)-*") && strings.Trim(mark, "0123456789.)-*") == "" {
		return rest
	}
	return line
}

const maxExhibit = 64 << 20

// Waive records that a run may go on without a check that needs a device or a host.
func (e *Engine) Waive(record *rundir.Record, w delivery.Waiver) error {
	if err := record.VetHuman(w.Check); err != nil {
		return event.Usagef("%v", err)
	}
	secrets, err := e.Secrets(record.Workspace)
	if err != nil {
		return err
	}
	if w.Reason = secrets.String(strings.TrimSpace(w.Reason)); w.Reason == "" {
		return event.Usagef("say with --reason why the run may go on without it")
	}
	if err := e.Journal.Thread(record.ID, event.Human).Record(w); err != nil {
		return err
	}
	return e.settleAsks(record.ID, w.Check, "waived")
}

// Attest records a human's account of a check, with the files at paths, for the
// source that was last judged.
func (e *Engine) Attest(record *rundir.Record, a delivery.Attestation, paths []string) error {
	if err := record.VetHuman(a.Check); err != nil {
		return event.Usagef("%v", err)
	}
	matrix := record.Round().Matrix
	c, _ := record.Frozen.Check(a.Check)
	authorAtWork := record.Mode == delivery.Deliver && len(record.Handoffs) <= record.Fixes
	if matrix == nil || c.Phase != record.Round().Phase() || authorAtWork {
		return event.Usagef("%s is not at the stage that %s checks", record.ID, a.Check)
	}
	secrets, err := e.Secrets(record.Workspace)
	if err != nil {
		return err
	}
	thread := e.Journal.Thread(record.ID, event.Human)
	a.Source, a.Build, a.Observed = matrix.Source, secrets.String(a.Build), secrets.String(strings.TrimSpace(a.Observed))
	if a.Observed == "" {
		return event.Usagef("say with --observed what you saw")
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxExhibit {
			return event.Usagef("%s is no file of up to %s", path, text.Bytes(maxExhibit))
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return event.Usagef("%v", err)
		}
		hash := thread.Keep(secrets.Bytes(content))
		name := fmt.Sprintf("evidence/%s-%s-%s", a.Check, hash.Short(), text.Line(filepath.Base(path), 100))
		a.Files = append(a.Files, delivery.Exhibit{Path: name, Hash: hash})
	}
	if err := thread.Record(a); err != nil {
		return err
	}
	return e.settleAsks(record.ID, a.Check, "attested")
}

// settleAsks answers what asked a person for a check, so that the run goes on.
func (e *Engine) settleAsks(run event.RunID, id brief.CheckID, how string) error {
	asks, err := e.asks.Inbox()
	for _, ask := range asks {
		if err == nil && ask.Run == run && ask.Sender == event.Runtime && strings.HasPrefix(ask.Call, evidenceCall(id)) {
			_, err = e.asks.Answer(ask.ID, how)
		}
	}
	return err
}
