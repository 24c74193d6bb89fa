package model

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"path"
	"slices"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

const (
	maxReply     = 64 << 20 // bytes of one stream; 128,000 tokens in one-token events take about half
	maxComplaint = 16 << 10 // bytes of an error's body
	maxJoined    = 48 << 10 // bytes of a body that are cheaper to copy than to send apart from the headers
)

// A request's body is in parts, so that a long history is sent without a copy.
type request struct {
	url    string
	bearer string
	header http.Header
	body   [][]byte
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

// send makes one request. A status other than success is a *failure.
//
// Anthropic's client knows that wire's headers. It is given all of its options,
// so that it reads nothing from the environment, and no retries. OpenAI's would
// add only the key, and double the size and memory of every process.
func (c *Conversation) send(ctx context.Context, method string, r request) (res *http.Response, err error) {
	if key := c.endpoint.key(); key != "" {
		r.bearer = "Bearer " + key
	}
	if c.endpoint.Wire == Messages {
		base, route := path.Split(r.url)
		client := anthropic.Client{Options: []option.RequestOption{
			option.WithBaseURL(base), option.WithHTTPClient(c.client), option.WithMaxRetries(0), option.WithMiddleware(r.pass),
		}}
		err = client.Execute(ctx, method, route, nil, &res)
		return res, err
	}
	req, err := http.NewRequestWithContext(ctx, method, r.url, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "pawl")
	return r.pass(req, c.client.Do)
}

// pass gives a request its key and the body as it is stored, and bounds a complaint.
func (r request) pass(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	maps.Copy(req.Header, r.header)
	req.Header.Set("Content-Type", "application/json")
	if r.bearer != "" {
		req.Header.Set("Authorization", r.bearer)
	}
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
