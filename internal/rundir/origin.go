package rundir

import (
	"pawl/internal/brief"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/tree"
)

// A Request is a run's first fact, whole: what the protocol needs, and where
// the run came from.
type Request struct {
	delivery.Requested
	Origin Origin `json:"origin,omitzero"`
}

// A Design is an approved document that a delivery builds.
type Design struct {
	Text     string            `json:"text"`
	Hash     tree.Hash         `json:"hash"`
	Criteria []brief.Criterion `json:"criteria"`
}

// An Origin is what led to a run, if it was more than a command.
type Origin struct {
	// Mail asked for the run, and its sender gets the result. It has no payload.
	Mail event.Event `json:"mail,omitzero"`
	// Agent is the named agent that the run is of.
	Agent        string `json:"agent,omitempty"`
	Instructions string `json:"instructions,omitempty"`
	// Follows is the run that this one continues.
	Follows event.RunID `json:"follows,omitempty"`
	Design  Design      `json:"design,omitzero"`
	// Masks are hidden from the run, beside what always is.
	Masks []string `json:"masks,omitempty"`
	JUnit string   `json:"junit,omitempty"` // where the user wants such a report
	// Asks means that the project's settings request grants.
	Asks bool `json:"asks,omitempty"`
}
