package cli

import (
	"slices"
	"strings"

	"pawl/internal/event"
	"pawl/internal/grant"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/tree"
)

// A showing is what the user was last shown of one holder's requests.
type showing struct {
	Pin  tree.Hash     `json:"pin"`
	Open policy.Grants `json:"open"` // not yet approved
}

func (showing) Topic() event.Topic { return "fact/shown" }

func showingOf(account grant.Account) showing {
	return showing{account.Pin, append(account.In(grant.Pending), account.In(grant.Revoked)...)}
}

func shownTo(h grant.Holder) event.Sender { return event.Sender("shown/" + h) }

func (s showing) covers(now showing) bool {
	return s.Pin == now.Pin && s.lists(now.Open)
}

func (s showing) lists(grants policy.Grants) bool {
	return !slices.ContainsFunc(grants, func(g policy.Grant) bool { return !slices.Contains(s.Open, g) })
}

func (a *app) lastShown(h grant.Holder) (showing, error) {
	for e, err := range a.engine.Journal.Events(journal.Query{Sender: shownTo(h), Topics: []event.Filter{event.Filter(showing{}.Topic())}, Newest: true}) {
		if err != nil {
			return showing{}, err
		}
		return event.Decode[showing](e)
	}
	return showing{}, nil
}

// showGrants lists accounts, and remembers that the user has seen them so.
func (a *app) showGrants(accounts ...grant.Account) error {
	var entries []grant.Entry
	for _, account := range accounts {
		entries = append(entries, account.Entries...)
		now := showingOf(account)
		if len(now.Open) == 0 {
			continue
		}
		last, err := a.lastShown(account.Holder)
		if err == nil && !last.covers(now) {
			err = a.engine.Journal.Thread("", shownTo(account.Holder)).Record(now)
		}
		if err != nil {
			return err
		}
	}
	return listing(a, entries, nil, "HOLDER STATE GRANT", func(e grant.Entry) []string {
		return []string{string(e.Holder), string(e.State), e.String()}
	})
}

// unseen reports whether approving account would cover more than the user has
// looked at. A server has to have been shown just as it is, since a role or a pull
// can rewrite its entry. Any other holder must not have added to a list of
// requests that was shown and still waits, unless the user names the grants.
func (a *app) unseen(account grant.Account, named bool) (bool, error) {
	last, err := a.lastShown(account.Holder)
	if now := showingOf(account); strings.HasPrefix(string(account.Holder), "mcp/") {
		return len(now.Open) > 0 && !last.covers(now), err
	}
	pending := account.In(grant.Pending)
	waits := slices.ContainsFunc(pending, func(g policy.Grant) bool { return slices.Contains(last.Open, g) })
	return !named && waits && !last.lists(pending), err
}
