package cockpit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"pawl/internal/bus"
	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/grant"
	"pawl/internal/ladder"
	"pawl/internal/policy"
	"pawl/internal/report"
	"pawl/internal/report/digest"
	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/workspace"
)

// An outcome is what an action does to the screen once it is over.
type outcome func(*cockpit) tea.Cmd

func saying(format string, args ...any) outcome {
	return func(c *cockpit) tea.Cmd {
		c.notice, c.noticed = digest.Point{Tone: digest.Good, Words: fmt.Sprintf(format, args...)}, time.Now()
		return nil
	}
}

// act does something away from the keys, so do must not touch the screen's state.
// The dialog that led to it closes only if it succeeds: no failure costs a draft.
func (c *cockpit) act(do func() (outcome, error)) tea.Cmd {
	d, result := c.dialog, make(chan outcome, 1)
	if d != nil {
		d.sent = true
	}
	c.acting.Go(func() {
		then, err := do()
		result <- func(c *cockpit) tea.Cmd {
			if d != nil {
				d.sent = false
			}
			if err != nil {
				return c.take(fault{err})
			}
			if d != nil {
				delete(c.drafts, d.title)
			}
			if c.dialog == d {
				c.dialog = nil
			}
			return then(c)
		}
	})
	return func() tea.Msg { return <-result }
}

// actOn is act, on a run as it now stands.
func (c *cockpit) actOn(id event.RunID, do func(*rundir.Record) (outcome, error)) tea.Cmd {
	return c.act(func() (outcome, error) {
		record, err := c.find(id)
		if err != nil {
			return nil, err
		}
		return do(record)
	})
}

// find reads a run. If that has only just ended, it gives its process a moment to let go.
func (c *cockpit) find(id event.RunID) (*rundir.Record, error) {
	const moment = 5 * time.Second
	record, err := c.engine.Find(string(id))
	for began := time.Now(); err == nil && record.Ended != nil && c.engine.Journal.Claimed(id) && time.Since(began) < moment; err = record.Refresh() {
		time.Sleep(pause)
	}
	return record, err
}

// start detaches a run, and shows it.
func (c *cockpit) start(order engine.Order) tea.Cmd {
	order.Workspace = cmp.Or(order.Workspace, c.workspace)
	return c.act(func() (outcome, error) {
		id, err := c.engine.Detach(order)
		return func(c *cockpit) tea.Cmd {
			c.show(id)
			if c.tab = evidenceTab; order.Mode != delivery.Exec {
				return nil
			}
			if c.tab = transcriptTab; c.dialog != nil {
				return nil
			}
			return c.talk(true)
		}, err
	})
}

func (c *cockpit) deliver(isolated bool) tea.Cmd {
	title := "Deliver a change: what should be true afterwards?"
	if isolated {
		title = "Deliver in an isolated copy: what should be true afterwards?"
	}
	c.compose(title, func(task string) tea.Cmd {
		return c.start(engine.Order{Requested: delivery.Requested{Mode: delivery.Deliver, Task: task, Worktree: isolated}})
	})
	return nil
}

func (c *cockpit) verify() tea.Cmd {
	return c.start(engine.Order{Requested: delivery.Requested{Mode: delivery.Verify, Task: engine.VerifyTask, Base: "HEAD"}})
}

// conversing reports whether the run in sight is a turn of the user's conversation.
func (c *cockpit) conversing() bool {
	r := c.run()
	return c.screen == runsScreen && r != nil && r.Mode == delivery.Exec && r.Origin.Agent == ""
}

// talk takes the first turn of a conversation, or the next of the selected one.
// What is said to an agent that is still at work steers it.
func (c *cockpit) talk(reply bool) tea.Cmd {
	order := func(words string) engine.Order {
		return engine.Order{Requested: delivery.Requested{Mode: delivery.Exec, Task: words}}
	}
	if !reply {
		c.compose("Talk to an agent", func(words string) tea.Cmd { return c.start(order(words)) })
		return nil
	}
	c.tab, c.opened = transcriptTab, true
	c.compose("Reply", func(words string) tea.Cmd {
		r, next := c.run(), order(words)
		if ask, asks := c.ask(); asks {
			return c.sendAnswer(ask, words)
		}
		if r == nil || r.Running {
			return c.actOn(c.selected, func(record *rundir.Record) (outcome, error) {
				return func(c *cockpit) tea.Cmd { c.talk(true); return saying(steered)(c) }, c.engine.Steer(record, words)
			})
		}
		next.Workspace, next.Follows = r.Workspace, r.ID
		next.Choices.Roles = r.Models
		return c.start(next)
	})
	return nil
}

