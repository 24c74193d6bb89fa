package journal

import "pawl/internal/event"

// A Fold keeps some state up with the facts that any process records. It is
// not safe for concurrent use.
type Fold struct {
	journal *Journal
	facts   event.Reader
	apply   func(event.Event, event.Fact)
	seen    event.ID
}

// Fold returns a fold that passes each fact that r knows to apply, once.
func (j *Journal) Fold(r event.Reader, apply func(event.Event, event.Fact)) *Fold {
	return &Fold{journal: j, facts: r, apply: apply}
}

// CatchUp applies the facts that have come since the last call.
func (f *Fold) CatchUp() error {
	return f.journal.Replay(Query{After: f.seen}, f.facts, func(e event.Event, fact event.Fact) error {
		f.apply(e, fact)
		f.seen = e.ID
		return nil
	})
}
