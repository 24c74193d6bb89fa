package model

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/openai/openai-go/v3/packages/ssestream"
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
	written := (t.size() + len(t.Thinking)) / bytesPerToken
	if err != nil {
		if d.events == 0 {
			return Turn{}, err
		}
		t.Usage.Output = max(t.Usage.Output, written, d.events) // most events hold a token or more
	}
	if t.Usage.Prompt() == 0 {
		t.Usage = Usage{Input: c.Tokens(), Output: cmp.Or(t.Usage.Output, written), Estimated: true}
	}
	t.Cost = c.endpoint.Facts.Price.of(t.Usage)
	if d.billed != nil && c.endpoint.provider == "openrouter" {
		t.Cost = *d.billed
	}
	if err != nil {
		return Turn{Cost: t.Cost}, err
	}
	return t, nil
}

// A watchedBody bounds a reply in size and in silence. Any byte is a sign of
// life, and the time that the caller spends between reads is not silence.
type watchedBody struct {
	io.ReadCloser
	alarm    *time.Timer
	stall    time.Duration
	read     int
	document string // the start of a reply that is JSON or HTML, and so no stream
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.alarm.Reset(b.stall)
	n, err := b.ReadCloser.Read(p)
	b.alarm.Stop()
	if start := bytes.TrimSpace(p[:n]); b.read == 0 && len(start) > 0 && bytes.ContainsAny(start[:1], "{[<") {
		b.document = string(start)
	}
	if b.read += n; b.read > maxReply {
		return 0, errTooLarge
	}
	return n, err
}

// drain reads what follows the closing event, so that the connection is used
// again. A server that holds the stream open is not waited for.
func (b *watchedBody) drain() {
	b.alarm.Reset(50 * time.Millisecond)
	_, _ = io.CopyN(io.Discard, b.ReadCloser, maxComplaint) // at worst the connection is lost
}
