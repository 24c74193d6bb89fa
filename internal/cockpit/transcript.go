package cockpit

import (
	"fmt"
	"strings"
	"time"

	"pawl/internal/report/digest"
	"pawl/internal/text"
)

// How many of the last lines of a call's output show while it is folded.
const (
	glimpse       = 2
	failedGlimpse = 6
)

func (s story) length() int { return len(s.turns) + len(s.moments) + len(s.open) }

func (s story) moment(i int) digest.Moment {
	if i < len(s.turns) {
		return s.turns[i]
	}
	if i -= len(s.turns); i < len(s.moments) {
		return s.moments[i]
	}
	return s.open[i-len(s.moments)]
}

func (c *cockpit) transcript(width int) document {
	s := c.told()
	if s.run != "" && s.length() == 0 {
		return documentOf(aside("Nothing has been said or run.", width))
	}
	return document{
		blocks: s.length(), chosen: true, tails: true,
		block:  func(i int) []line { return moment(s.moment(i), c.flipped[i] != c.unfoldAll, width) },
		starts: func(i int) bool { return s.moment(i).Kind == digest.Briefed },
	}
}

func headline(m digest.Moment) line {
	verb := bold.of(text.Line(m.Verb, 30) + " ")
	if m.Kind == digest.Thought || m.Kind == digest.Told {
		verb.style = faint
	}
	subject, _, cut := strings.Cut(strings.TrimSpace(text.Clip(m.Subject, 1000)), "\n")
	if cut {
		subject += " …"
	}
	return line{mark(m.Tone), verb, plain.of(subject)}
}

func moment(m digest.Moment, unfolded bool, width int) []line {
	rows := []line{headline(m)}
	switch m.Kind {
	case digest.Briefed:
		title := fmt.Sprintf("%s %s", m.Sender, m.Verb)
		rows = []line{spread(rule(title, width-len(m.Subject)-12), line{faint.of(m.Subject + " · " + m.At.Local().Format(time.TimeOnly))}, width)}
		if !unfolded {
			return rows
		}
	case digest.Asked:
		return append([]line{{accent.and(bold).of("› " + m.Verb)}}, quote("  ", bold, text.Clip(m.Text, 4000), width)...)
	case digest.Spoke:
		return append(rows, quote("  ", plain, m.Text, width)...)
	}
	if unfolded {
		if strings.Contains(m.Subject, "\n") || rows[0].width() > width {
			rows = append(rows, quote("  ", plain, m.Subject, width)...)
		}
		if m.Input != "" {
			rows = append(rows, quote("  ", accent, m.Input, width)...)
		}
		if m.Text != "" {
			rows = append(rows, quote("  ", plain, text.Plain(m.Text), width)...)
		}
		return rows
	}
	return append(rows, folded(m, width)...)
}

// folded returns the end of a moment's text, which is where a command says how it went.
func folded(m digest.Moment, width int) (rows []line) {
	if strings.TrimSpace(m.Text) == "" {
		return nil
	}
	lines, shown, tone := strings.Split(strings.Trim(m.Text, "\n"), "\n"), glimpse, faint
	switch {
	case m.Tone == digest.Bad:
		shown, tone = failedGlimpse, red
	case m.Kind == digest.Told:
		return atMost(quote("  ", plain, text.Clip(m.Text, 1000), width-2), failedGlimpse)
	case m.Verb == "read", m.Kind == digest.Thought:
		shown = 0
	}
	if hidden := len(lines) - shown; hidden > 1 || shown == 0 {
		rows, lines = []line{{faint.of("  ┊ " + text.Count(hidden, "line") + " folded")}}, lines[hidden:]
	}
	for _, words := range lines {
		rows = append(rows, line{faint.of("  │ "), tone.of(text.Plain(words))})
	}
	return rows
}
