package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/rundir"
	"pawl/internal/tree"
	"pawl/internal/view"
	"pawl/internal/workspace"
)

// A row is one run in a list.
type row struct {
	Run       event.RunID      `json:"run"`
	Mode      delivery.Mode    `json:"mode"`
	Status    string           `json:"status"`
	Verdict   delivery.Verdict `json:"verdict"`
	Began     time.Time        `json:"began"`
	Workspace string           `json:"workspace"`
	Task      string           `json:"task"`
}

func (a *app) ls() *cobra.Command {
	var all bool
	var limit int
	cmd := &cobra.Command{
		Use: "ls", Short: "List this workspace's runs, newest first", Example: "  pawl ls --all -n 100", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			e, workspace, err := a.open()
			if err != nil {
				return err
			}
			runs, err := e.Journal.Runs()
			if err != nil {
				return err
			}
			table := [][]string{{"RUN", "MODE", "STATUS", "VERDICT", "TASK"}}
			for _, run := range runs {
				if !all && !gate.Within(workspace, run.Workspace) && !gate.Within(run.Workspace, workspace) || limit > 0 && len(table) > limit {
					continue
				}
				r, err := rundir.Load(e.Journal, run)
				if err != nil {
					return err
				}
				line := row{r.ID, r.Mode, r.Condition(), r.Outcome().Verdict, r.Began, r.Workspace, r.Task}
				if table = append(table, []string{string(line.Run), string(line.Mode), line.Status, string(line.Verdict), line.Task}); a.json {
					if err := emit(a, line); err != nil {
						return err
					}
				}
			}
			if len(table) == 1 {
				a.err.Linef("No runs here yet. Try pawl demo.")
			} else if !a.json {
				a.out.Table(table)
			}
			return nil
		},
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "those of every workspace")
	cmd.Flags().IntVarP(&limit, "limit", "n", 30, "at most `N` runs; 0 for all")
	return cmd
}

func (a *app) show() *cobra.Command {
	return a.onRun(&cobra.Command{
		Use: "show [RUN]", Short: "Show a run's stages, evidence and result", Example: "  pawl show --json",
	}, func(_ context.Context, r *rundir.Record, _ []string) error {
		if !a.json {
			a.out.Linef("%s", r.ID)
			live := view.NewLive(a.out)
			for _, entry := range r.Ledger {
				live.Entry(entry)
			}
			live.Pause()
		}
		if !r.Journal().Claimed(r.ID) {
			if err := r.Publish(); err != nil {
				return err
			}
		}
		return a.result(r)
	})
}

func (a *app) attach() *cobra.Command {
	return a.onRun(&cobra.Command{
		Use: "attach [RUN]", Short: "Follow a run to its end, and exit as it does", Example: "  pawl attach",
		Long: "Interrupting this stops only the watching; pawl cancel stops the run.",
	}, func(ctx context.Context, r *rundir.Record, _ []string) error {
		live := view.NewLive(a.err)
		err := r.Follow(ctx, a.teller(live), live.Event)
		if live.Pause(); err == nil {
			err = a.result(r)
		}
		if err != nil {
			return err
		}
		if r.Ended == nil {
			return exit(4)
		}
		return exitWith(r.Ended.ExitCode())
	})
}

func (a *app) diff() *cobra.Command {
	return a.onRun(&cobra.Command{
		Use: "diff [RUN]", Short: "Show what a run changed, without your own edits", Example: "  pawl diff | git apply --stat",
	}, func(_ context.Context, r *rundir.Record, _ []string) error {
		history, err := workspace.Load(r.Journal(), r.ID)
		if errors.Is(err, workspace.ErrNoBaseline) {
			return nil
		}
		if err != nil {
			return err
		}
		secrets, err := a.engine.Secrets(r.Workspace)
		if err != nil {
			return err
		}
		for _, c := range history.Changes() {
			diff, err := history.Diff(c)
			if diff = secrets.String(diff); err == nil && a.json {
				err = emit(a, struct {
					Path   tree.Path `json:"path"`
					Change string    `json:"change"`
					Diff   string    `json:"diff"`
				}{c.Path, c.Verb(), diff})
			} else if err == nil {
				a.out.Diff(diff)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (a *app) log() *cobra.Command {
	var follow, full bool
	cmd := a.onRun(&cobra.Command{
		Use: "log [RUN]", Short: "Show a run's transcripts and check runs", Example: "  pawl log -f",
	}, func(ctx context.Context, r *rundir.Record, _ []string) error {
		q, facts := journal.Query{Run: r.ID}, view.Logged()
		events := r.Journal().Events(q)
		if follow && r.Journal().Claimed(r.ID) {
			events = r.Events(ctx, 0)
		}
		for e, err := range events {
			var fact event.Fact
			if err == nil && a.json {
				err = emit(a, e)
			} else if err == nil {
				fact, err = facts.Read(e)
			}
			if err != nil {
				return err
			}
			a.out.Log(e, fact, full)
		}
		return nil
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the run ends")
	cmd.Flags().BoolVar(&full, "full", false, "clip nothing")
	return cmd
}
