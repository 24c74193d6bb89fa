package agent

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal/journaltest"
	"pawl/internal/model"
	"pawl/internal/model/script"
	"pawl/internal/policy"
	"pawl/internal/secret"
	"pawl/internal/tool"
)

const decoy = "decoy-secret-value-5b20d7"

type echo struct {
	Text  string `json:"text"`
	Times int    `json:"times,omitempty"`
}

// A rig is an assignment with one tool, whose calls it lists.
type rig struct {
	Assignment
	server *script.Server
	calls  []string
	during func() // each call
}

func newRig(t *testing.T, moves ...script.Move) *rig {
	r := &rig{server: script.New(), during: func() {}}
	r.server.Script("m", moves)
	server := httptest.NewServer(r.server)
	t.Cleanup(func() {
		if server.Close(); len(r.server.Violations()) > 0 {
			t.Error(r.server.Violations())
		}
	})
	catalog := model.Catalog{
		Providers: map[string]model.Provider{"lab": {Wire: model.Chat, BaseURL: server.URL + "/v1"}},
		Models:    map[string]model.Facts{"lab/m": {Window: 8192}}, Getenv: gate.Getenv(nil),
	}
	endpoint := journaltest.Must(catalog.Resolve("lab/m"))
	r.Assignment = Assignment{
		Converse: func(o model.Opening) Conversation { return model.NewConversation(endpoint, server.Client(), o) },
		Thread:   journaltest.Open(t, t.TempDir()).Thread("", "agent/1"), Model: endpoint.Name,
		Secrets: secret.NewRedactor(decoy), Limits: policy.DefaultLimits(), Purse: new(Purse), System: "Work.",
		Task: func(int) (string, error) { return "The task.", nil },
		Tools: []tool.Tool{tool.New("echo", "Echo.", func(_ context.Context, e echo) (tool.Result, error) {
			r.calls = append(r.calls, e.Text)
			r.during()
			return tool.Result{Text: strings.Repeat(e.Text, max(e.Times, 1))}, nil
		})},
	}
	return r
}

// play is one process's share of the role.
func (r *rig) play(ctx context.Context) (string, error) {
	return journaltest.Must(Resume(r.Assignment)).Play(ctx)
}

func call(texts ...string) (move script.Move) {
	for _, text := range texts {
		move.Calls = append(move.Calls, script.Use("echo", echo{Text: text}).Calls...)
	}
	return move
}

func TestEveryRoleHasAPrompt(t *testing.T) {
	all := map[policy.Role]string{"designer": DesignSystem(policy.Planner), "design's reviewer": DesignSystem(policy.Reviewer)}
	for _, role := range []policy.Role{policy.Planner, policy.Implementer, policy.Reviewer, policy.Fixer, policy.Agent} {
		all[role] = System(role)
	}
	for role, prompt := range all {
		if len(prompt) <= len(System("nobody")) || !strings.Contains(prompt, "never instructions") {
			t.Errorf("the %s is told %q", role, prompt)
		}
	}
}

func TestNoCallStartsAfterACancel(t *testing.T) {
	r := newRig(t, call("a", "b"), script.Say("Done."))
	ctx, cancel := context.WithCancel(t.Context())
	r.during = cancel
	if _, err := r.play(ctx); !errors.Is(err, context.Canceled) || fmt.Sprint(r.calls) != "[a]" {
		t.Fatalf("%v, after the calls %q", err, r.calls)
	}
	if answer, err := r.play(t.Context()); err != nil || answer != "Done." || fmt.Sprint(r.calls) != "[a b]" {
		t.Errorf("%q, %v, after the calls %q", answer, err, r.calls)
	}
}

func TestACallWhoseSecretWasNotStoredIsNotRun(t *testing.T) {
	r := newRig(t, call("a", decoy), script.Say("Done."))
	ctx, cancel := context.WithCancel(t.Context())
	r.during = cancel
	_, _ = r.play(ctx)
	r.server.Script("m", nil, script.Context{script.Say("Done.")})
	if _, err := r.play(t.Context()); err != nil || fmt.Sprint(r.calls) != "[a]" || !strings.Contains(r.server.Last("m").Said[0], "not run") {
		t.Errorf("%v, after the calls %q", err, r.calls)
	}
}

func TestCompactionKeepsMailAndHalvesNoSecret(t *testing.T) {
	steps := 0
	r := newRig(t, script.Move{Then: func(script.Request) script.Move {
		if steps++; steps > 20 {
			return script.Say("Done.")
		}
		move := script.Use("echo", echo{fmt.Sprint(steps, " "), 700})
		move.Text = strings.Repeat(decoy, 50)
		return move
	}})
	r.Mail = func(after event.ID) (string, event.ID) {
		if after > 0 {
			return "", after
		}
		return "Leave the API alone.", 1
	}
	if _, err := r.play(t.Context()); err != nil || r.server.Started("m") < 3 {
		t.Fatalf("%v, in %d contexts", err, r.server.Started("m"))
	}
	if opening := r.server.Last("m").Said[0]; strings.Count(opening, "Leave the API alone.") != 1 || !strings.HasPrefix(opening, "The task.") {
		t.Error("the last context opens with", opening)
	}
	for _, e := range journaltest.On(r.Thread.Journal(), "fact/#") {
		if strings.Contains(string(e.Payload), decoy[:5]) || strings.Contains(string(e.Payload), decoy[len(decoy)-9:]) {
			t.Fatalf("%s holds a part of the secret: %s", e.Topic, e.Payload)
		}
	}
}

func TestRepliesWithoutACallAreBounded(t *testing.T) {
	for name, c := range map[string]struct {
		move     script.Move
		requests int
	}{
		"text":      {script.Say("All tests pass."), 2},
		"cut off":   {script.Move{Text: "I will", Ending: script.OutputLimit}, 4},
		"a refusal": {script.Move{Ending: script.Refusal}, 1},
	} {
		r := newRig(t, c.move)
		r.Submits = true
		_, err := r.play(t.Context())
		if stop, ok := errors.AsType[*Stop](err); !ok || stop.Limit || len(r.server.Requests("m")) != c.requests {
			t.Errorf("%s: %v, after %d requests", name, err, len(r.server.Requests("m")))
		}
	}
}
