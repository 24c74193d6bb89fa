package script

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

const maxRequest = 256 << 20

// A Server plays scripts. It is safe for concurrent use. A request that extends
// the one before it is parsed and stored only where it is new.
type Server struct {
	mu         sync.Mutex
	roles      map[string]*role
	received   []record
	violations []string
}

type role struct {
	script  []Context
	window  int
	threads []*thread
}

// A thread is one context as it is played.
type thread struct {
	transcript
	stem     strings.Builder // the last request, up to the end of its last history entry
	start    int             // where the history's entries begin in stem
	attempts int             // at the present step
	spoilt   bool            // the last attempt met a fault
	number   int
}

// A record is a request whose body is split, so that it shares its stem with others.
type record struct {
	Request
	stem, rest string
}

func (r record) whole() Request {
	r.Body = r.stem + r.rest
	return r.Request
}

// New returns a server with no scripts.
func New() *Server { return &Server{roles: map[string]*role{}} }

func (s *Server) role(model string) *role {
	if s.roles[model] == nil {
		s.roles[model] = new(role)
	}
	return s.roles[model]
}

// Script sets a model's contexts. A request with no assistant turn starts the
// next one, unless it repeats a spoilt attempt. Past the end the last repeats.
func (s *Server) Script(model string, contexts ...Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.role(model).script = contexts
}

// Window makes a model answer with its wire's overflow error where the prompt
// and the output asked for exceed the given number of tokens.
func (s *Server) Window(model string, tokens int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.role(model).window = tokens
}

// Started is the number of contexts that a model has begun.
func (s *Server) Started(model string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.role(model).threads)
}

// Requests returns every request for a model, or for all if model is empty,
// rejected ones too. It copies each body: in a long context, prefer Last.
func (s *Server) Requests(model string) (all []Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.received {
		if model == "" || model == r.Model {
			all = append(all, r.whole())
		}
	}
	return all
}

// Last returns the last of Requests, or the zero Request.
func (s *Server) Last(model string) Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range slices.Backward(s.received) {
		if model == "" || model == r.Model {
			return r.whole()
		}
	}
	return Request{}
}

// Violations lists the client's breaches of a wire's rules or of the script.
// Each was answered with HTTP 400.
func (s *Server) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

// ServeHTTP answers on the wire that the end of the path names.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	format := wireAt(r.URL.Path)
	if format == nil || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	var body strings.Builder
	body.Grow(int(min(max(r.ContentLength, 0), maxRequest)))
	if _, err := io.Copy(&body, http.MaxBytesReader(w, r.Body, maxRequest)); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest) // most likely the client was killed, which breaks no rule
		return
	}
	p, err := s.admit(format, r.Header, body.String())
	if err == nil {
		err = s.choose(&p)
	}
	if err != nil {
		s.reject(w, format, fmt.Errorf("%s: %w", p.request.Model, err))
		return
	}
	p.send(r.Context(), w, format)
}

// An overflow is the one rejection that is no fault of the client's.
type overflow struct{ prompt, limit, window int }

func (overflow) Error() string { return "the request does not fit the window" }

func (s *Server) reject(w http.ResponseWriter, format wire, err error) {
	if o, ok := errors.AsType[overflow](err); ok {
		fail(w, http.StatusBadRequest, format.overflow(o))
		return
	}
	s.mu.Lock()
	s.violations = append(s.violations, err.Error())
	s.mu.Unlock()
	fail(w, http.StatusBadRequest, format.failure("invalid_request_error", err.Error()))
}

// admit records a request, judges it, and adds it to its thread.
func (s *Server) admit(format wire, header http.Header, body string) (play, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	model := strings.Clone(gjson.Get(body, "model").Str)
	role := s.role(model)
	in := role.continued(body)
	var known string
	if in != nil {
		known = in.stem.String()
	}
	read, err := parse(format, header, body, in)
	if err == nil && in == nil {
		in, err = role.place(&read)
	}
	switch {
	case len(role.script) == 0:
		err = errors.New("this model has no script")
	case err == nil && role.window > 0 && read.tokens()+read.limit > role.window:
		err = overflow{read.tokens(), read.limit, role.window}
	}
	p := play{request: read.request(model), prompt: read.tokens()}
	if err != nil { // the next request will be read over these
		p.request.Said, p.request.Results = slices.Clone(read.said), slices.Clone(read.results)
	}
	s.received = append(s.received, record{p.request, known, strings.Clone(body[len(known):])})
	if err != nil {
		return p, err
	}
	if in == nil {
		in = &thread{number: len(role.threads) + 1}
		role.threads = append(role.threads, in)
	}
	moves := role.script[min(in.number, len(role.script))-1]
	if len(moves) == 0 {
		return p, fmt.Errorf("context %d has no moves", in.number)
	}
	in.take(read, body[len(known):read.end], known == "")
	p.request.Body, p.thread, p.attempt = body, in, in.attempts
	p.move = moves[min(read.steps, len(moves)-1)]
	in.attempts++
	return p, nil
}

// continued returns the thread whose last request body extends byte for byte, if any.
func (r *role) continued(body string) *thread {
	for _, t := range slices.Backward(r.threads) {
		if t.steps > 0 && strings.HasPrefix(body, t.stem.String()) {
			return t
		}
	}
	return nil
}

// place finds the thread of a request that was read whole, or nil if it starts one.
func (r *role) place(read *reading) (*thread, error) {
	if len(r.threads) == 0 {
		return nil, nil
	}
	last := r.threads[len(r.threads)-1]
	if read.steps == 0 && (last.steps > 0 || !last.spoilt) {
		return nil, nil
	}
	for _, t := range slices.Backward(r.threads) {
		if read.extends(&t.transcript) == nil && (read.steps > 0 || t == last) {
			return t, read.returns(&t.transcript)
		}
	}
	return nil, read.extends(&last.transcript)
}

// take makes read the thread's latest request. Its stem grows by more, or starts afresh from it.
func (t *thread) take(read reading, more string, afresh bool) {
	if read.steps != t.steps {
		t.attempts = 0
	}
	if afresh {
		t.stem.Reset()
	}
	t.stem.WriteString(more)
	t.transcript, t.start, t.spoilt = read.transcript, read.start, false
}

// choose settles the reply. The script's own code runs without the lock, and may call the server.
func (s *Server) choose(p *play) error {
	p.move = p.move.resolve(p.request)
	for _, call := range p.move.Calls {
		if !slices.Contains(p.request.Tools, call.Tool) && !call.Unoffered {
			return fmt.Errorf("the tool %s is not offered", call.Tool)
		}
	}
	if p.attempt < len(p.move.Faults) {
		p.fault = &p.move.Faults[p.attempt]
	}
	written := len(p.move.Text)
	for _, call := range p.move.Calls {
		written += len(call.Args)
	}
	p.move.Usage = cmp.Or(p.move.Usage, Usage{Input: p.prompt, Output: written/bytesPerToken + 1})

	s.mu.Lock()
	defer s.mu.Unlock()
	p.thread.spoilt, p.thread.owed = p.fault != nil, ""
	if p.sealed() {
		p.thread.owed = p.seal()
	}
	return nil
}
