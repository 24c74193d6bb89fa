package engine

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/agent/prompts/surfaces"
	"pawl/internal/delivery"
	"pawl/internal/design"
	"pawl/internal/policy"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// A message is text for a model.
type message struct{ strings.Builder }

func (m *message) heading(title string) { fmt.Fprintf(m, "\n# %s\n", title) }

func (m *message) linef(format string, args ...any) {
	m.WriteString(text.Visible(fmt.Sprintf(format, args...)) + "\n")
}

// data sets off text that is not the runtime's own.
func (m *message) data(label, content string) {
	m.linef("%s\n%s", label, text.Fence(strings.TrimSpace(content)))
}

// list writes a section, or nothing without items.
func (m *message) list(title string, items []string) {
	if len(items) > 0 {
		m.heading(title)
	}
	for _, item := range items {
		m.linef("- %s", item)
	}
}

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
	case s.Mode == design.Mode:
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

const maxInstructions = 1 << 20

// instructions adds the repository's own, from its top down to the workspace,
// as they were before the run: no author can brief its reviewer.
func (s *stage) instructions(m *message, room int) {
	dirs := []string{"."}
	for prefix := s.Baseline.Prefix; prefix != "" && prefix != "."; prefix = prefix.Dir() {
		dirs = append(dirs, filepath.Join(dirs[len(dirs)-1], ".."))
	}
	changes := s.workspace.Changes()
	var last []byte
	for _, dir := range slices.Backward(dirs) {
		for _, name := range []string{"AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md"} {
			name = filepath.Join(dir, name)
			var content []byte
			if _, err := os.Lstat(filepath.Join(s.desk.Dir(), name)); err == nil { // Most do not exist, and asking the cage takes longer.
				content, _ = s.desk.Read(filepath.Join(s.desk.Dir(), name), maxInstructions)
			}
			if i := slices.IndexFunc(changes, func(c tree.Change) bool { return c.Path == tree.Path(name) }); i >= 0 {
				content, _ = s.workspace.Content(changes[i].Path, changes[i].Before)
			}
			if len(bytes.TrimSpace(content)) > 0 && !bytes.Equal(content, last) {
				m.data(fmt.Sprintf("\nThe repository's conventions, from %s:", name), text.Clip(text.Visible(string(content)), max(room, 500)))
				last, room = content, room-len(content)
			}
		}
	}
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
		m.data(fmt.Sprintf("\n%s (%s):", f.ID, f.Severity), describe(f))
		for _, e := range review.Exhibits {
			if slices.Contains(f.Evidence, e.Path) && filepath.Ext(e.Path) == ".log" {
				m.data(fmt.Sprintf("Its evidence, %s:", filepath.Join(s.Dir(), e.Path)), s.excerpt(e.Hash, min(room/2/len(findings), 6000)))
			}
		}
	}
}

func describe(f delivery.Finding) string {
	description := f.Issue
	if f.File != nil {
		description += "\nIn: " + *f.File
	}
	return description + "\nTrigger: " + f.Trigger + "\nSuggested fix: " + f.SuggestedFix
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

// excerpt returns the head and tail of a command's output.
func (r *Run) excerpt(output tree.Hash, room int) string {
	content, err := r.Journal().Blob(output)
	if err != nil {
		return err.Error()
	}
	return text.Clip(text.Plain(string(content)), max(room, 300))
}
