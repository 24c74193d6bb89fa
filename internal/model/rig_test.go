package model_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"pawl/internal/event"
	"pawl/internal/model"
	"pawl/internal/model/script"
)

const key = "sk-decoy-0123456789abcdef"

// providers names an embedded provider for each wire.
var providers = map[model.Wire]string{model.Messages: "anthropic", model.Responses: "openai", model.Chat: "openai-chat"}

var opening = model.Opening{
	System:   "Be <brief> & exact.",
	Tools:    []model.Tool{{Name: "bash", Description: "Runs a command.", Schema: json.RawMessage("{ \"type\": \"object\",\n\"title\": \"<&>\" }")}, {Name: "read"}},
	CacheKey: "run-1",
}

// A rig is a real HTTP server and client, joined in memory so that they run on
// synctest's clock. It answers with the queued replies, and then by the script.
type rig struct {
	*testing.T
	*script.Server
	wire     model.Wire
	name     string
	facts    model.Facts
	official bool // no variable names a base URL; the request still goes to the rig
	client   *http.Client
	dials    atomic.Int32
	down     atomic.Bool

	mu       sync.Mutex
	queue    []http.HandlerFunc
	requests []received

	shown   string
	retries []model.Retry
}

type received struct {
	*http.Request
	body string
}

func onEachWire(t *testing.T, test func(*rig)) {
	t.Helper()
	for wire := range providers {
		t.Run(string(wire), func(t *testing.T) { on(t, wire, test) })
	}
}

func on(t *testing.T, wire model.Wire, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, Server: script.New(), wire: wire, name: providers[wire] + "/m"}
		pipes := &pipes{make(chan net.Conn), make(chan struct{})}
		server := &http.Server{Handler: http.HandlerFunc(r.serve)}
		go func() { _ = server.Serve(pipes) }()
		defer server.Close()
		dial := func(context.Context, string, string) (net.Conn, error) {
			if r.down.Load() {
				return nil, errors.New("connection refused")
			}
			r.dials.Add(1)
			near, far := net.Pipe()
			pipes.conns <- far
			return near, nil
		}
		r.client = &http.Client{Transport: &http.Transport{DialContext: dial, DialTLSContext: dial}}
		r.play(script.Say("fine"))
		test(r)
		if v := r.Violations(); v != nil {
			t.Errorf("violations: %q", v)
		}
	})
}

type pipes struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case c := <-p.conns:
		return c, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipes) Close() error { close(p.closed); return nil }
func (*pipes) Addr() net.Addr { return &net.UnixAddr{} }

func (r *rig) serve(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	req.Body = io.NopCloser(strings.NewReader(string(body)))
	answer := r.ServeHTTP
	r.mu.Lock()
	r.requests = append(r.requests, received{req, string(body)})
	if len(r.queue) > 0 {
		answer, r.queue = r.queue[0], r.queue[1:]
	}
	r.mu.Unlock()
	answer(w, req)
}

func (r *rig) play(moves ...script.Move) { r.Script("m", moves) }

func (r *rig) reply(replies ...http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queue = append(r.queue, replies...)
}

// sent returns the latest request.
func (r *rig) sent() received {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.requests[len(r.requests)-1]
}

// events replies with a stream of the given data.
func events(data ...string) http.HandlerFunc {
	return document(http.StatusOK, "data: "+strings.Join(data, "\n\ndata: ")+"\n\n")
}

// document replies with a body, after the headers that follow it as names and values.
func document(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// recorded returns the stream with which the scripted model plays a move.
func recorded(t testing.TB, wire model.Wire, m script.Move) string {
	t.Helper()
	s, w := script.New(), httptest.NewRecorder()
	s.Script("m", script.Context{m})
	c := model.NewConversation(resolve(t, providers[wire]+"/m", "http://model.test", model.Facts{}), &http.Client{Transport: recorder{s, w}}, opening)
	c.Say("Go.")
	if _, err := c.Next(t.Context(), model.Watch{}); err != nil {
		t.Fatal(err)
	}
	return w.Body.String()
}

type recorder struct {
	http.Handler
	reply *httptest.ResponseRecorder
}

func (r recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	r.ServeHTTP(r.reply, req)
	return r.reply.Result(), nil
}

func resolve(t testing.TB, name, url string, facts model.Facts) model.Endpoint {
	t.Helper()
	e, err := model.Catalog{Models: map[string]model.Facts{name: facts}, Getenv: func(variable string) string {
		if strings.HasSuffix(variable, "_KEY") {
			return key
		}
		return url
	}}.Resolve(name)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func (r *rig) endpoint() model.Endpoint {
	if r.official {
		return resolve(r, r.name, "", r.facts)
	}
	return resolve(r, r.name, "http://model.test/v1", r.facts)
}

// start begins a conversation, as a new process would.
func (r *rig) start() *model.Conversation {
	c := model.NewConversation(r.endpoint(), r.client, roundTrip(r, opening))
	c.Say("Go.")
	return c
}

func (r *rig) next(c *model.Conversation) (model.Turn, error) {
	r.shown, r.retries = "", nil
	return c.Next(r.Context(), model.Watch{
		Text: func(delta string) { r.shown += delta },
		Retry: func(retry model.Retry) error {
			r.shown, r.retries = "", append(r.retries, retry)
			return nil
		},
	})
}

// turn returns the next turn as the journal would hand it back.
func (r *rig) turn(c *model.Conversation) model.Turn {
	r.Helper()
	t, err := r.next(c)
	if err != nil {
		r.Fatal(err)
	}
	return roundTrip(r, t)
}

// carryOn adds a turn to c, with what must follow it.
func carryOn(c *model.Conversation, t model.Turn) {
	c.Heard(t)
	for _, call := range t.Calls {
		c.Answer(model.Result{Call: call.ID, Text: "ran " + call.Args})
	}
	if t.Calls == nil {
		c.Say("Go on.")
	}
}

// replay returns the request that follows the first turn t in a resumed
// conversation. The scripted model judges it.
func (r *rig) replay(t model.Turn) string {
	r.Helper()
	c := r.start()
	carryOn(c, t)
	r.turn(c)
	return r.sent().body
}

// blocked expects the next turn to be blocked, for a reason that holds each phrase.
func (r *rig) blocked(c *model.Conversation, phrases ...string) string {
	r.Helper()
	_, err := r.next(c)
	if _, ok := errors.AsType[*event.BlockedError](err); !ok {
		r.Fatalf("got %v, want to be blocked", err)
	}
	holds(r, err.Error(), phrases...)
	return err.Error()
}

func roundTrip[T any](t testing.TB, v T) (back T) {
	t.Helper()
	data, err := json.Marshal(v)
	if err := errors.Join(err, json.Unmarshal(data, &back)); err != nil {
		t.Fatal(err)
	}
	return back
}

func holds(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %s in %.2000s", phrase, text)
		}
	}
}

func lacks(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("%s in %.2000s", phrase, text)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
