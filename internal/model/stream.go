package model

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"
)

const endOfChat = "[DONE]"

var (
	errCutShort = errors.New("the reply broke off")
	errGarbled  = errors.New("the reply was garbled")
	errStalled  = errors.New("the server was silent")
	errTooLarge = fmt.Errorf("the reply exceeds %d MiB, 32 MiB in one line, or %d calls", maxReply>>20, maxCalls)
)

// attempt makes one request and reads its reply. With an error, the turn holds only a cost.
func (c *Conversation) attempt(ctx context.Context, limit int, stall time.Duration, show func(string)) (t Turn, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	alarm := time.AfterFunc(stall, func() { cancel(errStalled) })
	defer alarm.Stop()
	defer func() {
		if err != nil && errors.Is(context.Cause(ctx), errStalled) {
			err = fmt.Errorf("%w for %v", errStalled, stall)
		}
	}()

	res, err := c.send(ctx, http.MethodPost, c.wire.request(&c.history, &c.endpoint, c.learnt, limit))
	if err != nil {
		return Turn{}, err
	}
	defer res.Body.Close()
	body := &watchedBody{ReadCloser: res.Body, alarm: alarm, stall: stall}
	res.Body = body
	t, err = c.assemble(res, show)
	if err == nil {
		body.drain()
	} else if errors.Is(err, errCutShort) && body.document != "" {
		err = &failure{status: res.StatusCode, body: body.document}
	}
	return t, err
}

// assemble reads a stream of server-sent events into a turn.
func (c *Conversation) assemble(res *http.Response, show func(string)) (Turn, error) {
	d := &draft{stop: Unknown, show: show, earlier: c.calls}
	raw, err := d.read(c.wire.reader(d), ssestream.NewDecoder(res))
	t := Turn{Text: d.text.String(), Thinking: d.thinking.String(), Calls: d.calls, Stop: d.stop, Usage: d.usage, Raw: raw, Model: c.endpoint.Name, Learnt: c.learnt}
	written := (t.size() + len(t.Thinking)) / 3
	if err != nil {
		if d.events == 0 {
			return Turn{}, err
		}
		t.Usage.Output = max(t.Usage.Output, written, d.events) // most events hold a token or more
	}
	if t.Usage.Prompt() == 0 {
		t.Usage = Usage{Input: c.Tokens(), Output: cmp.Or(t.Usage.Output, written), Estimated: true}
	}
	if t.Cost = c.endpoint.Facts.Price.of(t.Usage); d.billed != nil && c.endpoint.provider == "openrouter" {
		t.Cost = *d.billed
	}
	if err != nil {
		return Turn{Cost: t.Cost}, err
	}
	return t, nil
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
