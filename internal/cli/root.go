package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/cockpit"
)

const overview = `On a terminal, pawl alone opens the cockpit, which shows every run as it goes and all that waits for you.

A run needs a model: set ANTHROPIC_API_KEY or OPENAI_API_KEY, or pass --model. pawl demo and pawl verify need none.
Its commands run in a cage, a sandbox with no network and no way to change your other files; --allow opens more.

Exit codes: 0 passed, 1 pawl itself failed, 2 bad usage or settings, 3 not passed, 4 blocked but resumable, 130 cancelled.`

// Commands returns pawl's commands, to be described and not run.
func Commands() *cobra.Command { return new(app).root() }

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "pawl",
		Short:         "A coding agent whose exit 0 means verified",
		Long:          overview,
		Example:       "  pawl demo\n  pawl run \"Round half a cent up\"\n  pawl verify --base main",
		RunE:          a.cockpit,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			a.began = err == nil
			return err
		},
	}
	root.PersistentFlags().StringVarP(&a.dir, "workspace", "C", ".", "work in `DIR`, the project's folder")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print one JSON object a line")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Start work", a.run(), a.review(), a.verify(), a.exec(), a.design(), a.cage(), a.demo())
	group("Look at runs", a.ls(), a.show(), a.diff(), a.log(), a.attach(), a.report())
	group("Steer runs", a.resume(), a.cancel(), a.steer(), a.undo())
	group("Answer and allow", a.inbox(), a.answer(), a.waive(), a.attest(), a.grants(), a.approve(), a.revoke(), a.leases())
	group("Mail, events and notes", a.emit(), a.watch(), a.history(), a.serve(), a.schedules(), a.parked(), a.notes(), a.install())
	group("Other agents, editors and git", a.mcpServer(), a.acpAgent(), a.hook(), a.annotate())
	group("Many runs and machines", a.batch(), a.worker(), a.apply())
	group("Housekeeping", a.initialize(), a.doctor(), a.config(), a.gc(), a.version())
	for _, cmd := range root.Commands() {
		a.withFleetNews(cmd)
	}
	a.withFleetNews(root)
	leadWithSummary(root)
	return root
}

// cockpit is what pawl does without a command.
func (a *app) cockpit(cmd *cobra.Command, _ []string) error {
	if a.json || !a.out.Terminal || !a.interactive() {
		return cmd.Help()
	}
	e, workspace, err := a.open()
	if err != nil {
		return err
	}
	return cockpit.Run(cmd.Context(), e, workspace, a.stdin, a.out.Writer)
}

// leadWithSummary has each help open with what its command does, since cobra shows
// Long in place of Short.
func leadWithSummary(cmd *cobra.Command) {
	cmd.Long = strings.TrimSpace(cmd.Short + ".\n\n" + cmd.Long)
	for _, sub := range cmd.Commands() {
		leadWithSummary(sub)
	}
}
