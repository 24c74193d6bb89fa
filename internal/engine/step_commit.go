package engine

import (
	"context"
	"strings"

	"pawl/internal/delivery"
	"pawl/internal/text"
)

// commit commits the run's change, and names the receipt that the run ends with.
func (r *Run) commit(ctx context.Context) error {
	committed := delivery.Apply(r.State, delivery.Committed{Revision: "pending"})
	receipt := r.ReceiptOf(r.ending(delivery.Next(committed).Ended))
	subject, _, _ := strings.Cut(r.Task, "\n")
	var body message
	body.linef("%s\n", text.Line(subject, 72))
	if r.Mode == delivery.Deliver {
		for _, c := range r.Frozen.Criteria {
			body.linef("- %s: %s", c.ID, text.Line(c.Text, 500))
		}
	}
	body.linef("\nPawl-Run: %s\nPawl-Receipt: %v", r.ID, receipt.Digest)
	revision, err := r.workspace.Commit(ctx, r.thread, body.String())
	if err != nil {
		return err
	}
	if revision == "" {
		revision = "nothing"
	}
	return r.record(r.thread, delivery.Committed{Revision: revision})
}
