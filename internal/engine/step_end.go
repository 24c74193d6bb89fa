package engine

import (
	"errors"

	"pawl/internal/delivery"
	"pawl/internal/gate"
	"pawl/internal/grant"
	"pawl/internal/report"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// ending completes e with what the protocol does not know.
func (r *Run) ending(e delivery.Ended) delivery.Ended {
	e.Spending, e.Changed = r.purse.Spending, []tree.Path{}
	if r.workspace != nil {
		e.Source, e.Changed = r.workspace.Fingerprint(nil), workspace.Paths(r.workspace.Changes())
	}
	if standing := r.Standing(); e.Verdict == delivery.Pass && len(standing) > 0 {
		e.Source = standing[0].Source // A pass is of the source that was judged.
	}
	return e
}

func (r *Run) end(e delivery.Ended) error {
	e = r.ending(e)
	if _, err := r.request("a check", grant.Denied(gate.Authority{}, gate.Exit{Denied: r.takeRefused()}, "")); err != nil {
		return err
	}
	if e.Status == delivery.Blocked {
		if err := r.askForEvidence(); err != nil {
			return err
		}
	}
	if err := r.conclude(e); err != nil {
		return err
	}
	if err := r.cleanUp(e); err != nil {
		return err
	}
	if r.Final(r.Terms) && r.Reviewed() {
		if err := r.engine.asks.Withdraw(r.ID); err != nil {
			return err
		}
	}
	if err := r.Publish(); err != nil || r.Mode == delivery.Caged {
		return err
	}
	secrets := r.engine.redactor(r.settings)
	if r.gate != nil { // It has learnt those of the workspace too.
		secrets = r.gate.Secrets
	}
	return errors.Join(report.Publish(r.Record, secrets), r.finished())
}

// conclude records a result, and mails it to whoever asked for the run.
func (r *Run) conclude(e delivery.Ended) error {
	thread := r.signed(r.thread)
	thread.Stage(e)
	if r.Origin.Mail.ID != 0 {
		if _, err := thread.Send(reply(r.Record, e)); err != nil { // In one commit with the end.
			return err
		}
	}
	return r.record(thread)
}
