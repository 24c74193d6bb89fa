package worker

import (
	"bytes"
	"errors"
	"sync"

	"github.com/tidwall/gjson"

	"pawl/internal/config"
	"pawl/internal/gate"
)

const (
	maxLine   = 1 << 20
	maxAnswer = 200 << 10
)

// prompt runs an agent that takes its prompt on stdin.
func (s *sitting) prompt(prompt string) error {
	stdin, err := gate.Feed([]byte(prompt))
	if err != nil {
		return err
	}
	defer stdin.Close()
	cmd, out := s.command(), &printout{agent: s.agent, whole: gate.NewOutput(maxAnswer)}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, out, s.stderr
	if s.job, err = s.cage.Start(cmd); err != nil {
		return err
	}
	s.serving.Go(func() { s.ended <- out.ending(s.job.Exit()) })
	return nil
}

// A printout picks an agent's answer and its failure out of what it prints.
type printout struct {
	agent config.Outside
	whole *gate.Output

	mu              sync.Mutex
	line            []byte
	answer, failure string
}

func (p *printout) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for piece := range bytes.Lines(b) {
		if len(p.line) < maxLine {
			p.line = append(p.line, piece...)
		}
		if bytes.HasSuffix(piece, []byte("\n")) {
			p.read()
		}
	}
	return p.whole.Write(b)
}

func (p *printout) read() {
	if gjson.ValidBytes(p.line) {
		if found := field(p.line, p.agent.Answer); found != "" {
			p.answer, p.failure = found, "" // It has got over any earlier one.
		}
		if found := field(p.line, p.agent.Failure); found != "" {
			p.failure = found
		}
	}
	p.line = p.line[:0]
}

// field returns the string at a GJSON path. A path that is not set finds nothing.
func field(encoded []byte, path string) string {
	if path == "" {
		return ""
	}
	return gjson.GetBytes(encoded, path).Str
}

// ending takes a bad exit for a failure, and a good one for no more than silence.
func (p *printout) ending(exit gate.Exit) ending {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch p.read(); {
	case exit.Stopped != "":
		return ending{fault: errors.New("it " + exit.Ending())}
	case p.failure != "":
		return ending{fault: errors.New(p.failure)}
	case exit.Code != 0:
		return ending{fault: errors.New("it " + exit.Ending())}
	case p.agent.Answer == "":
		return ending{answer: string(bytes.TrimSpace(p.whole.Take()))}
	default:
		return ending{answer: p.answer}
	}
}
