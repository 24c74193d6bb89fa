package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/check"
	"pawl/internal/config"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/text"
)

// A diagnosis is one thing that the doctor has tried.
type diagnosis struct {
	Name   string `json:"name"`
	Holds  bool   `json:"holds"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

func failing(name string, err error) diagnosis {
	if blocked, ok := errors.AsType[*event.BlockedError](err); ok {
		return diagnosis{name, false, blocked.Missing, blocked.Remedy}
	}
	return diagnosis{Name: name, Detail: err.Error()}
}

func (a *app) doctor() *cobra.Command {
	return a.onJournal(&cobra.Command{
		Use:   "doctor",
		Short: "Try the cage, the models and the checks, and say how to mend what fails",
		Long: "Each protection is tried with a real command, each model with one short request, and the workspace's checks are run.\n" +
			"The exit code is 4 if there is no cage, or if a model that you have set up does not answer.",
		Example: "  pawl doctor",
	}, func(cmd *cobra.Command, _ []string) error {
		e, workspace := a.engine, a.workspace
		settings, err := config.Load(e.Places, workspace)
		if err != nil {
			return err
		}
		if err := engine.VetHooks(settings); err != nil {
			return err
		}
		findings, err := e.Probe(cmd.Context(), settings)
		if err != nil {
			return cmp.Or(a.diagnose(failing("cage", err)), error(exit(4)))
		}
		for _, f := range findings {
			err = errors.Join(err, a.diagnose(diagnosis(f)))
		}
		models, mute := a.tryModels(cmd.Context(), settings)
		for _, d := range models {
			err = errors.Join(err, a.diagnose(d))
		}
		for _, d := range a.tryChecks(cmd.Context(), workspace) {
			err = errors.Join(err, a.diagnose(d))
		}
		if err == nil && mute {
			return exit(4)
		}
		return cmp.Or(err, cmd.Context().Err())
	})
}

func (a *app) tryModels(ctx context.Context, settings config.Settings) (found []diagnosis, mute bool) {
	names, err := a.engine.Models(settings)
	if err != nil {
		found = append(found, failing("model", err))
	}
	for _, name := range names {
		if !strings.Contains(name, "/") {
			found = append(found, diagnosis{"model", true, name + " is an outside agent, and is tried when a run starts it", ""})
		} else if turn, err := a.engine.Greet(ctx, settings, name); err != nil {
			d := failing("model", err)
			if d.Remedy == "" {
				d.Detail, d.Remedy = name+" did not answer: "+d.Detail, "check the provider's address, and that it is up"
			}
			found, mute = append(found, d), true
		} else {
			found = append(found, diagnosis{"model", true, fmt.Sprintf("%s answered (cost: %v)", name, turn.Cost), ""})
		}
	}
	return found, mute
}

func (a *app) tryChecks(ctx context.Context, workspace string) (found []diagnosis) {
	checks, err := a.engine.TryChecks(ctx, workspace)
	if err != nil {
		return []diagnosis{failing("checks", err)}
	}
	if len(checks) == 0 {
		return []diagnosis{{"checks", false, "none was found here", "name one in pawl.toml, which pawl init writes"}}
	}
	for _, v := range checks {
		d := diagnosis{Name: "check", Holds: v.Status == check.Pass, Detail: text.Line(v.Command, 80) + ": " + v.Actual}
		if v.Blocker != nil {
			d.Remedy = *v.Blocker
		}
		found = append(found, d)
	}
	return found
}

func (a *app) diagnose(d diagnosis) error {
	if a.json {
		return emit(a, d)
	}
	mark := "NO"
	if d.Holds {
		mark = "ok"
	}
	a.out.Linef("%s   %-12s %s", mark, d.Name, d.Detail)
	if d.Remedy != "" {
		a.out.Linef("     To mend it: %s", d.Remedy)
	}
	return nil
}
