package acp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"pawl/internal/brief"
	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/grant"
	"pawl/internal/ladder"
	"pawl/internal/policy"
	"pawl/internal/rundir"
	"pawl/internal/text"
)

const (
	allow  sdk.PermissionOptionId = "allow"
	reject sdk.PermissionOptionId = "reject"
)

func allowing(id sdk.PermissionOptionId, name string) sdk.PermissionOption {
	return sdk.PermissionOption{OptionId: id, Name: name, Kind: sdk.PermissionOptionKindAllowOnce}
}

func rejecting(name string) sdk.PermissionOption {
	return sdk.PermissionOption{OptionId: reject, Name: name, Kind: sdk.PermissionOptionKindRejectOnce}
}

// choose returns the option that the user picks, or nothing if they pick none.
func (t *turn) choose(ctx context.Context, title, detail string, options ...sdk.PermissionOption) (picked sdk.PermissionOptionId, err error) {
	id, content := sdk.ToolCallId(rand.Text()), []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(detail))}
	t.update(sdk.StartToolCall(id, title, sdk.WithStartStatus(sdk.ToolCallStatusPending), sdk.WithStartContent(content)))
	reply, err := t.editor.RequestPermission(ctx, sdk.RequestPermissionRequest{
		SessionId: t.session.id, Options: options,
		ToolCall: sdk.ToolCallUpdate{ToolCallId: id, Title: sdk.PatchSet(title), Content: sdk.PatchSet(content)},
	})
	if chosen := reply.Outcome.Selected; err == nil && chosen != nil &&
		slices.ContainsFunc(options, func(o sdk.PermissionOption) bool { return o.OptionId == chosen.OptionId }) {
		picked = chosen.OptionId
	}
	t.update(sdk.UpdateToolCall(id, outcome(picked == "" || picked == reject)))
	return picked, err
}

func (t *turn) confirm(ctx context.Context, b brief.Brief) (brief.Brief, error) {
	picked, err := t.choose(ctx, "Work to this brief?", quote(string(b.TOML())), allowing(allow, "Start work"), rejecting("Cancel the run"))
	if picked != allow {
		return b, errors.Join(err, engine.ErrDeclined)
	}
	return b, nil
}

// question returns the open question of one of a run's roles. The runtime's own
// want evidence, which takes pawl attest or pawl waive.
func (t *turn) question(run event.RunID) (_ ladder.Ask, asked bool, _ error) {
	asks, err := t.engine.Asks().Inbox()
	for _, ask := range asks {
		if ask.Run == run && policy.RoleOf(ask.Sender) != "" {
			return ask, true, nil
		}
	}
	return ladder.Ask{}, false, err
}

// settle puts to the user what a blocked run waits for, and reports whether the
// run can now go on.
func (t *turn) settle(ctx context.Context, r *rundir.Record) (again bool, _ error) {
	if r.Ended.Status != delivery.Blocked {
		return false, nil
	}
	holder := grant.Run(r.ID)
	rulings, widened, err := t.rule(ctx, holder)
	if err != nil {
		return false, err
	}
	question, asked, err := t.question(r.ID)
	var answer string
	switch {
	case !asked:
		return widened, err
	case len(rulings) > 0 && strings.Contains(question.Text, "pawl approve "+holder.Name()): // as the runtime tells a role to ask
		answer = strings.Join(rulings, " ")
	case len(question.Options) > 0:
		answer, err = t.pick(ctx, question)
	}
	if answer == "" || err != nil {
		return false, err
	}
	_, err = t.engine.Answer(question.ID, answer)
	return err == nil, err
}

// rule has the user rule on each grant that a holder waits for.
func (t *turn) rule(ctx context.Context, holder grant.Holder) (rulings []string, widened bool, _ error) {
	ledger := t.engine.Grants()
	account, err := ledger.Account(holder)
	if err != nil {
		return nil, false, err
	}
	for _, wanted := range account.In(grant.Pending) {
		picked, err := t.choose(ctx, fmt.Sprintf("Allow %s?", text.Visible(wanted.String())),
			"The cage refused this to a command of the run:\n\n"+quote(wanted.String()), allowing(allow, "Allow for this run"), rejecting("Refuse"))
		switch picked {
		case allow:
			_, err = ledger.Approve(account, wanted)
			rulings, widened = append(rulings, fmt.Sprintf("I approved %v.", wanted)), true
		case reject:
			_, err = ledger.Revoke(account, wanted)
			rulings = append(rulings, fmt.Sprintf("I refused %v.", wanted))
		}
		if picked == "" || err != nil {
			return nil, false, err
		}
	}
	return rulings, widened, nil
}

// pick returns the option with which the user answers, or nothing.
func (t *turn) pick(ctx context.Context, question ladder.Ask) (string, error) {
	var options []sdk.PermissionOption
	for i, option := range question.Options {
		options = append(options, allowing(sdk.PermissionOptionId(strconv.Itoa(i)), text.Line(option, 200)))
	}
	picked, err := t.choose(ctx, text.Line(question.Text, 200), quote(question.Text), append(options, rejecting("Answer in my own words"))...)
	if i := slices.IndexFunc(options, func(o sdk.PermissionOption) bool { return o.OptionId == picked }); i >= 0 {
		return question.Options[i], err
	}
	return "", err
}
