package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/dispatch"
	"pawl/internal/event"
	"pawl/internal/grant"
	"pawl/internal/journal"
	"pawl/internal/ladder"
	"pawl/internal/packages"
	"pawl/internal/policy"
	"pawl/internal/rundir"
	"pawl/internal/schedule"
	"pawl/internal/text"
)

// Dispatcher returns what delivers mail to packages, to named agents, to the
// mailbox that starts deliveries, and to runs that have been answered.
func (e *Engine) Dispatcher(s config.Settings, shelf *packages.Shelf) dispatch.Dispatcher {
	deliveries, resumes := dispatch.At("delivery", dispatch.HandlerFunc(e.deliver)), dispatch.At("resume", dispatch.HandlerFunc(e.carryOn))
	deliveries.Slots, resumes.Slots = s.Limits.Runs, s.Limits.Runs
	return dispatch.Dispatcher{
		Journal: e.Journal, Clocks: []dispatch.Clock{e.asks, schedule.Open(e.Journal)},
		Sources: []dispatch.Source{dispatch.Fixed(deliveries, resumes), shelf.Mailboxes, func() ([]dispatch.Mailbox, error) { return e.agents(s) }},
	}
}

// agents lists the mailboxes of the agents that have all that they request.
func (e *Engine) agents(s config.Settings) (boxes []dispatch.Mailbox, _ error) {
	for _, name := range slices.Sorted(maps.Keys(s.Agents)) {
		account, err := e.grants.Account(grant.Agent(name))
		if err != nil {
			return nil, err
		}
		if len(s.Agents[name].Request) > 0 && !account.Ready() {
			continue
		}
		box := dispatch.At(event.Sender(grant.Agent(name)), dispatch.HandlerFunc(func(ctx context.Context, mail event.Event) ([]event.Message, error) {
			return nil, e.wake(ctx, name, mail)
		}))
		box.Topics, box.Since = append(box.Topics, account.In(grant.Approved).Filters(policy.Subscribe)...), account.Since
		boxes = append(boxes, box)
	}
	return boxes, nil
}

// readyAgent returns an agent as its settings now are, if it has all that it requests.
func (e *Engine) readyAgent(name string) (config.Agent, error) {
	s, err := config.User(e.Places)
	if err != nil {
		return config.Agent{}, err
	}
	agent, ok := s.Agents[name]
	if !ok {
		return agent, dispatch.Park(fmt.Errorf("config.toml no longer has the agent %s", name))
	}
	account, err := e.declareAgent(name, agent)
	if err == nil && len(agent.Request) > 0 && !account.Ready() {
		err = dispatch.ErrNotNow
	}
	return agent, err
}

// wake runs a named agent on one message.
func (e *Engine) wake(ctx context.Context, name string, mail event.Event) error {
	agent, err := e.readyAgent(name)
	if err != nil {
		return err
	}
	task := fmt.Sprintf("Mail for %s, on %s from %s:\n%s", name, mail.Topic, mail.Sender, text.Fence(text.Clip(string(mail.Payload), MaxTask/2)))
	return e.handle(ctx, mail, Order{
		Workspace: agent.Workspace, Requested: delivery.Requested{Mode: delivery.Exec, Task: task},
		Choices: Choices{Model: agent.Model}, Agent: name, instructions: agent.Instructions,
	})
}

// A commission is the mail that starts a delivery.
type commission struct {
	Task      string   `json:"task"`
	Workspace string   `json:"workspace"`
	Checks    []string `json:"checks,omitempty"`
	Worktree  bool     `json:"worktree,omitempty"`
}

func (e *Engine) deliver(ctx context.Context, mail event.Event) ([]event.Message, error) {
	var c commission
	decoder := json.NewDecoder(bytes.NewReader(mail.Payload))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&c); err != nil {
		return nil, dispatch.Park(fmt.Errorf("a delivery takes task, workspace, checks and worktree: %w", err))
	}
	dir, err := policy.ParsePath(c.Workspace, "", e.Places.Home)
	if err == nil {
		dir, err = Workspace(dir)
	}
	if err == nil {
		err = e.mayWrite(mail, dir)
	}
	if err != nil {
		return nil, dispatch.Park(fmt.Errorf("workspace: %w", err))
	}
	return nil, e.handle(ctx, mail, Order{Workspace: dir, Requested: delivery.Requested{Mode: delivery.Deliver, Task: c.Task, Checks: c.Checks, Worktree: c.Worktree}})
}

