package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"pawl/internal/batch"
	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/fleet"
	"pawl/internal/rundir"
)

func (a *app) batch() *cobra.Command {
	var jobs int
	var to fleetFlags
	f := &orderFlags{request: delivery.Requested{Mode: delivery.Deliver}}
	cmd := &cobra.Command{
		Use:   "batch FILE",
		Short: "Deliver a list of tasks in parallel",
		Long: "FILE has a task on each line, or, if its name ends in .toml, [[tasks]] with task, brief, checks, may_change and labels.\n" +
			"Each runs in a worktree of its own, and is applied if it passes. With --fleet they wait for pawl apply.",
		Example: "  pawl batch backlog.txt -j 4\n  pawl batch backlog.toml --fleet nats://localhost",
		Args:    cobra.ExactArgs(1),
	}
	f.addModels(cmd)
	f.addChecks(cmd)
	cmd.Flags().StringVar(&f.briefFile, "brief", "", "use the brief in `FILE` for each task that names none")
	cmd.Flags().IntVarP(&jobs, "jobs", "j", 0, "run at most `N` tasks at once here (default limits.runs)")
	to.addSubmitting(cmd)
	cmd.Flags().BoolVar(&f.detach, "detach", false, "with --fleet, print the runs' IDs and do not wait")
	cmd.MarkFlagsMutuallyExclusive("fleet", "jobs")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("jobs") && jobs < 1 {
			return event.Usagef("--jobs must be at least 1")
		}
		common, err := f.order(a, cmd, nil)
		if err != nil {
			return err
		}
		tasks, err := batch.Load(args[0])
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("fleet") {
			return a.batchAway(cmd.Context(), to, common, tasks, f.detach)
		}
		if f.detach || len(to.labels) > 0 {
			return event.Usagef("--detach and --label need --fleet")
		}
		return a.batchHere(cmd.Context(), common, tasks, jobs)
	}
	return cmd
}

func (a *app) boardOf(tasks []batch.Task) (*board, error) {
	secrets, err := a.engine.Secrets()
	var texts []string
	for _, task := range tasks {
		texts = append(texts, secrets.String(task.Text))
	}
	return a.newBoard(texts), err
}

func (a *app) batchHere(ctx context.Context, common engine.Order, tasks []batch.Task, jobs int) error {
	e, workspace, err := a.open()
	if err != nil {
		return err
	}
	settings, err := e.Settings(workspace)
	if err != nil {
		return err
	}
	common.Worktree = true
	for i, task := range tasks {
		if err := e.Vet(task.Over(common)); err != nil {
			return fmt.Errorf("task %d: %w", i+1, err)
		}
	}
	board, err := a.boardOf(tasks)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(min(cmp.Or(jobs, settings.Limits.Runs), settings.Limits.Runs))
	for i, task := range tasks {
		group.Go(func() error {
			if ctx.Err() != nil {
				return nil
			}
			run, err := e.Begin(task.Over(common))
			if err == nil {
				run.Entered = func(entry rundir.Entry) { board.advance(i, run.ID, entry.Stage) }
				_, err = run.Drive(ctx)
				err = errors.Join(err, run.Close())
			}
			if err != nil {
				board.fail(i, err)
			} else {
				board.finish(i, run.Record)
			}
			return nil
		})
	}
	return cmp.Or(group.Wait(), board.close())
}

func (a *app) batchAway(ctx context.Context, to fleetFlags, common engine.Order, tasks []batch.Task, detach bool) error {
	client, err := to.open(ctx, a, true)
	if err != nil {
		return a.cutOff(nil, err)
	}
	defer client.Close()
	checked := make([]fleet.Task, len(tasks))
	for i, task := range tasks {
		if checked[i], err = client.Check(task.Over(common), slices.Concat(to.labels, task.Labels)); err != nil {
			return fmt.Errorf("task %d: %w", i+1, err)
		}
	}
	source, err := client.Upload(ctx, common.Workspace)
	if err != nil {
		return a.cutOff(nil, err)
	}
	records, err := client.Submit(ctx, source, checked...)
	if err != nil {
		return a.cutOff(nil, err)
	}
	if detach {
		return a.detached(records...)
	}
	board, err := a.boardOf(tasks)
	if err != nil {
		return err
	}
	err = client.Await(ctx, records, func(i int, live bool) {
		if r := records[i]; !live {
			board.finish(i, r)
		} else if len(r.Ledger) > 0 {
			board.advance(i, r.ID, r.Ledger[len(r.Ledger)-1].Stage)
		}
	})
	if ctx.Err() != nil {
		err = a.recall(records...)
	}
	return cmp.Or(a.cutOff(nil, err), board.close())
}
