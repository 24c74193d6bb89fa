package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"pawl/internal/bus"
	"pawl/internal/event"
	"pawl/internal/history"
	"pawl/internal/journal"
	"pawl/internal/ladder"
	"pawl/internal/model"
	"pawl/internal/note"
	"pawl/internal/policy"
	"pawl/internal/skill"
	"pawl/internal/tool"
	"pawl/internal/tree"
)

// harnessTools returns the tools that reach beyond the workspace. What they take
// is stored, so it is redacted first.
func (s *stage) harnessTools() []tool.Tool {
	tools := []tool.Tool{
		tool.NewRaw[askArgs]("ask_human", "Ask the user, and sleep until they answer. Only where no choice is safe.", s.askHuman),
		tool.NewRaw[emitArgs]("emit_event", "Send mail (in/human/owner) or a signal (signal/pain). See the harness skill.", s.emit),
		tool.New("history", "Query past events. See the history skill.", s.history),
		tool.New("skill", "Load a skill.", s.skill),
	}
	if s.role.Writes() {
		tools = append(tools, tool.New("fs_lease", "Keep other runs from writing under a path until yours ends.", s.lease))
	}
	if s.role != policy.Reviewer {
		tools = append(tools, tool.New("note", "Keep one lasting fact for later runs.", s.note))
	}
	for i, t := range tools {
		tools[i] = s.redacting(t)
	}
	return tools
}

// callKey names a call, so that repeating it after a crash has no second effect.
func (s *stage) callKey(call model.Call) string {
	return tree.Sum(fmt.Appendf(nil, "%q", []string{string(s.ID), string(s.thread.Sender()), call.ID, call.Args})).String()
}

type askArgs struct {
	Question string   `json:"question"`
	Options  []string `json:"options,omitempty"`
	Deadline float64  `json:"deadline,omitempty" jsonschema:"Seconds until the default stands"`
	Default  string   `json:"default,omitempty"`
}

func (s *stage) askHuman(ctx context.Context, call model.Call) (tool.Result, error) {
	const year = 365 * 24 * 3600
	var args askArgs
	if err := json.Unmarshal([]byte(call.Args), &args); err != nil {
		return tool.Refusef("The arguments do not fit the schema: %v.", err), nil
	}
	q := ladder.Question{Call: s.callKey(call), Text: args.Question, Options: args.Options, Default: args.Default}
	if args.Deadline > 0 {
		q.Deadline = time.Now().Add(time.Duration(min(args.Deadline, year) * float64(time.Second)))
	}
	ask, err := s.ask(ctx, s.thread, q)
	if err != nil {
		return resultOf("", err)
	}
	return tool.Result{Text: ask.Result(), Marks: []string{q.Call}}, nil
}

type emitArgs struct {
	Topic   string   `json:"topic"`
	Payload struct{} `json:"payload"`
	Key     string   `json:"key,omitempty" jsonschema:"A topic takes each key once"`
}

func (s *stage) emit(_ context.Context, call model.Call) (tool.Result, error) {
	var draft bus.Draft
	if err := json.Unmarshal([]byte(call.Args), &draft); err != nil {
		return tool.Refusef("The arguments do not fit the schema: %v.", err), nil
	}
	draft.Key = cmp.Or(draft.Key, s.callKey(call))
	_, err := bus.Publish(s.signed(s.thread), s.grants, s.Origin.Mail.ID, draft)
	if denied, ok := errors.AsType[*bus.DeniedError](err); ok {
		filed, err := s.request("emit_event", policy.Grants{denied.Missing})
		return tool.Refusef("Refused: %v.%s", denied, filed), err
	}
	return resultOf("Sent.", err)
}

// historyArgs is a history.Query, with the skill in place of descriptions.
type historyArgs struct {
	Topic  string   `json:"topic,omitempty"`
	Sender string   `json:"sender,omitempty"`
	Run    string   `json:"run,omitempty"`
	Role   string   `json:"role,omitempty"`
	Since  string   `json:"since,omitempty"`
	Until  string   `json:"until,omitempty"`
	Text   string   `json:"text,omitempty"`
	Fields []string `json:"fields,omitempty"`
	Newest bool     `json:"newest,omitempty"`
	Limit  int      `json:"limit,omitempty"`
	Cursor string   `json:"cursor,omitempty"`
}

func (s *stage) history(ctx context.Context, args historyArgs) (tool.Result, error) {
	args.Limit = cmp.Or(args.Limit, 10)
	page, err := history.Search(ctx, s.Journal(), history.Within(s.ID, s.role, s.grants), history.Query(args))
	var m message
	for _, e := range page.Events {
		m.linef("%s", s.clip(string(e), len(page.Events)))
	}
	m.linef("[%d found]", len(page.Events))
	if page.Cursor != "" {
		m.linef("[more with cursor %q]", page.Cursor)
	}
	return resultOf(m.String(), err)
}

type skillArgs struct {
	Name string `json:"name"`
}

func (s *stage) skill(_ context.Context, args skillArgs) (tool.Result, error) {
	skills := s.skills()
	i := slices.IndexFunc(skills, func(k skill.Skill) bool { return k.Name == args.Name })
	if i < 0 {
		return tool.Refusef("There is no such skill; your first message lists them."), nil
	}
	page := skills[i].Body
	if skills[i].Dir != "" {
		page += "\n\n[Its files are in " + skills[i].Dir + "]"
	}
	return tool.Result{Text: page, Marks: []string{"skill " + args.Name}}, nil
}

type noteArgs struct {
	Text     string   `json:"text"`
	Replaces event.ID `json:"replaces,omitempty"`
}

func (s *stage) note(_ context.Context, args noteArgs) (tool.Result, error) {
	return resultOf("Noted.", note.Write(s.Journal(), s.thread.Sender(), s.noteSubject(), args.Text, args.Replaces))
}

// noteSubject is whose notes the run reads and writes.
func (r *Run) noteSubject() string {
	if r.Origin.Agent != "" {
		return string(r.holder())
	}
	return r.Workspace
}

type leaseArgs struct {
	Path string `json:"path"`
}

func (s *stage) lease(_ context.Context, args leaseArgs) (tool.Result, error) {
	path := args.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.desk.Dir(), path)
	}
	path, err := filepath.EvalSymlinks(path)
	writable := append(s.grants.Values(policy.Write), s.desk.Dir())
	if err != nil || !slices.ContainsFunc(writable, func(top string) bool { return policy.Within(path, top) }) {
		return tool.Refusef("You can lease only a path that exists and that you may write. Create it first."), nil //nolint:nilerr // It is the model's mistake.
	}
	err = s.holdFor(s.thread, path)
	if held, ok := errors.AsType[*journal.HeldError](err); ok {
		return tool.Refusef("%v, and is read-only for you. Work elsewhere, or say that you could not.", held), nil
	}
	return resultOf("Leased until your run ends.", err)
}
