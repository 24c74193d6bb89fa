package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/event"
	"pawl/internal/grant"
	"pawl/internal/policy"
)

// survey brings the ledger up to date, and tells of broken packages.
func (a *app) survey() error {
	e, workspace := a.engine, a.workspace
	broken, err := e.Survey()
	if err == nil {
		var more []error
		more, err = e.SurveyServers(workspace)
		broken = append(broken, more...)
	}
	for _, fault := range broken {
		a.err.Linef("pawl: %v", fault)
	}
	return err
}

func (a *app) grants() *cobra.Command {
	return a.onJournal(&cobra.Command{
		Use: "grants", Short: "List the access that has been asked for, approved or revoked",
		Long: "A grant is one permission, such as net=example.org. Its holder is a package, an agent, an MCP server, a project or a run.\n" +
			"The history of grants is in pawl history --topic 'fact/grant/#'.",
		Example: "  pawl grants",
	}, func(*cobra.Command, []string) error {
		if err := a.survey(); err != nil {
			return err
		}
		accounts, err := a.engine.Grants().Accounts()
		if err != nil {
			return err
		}
		return a.showGrants(accounts...)
	})
}

func (a *app) approve() *cobra.Command {
	return a.ruling("Approved", a.approveSeen, &cobra.Command{
		Use: "approve NAME [GRANT...]", Short: "Allow what a package, agent, server, project or run has asked for",
		Long:    "NAME is a holder that pawl grants lists. Without a GRANT, all that it has asked for is approved.",
		Example: "  pawl approve notify\n  pawl approve triage net=example.org",
	})
}

// approveSeen approves, unless it first has to show what that would mean. A holder
// that only this command's survey has found is one that the user has just set up.
func (a *app) approveSeen(ledger *grant.Ledger, account grant.Account, known bool, chosen policy.Grants) (policy.Grants, error) {
	switch unseen, err := a.unseen(account, len(chosen) > 0); {
	case err != nil:
		return nil, err
	case unseen && known:
		return nil, cmp.Or(a.showGrants(account),
			event.Usagef("nothing is approved: you have not seen %s as it now is. Read the list above, then repeat the command", account.Holder))
	}
	return ledger.Approve(account, chosen...)
}

func (a *app) revoke() *cobra.Command {
	rule := func(ledger *grant.Ledger, account grant.Account, _ bool, chosen policy.Grants) (policy.Grants, error) {
		return ledger.Revoke(account, chosen...)
	}
	return a.ruling("Revoked", rule, &cobra.Command{
		Use: "revoke NAME [GRANT...]", Short: "Take grants back, and stop what runs on them",
		Long:    "NAME is a holder that pawl grants lists. Without a GRANT, all of its grants are revoked.",
		Example: "  pawl revoke notify",
	})
}

func (a *app) ruling(done string, rule func(*grant.Ledger, grant.Account, bool, policy.Grants) (policy.Grants, error), cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.MinimumNArgs(1)
	return a.onJournal(cmd, func(_ *cobra.Command, args []string) error {
		_, unknown := a.engine.Grants().Find(args[0])
		if err := a.survey(); err != nil {
			return err
		}
		account, err := a.engine.Grants().Find(args[0])
		if err != nil {
			return err
		}
		chosen, err := pick(account, args[1:])
		if err != nil {
			return err
		}
		ruled, err := rule(a.engine.Grants(), account, unknown == nil, chosen)
		return listing(a, ruled, err, strings.ToUpper(done)+" FOR", func(g policy.Grant) []string { return []string{g.String(), string(account.Holder)} })
	})
}

// pick returns the grants that words name, as pawl grants lists them.
func pick(account grant.Account, words []string) (chosen policy.Grants, _ error) {
	for i, word := range words {
		for _, entry := range account.Entries {
			if entry.String() == word {
				chosen = append(chosen, entry.Grant)
			}
		}
		if len(chosen) == i {
			return nil, event.Usagef("%s has not asked for %s; pawl grants lists what it has", account.Holder, word)
		}
	}
	return chosen, nil
}
