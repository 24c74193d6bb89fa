package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pawl/internal/brief"
	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/design"
	"pawl/internal/model"
	"pawl/internal/tool"
)

var accepted = tool.Result{Text: "Accepted.", Done: true}

func (s *stage) submitBrief() tool.Tool {
	return s.redacting(tool.NewRaw[brief.Draft]("submit", "Freeze the brief, and end your role.", func(ctx context.Context, call model.Call) (tool.Result, error) {
		b, err := brief.ParseJSON([]byte(call.Args))
		if err == nil {
			err = design.Kept(s.Origin.Design.Criteria, b)
		}
		if err != nil {
			return tool.Refusef("%v", err), nil
		}
		wanted := slices.Concat(s.Checks, s.ProjectChecks)
		for _, c := range b.Checks {
			wanted = append(wanted, c.Run)
		}
		s.warmUp.finish(wanted)
		for _, c := range b.Checks {
			if len(c.KnownFailures) == 0 || c.Run == "" || len(c.Services) > 0 {
				continue
			}
			seen, err := s.checker.Survey(ctx, b.Setup, []string{c.Run})
			if err != nil {
				return tool.Result{}, err
			}
			if names := s.checker.Unfounded(seen[0], c.KnownFailures); len(names) > 0 {
				return tool.Refusef("%s: no test that fails on the baseline is called %q. It gives %v, and these fail: %q. Mend known_failures, and submit again.",
					c.ID, names, seen[0].Receipt, seen[0].Failing), nil
			}
		}
		return accepted, s.record(s.thread, delivery.Proposed(b))
	}))
}

type work struct {
	Summary string `json:"summary"`
	Cannot  string `json:"cannot,omitempty" jsonschema:"Only if the task cannot be done honestly: the reason"`
}

const submitsWork = "Hand the work over. The runtime runs the checks, and sends back what fails."

func (s *stage) submitWork() tool.Tool {
	return s.redacting(tool.New("submit", submitsWork, func(ctx context.Context, w work) (tool.Result, error) {
		return s.offer(ctx, delivery.HandedOff{Summary: w.Summary, Cannot: w.Cannot})
	}))
}

type fix struct {
	work
	Responses []delivery.Response `json:"responses" jsonschema:"One for each finding"`
}

func (s *stage) submitFix() tool.Tool {
	return s.redacting(tool.New("submit", submitsWork, func(ctx context.Context, f fix) (tool.Result, error) {
		return s.offer(ctx, delivery.HandedOff{Summary: f.Summary, Cannot: f.Cannot, Responses: f.Responses})
	}))
}

// offer takes an author's work to review, or sends it back with its defects.
func (s *stage) offer(ctx context.Context, h delivery.HandedOff) (tool.Result, error) {
	h.Cannot = strings.TrimSpace(h.Cannot)
	if err := s.VetHandoff(h); err != nil {
		return tool.Refusef("%v", err), nil
	}
	report, err := s.desk.Settle(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	if h.Cannot != "" || s.Bounces >= delivery.MaxBounces {
		return accepted, s.handOff(h)
	}
	if err := s.thread.Record(); err != nil { // The checks may need what the camera has just staged.
		return tool.Result{}, err
	}
	matrix, err := s.checker.Examine(ctx, s.Plan(brief.PreRelease))
	if err != nil {
		return tool.Result{}, err
	}
	if len(matrix.Defects) == 0 {
		return accepted, s.handOff(h)
	}
	return tool.Result{Text: s.rejection(matrix.Defects) + tool.Tell(report), Changed: len(report.Changed) > 0}, s.record(s.thread, delivery.Bounced(matrix.Defects))
}

func (s *stage) rejection(defects []check.Defect) string {
	var m message
	m.linef("Not accepted. Every process of yours has been stopped. Mend this and submit again, or submit with `cannot`.")
	for _, d := range defects {
		m.linef("%s %s", d.Issue, d.Remedy)
		if d.Evidence != nil && d.Rule == check.Failed {
			m.data(fmt.Sprintf("Output of %s:", d.Check), s.excerpt(d.Evidence.Output, s.kit.Room()*3/4/len(defects)))
		}
	}
	return m.String()
}

func (s *stage) handOff(h delivery.HandedOff) error {
	h.Source, h.Changes = s.workspace.Fingerprint(nil), s.workspace.Changes()
	return s.record(s.thread, h)
}

func (s *stage) submitReview() tool.Tool {
	return s.redacting(tool.New("submit", "Give your review, and end your role.", func(_ context.Context, o delivery.Opinion) (tool.Result, error) {
		if err := s.VetOpinion(o); err != nil {
			return tool.Refusef("%v", err), nil
		}
		if remaining := s.kit.Remaining(); remaining != "" && s.Round().Attempt == 0 {
			return tool.Refusef("A review that skips a changed file is invalid. %s", remaining), nil
		}
		return accepted, s.record(s.thread, o)
	}))
}
