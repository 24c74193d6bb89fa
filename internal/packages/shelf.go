// Package packages runs the user's packages: folders with a package.toml, whose
// programs handle mail or add to agents' context.
//
// A package's folder is hashed before each start, and it starts only if a human
// has approved that very code with all that it requests. It runs in a fresh
// cage that has those grants and no others, and is stopped if one is revoked.
// A broken package is passed over, and stops no other.
package packages

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/dispatch"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/grant"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/secret"
	"pawl/internal/tree"
)

// A Shelf is the user's packages. It is safe for concurrent use.
type Shelf struct {
	journal   *journal.Journal
	ledger    *grant.Ledger
	authority gate.Authority
	secrets   *secret.Redactor
	gates     gates
}

// Open returns the shelf in a.Places. Every cage gets the places, environment,
// limits, masks and back end of a; its other fields are not used.
func Open(j *journal.Journal, ledger *grant.Ledger, a gate.Authority, secrets *secret.Redactor) *Shelf {
	return &Shelf{j, ledger, a, secrets, gates{idle: map[event.RunID]*gate.Gate{}}}
}

// Close clears up after the handlers, which must have ended.
func (s *Shelf) Close() error { return s.gates.close() }

func (s *Shelf) dir() string { return filepath.Join(s.authority.Places.Config, "packages") }

// Scan brings the ledger up to the packages as they now are, and says what is
// wrong with those that are broken. Call it before grants are shown or ruled on.
func (s *Shelf) Scan() (broken []error, _ error) {
	entries, err := os.ReadDir(s.dir())
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		broken = append(broken, err)
	}
	var present []string
	for _, entry := range entries {
		if !entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") {
			present = append(present, entry.Name())
		}
	}
	for _, name := range present {
		if _, _, err := s.check(name); errors.As(err, new(*event.UsageError)) {
			broken = append(broken, err)
		} else if err != nil {
			return nil, err
		}
	}
	accounts, err := s.accounts()
	for _, a := range accounts {
		if err == nil && !slices.Contains(present, a.Holder.Name()) {
			err = s.withdraw(a.Holder)
		}
	}
	return broken, err
}

// check loads a package, and returns its account as of that code.
func (s *Shelf) check(name string) (pack, grant.Account, error) {
	p, broken := s.load(name)
	if broken != nil {
		return p, grant.Account{}, cmp.Or(s.withdraw(grant.Package(name)), broken)
	}
	account, err := s.ledger.Declare(grant.Package(name), p.pin, p.needs)
	return p, account, err
}

// withdraw ends the approvals of a package that is broken or gone.
func (s *Shelf) withdraw(h grant.Holder) error {
	account, err := s.ledger.Account(h)
	if err == nil && account.Holder != "" {
		_, err = s.ledger.Declare(h, tree.Hash{}, nil)
	}
	return err
}

func (s *Shelf) accounts() ([]grant.Account, error) {
	accounts, err := s.ledger.Accounts()
	return slices.DeleteFunc(accounts, func(a grant.Account) bool { return a.Holder != grant.Package(a.Holder.Name()) }), err
}

// Mailboxes is a dispatch.Source of the packages that are approved.
func (s *Shelf) Mailboxes() (boxes []dispatch.Mailbox, _ error) {
	accounts, err := s.accounts()
	for _, a := range accounts {
		if topics := a.In(grant.Approved).Filters(policy.Subscribe); a.Ready() && topics != nil {
			boxes = append(boxes, dispatch.Mailbox{
				Mailbox: journal.Mailbox{Name: event.Sender(a.Holder), Topics: topics, Since: a.Since},
				Handler: handler{s, a.Holder.Name()},
			})
		}
	}
	return boxes, err
}
