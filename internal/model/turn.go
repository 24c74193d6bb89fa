// Package model holds conversations with language models over three wires:
// Anthropic's Messages, and OpenAI's Responses and Chat Completions.
//
// History is append-only. Each entry is encoded once, so every request extends
// the one before it, and a Conversation rebuilt from the same calls sends the
// same bytes, also after its arguments have been through JSON. A turn is
// returned whole or not at all, and no error holds a key.
package model

import "encoding/json"

// An Opening is the part of a conversation that never changes.
type Opening struct {
	System   string `json:"system"`
	Tools    []Tool `json:"tools,omitempty"`
	CacheKey string `json:"cache_key,omitempty"` // routes requests with a common prefix to one cache
}

// A Tool is offered to the model. Schema is the JSON Schema of its arguments.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema,omitempty"`
}

// A Call is the model's request to run a tool.
type Call struct {
	ID   string `json:"id"` // unique in its conversation
	Name string `json:"name"`
	Args string `json:"args"` // as the model wrote them, so perhaps not JSON; "{}" if it wrote none
}

// A Result answers the Call whose ID it names.
type Result struct {
	Call   string `json:"call"`
	Text   string `json:"text"`
	Image  *Image `json:"image,omitempty"`
	Failed bool   `json:"failed,omitempty"`
}

// An Image is a picture for the model to look at.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Stop says why a turn ended.
type Stop string

// A turn has calls exactly when it stopped as Called.
const (
	Finished Stop = "finished"
	Called   Stop = "called"
	Cut      Stop = "cut"    // the output limit was reached
	Paused   Stop = "paused" // the provider goes on if asked again
	Refused  Stop = "refused"
	Unknown  Stop = "unknown"
)

// A Turn is one whole reply of the model.
type Turn struct {
	Text     string `json:"text,omitempty"`
	Thinking string `json:"thinking,omitempty"`
	Calls    []Call `json:"calls,omitempty"`
	Stop     Stop   `json:"stop"`
	Usage    Usage  `json:"usage"`
	Cost     Cost   `json:"cost"`

	// Raw is the provider's output, as a list of the wire's history entries.
	// It is verbatim but for what the provider would reject on replay, and only
	// the Model that wrote it gets it back. Others get Text and Calls.
	Raw    json.RawMessage `json:"raw,omitempty"`
	Model  string          `json:"model,omitempty"`
	Learnt Learnt          `json:"learnt,omitzero"`
}

// Learnt is what a provider's rejections have taught a conversation. It travels
// in each Turn, so that a resumed conversation need not be rejected again.
type Learnt struct {
	Window           int  `json:"window,omitempty"`
	MaxOutput        int  `json:"max_output,omitempty"`
	DropThinking     bool `json:"drop_thinking,omitempty"`     // let Anthropic drop thinking that is bound to another prefix
	CompletionTokens bool `json:"completion_tokens,omitempty"` // the Chat server wants max_completion_tokens
}
