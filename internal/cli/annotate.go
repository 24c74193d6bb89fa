package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"pawl/internal/event"
	"pawl/internal/forge"
	"pawl/internal/gate"
	"pawl/internal/rundir"
)

func (a *app) annotate() *cobra.Command {
	var sarif string
	cmd := a.onRun(&cobra.Command{
		Use:     "annotate [RUN]",
		Short:   "Print a run's findings as GitHub annotations, and write them as SARIF",
		Example: "  pawl annotate --sarif pawl.sarif",
	}, func(_ context.Context, r *rundir.Record, _ []string) (err error) {
		if r.Ended == nil {
			return event.Usagef("%s is %s, and has no result yet", r.ID, r.Condition())
		}
		problems := forge.Problems(r)
		for _, p := range problems {
			if a.json {
				err = emit(a, p)
			} else {
				_, err = fmt.Fprintln(a.out, p.Annotation())
			}
			if err != nil {
				return err
			}
		}
		if sarif == "" {
			return nil
		}
		log, err := forge.SARIF(problems, Version())
		if err != nil {
			return err
		}
		return gate.Export(sarif, log)
	})
	cmd.Flags().StringVar(&sarif, "sarif", "", "also write them to `FILE` as SARIF 2.1.0")
	return cmd
}
