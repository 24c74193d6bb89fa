package cockpit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"pawl/internal/delivery"
	"pawl/internal/report/digest"
	"pawl/internal/text"
)

// pinned is how many rows above every view tell what fails.
const pinned = 3

func (t tab) String() string {
	return [...]string{"Evidence", "Transcript", "Diff", "Findings", "Timeline"}[t]
}

// heading returns the rows that stay above every view of a run. What fails is
// among them, so nothing that a model says can push it out of sight.
func (c *cockpit) heading(width int, titled bool) (rows []line) {
	r, row := c.run(), c.board.rows[c.selected]
	tabBar := slices.Concat(c.air(), []line{c.tabBar(width)}, c.air())
	if titled {
		rows = append(rows, line{bold.of(" " + row.Title)})
	}
	verdict := func(status digest.Point, reason string) []line {
		lead := standing(status)
		lead.style = lead.style.and(bold)
		return atMost(hang(line{plain.of(" "), lead, plain.of("  ")}, plain, reason, width-3), 2)
	}
	if r == nil { // The list knows this much.
		return slices.Concat(rows, verdict(row.Status, cmp.Or(row.Ended, &delivery.Ended{}).Reason), []line{nil}, tabBar)
	}
	rows = append(append(rows, verdict(r.Status, r.Reason)...), spread(c.stageStrip(width-c.meter().width()-2), c.meter(), width))
	failing := r.Failing()
	for i, words := range failing {
		if i == pinned-1 && len(failing) > pinned {
			rows = append(rows, line{red.of(fmt.Sprintf(" ✗ and %d more", len(failing)-i))})
			break
		}
		rows = append(rows, line{red.of(" ✗ " + text.Line(words, width-4))})
	}
	if _, asks := c.ask(); asks {
		rows = append(rows, line{yellow.of(" ! It waits for you. Press "), accent.of("a"), yellow.of(" to see the question.")})
	}
	return append(rows, tabBar...)
}

// stages returns the run's, with the clock of one that is at work brought up to now.
func (c *cockpit) stages() digest.Stages {
	stages, r := slices.Clone(c.told().stages), c.run()
	if n := len(stages) - 1; n >= 0 && stages[n].Tone == digest.Busy && r != nil {
		if r.Running {
			stages[n].To = stages[n].From.Add(time.Since(stages[n].From).Truncate(time.Second))
		} else {
			stages[n].Tone = digest.Wary
		}
	}
	return stages
}

// stageStrip names as many of the latest stages as fit.
func (c *cockpit) stageStrip(width int) (strip line) {
	for i, s := range slices.Backward(c.stages()) {
		part := line{styleOf(s.Tone).of(s.Name)}
		if s.Tone != digest.Neutral {
			part[0].words += " " + s.Tone.Mark()
		}
		if len(strip) > 0 {
			part = append(part, faint.of(" › "))
		}
		if len(strip) > 0 && part.width()+strip.width()+min(i, 1)*4 >= width {
			return append(line{faint.of(" … › ")}, strip...)
		}
		strip = append(part, strip...)
	}
	return append(line{plain.of(" ")}, strip...)
}

// meter gives the time and the cost so far.
func (c *cockpit) meter() line {
	stages := c.stages()
	if len(stages) == 0 {
		return nil
	}
	took, spent := stages.Total()
	if spent.Steps == 0 {
		return line{faint.of(digest.Span(took) + " ")}
	}
	cost := spent.Cost.String()
	if spent.Cost.USD == 0 && spent.Cost.Unknown {
		cost = "cost " + cost
	}
	return line{faint.of(digest.Span(took) + " · "), plain.of(cost + " ")}
}

// contextUse says how full the context of the latest role is.
func (c *cockpit) contextUse() line {
	for _, s := range slices.Backward(c.told().stages) {
		switch {
		case s.Steps == 0:
		case s.Window == 0:
			return line{faint.of(" context "), plain.of(digest.Tokens(s.Context) + " ")}
		default:
			return line{faint.of(" context "), plain.of(fmt.Sprintf("%d%% ", 100*s.Context/s.Window))}
		}
	}
	return nil
}

func (c *cockpit) tabBar(width int) line {
	bar := line{faint.of("─")}
	for t := range tabs {
		name := faint.of(t.String())
		if r := c.run(); r != nil && t == findingsTab && len(r.Findings) > 0 {
			name.words += fmt.Sprintf(" %d", len(r.Findings))
		}
		if t == c.tab {
			name.style = current
		}
		bar = append(bar, plain.of(" "), name, plain.of(" "))
	}
	use := c.contextUse()
	return slices.Concat(bar, rule("", width-bar.width()-use.width()), use)
}
