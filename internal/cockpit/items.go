package cockpit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"pawl/internal/event"
	"pawl/internal/grant"
	"pawl/internal/ladder"
	"pawl/internal/policy"
	"pawl/internal/report/digest"
	"pawl/internal/text"
)

// An item is one entry of a screen other than the runs'.
type item struct {
	draw func(width int) []line
	// enter, unless nil, is what that key does, and hint names it.
	enter func() tea.Cmd
	hint  string
	// account and grants are what a ruling on the item would cover.
	account grant.Account
	grants  policy.Grants
}

func (c *cockpit) items() (items []item, ifNone string) {
	switch c.screen {
	case inboxScreen:
		for _, ask := range c.inbox.Asks {
			items = append(items, item{hint: "answer", enter: func() tea.Cmd { return c.answer(ask) }, draw: func(width int) []line {
				return append(atMost(question(ask, width-2), 12), nil)
			}})
		}
		for _, account := range c.inbox.Requests {
			items = append(items, c.request(account))
		}
		return append(items, c.notices(c.inbox.Letters)...), "Nothing waits for you. Questions, requests for authority and mail come here."
	case agentsScreen:
		return c.agentItems(), "No agent is at work, and config.toml names none. Press t to talk to one."
	case grantsScreen:
		return c.authority(), "Nothing has asked for a grant, and no run holds a lease."
	case signalsScreen:
		return c.notices(c.inbox.Signals), "There has been no signal."
	default:
		return nil, ""
	}
}

// item returns the one under the cursor, or the zero item.
func (c *cockpit) item() item {
	items, _ := c.items()
	if len(items) == 0 {
		return item{}
	}
	return items[min(c.screenMarks[c.screen].cursor, len(items)-1)]
}

func (c *cockpit) listing(width int) document {
	items, ifNone := c.items()
	if len(items) == 0 {
		return documentOf(aside(ifNone, width))
	}
	return document{blocks: len(items), chosen: true, block: func(i int) []line { return items[i].draw(width) }}
}

func from(sender event.Sender, run event.RunID, at time.Time) span {
	return faint.of(strings.TrimSuffix(fmt.Sprintf("  from %s · %s · %s", sender, digest.Age(at), run), " · "))
}

func question(ask ladder.Ask, width int) []line {
	rows := append([]line{{accent.and(bold).of("? Question"), from(ask.Sender, ask.Run, ask.At)}}, quote("  ", plain, ask.Text, width)...)
	for _, option := range ask.Options {
		rows = append(rows, quote("  ", faint, "○ "+option, width)...)
	}
	if !ask.Deadline.IsZero() {
		rows = append(rows, hang(line{plain.of("  ")}, faint, fmt.Sprintf("At %s it goes on with %q.", ask.Deadline.Local().Format(time.DateTime), ask.Default), width)...)
	}
	return rows
}

// grantRows quotes each grant whole: a path can hold anything.
func grantRows(grants policy.Grants, width int) (rows []line) {
	for _, g := range grants {
		rows = append(rows, flow(line{plain.of("  • ")}, line{plain.of("    ")}, plain, fmt.Sprintf("%q", g.String()), width, wrapCode)...)
	}
	return rows
}

func (c *cockpit) request(account grant.Account) item {
	pending := account.In(grant.Pending)
	return item{
		account: account, grants: pending, hint: "approve", enter: func() tea.Cmd { return c.approve(account, pending) },
		draw: func(width int) []line {
			title := line{yellow.and(bold).of("! Request for authority"), faint.of("  from " + string(account.Holder))}
			return slices.Concat([]line{title}, grantRows(pending, width), []line{nil})
		},
	}
}

func (c *cockpit) notices(notices []digest.Notice) (items []item) {
	for _, n := range notices {
		draw := func(width int) []line {
			title := line{faint.of("· "), plain.of(string(n.Topic)), from(n.Sender, n.Correlation, n.At)}
			if n.Unseen {
				title[0], title[1].style = yellow.and(bold).of("! "), bold
			}
			if n.Words == "" {
				return []line{title, nil}
			}
			return slices.Concat([]line{title}, quote("  ", plain, text.Clip(n.Words, 2000), width), []line{nil})
		}
		items = append(items, c.leadsTo(n.Correlation, draw))
	}
	return items
}

// leadsTo returns an item that opens a run, if it has one.
func (c *cockpit) leadsTo(run event.RunID, draw func(int) []line) item {
	if run == "" {
		return item{draw: draw}
	}
	return item{draw: draw, hint: "open its run", enter: func() tea.Cmd { c.show(run); return nil }}
}

func (c *cockpit) authority() (items []item) {
	tones := map[grant.State]digest.Tone{grant.Approved: digest.Good, grant.Pending: digest.Wary, grant.Revoked: digest.Bad}
	for _, account := range c.inbox.Accounts {
		for _, entry := range account.Entries {
			it := item{account: account, grants: policy.Grants{entry.Grant}, draw: func(width int) []line {
				state := line{standing(digest.Point{Tone: tones[entry.State], Words: string(entry.State)})}.fit(12)
				return hang(slices.Concat(state, line{bold.of(string(entry.Holder))}.fit(width/3), line{plain.of(" ")}), plain, entry.String(), width)
			}}
			if entry.State != grant.Approved {
				it.hint, it.enter = "approve", func() tea.Cmd { return c.approve(account, it.grants) }
			}
			items = append(items, it)
		}
	}
	for _, lease := range c.board.leases {
		items = append(items, c.leadsTo(lease.Holder, func(width int) []line {
			return hang(slices.Concat(line{accent.of("● lease")}.fit(12), line{bold.of(string(lease.Holder))}.fit(width/3), line{plain.of(" ")}), plain, c.tilde(lease.Path), width)
		}))
	}
	return items
}

// agentItems lists the runs at work, and then the agents that have a mailbox.
func (c *cockpit) agentItems() (items []item) {
	for _, run := range c.board.runs {
		if row := c.board.rows[run.ID]; row.Status.Tone == digest.Busy {
			items = append(items, c.leadsTo(run.ID, func(int) []line {
				return []line{{mark(digest.Busy), bold.of(cmp.Or(row.Agent, string(row.Mode))), faint.of("  at work on "), plain.of(row.Title)}, nil}
			}))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.agents)) {
		agent, state := c.agents[name], digest.Point{Tone: digest.Good, Words: "takes mail"}
		if slices.ContainsFunc(c.inbox.Accounts, func(a grant.Account) bool {
			return a.Holder == grant.Agent(name) && len(agent.Request) > 0 && !a.Ready()
		}) {
			state = digest.Point{Tone: digest.Wary, Words: "waits for its grants"}
		}
		items = append(items, item{hint: "send it mail", enter: func() tea.Cmd { return c.mail(name) }, draw: func(width int) []line {
			title := line{mark(state.Tone), bold.of(name), faint.of("  " + state.Words + " · " + c.tilde(agent.Workspace))}
			return slices.Concat([]line{title}, atMost(quote("  ", faint, cmp.Or(agent.Instructions, "It has no instructions."), width-2), 2), []line{nil})
		}})
	}
	return items
}
