package cli

import (
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/policy"
	"pawl/internal/rundir"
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
				if limit > 0 && len(table) > limit {
					break
				}
				if here := policy.Within(workspace, run.Workspace) || policy.Within(run.Workspace, workspace); !here && !all {
					continue
				}
				r, err := rundir.Load(e.Journal, run)
				if err != nil {
					return err
				}
				line := row{r.ID, r.Mode, r.Condition(), r.Outcome().Verdict, r.Began, r.Workspace, r.Task}
				table = append(table, []string{string(line.Run), string(line.Mode), line.Status, string(line.Verdict), line.Task})
				if a.json {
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
	cmd.Flags().BoolVarP(&all, "all", "a", false, "list the runs of every workspace")
	cmd.Flags().IntVarP(&limit, "limit", "n", 30, "list at most `N` runs; 0 for all")
	return cmd
}
