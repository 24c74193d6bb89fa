// Package grant keeps the ledger of authority. Anything can request a grant,
// and only a human's approval makes it real. An approval is pinned to the
// holder's code, so it lapses when that changes. The ledger is a fold of the
// facts under fact/grant/, which are its history.
package grant

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/tree"
)

// maxPending bounds what a holder can request beyond what it has declared.
const maxPending = 32

// A Holder is a package, a named agent or a run, as "KIND/NAME". It is also the
// name of its mailbox, if it has one.
type Holder string

// Package returns the holder that is a package.
func Package(name string) Holder { return Holder("package/" + name) }

// Agent returns the holder that is a named agent.
func Agent(name string) Holder { return Holder("agent/" + name) }

// Run returns the holder that is a run.
func Run(id event.RunID) Holder { return Holder("run/" + id) }

// Name returns h without its kind.
func (h Holder) Name() string {
	_, name, _ := strings.Cut(string(h), "/")
	return name
}

// A State is where a request stands.
type State string

// The states.
const (
	Pending  State = "pending"
	Approved State = "approved"
	Revoked  State = "revoked"
)

// An Entry is one line of the ledger.
type Entry struct {
	Holder Holder `json:"holder"`
	policy.Grant
	State State `json:"state"`
	// Required means that the holder declared it, and does not start without it.
	Required bool `json:"required"`
}

// MarshalJSON writes the value even where it is empty.
func (e Entry) MarshalJSON() ([]byte, error) {
	type fields Entry
	return json.Marshal(struct {
		fields
		Value string `json:"value"`
	}{fields(e), e.Value})
}

// An Account is all that the ledger says of one holder.
type Account struct {
	Holder  Holder
	Pin     tree.Hash // of the holder's code; zero if it has none
	Since   event.ID  // the holder's first mention
	Entries []Entry
}

// In returns the grants that are in a state.
func (a Account) In(state State) (grants policy.Grants) {
	for _, e := range a.Entries {
		if e.State == state {
			grants = append(grants, e.Grant)
		}
	}
	return grants
}

// Ready reports whether the holder has declared something, and all of it is approved.
func (a Account) Ready() bool {
	return slices.ContainsFunc(a.Entries, func(e Entry) bool { return e.Required }) &&
		!slices.ContainsFunc(a.Entries, func(e Entry) bool { return e.Required && e.State != Approved })
}

func (a Account) find(g policy.Grant) int {
	return slices.IndexFunc(a.Entries, func(e Entry) bool { return e.Grant == g })
}

// A Ledger is safe for concurrent use, and sees what other processes record.
type Ledger struct {
	journal *journal.Journal

	mu       sync.Mutex
	fold     *journal.Fold
	accounts map[Holder]Account // Entries are replaced, never changed in place.
}

// Open returns the ledger in j. It reads nothing until it is asked.
func Open(j *journal.Journal) *Ledger {
	l := &Ledger{journal: j, accounts: map[Holder]Account{}}
	l.fold = j.Fold(facts(), l.apply)
	return l
}

// Account returns the account of h, which is empty if h has asked for nothing.
func (l *Ledger) Account(h Holder) (Account, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.fold.CatchUp()
	return l.accounts[h], err
}

// Accounts returns every account, in the order of the holders.
func (l *Ledger) Accounts() ([]Account, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.fold.CatchUp()
	return slices.SortedFunc(maps.Values(l.accounts), func(a, b Account) int { return cmp.Compare(a.Holder, b.Holder) }), err
}

// Find returns the account that a human means by name, with or without its
// kind, or an *event.UsageError.
func (l *Ledger) Find(name string) (Account, error) {
	accounts, err := l.Accounts()
	accounts = slices.DeleteFunc(accounts, func(a Account) bool { return a.Holder != Holder(name) && a.Holder.Name() != name })
	switch {
	case err != nil:
		return Account{}, err
	case len(accounts) == 0:
		return Account{}, event.Usagef("nothing called %.70q has asked for a grant; see `pawl grants`", name)
	case len(accounts) > 1:
		return Account{}, event.Usagef("%q can mean %s or %s; name one in full", name, accounts[0].Holder, accounts[1].Holder)
	}
	return accounts[0], nil
}

