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
	// A compaction recalls up to maxRecent steps of up to maxLine bytes.
	maxRecent, maxLine = 200, 1000
	maxTask            = 200 << 10 // beyond which a model attends poorly, whatever its window
)

func (p *Player) window() int {
	if p.conversation == nil {
		return p.Converse(model.Opening{}).Window()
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
	opened := Opened{Model: p.Model, Text: p.Secrets.String(task + recalled)}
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

// fit compacts a history that nears the end of its window, or cannot be sent as it
// was: the task is given again word for word, with the last steps in brief.
func (p *Player) fit(overflowed bool) error {
	for overflowed || p.altered || p.conversation.Tokens() > p.window()*4/5 {
		if p.compactions >= 2 {
			return &Stop{Limit: true, Reason: fmt.Sprintf(
				"its instructions, tools and task alone take about %d tokens, too many for the %d of %s", p.conversation.Tokens(), p.window(), p.Model)}
		}
		if err := p.open(p.recall()); err != nil {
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
	// The clip could leave half a secret, which nothing would know again.
	p.recent = append(p.recent, label+text.Clip(p.Secrets.String(what), maxLine)+"\n")
}

// recall returns the role's mail and its work so far. Results that the model has
// yet to see get as much room as one result has, and the rest half of that.
func (p *Player) recall() string {
	var recalled string
	room := p.window() * bytesPerToken / 6 >> (2 * p.compactions)
	if p.letters != "" {
		recalled = "\n# Messages for you\n\n" + text.Clip(p.letters, room/2)
	}
	if len(p.recent)+len(p.unread) == 0 {
		return recalled
	}
	first := len(p.recent)
	for left := room / 2; first > max(len(p.recent)-maxRecent, 0) && len(p.recent[first-1]) <= left; first-- {
		left -= len(p.recent[first-1])
	}
	steps := slices.Clone(p.recent[first:])
	for _, result := range p.unread {
		steps = append(steps, text.Clip(result, (room+maxLine)/len(p.unread))+"\n")
	}
	return recalled + fmt.Sprintf("\n# Your work so far\n\nYou have taken %s, which no longer fit your context. Your edits stand. The last steps, shortened:\n\n%s\n\nGo on from there.\n",
		text.Count(p.steps, "step"), text.Fence(strings.Join(steps, "")))
}
