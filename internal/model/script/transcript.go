package script

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	bytesPerToken = 4
	imageTokens   = 1500
)

// A kind is what a part of the history is.
type kind int

const (
	instructed kind = iota + 1
	said
	answered
	spoke // this and the kinds below are the assistant's
	thought
	called
)

// A part is the smallest piece of history that the wires have in common.
type part struct {
	kind     kind
	raw      string
	text, id string
	seal     string // the opaque value that came back with it
	images   int
	apart    bool // it starts a message, on a wire where the roles must alternate
	leads    bool // another part of its turn must follow
}

// A transcript is a fold over the parts of one request.
type transcript struct {
	opening       string   // the system prompt and the tools
	parts         []string // without cache marks
	system        string
	said, results []string
	last          kind
	leading       bool
	waiting       []string       // calls without a result
	calls         map[string]int // the part that made each call
	steps, images int
	bytes, marks  int
	latest        []string // the seals of the last assistant turn
	owed          string   // the seal that the next assistant turn must bear
}

func cacheMarks(raw string) int { return strings.Count(raw, `"cache_control":`) }

func unmarked(raw string) string {
	return strings.ReplaceAll(raw, `,"cache_control":{"type":"ephemeral"}`, "")
}

var errUnanswered = errors.New("a tool call has no result")

// add folds in the next part. It copies what it keeps, so as not to hold on to the body.
func (t *transcript) add(p part) error {
	before, leading, n := t.last, t.leading, len(t.parts)
	t.last, t.leading, t.parts = p.kind, p.leads, append(t.parts, strings.Clone(unmarked(p.raw)))
	t.bytes, t.images, t.marks = t.bytes+len(p.text), t.images+p.images, t.marks+cacheMarks(p.raw)
	switch turn := p.kind >= spoke && before < spoke; {
	case p.apart && n > 0 && (p.kind >= spoke) == (before >= spoke):
		return errors.New("two messages in a row have one role")
	case leading && p.kind < spoke:
		return errors.New("a reasoning item lacks the item that followed it")
	case turn && len(t.said) == 0:
		return errors.New("the history does not start with the user")
	case len(t.waiting) > 0 && (turn || p.kind == said):
		return errUnanswered
	case turn:
		t.steps, t.latest = t.steps+1, nil
	}
	if p.seal != "" {
		t.latest = append(t.latest, strings.Clone(p.seal))
	}
	switch p.kind {
	case instructed:
		if t.system = strings.Clone(p.text); n > 0 {
			return errors.New("a system message is not the first")
		}
	case said:
		t.said = append(t.said, strings.Clone(p.text))
	case answered:
		i := slices.Index(t.waiting, p.id)
		if i < 0 {
			return errors.New("a tool result has no call")
		}
		t.waiting, t.results = slices.Concat(t.waiting[:i], t.waiting[i+1:]), append(t.results, strings.Clone(p.text))
	case called:
		id := strings.Clone(p.id)
		if at, seen := t.calls[id]; id == "" || seen && at != n {
			return fmt.Errorf("the call ID %q is empty or repeated", id)
		}
		t.calls[id], t.waiting = n, append(slices.Clip(t.waiting), id)
	case spoke, thought:
	}
	return nil
}

// whole checks how the history ends.
func (t *transcript) whole() error {
	switch {
	case len(t.waiting) > 0:
		return errUnanswered
	case t.last != said && t.last != answered:
		return errors.New("the history ends with neither the user's text nor a result")
	}
	return nil
}

func (t *transcript) keeps(earlier *transcript) error {
	if t.opening != earlier.opening {
		return errors.New("the system prompt or the tools changed")
	}
	return nil
}

// extends checks that t only appends to earlier.
func (t *transcript) extends(earlier *transcript) error {
	for i, p := range earlier.parts {
		if i == len(t.parts) || t.parts[i] != p {
			return fmt.Errorf("the history changed at %.200s", p)
		}
	}
	return t.keeps(earlier)
}

// returns checks that the reply to earlier came back with its opaque value.
func (t *transcript) returns(earlier *transcript) error {
	if t.steps == earlier.steps+1 && earlier.owed != "" && !slices.Contains(t.latest, earlier.owed) {
		return errors.New("the last turn came back without its signed reasoning")
	}
	return nil
}

func (t *transcript) tokens() int {
	return (len(t.opening)+t.bytes)/bytesPerToken + t.images*imageTokens + 1
}
