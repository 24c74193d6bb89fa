package agent

import (
	"fmt"
	"slices"
	"strings"

	"pawl/internal/model"
	"pawl/internal/text"
)

const (
	bytesPerToken = 3
	// A compaction recalls up to maxRecent lines of up to maxLine bytes.
	maxRecent, maxLine = 300, 600
	maxTask            = 200 << 10 // beyond which a model attends poorly, whatever its window
)

func (p *Player) window() int {
	if p.conversation == nil {
		return model.NewConversation(p.Endpoint, p.Client, model.Opening{}).Window()
	}
	return p.conversation.Window()
}

func (p *Player) taskRoom() int { return min(p.window()*bytesPerToken/3, maxTask) }

// open starts the conversation with the task, and with what is recalled of an
// earlier one.
func (p *Player) open(recalled string) error {
	task, err := p.Task(p.taskRoom() >> p.compactions)
	if err != nil {
		return err
	}
	opened := Opened{Model: p.Endpoint.Name, Text: p.Secrets.String(task + recalled)}
	opened.System, opened.CacheKey = p.System, string(p.Thread.Past().Run)
	for _, t := range p.Tools {
		opened.Tools = append(opened.Tools, t.Tool)
	}
	if p.conversation != nil {
		opened.Compacted = p.conversation.Tokens()
	}
	p.note(opened)
	return nil
}

// fit compacts a history that nears the end of its window: the task is given
// again word for word, with the last steps in brief.
func (p *Player) fit(overflowed bool) error {
	for overflowed || p.conversation.Tokens() > p.window()*4/5 {
		if p.compactions >= 2 {
			return &Stop{Limit: true, Reason: fmt.Sprintf(
				"its instructions, tools and task alone take about %d tokens, too many for the %d of %s", p.conversation.Tokens(), p.window(), p.Endpoint.Name)}
		}
		if err := p.open(p.recall(p.window() * bytesPerToken / 8 >> (2 * p.compactions))); err != nil {
			return err
		}
		overflowed = false
	}
	return nil
}

func (p *Player) remember(label, what string) {
	if what == "" {
		return
	}
	if len(p.recent) == 2*maxRecent {
		p.recent = slices.Delete(p.recent, 0, maxRecent)
	}
	p.recent = append(p.recent, label+": "+text.Clip(what, maxLine)+"\n")
}

func (p *Player) recall(room int) string {
	if len(p.recent) == 0 {
		return ""
	}
	first := len(p.recent)
	for ; first > max(len(p.recent)-maxRecent, 0) && len(p.recent[first-1]) <= room; first-- {
		room -= len(p.recent[first-1])
	}
	return fmt.Sprintf("\n# Your work so far\n\nYou have taken %s, which no longer fit your context. Your edits stand. The last steps, shortened:\n\n%s\n\nGo on from there.\n",
		text.Count(p.steps, "step"), text.Fence(strings.Join(p.recent[first:], "")))
}
