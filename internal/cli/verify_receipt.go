package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"pawl/internal/brief"
	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/rundir"
	"pawl/internal/tree"
)

// An audit is what can be said of a receipt without running anything.
type audit struct {
	Type    string           `json:"type"`
	Run     event.RunID      `json:"run"`
	Verdict delivery.Verdict `json:"verdict"`
	Intact  bool             `json:"intact"`
	// Recorded means that this machine's journal holds the very same receipt.
	Recorded  bool      `json:"recorded"`
	Describes bool      `json:"describes_tree"`
	Source    tree.Hash `json:"source_state"` // of this tree
	Absent    []string  `json:"absent_evidence,omitempty"`
	Altered   []string  `json:"altered_evidence,omitempty"`
}

// audit prints what it finds, and fails unless the receipt is a sound pass of this tree.
func (a *app) audit(ctx context.Context, path string) (receipt rundir.Receipt, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return receipt, event.Usagef("%v", err)
	}
	if receipt, err = rundir.ParseReceipt(path, content); err != nil {
		return receipt, err
	}
	e, workspace, err := a.open()
	if err != nil {
		return receipt, err
	}
	found := audit{Type: "receipt", Run: receipt.Run, Verdict: receipt.Verdict}
	if found.Source, err = e.Fingerprint(ctx, workspace); err != nil {
		return receipt, err
	}
	found.Absent, found.Altered = receipt.Audit(os.DirFS(filepath.Dir(path)))
	found.Describes, found.Intact = found.Source == receipt.Source, receipt.Sealed() && len(found.Altered) == 0
	if record, err := e.Find(string(receipt.Run)); err == nil && record.ID == receipt.Run {
		found.Recorded = record.Ended != nil && record.Receipt().Digest == receipt.Digest
		// A run that was resumed has outgrown its receipt, but never a pass.
		found.Intact = found.Intact && (found.Recorded || receipt.Verdict != delivery.Pass)
	}
	if a.json {
		err = emit(a, found)
	} else {
		a.tellAudit(found, receipt)
	}
	if err == nil && (!found.Intact || !found.Describes || receipt.Verdict != delivery.Pass) {
		err = exit(3)
	}
	return receipt, err
}

func (a *app) tellAudit(found audit, receipt rundir.Receipt) {
	a.out.Linef("The receipt of %s says %s, with verdict %s.", receipt.Run, receipt.Status, receipt.Verdict)
	switch {
	case len(found.Altered) > 0:
		a.out.Linef("It is NOT intact: %q differ from their hashes.", found.Altered)
	case !found.Intact:
		a.out.Linef("It is NOT intact: it has been edited.")
	case found.Recorded:
		a.out.Linef("It is intact, and this machine's journal holds the same.")
	default:
		a.out.Linef("It is intact. It is not signed, and was made elsewhere: --rerun checks it for yourself.")
	}
	if len(found.Absent) > 0 {
		a.out.Linef("%d of its %d files of evidence are not beside it.", len(found.Absent), len(receipt.Evidence))
	}
	if found.Describes {
		a.out.Linef("It describes this tree.")
	} else {
		a.out.Linef("It does NOT describe this tree: it is of source %s, and this is %s.", receipt.Source.Short(), found.Source.Short())
	}
}

// rerun runs a receipt's checks. That of a verify is also compared with its base
// again; any other run began from a tree that no revision need hold.
func (a *app) rerun(ctx context.Context, order engine.Order, claimed rundir.Receipt) error {
	if claimed.Brief == nil {
		return event.Usagef("the receipt holds no checks to rerun")
	}
	plan := *claimed.Brief
	order.Base, order.Brief, order.Task = "", &plan, engine.RerunTask(claimed.Run)
	if claimed.Mode == delivery.Verify && len(claimed.Changed) > 0 {
		if order.Base = claimed.Revision; !claimed.WasRed() {
			plan.Change = brief.Refactor
		}
	}
	err := a.start(ctx, order)
	if order.Base != "" && errors.As(err, new(*event.UsageError)) {
		return event.Usagef("the receipt compares this tree with %s, and that cannot be done here (%v); fetch the whole history", order.Base, err)
	}
	return err
}