// Declare records what h needs, and the hash of its code. If that is new, all
// of its grants become pending. Call it before each start of h.
func (l *Ledger) Declare(h Holder, pin tree.Hash, needs policy.Grants) (Account, error) {
	a, err := l.Account(h)
	if err != nil || a.Holder != "" && a.Pin == pin && a.declares(needs) {
		return a, err
	}
	if err := l.journal.Thread("", event.Runtime).Record(declaration{h, pin, needs}); err != nil {
		return Account{}, err
	}
	// Another process may have declared other code meanwhile.
	if a, err = l.Account(h); a.Pin != pin {
		a.Entries = nil
	}
	return a, err
}

func (a Account) declares(needs policy.Grants) bool {
	return !slices.ContainsFunc(needs, func(g policy.Grant) bool { return a.find(g) < 0 }) &&
		!slices.ContainsFunc(a.Entries, func(e Entry) bool { return e.Required != slices.Contains(needs, e.Grant) })
}

// Request asks for more on behalf of h, and returns those of grants that now
// wait for approval. What was revoked is not asked for again.
func (l *Ledger) Request(h Holder, why string, grants ...policy.Grant) (pending policy.Grants, _ error) {
	a, err := l.Account(h)
	if err != nil {
		return nil, err
	}
	var fresh policy.Grants
	room := maxPending - len(a.In(Pending))
	for _, g := range grants {
		switch i := a.find(g); {
		case slices.Contains(pending, g):
		case i < 0 && len(fresh) < room:
			fresh, pending = append(fresh, g), append(pending, g)
		case i >= 0 && a.Entries[i].State == Pending:
			pending = append(pending, g)
		}
	}
	if fresh == nil {
		return pending, nil
	}
	return pending, l.journal.Thread("", event.Runtime).Record(request{h, fresh, why})
}

// Approve is a human's word on the account as they saw it: it covers no later
// request, and no other code. It approves the given grants, or else all that
// are pending, or else all that were declared and revoked, and returns them. The holder's
// parked mail gets a fresh start.
func (l *Ledger) Approve(seen Account, grants ...policy.Grant) (policy.Grants, error) {
	if len(grants) == 0 {
		grants = seen.In(Pending)
	}
	if len(grants) == 0 {
		for _, entry := range seen.Entries {
			if entry.State == Revoked && entry.Required { // What was refused beyond that must be named.
				grants = append(grants, entry.Grant)
			}
		}
	}
	if err := l.rule(seen, grants, approval{seen.Holder, seen.Pin, grants}); err != nil {
		return nil, err
	}
	now, err := l.Account(seen.Holder)
	if err != nil {
		return nil, err
	}
	if now.Pin != seen.Pin {
		return nil, event.Usagef("%s has changed meanwhile; look at it again", seen.Holder)
	}
	_, err = l.journal.Retry(0, event.Sender(seen.Holder))
	return grants, err
}

// Revoke takes back or refuses the given grants, or else all, and returns them.
func (l *Ledger) Revoke(seen Account, grants ...policy.Grant) (policy.Grants, error) {
	if len(grants) == 0 {
		grants = append(seen.In(Approved), seen.In(Pending)...)
	}
	return grants, l.rule(seen, grants, revocation{Holder: seen.Holder, Grants: grants})
}

func (l *Ledger) rule(a Account, grants policy.Grants, ruling event.Fact) error {
	for _, g := range grants {
		if a.find(g) < 0 {
			return event.Usagef("%s has not asked for %s; see `pawl grants`", a.Holder, g)
		}
	}
	if len(grants) == 0 {
		return nil
	}
	return l.journal.Thread("", event.Human).Record(ruling)
}

// ErrLapsed is the cause with which Guard ends a context.
var ErrLapsed = errors.New("a grant that it held was revoked, or its code changed")

// Guard returns a context that ends when any grant that is approved in held no
// longer is. Call stop when the holder has ended.
func (l *Ledger) Guard(ctx context.Context, held Account) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	rung, deafen := l.journal.Listen(History)
	var guard sync.WaitGroup
	guard.Go(func() {
		defer deafen()
		for ctx.Err() == nil {
			now, err := l.Account(held.Holder)
			if err != nil {
				cancel(err)
			}
			approved := now.In(Approved)
			if now.Pin != held.Pin || slices.ContainsFunc(held.In(Approved), func(g policy.Grant) bool { return !slices.Contains(approved, g) }) {
				cancel(ErrLapsed)
			}
			select {
			case <-ctx.Done():
			case <-rung:
			}
		}
	})
	return ctx, func() {
		cancel(nil)
		guard.Wait()
	}
}