// mayWrite holds a delivery to the authority of whoever asked for it.
func (e *Engine) mayWrite(mail event.Event, dir string) error {
	if mail.Sender == event.Human {
		return nil
	}
	account, err := e.grants.Account(grant.Holder(mail.Sender))
	writable := account.In(grant.Approved).Values(policy.Write)
	if role := policy.RoleOf(mail.Sender); mail.Correlation != "" && (role == "" || role.Writes()) {
		if parent, err := e.Find(string(mail.Correlation)); err == nil {
			writable = append(append(writable, parent.Workspace), parent.Grants.Values(policy.Write)...)
		}
	}
	if err == nil && !slices.ContainsFunc(writable, func(top string) bool { return policy.Within(dir, top) }) {
		err = fmt.Errorf("%s may not write in %s, so it cannot have a delivery do so", mail.Sender, dir)
	}
	return err
}

// handle drives the one run that a message gets, however often it is delivered.
func (e *Engine) handle(ctx context.Context, mail event.Event, o Order) (err error) {
	o.mail, o.id = mail, event.RunID(fmt.Sprintf("%s-mail%d-%s", cmp.Or(o.Agent, slug(o.Task)), mail.ID, stamp(mail.At)))
	o.mail.Payload = nil
	if o.Workspace, err = Workspace(o.Workspace); err != nil {
		return dispatch.Park(err)
	}
	var run *Run
	record, err := e.Find(string(o.id))
	switch {
	case errors.As(err, new(*event.UsageError)): // There is no such run yet.
		run, err = e.Begin(o)
	case err != nil:
	case record.Ended != nil:
		return nil
	default:
		run, err = e.Resume(record, Choices{})
	}
	return driveForMail(ctx, run, err)
}

// carryOn resumes a run whose question has ended.
func (e *Engine) carryOn(ctx context.Context, mail event.Event) ([]event.Message, error) {
	var ask ladder.Ask
	if err := json.Unmarshal(mail.Payload, &ask); err != nil || ask.Run == "" {
		return nil, dispatch.Park(errors.New("this mail names no run"))
	}
	record, err := e.Find(string(ask.Run))
	if err != nil || record.Ended != nil && record.Ended.Status != delivery.Blocked {
		return nil, nil //nolint:nilerr // Only a person revives a run that was cancelled, and nobody one that is deleted.
	}
	if remote, err := e.Journal.Remote(record.ID); err != nil || remote.Address != "" {
		return nil, err // The answer itself has put it back in its fleet's queue.
	}
	if name := record.Origin.Agent; name != "" {
		if _, err := e.readyAgent(name); errors.Is(err, dispatch.ErrNotNow) { // Parked, it holds up no other run.
			return nil, dispatch.Park(fmt.Errorf("%s cannot go on until the grants of %s are approved", record.ID, name))
		} else if err != nil {
			return nil, err
		}
	}
	run, err := e.Resume(record, Choices{}) // If it is running still, it may be about to block.
	return nil, driveForMail(ctx, run, err)
}

// driveForMail sees a run through for a handler, given the outcome of claiming it. If
// the dispatcher stops, the run is left for the redelivery.
func driveForMail(ctx context.Context, run *Run, err error) error {
	if err == nil {
		run.suspended = ctx.Err
		_, err = run.Drive(ctx)
		err = errors.Join(err, run.Close())
	}
	switch {
	case errors.As(err, new(*event.UsageError)):
		return dispatch.Park(err)
	case errors.As(err, new(*event.BlockedError)):
		return dispatch.ErrNotNow
	default:
		return err
	}
}

// reply returns the mail that takes a run's result to whoever asked for it.
func reply(r *rundir.Record, e delivery.Ended) event.Message {
	result := r.Result(e)
	result.Answer = text.Clip(result.Answer, event.MaxPayload/8)
	m := dispatch.Reply(r.Origin.Mail, result)
	m.Cause = r.Origin.Mail.ID
	return m
}

// signed returns the thread on which the run sends mail. A named agent's bears its
// name, so that replies go to its mailbox.
func (r *Run) signed(thread *journal.Thread) *journal.Thread {
	if r.Origin.Agent == "" {
		return thread
	}
	return thread.Fork(event.Sender(r.holder()))
}
