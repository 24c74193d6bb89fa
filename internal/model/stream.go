package model

import (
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
	errTooLarge = fmt.Errorf("the reply is larger than %d MiB or has more than %d calls", maxReply>>20, maxCalls)
)

// attempt makes one request and reads its reply.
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
	body := &watchedBody{ReadCloser: res.Body, alarm: alarm, stall: stall}
	defer body.Close()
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
	r := c.wire.reader(d)
	closed, err := feed(r, ssestream.NewDecoder(res))
	if err != nil {
		return Turn{}, err
	}
	entries, err := r.finish(closed)
	if err != nil {
		return Turn{}, err
	}
	t := Turn{Text: d.text.String(), Thinking: d.thinking.String(), Calls: d.calls, Stop: d.stop, Usage: d.usage, Model: c.endpoint.Name, Learnt: c.learnt}
	if t.Raw = json.RawMessage(canonical([]byte(array(entries)))); len(t.Raw) == 0 {
		return Turn{}, errGarbled
	}
	if t.Usage.Prompt() == 0 {
		t.Usage = Usage{Input: c.Tokens(), Output: cmp.Or(t.Usage.Output, (t.size()+len(t.Thinking))/3), Estimated: true}
	}
	if t.Cost = c.endpoint.Facts.Price.of(t.Usage); d.billed != nil && c.endpoint.provider == "openrouter" {
		t.Cost = *d.billed
	}
	return t, nil
}

// feed hands events to r until one closes the stream, or the stream ends.
func feed(r reader, events ssestream.Decoder) (closed bool, err error) {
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
	}
	if err := events.Err(); err != nil && !closed {
		return false, fmt.Errorf("%w: %w", errCutShort, err)
	}
	return closed, nil
}
