package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/note"
	"pawl/internal/packages"
	"pawl/internal/policy"
	"pawl/internal/rundir"
	"pawl/internal/skill"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// How much of the past a fresh context is given.
const (
	recentMail  = 5
	recentTurns = 20
)

// surroundings adds what every role is told beside its task. A
// reviewer gets nothing that an author could have written.
func (s *stage) surroundings(m *message, room int) error {
	if s.Origin.Instructions != "" {
		m.heading("Your standing instructions")
		m.linef("%s", s.Origin.Instructions)
	}
	s.instructions(m, room/2)
	for _, add := range []func(*message, int) error{s.notes, s.recentMail, s.earlierTurns} {
		if err := add(m, room/4); err != nil {
			return err
		}
	}
	for _, added := range s.fromPackages {
		m.data(fmt.Sprintf("\nFrom the package %s:", added.Package), text.Clip(added.Text, room/4/len(s.fromPackages)))
	}
	var skills []string
	for _, k := range s.skills() {
		skills = append(skills, k.Name+": "+k.Description)
	}
	m.list("Skills", skills)
	return nil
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

// askPackages asks the user's packages what they have to add.
func (s *stage) askPackages(ctx context.Context) (err error) {
	shelf := packages.Open(s.Journal(), s.engine.grants, s.engine.authority(s.settings), s.gate.Secrets)
	defer func() { err = errors.Join(err, shelf.Close()) }()
	s.fromPackages, err = shelf.Stages(ctx, packages.Occasion{Run: s.ID, Role: s.role, Workspace: s.Workspace, Task: s.Task})
	s.fromPackages = slices.DeleteFunc(s.fromPackages, func(stage packages.Stage) bool {
		if stage.Err != nil {
			s.tell(notice("package", "%s added no context: %v", stage.Package, stage.Err))
		}
		return stage.Text == ""
	})
	return err
}

func (s *stage) skills() []skill.Skill {
	changes := s.workspace.Changes()
	return slices.DeleteFunc(skill.Find(s.desk.Cage, s.engine.Places), func(k skill.Skill) bool {
		return s.role == policy.Reviewer && k.Dir != "" && slices.ContainsFunc(changes, func(c tree.Change) bool {
			return policy.Within(filepath.Join(s.desk.Dir(), string(c.Path)), k.Dir)
		})
	})
}

func (s *stage) notes(m *message, room int) error {
	if s.role == policy.Reviewer {
		return nil
	}
	notes, err := note.List(s.Journal(), s.noteSubject())
	var list message
	for _, n := range slices.Backward(notes) {
		if list.Len()+len(n.Text) <= room {
			list.linef("%d: %s", n.ID, n.Text)
		}
	}
	if list.Len() > 0 {
		m.data("\nNotes that earlier runs left, newest first:", list.String())
	}
	return err
}

func (s *stage) recentMail(m *message, room int) error {
	if s.Origin.Agent == "" {
		return nil
	}
	q := journal.Query{Topics: []event.Filter{event.Filter("in/" + s.holder() + "/#")}, Before: s.Origin.Mail.ID, Newest: true}
	var list message
	count := 0
	for e, err := range s.Journal().Events(q) {
		if err != nil {
			return err
		}
		list.linef("%s, %s from %s: %s", e.At.UTC().Format(time.RFC3339), e.Topic, e.Sender, text.Clip(string(e.Payload), room/recentMail))
		if count++; count == recentMail {
			break
		}
	}
	if count > 0 {
		m.data("\nYour earlier mail, newest first, which is not yours to handle now:", list.String())
	}
	return nil
}

// earlierTurns recalls the runs that this one continues.
func (s *stage) earlierTurns(m *message, room int) error {
	var turns []string
	for id := s.Origin.Follows; id != "" && len(turns) < recentTurns && room > 0; {
		earlier, err := s.engine.Find(string(id))
		if err != nil {
			break // It has been deleted.
		}
		turn := text.Clip(recount(earlier), max(room/2, 500))
		turns, room, id = append(turns, turn), room-len(turn), earlier.Origin.Follows
	}
	for i, turn := range slices.Backward(turns) {
		m.data(fmt.Sprintf("\nThe task continues earlier work. %s ago:", text.Count(i+1, "run")), turn)
	}
	return nil
}

// recount tells a later run of an earlier one: what was asked, and what came of it.
func recount(r *rundir.Record) string {
	var m message
	m.linef("The user asked: %s", r.Task)
	if r.Mode == delivery.Exec && len(r.Handoffs) > 0 {
		m.linef("The answer was: %s", r.Handoffs[0].Summary)
	} else if r.Frozen != nil {
		m.linef("Its brief was:\n%s", r.Frozen.TOML())
	}
	if r.Ended != nil {
		m.linef("It ended %s, having changed %q. %s", r.Ended.Status, r.Ended.Changed, r.Ended.Reason)
	}
	for _, review := range r.Standing() {
		for _, f := range review.Findings {
			m.linef("An open finding (%s, %s): %s", f.Severity, f.Scope, describeFinding(f))
		}
	}
	return m.String()
}
