package packages

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"pawl/internal/bus"
	"pawl/internal/dispatch"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/grant"
	"pawl/internal/policy"
)

// The limits of what a handler sends for one event.
const (
	maxMessages = 1000
	maxStdout   = 8 << 20
)

// A handler is the dispatch.Handler of one package.
type handler struct {
	*Shelf
	name string
}

func (h handler) Handle(ctx context.Context, mail event.Event) ([]event.Message, error) {
	p, account, err := h.check(h.name)
	switch {
	case errors.As(err, new(*event.UsageError)):
		return nil, h.hold(fmt.Sprintf("the package %s is broken, and its mail waits: %v", h.name, err))
	case err != nil:
		return nil, err
	case !account.Ready():
		return nil, h.hold(fmt.Sprintf("the package %s has changed, and its mail waits for `pawl approve %[1]s`", h.name))
	case !mail.Topic.In(account.In(grant.Approved).Filters(policy.Subscribe)):
		return nil, dispatch.Park(errors.New("the package no longer subscribes to it"))
	}
	stdin, err := json.Marshal(mail)
	if err != nil {
		return nil, err
	}
	stdout := gate.NewOutput(maxStdout)
	err = h.run(ctx, job{
		pack: p, account: account, program: p.run, place: string(mail.Topic.Plane()), recurs: true,
		stdin: append(stdin, '\n'), stdout: stdout, limit: p.timeout,
	})
	if failed, ok := errors.AsType[*failure](err); ok {
		return nil, h.request(err, failed.lacking)
	}
	if errors.Is(err, grant.ErrLapsed) {
		return nil, dispatch.ErrNotNow
	}
	if err != nil {
		return nil, err
	}
	return h.messages(stdout.Take(), account)
}

// hold tells the owner why the mail of an approved package has stopped.
func (h handler) hold(why string) error {
	_, err := h.journal.Thread("", event.Runtime).Send(event.NewMessage(event.Owner, "", map[string]string{"text": why}))
	return cmp.Or(err, dispatch.ErrNotNow)
}

// request asks for the grants whose lack may explain why. If they now wait for
// a human, so does the mail.
func (h handler) request(why error, lacking policy.Grants) error {
	pending, err := h.ledger.Request(grant.Package(h.name), why.Error(), lacking...)
	if err != nil || pending == nil {
		return errors.Join(why, err)
	}
	return dispatch.Park(fmt.Errorf("it was denied %v, which `pawl approve %s` would grant: %w", pending, h.name, why))
}

// draftOn returns the message on a line, which is a JSON object with a topic and
// no ID; an event that was echoed has one.
func draftOn(line []byte) (bus.Draft, bool) {
	var draft struct {
		bus.Draft
		ID json.RawMessage `json:"id"`
	}
	err := json.Unmarshal(line, &draft)
	return draft.Draft, err == nil && draft.Topic != "" && draft.ID == nil
}

// messages reads what a handler printed.
func (h handler) messages(stdout []byte, account grant.Account) (messages []event.Message, _ error) {
	if len(stdout) >= maxStdout {
		return nil, dispatch.Park(fmt.Errorf("a handler prints less than %d MB", maxStdout>>20))
	}
	var refusal error
	var lacking policy.Grants
	grants := account.In(grant.Approved)
	for line := range bytes.Lines(stdout) {
		draft, ok := draftOn(line)
		if !ok {
			continue
		}
		m, err := draft.Admit(event.Sender(account.Holder), grants)
		if denied, ok := errors.AsType[*bus.DeniedError](err); ok && !slices.Contains(lacking, denied.Missing) {
			lacking = append(lacking, denied.Missing)
		}
		if messages, refusal = append(messages, m), cmp.Or(refusal, err); len(messages) > maxMessages {
			return nil, dispatch.Park(fmt.Errorf("a handler sends at most %d messages for one event", maxMessages))
		}
	}
	if refusal != nil { // It would do its work again, only to be refused again.
		return nil, dispatch.Park(h.request(refusal, lacking))
	}
	return messages, nil
}
