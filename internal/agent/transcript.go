package agent

import (
	"pawl/internal/event"
	"pawl/internal/model"
)

// Opened starts a transcript, and starts it anew at each compaction.
type Opened struct {
	model.Opening
	Model string `json:"model"`
	Text  string `json:"text"`
	// Compacted is the size in tokens of the history that this replaces.
	Compacted int `json:"compacted,omitempty"`
}

// Said is the runtime's word to the model, or a human's.
type Said struct {
	Text  string `json:"text"`
	Nudge bool   `json:"nudge,omitempty"` // it asks for the submit that was not made
	// Mail is the last of the events that Text passes on.
	Mail event.ID `json:"mail,omitempty"`
}

// Heard is one turn of the model.
type Heard model.Turn

// Answered is the result of one call.
type Answered struct {
	model.Result
	// Futile means that the call failed, or repeated one with the same result.
	Futile  bool     `json:"futile,omitempty"`
	Changed bool     `json:"changed,omitempty"`
	Marks   []string `json:"marks,omitempty"`
	// Cut means that the call did not end by itself, so the rest of its turn is void.
	Cut bool `json:"cut,omitempty"`
}

// Renewed starts a role's next stint.
type Renewed struct {
	Stint int `json:"stint"`
}

// Retried is a request that failed and will be sent again.
type Retried model.Retry

// Topic implements event.Fact.
func (Opened) Topic() event.Topic { return "fact/agent/opened" }

// Topic implements event.Fact.
func (Said) Topic() event.Topic { return "fact/agent/said" }

// Topic implements event.Fact.
func (Heard) Topic() event.Topic { return "fact/agent/heard" }

// Topic implements event.Fact.
func (Answered) Topic() event.Topic { return "fact/agent/answered" }

// Topic implements event.Fact.
func (Renewed) Topic() event.Topic { return "fact/agent/renewed" }

// Topic implements event.Fact.
func (Retried) Topic() event.Topic { return "fact/agent/retried" }

// Transcript returns a reader of the facts that make up a transcript.
func Transcript() event.Reader {
	facts := event.Reader{}
	event.Reads[Opened](facts)
	event.Reads[Said](facts)
	event.Reads[Heard](facts)
	event.Reads[Answered](facts)
	event.Reads[Renewed](facts)
	event.Reads[Retried](facts)
	return facts
}
