package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/note"
	"pawl/internal/packages"
	"pawl/internal/policy"
	"pawl/internal/skill"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// How much of the past a fresh context is given.
const (
	recentMail  = 5
	recentTurns = 20
)

// surroundings adds the context stages that are the same for every role. A
// reviewer gets nothing that an author could have written.
func (s *stage) surroundings(m *message, room int) error {
	if s.Origin.Instructions != "" {
		m.heading("Your standing instructions")
		m.linef("%s", s.Origin.Instructions)
	}
	s.instructions(m, room/2)
	for _, stage := range []func(*message, int) error{s.notes, s.recentMail, s.earlierTurns} {
		if err := stage(m, room/4); err != nil {
			return err
		}
	}
	for _, stage := range s.stages {
		m.data(fmt.Sprintf("\nFrom the package %s:", stage.Package), text.Clip(stage.Text, room/4/len(s.stages)))
	}
	var skills []string
	for _, k := range s.skills() {
		skills = append(skills, k.Name+": "+k.Description)
	}
	m.list("Skills", skills)
	return nil
}

// runStages asks the user's packages what they have to add.
func (s *stage) runStages(ctx context.Context) (err error) {
	shelf := packages.Open(s.Journal(), s.engine.grants, s.engine.authority(s.settings), s.gate.Secrets)
	defer func() { err = errors.Join(err, shelf.Close()) }()
	s.stages, err = shelf.Stages(ctx, packages.Occasion{Run: s.ID, Role: s.role, Workspace: s.Workspace, Task: s.Task})
	s.stages = slices.DeleteFunc(s.stages, func(stage packages.Stage) bool {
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
			return gate.Within(filepath.Join(s.desk.Dir(), string(c.Path)), k.Dir)
		})
	})
}

func (s *stage) notes(m *message, room int) error {
	if s.role == policy.Reviewer {
		return nil
	}
	notes, err := note.List(s.Journal(), s.subject())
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

// clip cuts one of n items of a result to its share.
func (s *stage) clip(item string, n int) string { return text.Clip(item, s.kit.Room()*7/8/n) }
