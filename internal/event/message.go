package event

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// The limits of a message, in bytes.
const (
	MaxTopic     = 255 // also of a filter
	MaxKey       = 255
	MaxPayload   = 1 << 20
	MaxNarration = 64 << 10 // the payload on the obs/ plane
)

// maxDepth bounds the nesting of a payload. Parsers of JSON have limits of their
// own, and a payload has to stay within them inside an event and a page of events.
const maxDepth = 100

// The topics that anyone may publish on.
const (
	Pain  Topic = "signal/pain"
	Owner Topic = "in/human/owner"
)

// A Message is an event that has not been sent yet.
type Message struct {
	Topic   Topic           `json:"topic"`
	Payload json.RawMessage `json:"payload"`
	// Key, unless empty, makes sending idempotent: a topic has one event a key.
	Key string `json:"key,omitempty"`
	// Cause is the mail or signal whose handling led to this message. It is how
	// loops are found, so the runtime sets it, and never the sender.
	Cause ID `json:"-"`
}

// NewMessage returns a message of the runtime's own making. It panics if
// payload has no JSON form.
func NewMessage[P any](topic Topic, key string, payload P) Message {
	encoded, err := json.Marshal(payload)
	if err != nil {
		panic(err)
	}
	return Message{Topic: topic, Payload: encoded, Key: key}
}

// ParseMessage checks a message from outside the runtime, and returns it or a
// *UsageError. An empty payload stands for {}. The key becomes the sender's
// own, so that nobody can use up another's.
func ParseMessage(from Sender, topic string, payload []byte, key string) (m Message, err error) {
	if m.Topic, err = ParseTopic(topic); err != nil {
		return Message{}, err
	}
	limit := MaxPayload
	if m.Topic.Plane() == Obs {
		limit = MaxNarration
	}
	switch {
	case len(payload) > limit:
		return Message{}, Usagef("a payload on %s/ is at most %d KB; put the content in a file, and send its path", m.Topic.Plane(), limit>>10)
	case len(key) > MaxKey:
		return Message{}, Usagef("an idempotency key is at most %d bytes", MaxKey)
	case !utf8.Valid(payload) || !utf8.ValidString(key):
		return Message{}, Usagef("the payload or the key is not UTF-8; send other bytes as base64")
	case len(payload) == 0:
		payload = []byte("{}")
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, payload); err != nil {
		return Message{}, Usagef(`the payload is not JSON (%v); write one value, such as {"text": "hello"}`, err)
	}
	if tooDeep(compact.Bytes()) {
		return Message{}, Usagef("a payload nests at most %d levels deep; flatten it, or send it as a string", maxDepth)
	}
	if m.Payload = compact.Bytes(); key != "" {
		m.Key = string(from) + ":" + key
	}
	return m, nil
}

// tooDeep takes valid JSON.
func tooDeep(payload []byte) bool {
	depth, quoted := 0, false
	for i := 0; i < len(payload) && depth <= maxDepth; i++ {
		switch c := payload[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
	}
	return depth > maxDepth
}
