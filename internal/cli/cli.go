// Package cli is the pawl command. It reads flags, starts or follows runs, and
// prints; every decision is made below it.
package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/view"
)

// An app is one invocation.
type app struct {
	environ  []string
	stdin    *os.File
	out, err view.Screen

	dir  string // -C
	json bool

	engine *engine.Engine // once opened
	began  bool           // the arguments were accepted

	reading sync.Once // of the terminal, a line for each that is wanted
	wanted  chan struct{}
	lines   chan string
	awaited bool
}

// An exit ends a command with a code, and has been explained already.
type exit int

func (e exit) Error() string { return fmt.Sprint("exit ", int(e)) }

func exitWith(code int) error {
	if code == 0 {
		return nil
	}
	return exit(code)
}

// Main runs pawl, and returns its exit code.
func Main(args, environ []string, stdin *os.File, stdout, stderr io.Writer) int {
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // As it is under nohup.
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	defer stop()
	getenv := gate.Getenv(environ)
	a := &app{environ: environ, stdin: stdin, out: view.NewScreen(stdout, getenv), err: view.NewScreen(stderr, getenv)}
	root := a.root()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.began {
		err = event.Usagef("%v\nSee %s --help.", err, cmd.CommandPath())
	}
	if a.engine != nil {
		if closing := a.engine.Close(); err == nil {
			err = closing
		}
	}
	return a.report(err)
}

func (a *app) report(err error) int {
	if err == nil {
		return 0
	}
	if code, ok := err.(exit); ok { //nolint:errorlint // One that is joined to a fault must not hide it.
		return int(code)
	}
	if errors.Is(err, context.Canceled) {
		return 130
	}
	a.err.Linef("pawl: %v", err)
	switch {
	case errors.As(err, new(*event.UsageError)):
		return 2
	case errors.As(err, new(*event.BlockedError)):
		return 4
	default:
		return 1
	}
}

// Commands returns pawl's commands, to be described and not run.
func Commands() *cobra.Command { return new(app).root() }

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "pawl",
		Short:         "A coding agent whose exit 0 means verified",
		Example:       "  pawl demo\n  pawl run \"Round half a cent up\"\n  pawl verify --base main",
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			a.began = err == nil
			return err
		},
	}
	root.PersistentFlags().StringVarP(&a.dir, "workspace", "C", ".", "the workspace `DIR`")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print one JSON object a line")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Start work", a.run(), a.review(), a.verify(), a.exec(), a.design(), a.cage(), a.demo())
	group("Look at runs", append([]*cobra.Command{a.ls(), a.show(), a.diff(), a.log(), a.attach()}, a.surfaces(root)...)...)
	group("Steer runs", a.resume(), a.cancel(), a.steer(), a.undo())
	group("Answer and allow", a.inbox(), a.answer(), a.waive(), a.attest(), a.grants(), a.approve(), a.revoke(), a.leases())
	group("The bus", a.emit(), a.watch(), a.history(), a.serve(), a.schedules(), a.parked(), a.notes(), a.install())
	group("Other agents, editors and git", a.bridges()...)
	group("Many runs and machines", a.fleet(root)...)
	group("Housekeeping", a.initialize(), a.doctor(), a.config(), a.gc(), a.version())
	return root
}

// open returns the engine, and the canonical workspace.
func (a *app) open() (*engine.Engine, string, error) {
	workspace, err := engine.Workspace(a.dir)
	if err != nil || a.engine != nil {
		return a.engine, workspace, err
	}
	if a.engine, err = engine.Open(a.environ); err != nil {
		return nil, "", err
	}
	if lost := a.engine.Journal.Lost(); lost > 0 {
		a.err.Linef("pawl: the journal has lost its last %s; the runs that were at work may repeat a step", text.Count(lost, "event"))
	}
	return a.engine, workspace, nil
}

// onRun completes a command whose first argument is a run, by default the latest.
func (a *app) onRun(cmd *cobra.Command, do func(ctx context.Context, record *rundir.Record, args []string) error) *cobra.Command {
	return a.onRunThat(nil, cmd, do)
}

// onRunThat is onRun where the default is the latest run that suits, if one does.
func (a *app) onRunThat(suits func(*rundir.Record) bool, cmd *cobra.Command, do func(context.Context, *rundir.Record, []string) error) *cobra.Command {
	if cmd.Args == nil {
		cmd.Args = cobra.MaximumNArgs(1)
	}
	cmd.ValidArgsFunction = a.completeRun
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		e, workspace, err := a.open()
		if err != nil {
			return err
		}
		var record *rundir.Record
		if len(args) > 0 {
			record, err = e.Find(args[0])
		} else if record, err = e.Latest(workspace, suits); err != nil {
			record, err = e.Latest(workspace, nil)
		}
		if err != nil {
			return err
		}
		return do(cmd.Context(), record, args)
	}
	return cmd
}

func (a *app) completeRun(_ *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	if e, workspace, err := a.open(); err == nil && len(args) == 0 {
		runs, _ := e.Journal.Runs() // Completion has no way to complain.
		for _, run := range runs {
			if gate.Within(workspace, run.Workspace) {
				ids = append(ids, string(run.ID))
			}
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// outliveReader keeps a closed pipe from killing a pawl that has a run to see through.
func outliveReader() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// emit prints one line of JSON, which may be bound for a terminal.
func emit[T any](a *app, value T) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := a.out.Write(text.InertJSON(line.Bytes()))
	return err
}
