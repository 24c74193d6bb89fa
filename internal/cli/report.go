package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/report"
	"pawl/internal/rundir"
	"pawl/internal/secret"
)

func (a *app) report() *cobra.Command {
	var file string
	var markdown bool
	cmd := a.onRun(&cobra.Command{
		Use:   "report [RUN]",
		Short: "Write a run's evidence as one HTML file, or as a pull request's description",
		Long: "The HTML goes in the run's directory, and its path is printed. It needs no other file and no network.\n" +
			"Markdown goes to stdout.",
		Example: "  pawl report -o report.html\n  pawl report --markdown | gh pr create --body-file -",
	}, func(_ context.Context, r *rundir.Record, _ []string) error {
		secrets, err := a.engine.Secrets(r.Workspace)
		if err != nil {
			return err
		}
		if file == "" && !markdown {
			if err := report.Publish(r, secrets); err != nil {
				return err
			}
			return a.printReportPath(r, filepath.Join(r.Dir(), report.Name))
		}
		content, err := renderReport(r, secrets, markdown)
		if err != nil {
			return err
		}
		if file == "" || file == "-" {
			return a.printReport(r, content)
		}
		if err := gate.Export(file, content); err != nil {
			return err
		}
		return a.printReportPath(r, file)
	})
	cmd.Flags().StringVarP(&file, "output", "o", "", "write it to `FILE`, or to stdout if that is -")
	cmd.Flags().BoolVar(&markdown, "markdown", false, "write the description of a pull request")
	return cmd
}

// reported is where a report went, or else the report itself.
type reported struct {
	Run     event.RunID `json:"run"`
	Path    string      `json:"path,omitempty"`
	Content string      `json:"content,omitempty"`
}

func renderReport(record *rundir.Record, secrets *secret.Redactor, markdown bool) ([]byte, error) {
	if !markdown {
		return report.HTML(record, secrets)
	}
	r, err := report.Read(record, secrets)
	if err != nil {
		return nil, err
	}
	return r.Markdown(), nil
}

func (a *app) printReport(r *rundir.Record, content []byte) error {
	if a.json {
		return emit(a, reported{Run: r.ID, Content: string(content)})
	}
	_, err := a.out.Write(content)
	return err
}

func (a *app) printReportPath(r *rundir.Record, path string) error {
	if a.json {
		return emit(a, reported{Run: r.ID, Path: path})
	}
	a.out.Linef("%s", path)
	return nil
}
