package grant

import (
	"slices"

	"pawl/internal/event"
	"pawl/internal/policy"
	"pawl/internal/tree"
)

// History selects every request and ruling that the ledger has seen.
const History event.Filter = "fact/grant/#"

// A change is the stored form of each of the ledger's facts.
type change struct {
	Holder Holder        `json:"holder"`
	Pin    tree.Hash     `json:"pin,omitzero"`
	Grants policy.Grants `json:"grants"`
}

type (
	declaration change
	approval    change
	revocation  change
	request     struct {
		Holder Holder        `json:"holder"`
		Grants policy.Grants `json:"grants"`
		Why    string        `json:"why"`
	}
)

func (declaration) Topic() event.Topic { return "fact/grant/declared" }
func (request) Topic() event.Topic     { return "fact/grant/requested" }
func (approval) Topic() event.Topic    { return "fact/grant/approved" }
func (revocation) Topic() event.Topic  { return "fact/grant/revoked" }

func facts() event.Reader {
	r := event.Reader{}
	event.Reads[declaration](r)
	event.Reads[request](r)
	event.Reads[approval](r)
	event.Reads[revocation](r)
	return r
}

func (l *Ledger) apply(e event.Event, fact event.Fact) {
	var a Account
	open := func(h Holder) {
		if a = l.accounts[h]; a.Holder == "" {
			a = Account{Holder: h, Since: e.ID}
		}
		a.Entries = slices.Clone(a.Entries)
	}
	switch fact := fact.(type) {
	case declaration:
		open(fact.Holder)
		a.declare(fact.Pin, fact.Grants)
	case request:
		open(fact.Holder)
		a.add(fact.Grants)
	case approval:
		if open(fact.Holder); fact.Pin == a.Pin {
			a.set(fact.Grants, Approved)
		}
	case revocation:
		open(fact.Holder)
		a.set(fact.Grants, Revoked)
	}
	l.accounts[a.Holder] = a
}

// declare keeps what the holder requested earlier, unless a human refused it.
func (a *Account) declare(pin tree.Hash, needs policy.Grants) {
	edited := pin != a.Pin
	a.Pin, a.Entries = pin, slices.DeleteFunc(a.Entries, func(e Entry) bool { return e.Required && !slices.Contains(needs, e.Grant) })
	a.add(needs)
	for i := range a.Entries {
		e := &a.Entries[i]
		if e.Required = slices.Contains(needs, e.Grant); edited && (e.Required || e.State == Approved) {
			e.State = Pending
		}
	}
}

func (a *Account) add(grants policy.Grants) {
	for _, g := range grants {
		if a.find(g) < 0 {
			a.Entries = append(a.Entries, Entry{Holder: a.Holder, Grant: g, State: Pending})
		}
	}
}

func (a *Account) set(grants policy.Grants, state State) {
	for _, g := range grants {
		if i := a.find(g); i >= 0 {
			a.Entries[i].State = state
		}
	}
}
