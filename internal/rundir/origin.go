package rundir

import (
	"pawl/internal/delivery"
	"pawl/internal/event"
)

// A Request is a run's first fact, whole: what the protocol needs, and where
// the run came from.
type Request struct {
	delivery.Requested
	Origin Origin `json:"origin,omitzero"`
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
	// Asks means that the project's settings request grants.
	Asks bool `json:"asks,omitempty"`
}
