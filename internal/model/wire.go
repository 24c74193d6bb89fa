package model

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// A wire encodes one conversation's history and decodes the replies to it.
type wire interface {
	// open returns the request up to and including the bracket that opens its history.
	open(*Endpoint, Opening) string
	say(h *history, text string)
	// answer adds a result; last says that no other call of the turn is waiting.
	answer(h *history, r Result, last bool)
	// heard adds the entries of an assistant turn.
	heard(h *history, entries []gjson.Result)
	// spell makes entries for a turn that has none to replay.
	spell(text string, calls []Call) []string
	// request completes h. An output limit of zero leaves the limit to the server.
	request(h *history, e *Endpoint, l Learnt, limit int) request
	reader(*draft) reader
}

// A reader assembles one streamed reply.
type reader interface {
	// event takes the next event, and reports whether that closed the stream.
	event(gjson.Result) (closed bool, err error)
	// finish fills in the draft and returns its history entries. It fails unless the reply is whole.
	finish(closed bool) ([]string, error)
}

func wireOf(w Wire) wire {
	switch w {
	case Messages:
		return new(messagesWire)
	case Responses:
		return responsesWire{}
	case Chat:
		return new(chatWire)
	}
	return nil
}

// What stands in for empty content, which providers reject.
const (
	noReply  = "(no reply)"
	noOutput = "(no output)"
)

func orElse(text, standIn string) string {
	if blank(text) {
		return standIn
	}
	return text
}

// portable returns an ID that every provider takes, for a call that another one named.
func portable(id string) string {
	const (
		legal   = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
		longest = 40
	)
	if len(id) <= longest && strings.Trim(id, legal) == "" {
		return id
	}
	return digest(id)[:longest]
}

// digest returns 64 hexadecimal digits that stand for s.
func digest(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) }

// A history is the start of a request. It ends inside a JSON array, and only grows.
type history struct{ bytes []byte }

func (h *history) write(parts ...string) {
	for _, part := range parts {
		h.bytes = append(h.bytes, part...)
	}
}

// add starts the next element of the innermost open array.
func (h *history) add(parts ...string) {
	if h.bytes[len(h.bytes)-1] != '[' {
		h.write(",")
	}
	h.write(parts...)
}

// toolsMember returns a request's "tools" member, which must be absent if there are none.
func toolsMember(tools []Tool, declare func(Tool) string) string {
	if len(tools) == 0 {
		return ""
	}
	declared := make([]string, len(tools))
	for i, t := range tools {
		declared[i] = declare(t)
	}
	return `,"tools":` + array(declared)
}

// optional returns before, the quoted value and after, or nothing if the value is empty.
func optional(before, value, after string) string {
	if blank(value) {
		return ""
	}
	return before + quote(value) + after
}
