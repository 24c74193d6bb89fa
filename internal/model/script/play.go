package script

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// A play is one attempt at one move.
type play struct {
	request Request
	prompt  int // in tokens
	thread  *thread
	attempt int
	move    Move
	fault   *Fault
}

// sealed reports whether the reply bears an opaque value that the client must
// send back, as signed thinking, encrypted reasoning or a thought signature.
func (p *play) sealed() bool { return len(p.move.Calls) > 0 && p.move.Ending == 0 }

func (p *play) seal() string { return fmt.Sprintf("seal+%d/==", p.request.Step) }

func (p *play) id(prefix string, i int) string {
	return fmt.Sprintf("%s_%d_%d_%d", prefix, p.thread.number, p.request.Step, i)
}

// reason picks the wire's word for how the turn ends.
func (p *play) reason(finished, called, limit, refusal string) string {
	switch {
	case p.move.Ending == OutputLimit:
		return limit
	case p.move.Ending == Refusal:
		return refusal
	case len(p.move.Calls) > 0:
		return called
	}
	return finished
}

func (p *play) send(ctx context.Context, w http.ResponseWriter, format wire) {
	f := p.fault
	if f != nil && f.Status != 0 {
		if f.RetryAfter != "" {
			w.Header().Set("Retry-After", f.RetryAfter)
		}
		fail(w, f.Status, cmp.Or(f.Body, format.failure("api_error", fmt.Sprintf("scripted %d", f.Status))))
		return
	}
	var s stream
	format.stream(&s, p)
	switch {
	case f == nil:
		run(p.move.Before)
	case f.reports:
		s.bytes = s.bytes[:s.middle]
		s.event(format.failure("overloaded_error", "scripted overload"))
	default:
		s.bytes = s.bytes[:s.middle]
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = w.Write(s.bytes) // a client may hang up
	if f != nil && f.stalls {
		_ = http.NewResponseController(w).Flush() // it stalls either way
		<-ctx.Done()
	}
}

func fail(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // a client may hang up
}

// A stream is a reply's server-sent events.
type stream struct {
	bytes  []byte
	middle int  // where a fault breaks it
	inCall bool // middle is inside a call's arguments
}

// event appends an event, named for its type if it has one.
func (s *stream) event(data string) {
	if name := gjson.Get(data, "type").Str; name != "" {
		s.bytes = fmt.Appendf(s.bytes, "event: %s\n", name)
	}
	s.bytes = fmt.Appendf(s.bytes, "data: %s\n\n", data)
}

func (s *stream) eventf(format string, args ...any) { s.event(fmt.Sprintf(format, args...)) }

// halves sends text in two events, each a JSON string between before and after.
func (s *stream) halves(before, text, after string, call bool) {
	half := len(text) / 2
	for half > 0 && !utf8.RuneStart(text[half]) {
		half--
	}
	s.event(before + quote(text[:half]) + after)
	if !s.inCall {
		s.middle, s.inCall = len(s.bytes), call
	}
	s.event(before + quote(text[half:]) + after)
}

func quote(s string) string {
	b, _ := json.Marshal(s) // a string always encodes
	return string(b)
}