const steered = "It will hear that at its next step."

func (c *cockpit) steer() tea.Cmd {
	id := c.selected
	c.compose("Steer: this changes nothing in the brief", func(words string) tea.Cmd {
		return c.actOn(id, func(record *rundir.Record) (outcome, error) { return saying(steered), c.engine.Steer(record, words) })
	})
	return nil
}

func (c *cockpit) cancel() tea.Cmd {
	id := c.selected
	c.dialog = &dialog{title: "Cancel this run? It can be resumed.", submit: func(string) tea.Cmd {
		return c.actOn(id, func(record *rundir.Record) (outcome, error) {
			return saying("Asked it to stop."), c.engine.Cancel(record)
		})
	}}
	return nil
}

func (c *cockpit) resume() tea.Cmd {
	return c.actOn(c.selected, func(record *rundir.Record) (outcome, error) {
		return saying("Asked it to go on."), c.engine.DetachResume(record)
	})
}

// carryOn resumes a run that was blocked, once it has no question left open.
func (c *cockpit) carryOn(id event.RunID, done string) (outcome, error) {
	record, err1 := c.find(id)
	asks, err2 := c.engine.Asks().Inbox()
	if cmp.Or(err1, err2) != nil || record.Ended == nil || record.Ended.Status != delivery.Blocked ||
		slices.ContainsFunc(asks, func(a ladder.Ask) bool { return a.Run == id }) {
		return saying("%s.", done), nil
	}
	return saying("%s, and the run goes on.", done), c.engine.DetachResume(record)
}

// ask returns the selected run's oldest open question.
func (c *cockpit) ask() (ladder.Ask, bool) {
	if i := slices.IndexFunc(c.inbox.Asks, func(a ladder.Ask) bool { return a.Run == c.selected }); i >= 0 {
		return c.inbox.Asks[i], true
	}
	return ladder.Ask{}, false
}

func (c *cockpit) answer(ask ladder.Ask) tea.Cmd {
	d := c.compose(fmt.Sprint("Answer question ", ask.ID), func(words string) tea.Cmd { return c.sendAnswer(ask, words) })
	d.options, d.body = ask.Options, func(width int) document { return documentOf(question(ask, width)) }
	return nil
}

func (c *cockpit) sendAnswer(ask ladder.Ask, words string) tea.Cmd {
	return c.act(func() (outcome, error) {
		if _, err := c.engine.Answer(ask.ID, words); err != nil {
			return nil, err
		}
		return c.carryOn(ask.Run, "Answered")
	})
}

func (c *cockpit) waive(check digest.Check) tea.Cmd {
	id, by := c.selected, cmp.Or(gate.Getenv(c.engine.Environ)("USER"), "the owner")
	d := c.compose(fmt.Sprintf("Waive %s, which stays unverified: why may the run go on?", check.ID), func(reason string) tea.Cmd {
		return c.actOn(id, func(record *rundir.Record) (outcome, error) {
			if err := c.engine.Waive(record, delivery.Waiver{Check: check.ID, By: by, Reason: reason}); err != nil {
				return nil, err
			}
			return c.carryOn(id, "Waived")
		})
	})
	d.body = func(width int) document {
		return documentOf(section(fmt.Sprintf("%s needs a %s", check.ID, check.Needs), quote("", plain, check.Command, width)))
	}
	return nil
}

func (c *cockpit) approve(account grant.Account, grants policy.Grants) tea.Cmd {
	return c.rule("Approve", "Approved", (*grant.Ledger).Approve, account, grants)
}

func (c *cockpit) revoke() tea.Cmd {
	it := c.item()
	return c.rule("Revoke", "Revoked", (*grant.Ledger).Revoke, it.account, it.grants)
}

