package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"pawl/internal/event"
)

// A diagnosis is one thing that the doctor has tried.
type diagnosis struct {
	Name   string `json:"name"`
	Holds  bool   `json:"holds"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

func (a *app) doctor() *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Try each protection of the cage, and say how to get the rest",
		Example: "  pawl doctor",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			e, workspace, err := a.open()
			if err != nil {
				return err
			}
			settings, err := e.Settings(workspace)
			if err != nil {
				return err
			}
			findings, err := e.Probe(cmd.Context(), workspace, settings)
			if blocked, ok := errors.AsType[*event.BlockedError](err); ok {
				return errors.Join(a.diagnose(diagnosis{"cage", false, blocked.Missing, blocked.Remedy}), err)
			}
			for _, f := range findings {
				err = errors.Join(err, a.diagnose(diagnosis(f)))
			}
			return err
		},
	}
}

func (a *app) diagnose(d diagnosis) error {
	switch {
	case a.json:
		return emit(a, d)
	case d.Holds:
		a.out.Linef("ok   %-14s %s", d.Name, d.Detail)
	default:
		a.out.Linef("NO   %-14s %s\n   To mend it: %s", d.Name, d.Detail, d.Remedy)
	}
	return nil
}
