package packages

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/grant"
	"pawl/internal/policy"
	"pawl/internal/text"
)

// The limits of a stage.
const (
	maxStageText = 8 << 10
	maxStageTime = 10 * time.Second
)

// An Occasion is the context that is being built. A stage gets it on stdin.
type Occasion struct {
	Run       event.RunID `json:"run"`
	Role      policy.Role `json:"role"`
	Workspace string      `json:"workspace"`
	Task      string      `json:"task"`
}

// A Stage is what one package adds to a context, or why it added nothing.
type Stage struct {
	Package string
	Text    string
	Err     error
}

// Stages runs the stage of each approved package that has one, all at once, and
// returns them in the order of their names.
func (s *Shelf) Stages(ctx context.Context, o Occasion) (stages []Stage, _ error) {
	accounts, err := s.accounts()
	for _, a := range accounts {
		if a.Ready() && a.In(grant.Approved).Has(policy.Stage) {
			stages = append(stages, Stage{Package: a.Holder.Name()})
		}
	}
	var running sync.WaitGroup
	for i := range stages {
		running.Go(func() { stages[i].Text, stages[i].Err = s.stage(ctx, stages[i].Package, o) })
	}
	running.Wait()
	return stages, err
}

func (s *Shelf) stage(ctx context.Context, name string, o Occasion) (string, error) {
	p, account, err := s.check(name)
	if err != nil {
		return "", err
	}
	if !account.Ready() {
		return "", fmt.Errorf("it has changed, and waits for `pawl approve %s`", name)
	}
	stdin, _ := json.Marshal(o) // It is all strings.
	stdout := gate.NewOutput(maxStageText)
	if err := s.run(ctx, job{
		pack: p, account: account, program: p.stage, place: string(o.Run) + " " + string(o.Role),
		stdin: append(stdin, '\n'), stdout: stdout, limit: min(p.timeout, maxStageTime),
	}); err != nil {
		return "", err
	}
	return strings.TrimSpace(text.Plain(string(stdout.Take()))), nil
}
