package model

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"time"

	anthropic "github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"
)

const (
	maxReply     = 64 << 20 // bytes of one stream; 128,000 tokens in one-token events take about half
	maxComplaint = 16 << 10 // bytes of an error's body
)

// A request's body is in parts, so that the history is sent without a copy.
type request struct {
	path string
	body [][]byte
	beta string // Anthropic's beta header
}

func (r request) open() (io.ReadCloser, error) {
	parts := make([]io.Reader, len(r.body))
	for i, part := range r.body {
		parts[i] = bytes.NewReader(part)
	}
	return io.NopCloser(io.MultiReader(parts...)), nil
}

// send is the SDKs' middleware. It lets the transport repeat a request on a
// stale connection, and bounds an error's body, which the SDKs would read whole.
func (r request) send(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	req.GetBody, req.ContentLength = r.open, 0
	for _, part := range r.body {
		req.ContentLength += int64(len(part))
	}
	res, err := next(req)
	if err != nil || res.StatusCode < http.StatusMultipleChoices {
		return res, err
	}
	defer res.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxComplaint)) // the status says enough if this fails
	return nil, &failure{status: res.StatusCode, header: res.Header, body: string(body)}
}

// post sends r once, through the SDK of the wire's maker. A zero Client reads
// nothing from the environment, and links and builds none of the typed services.
func (c *Conversation) post(ctx context.Context, r request) (res *http.Response, err error) {
	e, key := &c.endpoint, c.endpoint.key()
	body, _ := r.open()
	if e.Wire == Messages {
		options := []anthropicoption.RequestOption{
			anthropicoption.WithBaseURL(e.BaseURL + "/"), anthropicoption.WithHTTPClient(c.client), anthropicoption.WithMaxRetries(0),
			anthropicoption.WithRequestBody("application/json", body), anthropicoption.WithMiddleware(r.send),
		}
		if key != "" {
			options = append(options, anthropicoption.WithAPIKey(key))
		}
		if r.beta != "" {
			options = append(options, anthropicoption.WithHeader("anthropic-beta", r.beta))
		}
		err = new(anthropic.Client).Post(ctx, r.path, nil, &res, options...)
		return res, err
	}
	err = new(openai.Client).Post(ctx, r.path, nil, &res,
		openaioption.WithBaseURL(e.BaseURL+"/"), openaioption.WithHTTPClient(c.client), openaioption.WithMaxRetries(0),
		openaioption.WithRequestBody("application/json", body), openaioption.WithMiddleware(r.send), openaioption.WithAPIKey(key))
	return res, err
}

// A watchedBody bounds a reply in size and in silence. Any byte is a sign of
// life, and the time that the caller spends between reads is not silence.
type watchedBody struct {
	io.ReadCloser
	alarm *time.Timer
	stall time.Duration
	read  int
	start []byte // to quote, should the reply be no stream
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.alarm.Reset(b.stall)
	n, err := b.ReadCloser.Read(p)
	b.alarm.Stop()
	if b.read == 0 {
		b.start = bytes.Clone(p[:min(n, maxWords)])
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
