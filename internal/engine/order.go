package engine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/brief"
	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/design"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/rundir"
	"pawl/internal/secret"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// MaxTask is the length in bytes of the longest task.
const MaxTask = 256 << 10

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

// Choices are the user's word over their settings. A zero field says nothing.
type Choices struct {
	Model    string
	Roles    map[policy.Role]string
	Grants   policy.Grants
	MaxSteps int
	MaxCost  float64
}

func (c Choices) over(t delivery.Terms, roles []policy.Role) delivery.Terms {
	models := map[policy.Role]string{}
	for _, role := range roles {
		models[role] = cmp.Or(c.Roles[role], c.Model, t.Models[role])
	}
	t.Models, t.Grants = models, slices.Clone(t.Grants)
	for _, grant := range c.Grants {
		if !slices.Contains(t.Grants, grant) {
			t.Grants = append(t.Grants, grant)
		}
	}
	t.Limits.MaxSteps, t.Limits.MaxCost = cmp.Or(c.MaxSteps, t.Limits.MaxSteps), cmp.Or(c.MaxCost, t.Limits.MaxCost)
	return t
}

// Begin checks an order and records it. The caller must Close the run.
func (e *Engine) Begin(o Order) (*Run, error) {
	settings, err := e.Settings(o.Workspace)
	if err != nil {
		return nil, err
	}
	secrets := e.redactor(settings, o.Workspace)
	request, err := e.request(o, settings, secrets)
	if err != nil {
		return nil, err
	}
	origin, err := e.origin(o, settings, secrets)
	if err != nil {
		return nil, err
	}
	run := journal.Run{ID: cmp.Or(o.id, event.RunID(slug(request.Task)+"-"+stamp(time.Now()))), Workspace: o.Workspace}
	claim, err := e.Journal.Begin(run, rundir.Request{Requested: request, Origin: origin}, leases(request, o.Workspace)...)
	if err != nil {
		return nil, leaseHeld(err)
	}
	for _, path := range leases(request, o.Workspace) {
		err = errors.Join(err, claim.Thread(event.Runtime).Record(gate.Leased{Path: path, Holder: claim.ID}))
	}
	record, loading := rundir.Load(e.Journal, claim.Run)
	err = errors.Join(err, loading)
	if err != nil {
		claim.Release()
		return nil, err
	}
	return e.newRun(claim, record, settings), nil
}

func (e *Engine) origin(o Order, s config.Settings, secrets *secret.Redactor) (origin rundir.Origin, err error) {
	origin = rundir.Origin{Mail: o.mail, Agent: o.Agent, Instructions: secrets.String(o.instructions), Follows: o.Follows, Masks: o.Masks, JUnit: o.JUnit, Asks: len(s.Requests) > 0}
	if o.Design != "" {
		if origin.Design, err = e.approvedDesign(o.Design); err != nil {
			return origin, err
		}
		if origin.Design.Text = secrets.String(origin.Design.Text); o.Brief != nil {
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

// Resume takes up a run that no process holds. The caller must Close it.
func (e *Engine) Resume(record *rundir.Record, choices Choices) (*Run, error) {
	if remote, err := e.Journal.Remote(record.ID); err != nil || remote.Address != "" && !record.Final(record.Terms) {
		return nil, cmp.Or(err, event.Usagef("%s belongs to the fleet at %s; pawl resume sends it back there", record.ID, remote.Address))
	}
	claim, err := e.claim(record)
	if err != nil {
		return nil, err
	}
	r := e.newRun(claim, record, config.Settings{})
	if err := r.resume(choices); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Run) resume(choices Choices) (err error) {
	terms := choices.over(r.Terms, r.Roles())
	if r.Final(terms) {
		return nil
	}
	// The project's settings were taken at the start, and the run may have edited them.
	if r.settings, err = config.User(r.engine.Places); err != nil {
		return err
	}
	if err := errors.Join(vetGrants(terms.Grants), r.engine.vet(terms, r.settings)); err != nil {
		return err
	}
	if err := r.holdAgain(); err != nil {
		return err
	}
	return r.record(r.thread, delivery.Resumed{Terms: terms, Release: choices.Grants.Has(policy.Release)})
}

// leases returns what a run holds for as long as it lasts.
func leases(r delivery.Requested, workspace string) []string {
	if r.Mode == delivery.Deliver && !r.Worktree {
		return []string{workspace}
	}
	return nil
}

// Settings returns the settings of a workspace, if roles may be let loose in it.
func (e *Engine) Settings(workspace string) (config.Settings, error) {
	for _, dir := range []string{e.Places.Home, e.Places.Config} {
		if target, err := filepath.EvalSymlinks(dir); gate.Within(dir, workspace) || err == nil && gate.Within(target, workspace) {
			return config.Settings{}, event.Usagef("the workspace %s holds %s, which no role may write; go to a project's folder, or name one with -C", workspace, dir)
		}
	}
	return config.Load(e.Places, workspace)
}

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
	return r, errors.Join(vetGrants(r.Grants), e.vet(r.Terms, s))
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

func stamp(t time.Time) string { return t.UTC().Format("20060102T150405Z") }

// slug returns the first words of a task, fit for a file name.
func slug(task string) string {
	words := strings.FieldsFunc(strings.ToLower(task[:min(len(task), 200)]), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	name := strings.Join(words[:min(len(words), 5)], "-")
	return cmp.Or(strings.TrimRight(name[:min(len(name), 40)], "-"), "run")
}
