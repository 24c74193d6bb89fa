package engine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"pawl/internal/brief"
	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/design"
	"pawl/internal/event"
	"pawl/internal/policy"
	"pawl/internal/rundir"
	"pawl/internal/secret"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// MaxTask is the length in bytes of the longest task.
const MaxTask = 256 << 10

// The tasks of the modes in which the user need give none.
const (
	VerifyTask = "Verify that the checks pass, and still test what they did."
	ReviewTask = "The change is correct, complete, and breaks nothing that worked."
)

// RerunTask is the task of a run that repeats another's checks.
func RerunTask(of event.RunID) string { return "Rerun the checks of " + string(of) }

// An Order asks for a run. Its request lacks Terms and RunsDir, which come from
// the settings and the Choices.
type Order struct {
	Workspace string // canonical
	delivery.Requested
	Choices Choices
	// Follows is a run that this one continues, and is told of.
	Follows event.RunID
	Agent   string
	// Design is the path of an approved document that the run builds.
	Design string
	// Masks are absolute paths to hide, beside those that always are.
	Masks []string
	// JUnit is the absolute path of a report to write whenever the run ends.
	JUnit string

	instructions string
	mail         event.Event
	id           event.RunID // if the mail determines it
}

// Recheck returns the order that runs a run's checks on its workspace as it now is.
func Recheck(r *rundir.Record, choices Choices) Order {
	b := *r.Frozen
	b.Checks = slices.DeleteFunc(slices.Clone(b.Checks), func(c brief.Check) bool { return c.Needs != "" })
	return Order{Workspace: r.Workspace, Choices: choices, Requested: delivery.Requested{Mode: delivery.Verify, Brief: &b, Task: RerunTask(r.ID)}}
}

// Vet returns the error with which Begin would refuse an order.
func (e *Engine) Vet(o Order) error {
	settings, err := e.Settings(o.Workspace)
	if err == nil {
		_, err = e.request(o, settings, e.redactor(settings, o.Workspace))
	}
	return err
}

// request checks an order, and completes it with the terms that the settings give.
func (e *Engine) request(o Order, s config.Settings, secrets *secret.Redactor) (delivery.Requested, error) {
	r := o.Requested
	r.ProjectChecks, r.RunsDir = s.Checks, s.RunsDir
	if len(r.Task) > MaxTask {
		return r, event.Usagef("the task is over %s; put the detail in a file of the workspace, and name that", text.Bytes(MaxTask))
	}
	if r.Task = secrets.String(strings.TrimSpace(text.Visible(r.Task))); r.Task == "" {
		return r, event.Usagef("the task is empty; say what should change")
	}
	stored := strings.Join(slices.Concat(r.Checks, r.ProjectChecks), "\n")
	if r.Brief != nil {
		stored += string(r.Brief.TOML())
	}
	if secrets.String(stored) != stored {
		return r, event.Usagef("a check or the brief holds a secret, which pawl will not store; put it in a variable, and pass that with --allow env=NAME")
	}
	for _, command := range r.Checks {
		if err := brief.ValidateCommand(command); err != nil {
			return r, event.Usagef("--check %q: %v", text.Line(command, 60), err)
		}
	}
	defaults := delivery.Terms{Models: map[policy.Role]string{}, Grants: s.Allow, Limits: s.Limits}
	if o.Agent == "" && o.mail.ID != 0 && o.mail.Sender != event.Human { // The user's standing grants are not the sender's to use.
		defaults.Grants = nil
	}
	for _, role := range r.Roles() {
		defaults.Models[role] = cmp.Or(s.Roles[role], s.Model)
	}
	r.Terms = o.Choices.over(defaults, r.Roles())
	for role, name := range r.Models {
		if name == "" {
			var err error
			if r.Models[role], err = e.defaultModel(s); err != nil {
				return r, err
			}
		}
	}
	return r, e.vetTerms(r.Terms, s)
}

// vetTerms refuses terms and settings that a run could not keep to.
func (e *Engine) vetTerms(terms delivery.Terms, s config.Settings) error {
	err := vetGrants(terms.Grants)
	if len(terms.Models) == 0 { // It has no role, and so calls no tool.
		return err
	}
	return errors.Join(err, e.vetPlayers(terms, s), VetHooks(s))
}

// vetGrants refuses a path that no cage could be given.
func vetGrants(grants policy.Grants) error {
	for _, path := range slices.Concat(grants.Values(policy.Write), grants.Values(policy.Read)) {
		if _, err := os.Stat(path); err != nil {
			return event.Usagef("a granted path must exist: %v", err)
		}
	}
	return nil
}

// origin returns what led to an order, and files the grants that its project asks for.
func (e *Engine) origin(o Order, s config.Settings, secrets *secret.Redactor) (origin rundir.Origin, err error) {
	origin = rundir.Origin{Mail: o.mail, Agent: o.Agent, Instructions: secrets.String(o.instructions), Follows: o.Follows, Masks: o.Masks, JUnit: o.JUnit, Asks: len(s.Requests) > 0}
	if o.Design != "" {
		if origin.Design, err = e.approvedDesign(o.Design); err != nil {
			return origin, err
		}
		origin.Design.Text = secrets.String(origin.Design.Text)
		if o.Brief != nil {
			if err := design.Kept(origin.Design.Criteria, *o.Brief); err != nil {
				return origin, event.Usagef("%v", err)
			}
		}
	}
	if origin.Asks {
		_, err = e.grants.Declare(projectHolder(o.Workspace), tree.Sum(fmt.Append(nil, s.Requests)), s.Requests)
	}
	return origin, err
}
