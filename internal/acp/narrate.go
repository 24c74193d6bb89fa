package acp

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"

	"pawl/internal/agent"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/tree"
	"pawl/internal/view"
	"pawl/internal/workspace"
)

// The most of one update that is sent as diffs. An editor gets both sides whole.
const (
	maxDiffs     = 100
	maxDiffBytes = 4 << 20
)

// A narrator shows a run's tool calls. It is given one event at a time.
type narrator struct {
	*turn
	open    []openCall
	changes []tree.Change // since the last result
}

type openCall struct {
	sender event.Sender
	call   string
	id     sdk.ToolCallId
}

func (n *narrator) observe(e event.Event) {
	switch e.Topic {
	case agent.Heard{}.Topic():
		heard, _ := event.Decode[agent.Heard](e) // Then there is nothing to show.
		if heard.Text != "" {
			n.update(sdk.UpdateAgentThoughtText(text.Plain(heard.Text) + "\n\n"))
		}
		for _, call := range heard.Calls {
			id := sdk.ToolCallId(fmt.Sprint(e.ID, "-", call.ID))
			n.open = append(n.open, openCall{e.Sender, call.ID, id})
			n.update(sdk.StartToolCall(id, text.Line(view.DescribeCall(call), 200), sdk.WithStartKind(kindOf(call.Name)), sdk.WithStartStatus(sdk.ToolCallStatusInProgress)))
		}
	case workspace.Changed{}.Topic():
		changed, _ := event.Decode[workspace.Changed](e)
		for _, c := range changed.Changes {
			if changed.By == workspace.Run && c.Standing.IsSource() && len(n.open) > 0 {
				n.changes = append(n.changes, c.Change)
			}
		}
	case agent.Answered{}.Topic():
		answered, _ := event.Decode[agent.Answered](e)
		if i := slices.IndexFunc(n.open, func(c openCall) bool { return c.sender == e.Sender && c.call == answered.Call }); i >= 0 {
			content := append(n.diffs(n.changes), sdk.ToolContent(sdk.TextBlock(quote(answered.Text))))
			n.update(sdk.UpdateToolCall(n.open[i].id, outcome(answered.Failed), sdk.WithUpdateContent(content)))
			n.open, n.changes = slices.Delete(n.open, i, i+1), nil
		}
	case delivery.HandedOff{}.Topic(), delivery.Opinion{}.Topic(), delivery.Proposed{}.Topic():
		n.closeAll(false) // An artifact is the answer to its submit.
	case delivery.Abandoned{}.Topic():
		n.abandon()
	}
}

// abandon ends the calls that will get no result.
func (n *narrator) abandon() { n.closeAll(true) }

func (n *narrator) closeAll(failed bool) {
	for _, c := range n.open {
		n.update(sdk.UpdateToolCall(c.id, outcome(failed)))
	}
	n.open, n.changes = nil, nil
}

func outcome(failed bool) sdk.ToolCallUpdateOpt {
	if failed {
		return sdk.WithUpdateStatus(sdk.ToolCallStatusFailed)
	}
	return sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted)
}

func kindOf(tool string) sdk.ToolKind {
	switch tool {
	case "bash":
		return sdk.ToolKindExecute
	case "read":
		return sdk.ToolKindRead
	case "edit", "write":
		return sdk.ToolKindEdit
	default:
		return sdk.ToolKindOther
	}
}

// showChange shows all that a run has changed.
func (t *turn) showChange(r *rundir.Record) error {
	if !r.MayHaveWritten() || len(r.Ended.Changed) == 0 {
		return nil
	}
	history, err := workspace.Load(r.Journal(), r.ID)
	if err != nil {
		return err
	}
	t.update(sdk.StartToolCall(sdk.ToolCallId(rand.Text()), "The whole change", sdk.WithStartKind(sdk.ToolKindEdit),
		sdk.WithStartStatus(sdk.ToolCallStatusCompleted), sdk.WithStartContent(t.diffs(history.Changes()))))
	return nil
}

// diffs returns the changes to text files, and counts the rest.
func (t *turn) diffs(changes []tree.Change) (content []sdk.ToolCallContent) {
	room, unshown := int64(maxDiffBytes), 0
	for _, c := range changes {
		size := c.Before.Size + c.After.Size
		if !c.Before.IsFile() && !c.After.IsFile() {
			continue
		}
		if size > room || len(content) == maxDiffs {
			unshown++
			continue
		}
		before, err1 := t.textOf(c.Before)
		after, err2 := t.textOf(c.After)
		switch path := filepath.Join(t.session.workspace, string(c.Path)); {
		case cmp.Or(err1, err2) != nil:
			unshown++
		case c.Before.IsFile():
			content = append(content, sdk.ToolDiffContent(path, after, before))
		default:
			content = append(content, sdk.ToolDiffContent(path, after))
		}
		room -= size
	}
	if unshown > 0 {
		content = append(content, sdk.ToolContent(sdk.TextBlock(text.Count(unshown, "changed file")+" cannot be shown here; see pawl diff.")))
	}
	return content
}

func (t *turn) textOf(e tree.Entry) (string, error) {
	if !e.IsFile() {
		return "", nil
	}
	content, err := t.engine.Journal.Blob(e.Hash)
	if errors.Is(err, journal.ErrNoBlob) { // A run copies a committed file from git only when it must.
		content, err = gate.GitOutside(t.engine.Environ, t.session.workspace).Run(t.serving, nil, "cat-file", "blob", e.Blob.String())
	}
	if !utf8.Valid(content) || strings.ContainsRune(string(content), 0) {
		return "", errors.New("not text")
	}
	return t.secrets.String(string(content)), err
}