// rule covers the grants that the dialog lists, on the code that they were for.
func (c *cockpit) rule(verb, done string, ruling func(*grant.Ledger, grant.Account, ...policy.Grant) (policy.Grants, error), account grant.Account, grants policy.Grants) tea.Cmd {
	count := text.Count(len(grants), "grant")
	c.confirm(fmt.Sprintf("%s %s for %s?", verb, count, account.Holder),
		func(width int) []line { return section(string(account.Holder), grantRows(grants, width)) },
		func() tea.Cmd {
			return c.act(func() (outcome, error) {
				_, err := ruling(c.engine.Grants(), account, grants...)
				return saying("%s %s.", done, count), err
			})
		})
	return nil
}

func (c *cockpit) undo() tea.Cmd {
	id := c.selected
	return c.actOn(id, func(record *rundir.Record) (outcome, error) {
		plan, err := c.engine.Undo(c.ctx, record, true)
		title, done := "Take back the run's changes? Your own edits stay.", "Undone. Press u again to put the changes back."
		if plan.Redo {
			title, done = "Put the run's changes back?", "The changes are back."
		}
		return func(c *cockpit) tea.Cmd {
			if c.dialog != nil { // The user has moved on, and a key meant for that must not agree to this.
				return nil
			}
			c.confirm(title, func(int) []line { return section(digest.Title(record.Task), planRows(plan)) }, func() tea.Cmd {
				return c.actOn(id, func(record *rundir.Record) (outcome, error) {
					plan, err := c.engine.Undo(c.ctx, record, false)
					return saying("%s", done), cmp.Or(err, refusal(plan))
				})
			})
			return nil
		}, cmp.Or(err, refusal(plan))
	})
}

// refusal says why a plan changes nothing, if it does not.
func refusal(plan workspace.Plan) error {
	if len(plan.Conflicts) > 0 {
		return event.Usagef("Nothing was changed: your later edits overlap the run's, in %q.", plan.Conflicts)
	}
	if len(plan.Changes) == 0 {
		return event.Usagef("The run has left nothing to take back.")
	}
	return nil
}

// planRows lists the first paths of a plan.
func planRows(plan workspace.Plan) []line {
	const most = 15
	rows := []line{{plain.of(text.Count(len(plan.Changes), "path") + " will change:")}}
	for _, change := range plan.Changes[:min(len(plan.Changes), most)] {
		verb := "restore"
		if !change.After.Exists() {
			verb = "delete"
		} else if slices.Contains(plan.Merged, change.Path) {
			verb = "merge"
		}
		rows = append(rows, line{faint.of(fmt.Sprintf("%-8s", verb)), plain.of(string(change.Path))})
	}
	if len(plan.Changes) > most {
		rows = append(rows, line{faint.of("pawl undo --dry-run lists the rest.")})
	}
	return rows
}

func (c *cockpit) report() tea.Cmd {
	return c.actOn(c.selected, func(record *rundir.Record) (outcome, error) {
		secrets, err := c.engine.Secrets(record.Workspace)
		if err == nil {
			err = report.Publish(record, secrets)
		}
		return saying("Wrote %s", filepath.Join(record.Dir(), report.Name)), err
	})
}

func (c *cockpit) see() tea.Cmd {
	last := c.inbox.Last
	return c.act(func() (outcome, error) { return saying("Marked as seen."), c.porter.See(last) })
}

func (c *cockpit) mail(agent string) tea.Cmd {
	c.compose("Mail for "+agent, func(words string) tea.Cmd {
		return c.act(func() (outcome, error) {
			secrets, err := c.engine.Secrets()
			if err != nil {
				return nil, err
			}
			payload, _ := json.Marshal(struct { // It is only a string.
				Text string `json:"text"`
			}{secrets.String(words)})
			_, err = bus.Publish(c.engine.Journal.Thread("", event.Human), nil, 0, bus.Draft{Topic: "in/" + string(grant.Agent(agent)), Payload: payload})
			return saying("Sent. pawl serve delivers it."), err
		})
	})
	return nil
}

// visit goes to a screen. Those that show authority first bring the ledger up to
// the user's packages and agents.
func (c *cockpit) visit(s screen) tea.Cmd {
	if c.screen = s; s == runsScreen || s == signalsScreen {
		return nil
	}
	return c.act(func() (outcome, error) {
		broken, err1 := c.engine.Survey()
		settings, err2 := config.User(c.engine.Places)
		return func(c *cockpit) tea.Cmd {
			if c.agents = settings.Agents; len(broken) > 0 {
				c.warn(broken[0].Error())
			}
			return nil
		}, cmp.Or(err1, err2)
	})
}
