package engine

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/agent/prompts/surfaces"
	"pawl/internal/delivery"
	"pawl/internal/policy"
	"pawl/internal/text"
)

// opening returns a role's first message. The task and the brief are always
// whole; the rest shares what is left of room.
func (s *stage) opening(room int) (string, error) {
	var m message
	if s.role != policy.Agent {
		m.heading("Task")
	}
	m.linef("%s", s.Task)
	m.linef("\nThe workspace is %s.", s.desk.Dir())
	if err := s.surroundings(&m, room/3); err != nil {
		return "", err
	}
	if approved := s.Origin.Design; approved.Text != "" {
		m.heading("Design")
		m.data("The user has approved this. The brief keeps each of its criteria, by ID and word for word:", text.Clip(approved.Text, room/2))
	}
	switch role := s.role; {
	case s.Mode == delivery.Design:
		s.forDesign(&m)
	case role == policy.Planner:
		s.forPlanner(&m)
	case role == policy.Implementer:
		s.brief(&m)
		s.forImplementer(&m)
	case role == policy.Fixer:
		s.brief(&m)
		s.forFixer(&m, room-m.Len())
	case role == policy.Reviewer:
		s.brief(&m)
		if err := s.forReviewer(&m, room); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(m.String()) + "\n", nil
}

func (s *stage) brief(m *message) {
	m.heading("Brief")
	m.data(fmt.Sprintf("It is frozen. The run's records are in %s.", s.Dir()), string(s.Frozen.TOML()))
	if references := surfaces.References(*s.Frozen); references != "" {
		m.linef("\n%s", references)
	}
}

func (s *stage) forPlanner(m *message) {
	var found []string
	for _, f := range s.found {
		line := fmt.Sprintf("`%s` (from %s)", f.Run, cmp.Or(f.From, "the layout"))
		if f.Unfit {
			line += ", which needs the network or never ends, and so is no check"
		}
		found = append(found, line)
	}
	m.list("Commands that the project seems to check itself with", found)
	m.list("Checks that the user requires, which are added to yours", slices.Concat(s.Checks, s.ProjectChecks))
	s.usersWork(m)
}

func (s *stage) forImplementer(m *message) {
	var results []string
	for _, o := range *s.Survey {
		result := fmt.Sprintf("`%s`: %v", text.Line(o.Command, 100), o.Receipt)
		if len(o.Failing) > 0 {
			result += fmt.Sprintf("; failing: %q", o.Failing)
		} else if lines := strings.Split(strings.TrimSpace(s.excerpt(o.Output, 1000)), "\n"); o.Code != 0 {
			result += fmt.Sprintf("; its last line is %q", text.Line(lines[len(lines)-1], 200))
		}
		results = append(results, result)
	}
	m.list("The checks before any edit", results)
	s.usersWork(m)
	s.soFar(m)
}

func (s *stage) usersWork(m *message) {
	paths := slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Baseline.Staged.First, s.Baseline.Unstaged.First, s.Baseline.Untracked.First))))
	if len(paths) > 0 {
		m.linef("\nThe user has uncommitted work in %s.", text.Clip(fmt.Sprintf("%q", paths), 1000))
	}
}

func (s *stage) soFar(m *message) {
	var changes []string
	for _, c := range s.workspace.Changes() {
		changes = append(changes, fmt.Sprintf("%s %q", c.Verb(), c.Path))
	}
	if most := 100; len(changes) > most {
		changes = append(changes[:most], fmt.Sprintf("and %d more", len(changes)-most))
	}
	m.list("Changed by this run", changes)
}

func (s *stage) forFixer(m *message, room int) {
	s.handoffs(m, room/4)
	s.soFar(m)
	review := delivery.Judge(s.State, s.Round())
	findings := review.Blocking()
	m.heading(fmt.Sprintf("Findings, for fix %d of %d", s.Fixes, delivery.MaxFixes))
	for _, f := range findings {
		m.data(fmt.Sprintf("\n%s (%s):", f.ID, f.Severity), describeFinding(f))
		for _, e := range review.Exhibits {
			if slices.Contains(f.Evidence, e.Path) && filepath.Ext(e.Path) == ".log" {
				m.data(fmt.Sprintf("Its evidence, %s:", filepath.Join(s.Dir(), e.Path)), s.excerpt(e.Hash, min(room/2/len(findings), 6000)))
			}
		}
	}
}

func (s *stage) handoffs(m *message, room int) {
	for fix, h := range s.Handoffs {
		author := "implementer"
		if fix == 0 {
			m.heading("Handoff")
		} else {
			author = "fixer"
		}
		m.data(fmt.Sprintf("The %s claims:", author), text.Clip(h.Summary, max(room/len(s.Handoffs), 500)))
	}
}
