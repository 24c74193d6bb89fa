package model

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"
)

// A draft is a turn that is still arriving.
type draft struct {
	text, thinking strings.Builder
	calls          []Call
	stop           Stop
	usage          Usage
	events         int
	billed         *Cost // where the provider names the cost itself

	show    func(delta string)
	earlier map[string]bool // the call IDs of earlier turns
	current map[string]bool
}

func (d *draft) write(delta string) {
	d.text.WriteString(delta)
	if d.show != nil && delta != "" {
		d.show(delta)
	}
}

// call accepts a call if the turn ended in a way that leaves its calls whole.
// A missing or repeated ID is replaced.
func (d *draft) call(id, name, args string) (Call, bool) {
	if d.stop != Finished && d.stop != Called {
		return Call{}, false
	}
	if id == "" || d.earlier[id] || d.current[id] {
		id = "call_" + rand.Text()
	}
	if d.current == nil {
		d.current = map[string]bool{}
	}
	c := Call{id, cmp.Or(name, "unnamed"), orElse(args, "{}")}
	d.current[id], d.calls, d.stop = true, append(d.calls, c), Called
	return c, true
}

// count reads a token count, which a faulty server must not make negative or overflow.
func count(v gjson.Result, path string) int { return int(min(max(v.Get(path).Int(), 0), 1<<30)) }

// openAIUsage reads usage in which the cached tokens are a part of the prompt's.
func openAIUsage(v gjson.Result, in, out string) Usage {
	prompt, details := count(v, in), v.Get(in+"_details")
	u := Usage{CacheRead: count(details, "cached_tokens"), CacheWrite: count(details, "cache_write_tokens")}
	u.Input = max(prompt-u.Prompt(), 0)
	u.Output = max(count(v, out), count(v, "total_tokens")-prompt) // Gemini counts reasoning only in the total
	return u
}

// read fills d through r, and returns the reply's history entries.
func (d *draft) read(r reader, events ssestream.Decoder) (json.RawMessage, error) {
	closed, err := d.feed(r, events)
	if err != nil {
		return nil, err
	}
	entries, err := r.finish(closed)
	if err != nil {
		return nil, err
	}
	raw := canonical([]byte(array(entries)))
	if raw == "" {
		return nil, errGarbled
	}
	return []byte(raw), nil
}

// feed hands events to r until one closes the stream, or the stream ends.
func (d *draft) feed(r reader, events ssestream.Decoder) (closed bool, err error) {
	for !closed && events.Next() {
		data := valid(strings.TrimSpace(string(events.Event().Data)))
		e := gjson.Parse(data)
		switch {
		case data == "":
			continue
		case data == endOfChat:
			e = gjson.Result{Raw: endOfChat}
		case !json.Valid([]byte(data)):
			return false, errGarbled
		case e.Get("type").Str == "error" || e.Get("error").Type != gjson.Null:
			return false, streamFailure(e)
		}
		if closed, err = r.event(e); err != nil {
			return false, err
		}
		d.events++
	}
	switch err := events.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return false, errTooLarge
	case err != nil:
		return false, fmt.Errorf("%w: %w", errCutShort, err)
	}
	return closed, nil
}
