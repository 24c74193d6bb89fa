package engine

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"pawl/internal/delivery"
	"pawl/internal/text"
)

// forReviewer adds the facts of the round, and as much of the diff as fits.
func (s *stage) forReviewer(m *message, room int) error {
	round := s.Round()
	facts := round
	facts.Opinion = nil
	review := delivery.Judge(s.State, facts)
	var ids []string
	for _, c := range review.Criteria {
		ids = append(ids, string(c.ID))
	}
	m.linef("This review judges the criteria %v.", ids)
	if round.Attempt > 0 {
		m.linef("The change has passed review and has been released (%v). Check what was deployed, not the source.", round.Released)
	}
	s.handoffs(m, room/8)
	s.answers(m)

	var results, defects []string
	for _, v := range review.Verification {
		if v.Phase == review.Phase {
			results = append(results, s.describeCheck(v))
		}
	}
	for _, d := range round.Matrix.Defects {
		defects = append(defects, d.Issue)
	}
	m.list("The checks, as the runtime ran them", results)
	m.list("Defects that the runtime reports itself", defects)
	m.list("Worth a look", round.Matrix.Hints)
	m.list("For your ruling (give each subject in rulings; one that you leave out counts against the change)", s.questions(round))
	s.soFar(m)
	if len(review.Tests) > 0 {
		m.linef("Of these, tests or check configuration: %s", text.Clip(fmt.Sprintf("%q", review.Tests), 2000))
	}

	diffs, err := s.kit.Diffs(s.workspace.Changes(), room-m.Len())
	if diffs != "" {
		m.heading("Diff")
		m.data("From before the run, so without the user's own uncommitted work:", diffs)
	}
	if round.Attempt == 0 {
		m.linef("%s", cmp.Or(s.kit.Remaining(), "That is the whole change."))
	}
	return err
}

func (s *stage) describeCheck(v delivery.Verification) string {
	result := fmt.Sprintf("%s: %s (%s)", v.ID, v.Status, v.Actual)
	if v.Blocker != nil {
		result += ". " + *v.Blocker
	}
	if v.Red != nil {
		result += fmt.Sprintf("; without the change it is red by %v", v.Red)
	}
	for i, path := range v.Evidence {
		switch picture := slices.Contains([]string{".png", ".jpg", ".jpeg"}, filepath.Ext(path)); {
		case picture && !s.seesImages():
			return result + "; you cannot see images, so do not judge its screenshots, and say that you have not"
		case picture:
			result += "; read the screenshot " + filepath.Join(s.Dir(), path)
		case i == 0:
			result += "; see " + filepath.Join(s.Dir(), path)
		}
	}
	return result
}

// answers adds the findings that the last fix was for, with the fixer's replies.
func (s *stage) answers(m *message) {
	reviews := slices.DeleteFunc(s.Reviews(), func(r delivery.Review) bool { return r.Cycle != s.Fixes })
	if s.Round().Attempt > 0 || len(reviews) == 0 {
		return
	}
	m.heading("Earlier findings (report again any that still holds)")
	for _, f := range reviews[len(reviews)-1].Findings {
		for _, r := range s.Handoffs[s.Fixes].Responses {
			if r.Finding == f.ID {
				m.data(fmt.Sprintf("%s, resolved according to the fixer: %t", f.ID, r.Resolved), describeFinding(f)+"\nThe fixer: "+r.Note)
			}
		}
	}
}

func (s *stage) questions(round delivery.Round) (questions []string) {
	for _, q := range round.Matrix.Questions {
		questions = append(questions, fmt.Sprintf("subject %q: %s", q.Subject, q.Issue))
	}
	for _, a := range round.Attestations {
		if a.Source != round.Matrix.Source {
			continue
		}
		var files []string
		for _, f := range a.Files {
			files = append(files, filepath.Join(s.Dir(), f.Path))
		}
		questions = append(questions, fmt.Sprintf(
			"subject %q: %q ran this check on the build %q, saw %q, and attached %q. Rule it justified only if that shows the steps were followed on this change, with the expected result.",
			a.Check, a.By, a.Build, a.Observed, files))
	}
	return questions
}
