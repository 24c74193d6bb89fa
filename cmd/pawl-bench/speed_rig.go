package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
	"pawl/internal/text"
)

// settings give the model a window in which the longest role never compacts.
const settings = "[models.\"openai-chat/agent\"]\nwindow = 10000000\n"

// A rig is where one section runs: a home, a journal and a model of its own.
type rig struct {
	*speed
	ctx                context.Context
	root, meter, state string
	env                []string
	model              *timedModel

	input, repo string // the present tree, as the table and the file system name it
	edits       int
}

func (s *speed) inRig(ctx context.Context, next section) (err error) {
	r := &rig{speed: s, ctx: ctx, root: filepath.Join(s.dir, next.name), model: &timedModel{Server: script.New()}}
	server := httptest.NewServer(r.model)
	defer server.Close()
	home := filepath.Join(r.root, "home")
	r.state = filepath.Join(home, ".local/state/pawl")
	r.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "LANG=C.UTF-8", "OPENAI_API_KEY=" + kit.Key, "OPENAI_BASE_URL=" + server.URL + "/v1"}
	if err := errors.Join(put(filepath.Join(home, ".config/pawl/config.toml"), settings), put(r.brief(), kit.Brief)); err != nil {
		return err
	}
	if r.meter, err = linkSelf(r.root, meterName); err != nil {
		return err
	}
	r.model.Script("reviewer", script.Context{{Then: readsAll}})
	return next.measure(r)
}

// readsAll is a reviewer that approves once it has been shown every changed file.
func readsAll(r script.Request) script.Move {
	told := r.Said[len(r.Said)-1]
	if len(r.Results) > 0 {
		told = r.Results[len(r.Results)-1]
	}
	if strings.Contains(told, "You have not yet seen") {
		return kit.Call("diff", "{}")
	}
	return kit.Approve().Then(r)
}

func (r *rig) brief() string { return filepath.Join(r.root, "brief.toml") }

func put(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

// A process is a command under the meter.
type process struct {
	*exec.Cmd
	report    *os.File
	complaint bytes.Buffer
}

// start starts a program in the present tree. connect sets its input and output.
func (r *rig) start(connect func(*exec.Cmd) error, argv ...string) (*process, error) {
	p := &process{Cmd: exec.CommandContext(r.ctx, r.meter, argv...)}
	report, end, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer end.Close()
	p.report, p.Dir, p.Env, p.Stderr, p.ExtraFiles = report, r.repo, r.env, &p.complaint, []*os.File{end}
	p.Cancel = func() error { return p.Process.Signal(os.Interrupt) }
	if err = connect(p.Cmd); err == nil {
		err = p.Start()
	}
	if err != nil {
		return nil, errors.Join(err, report.Close())
	}
	return p, nil
}

// finish waits for p, which must exit with code.
func (p *process) finish(code int) (s sample, err error) {
	defer p.report.Close()
	if err := p.Wait(); p.ProcessState.ExitCode() != code {
		return s, errors.Join(fmt.Errorf("%s: want exit %d: %s", strings.Join(p.Args[1:], " "), code, text.Clip(p.complaint.String(), 1000)), err)
	}
	return s, json.NewDecoder(p.report).Decode(&s)
}

// call runs pawl, which must exit with code, and returns its output.
func (r *rig) call(code int, args ...string) (sample, []byte, error) {
	var output bytes.Buffer
	p, err := r.start(func(cmd *exec.Cmd) error { cmd.Stdout = &output; return nil }, append([]string{r.pawl}, args...)...)
	if err != nil {
		return sample{}, nil, err
	}
	s, err := p.finish(code)
	if err != nil {
		err = fmt.Errorf("%w\n%s", err, text.Clip(output.String(), 2000))
	}
	return s, output.Bytes(), err
}

// A timing is a command for the table.
type timing struct {
	what  string
	shows string // a part of its output, which proves that it did the job
	args  []string
}

// time gives each command a row.
func (r *rig) time(timings ...timing) error {
	for _, t := range timings {
		samples, err := r.repeat(func() (sample, error) { return r.once(t) })
		if err != nil {
			return err
		}
		r.row(r.input, t.what, "", samples...)
	}
	return nil
}

func (r *rig) once(t timing) (sample, error) {
	s, output, err := r.call(0, t.args...)
	if err == nil && !bytes.Contains(output, []byte(t.shows)) {
		err = fmt.Errorf("%s did not print %q:\n%s", t.what, t.shows, text.Clip(string(output), 2000))
	}
	return s, err
}

func (r *rig) repeat(measure func() (sample, error)) (samples []sample, _ error) {
	for range r.repeats {
		s, err := measure()
		if err != nil {
			return nil, err
		}
		samples = append(samples, s)
	}
	return samples, nil
}

// bare returns what a command takes with no pawl.
func (r *rig) bare(command string) (time.Duration, error) {
	var times []time.Duration
	for range 25 {
		cmd := exec.CommandContext(r.ctx, "bash", "-c", command)
		cmd.Dir, cmd.Env = r.repo, r.env
		began := time.Now()
		if _, err := cmd.Output(); err != nil {
			return 0, fmt.Errorf("%s: %w", command, err)
		}
		times = append(times, time.Since(began))
	}
	return median(times), nil
}

// A timedModel notes when each request has arrived whole, and when each reply
// begins. What lies between a reply and the next request is pawl's time.
type timedModel struct {
	*script.Server
	mu               sync.Mutex
	arrived, replied []time.Time
	first            int64 // bytes in the first request
}

func (m *timedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = io.NopCloser(io.MultiReader(r.Body, atEnd(func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.arrived = append(m.arrived, time.Now()); len(m.arrived) == 1 {
			m.first = r.ContentLength
		}
	})))
	m.Server.ServeHTTP(w, r)
}

// An atEnd is an empty reader that tells when it is read.
type atEnd func()

func (f atEnd) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

// play scripts a role, and forgets the times so far.
func (m *timedModel) play(role string, moves ...script.Move) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.arrived, m.replied, moves = nil, nil, slices.Clone(moves)
	for i := range moves {
		moves[i].Before = func() {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.replied = append(m.replied, time.Now())
		}
	}
	m.Script(role, moves)
}

// A pace is how a role went.
type pace struct {
	sample
	start time.Duration // until the first request
	first int64
	steps []time.Duration
}

func (m *timedModel) pace(whole sample, steps int) (pace, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.arrived) != steps+1 || len(m.replied) != steps+1 {
		return pace{}, fmt.Errorf("%d steps took %d requests", steps, len(m.arrived))
	}
	p := pace{sample: whole, start: m.arrived[0].Sub(whole.Began), first: m.first}
	for i, next := range m.arrived[1:] {
		p.steps = append(p.steps, next.Sub(m.replied[i]))
	}
	return p, nil
}
