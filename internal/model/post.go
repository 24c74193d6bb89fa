package model

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	anthropic "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

const (
	maxReply     = 64 << 20 // bytes of one stream; 128,000 tokens in one-token events take about half
	maxComplaint = 16 << 10 // bytes of an error's body
	maxJoined    = 48 << 10 // bytes of a body that are cheaper to copy than to send apart from the headers
)

// A request's body is in parts, so that a long history is sent without a copy.
type request struct {
	path string
	body [][]byte
	beta string // Anthropic's beta header
}

func (r request) size() (n int) {
	for _, part := range r.body {
		n += len(part)
	}
	return n
}

// open returns the body. net/http writes it together with the headers only if it is one bytes.Reader.
func (r request) open() (io.ReadCloser, error) {
	switch size := r.size(); {
	case size == 0:
		return http.NoBody, nil
	case size <= maxJoined:
		return io.NopCloser(bytes.NewReader(bytes.Join(r.body, nil))), nil
	}
	parts := net.Buffers(slices.Clone(r.body))
	return io.NopCloser(&parts), nil
}

// send gives req its body and passes it on. A status other than success is a *failure.
func (r request) send(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	req.Header.Set("Content-Type", "application/json")
	req.Body, _ = r.open()
	req.GetBody, req.ContentLength = r.open, int64(r.size())
	res, err := next(req)
	if err != nil || res.StatusCode < http.StatusMultipleChoices {
		return res, err
	}
	defer res.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxComplaint)) // the status says enough if this fails
	return nil, &failure{status: res.StatusCode, header: res.Header, body: string(body)}
}

// post sends r once. Anthropic's SDK knows the API's version and how it takes a
// key; a zero Client reads no key from the environment and builds no service.
// Of OpenAI's SDK only the stream decoder is imported: its client would add no
// more than a bearer token, and linking it slows and swells every process.
func (c *Conversation) post(ctx context.Context, r request) (res *http.Response, err error) {
	e := &c.endpoint
	if e.Wire != Messages {
		return c.direct(ctx, http.MethodPost, e.BaseURL+"/"+r.path, r)
	}
	options := []option.RequestOption{
		option.WithBaseURL(e.BaseURL + "/"), option.WithHTTPClient(c.client), option.WithMaxRetries(0), option.WithMiddleware(r.send),
	}
	if key := e.key(); key != "" {
		options = append(options, option.WithAPIKey(key))
	}
	if r.beta != "" {
		options = append(options, option.WithHeader("anthropic-beta", r.beta))
	}
	err = new(anthropic.Client).Post(ctx, r.path, nil, &res, options...)
	return res, err
}

// direct sends r with the key as a bearer token.
func (c *Conversation) direct(ctx context.Context, method, url string, r request) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "pawl")
	if key := c.endpoint.key(); key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	return r.send(req, c.client.Do)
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
