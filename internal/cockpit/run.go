package cockpit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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

func (c *cockpit) content(width int) document {
	r := c.run()
	switch {
	case r == nil:
		return document{}
	case c.tab == transcriptTab:
		return c.transcript(width)
	case c.tab == diffTab && c.changes.run != r.ID:
		return document{}
	case c.tab == diffTab:
		return diffDocument(c.changes.diff, width)
	case c.tab == findingsTab:
		return findings(r, width)
	case c.tab == timelineTab:
		return timeline(r, c.stages(), width)
	default:
		return c.evidence(r, width)
	}
}

// section returns rows under a heading, or nothing without rows.
func section(title string, rows []line) []line {
	if len(rows) == 0 {
		return nil
	}
	return slices.Concat([]line{{bold.of(title)}}, rows, []line{nil})
}

func aside(words string, width int) []line { return hang(nil, faint, words, width) }

func points(list []digest.Point, width int) (rows []line) {
	for _, p := range list {
		rows = append(rows, hang(line{mark(p.Tone)}, plain, p.Words, width)...)
	}
	return rows
}

func (c *cockpit) evidence(r *digest.Run, width int) document {
	var claims, task []line
	for _, claim := range r.Claims() {
		claims = append(append(claims, line{faint.of(claim.By)}), atMost(quote("", plain, text.Clip(claim.Words, 2000), width-2), 6)...)
	}
	if digest.Title(r.Task) != r.Task || (line{plain.of(r.Task)}).width() > width {
		task = quote("", plain, text.Clip(r.Task, 4000), width)
	}
	var caught []digest.Point
	for _, f := range r.Earlier {
		caught = append(caught, digest.Point{Tone: digest.Neutral, Words: string(f.ID) + " " + text.Line(f.Issue, 400)})
	}
	return documentOf(
		matrix(r, width), section("Latest steps", c.latest(r, width)), section("The verdict rests on", points(r.Grounds, width)),
		section("Waived, noted or not verified", points(r.Gaps, width)), section("Caught on the way", points(caught, width)),
		section("What the models claim", claims), section("The task", task), aside(string(r.ID)+" in "+c.tilde(r.Workspace), width))
}

// latest returns a row for each of the last few moments of a run that is at work.
func (c *cockpit) latest(r *digest.Run, width int) (rows []line) {
	const few = 5
	s := c.told()
	for i := max(s.length()-few, 0); r.Running && i < s.length(); i++ {
		m := s.moment(i)
		if m.Subject == "" {
			m.Subject = text.Line(text.Clip(m.Text, 1000), width)
		}
		rows = append(rows, headline(m))
	}
	return rows
}

// matrix sets each criterion over its checks, as they were and as they are.
func matrix(r *digest.Run, width int) (rows []line) {
	const column = 11
	if len(r.Criteria) == 0 {
		return nil
	}
	words := width - 2*column
	cell := func(p digest.Point) line { return line{standing(p)}.fit(column) }
	rows = append(rows, slices.Concat(line{bold.of("Criteria and checks")}.fit(words), line{faint.of("before")}.fit(column), line{faint.of("now")}))
	explained := map[string]bool{}
	for _, criterion := range r.Criteria {
		wrapped := hang(line{mark(criterion.Status.Tone), bold.of(string(criterion.ID) + " ")}, plain, criterion.Text, width)
		rows = append(rows, wrapped...)
		for _, check := range criterion.Checks {
			name := line{faint.of("    " + string(check.ID) + " "), plain.of(text.Line(check.Command, words))}
			if check.Now.Tone == digest.Good {
				name = append(name, faint.of("  "+text.Line(check.Is, words)))
			}
			rows = append(rows, slices.Concat(name.fit(words-1), line{plain.of(" ")}, cell(check.Before), cell(check.Now)))
			if check.Now.Tone != digest.Good && check.Is != "" && !explained[string(check.ID)] {
				explained[string(check.ID)] = true
				rows = append(rows, hang(line{plain.of("       ")}, styleOf(check.Now.Tone), check.Is, width)...)
			}
		}
	}
	return append(rows, nil)
}

func finding(f digest.Finding, indent string, width int) []line {
	title := line{plain.of(indent), standing(digest.Point{Tone: f.Tone(), Words: string(f.ID)}), faint.of("  " + f.Label())}
	if f.File != nil {
		title = append(title, plain.of("  "+*f.File))
	}
	rows := append([]line{title}, quote(indent, plain, f.Issue, width)...)
	for _, more := range [][2]string{{"Trigger: ", f.Trigger}, {"Suggested fix: ", f.SuggestedFix}, {"", f.Answer()}} {
		if more[1] != "" {
			rows = append(rows, quote(indent, faint, more[0]+more[1], width)...)
		}
	}
	return rows
}

func findings(r *digest.Run, width int) document {
	var blocks [][]line
	for _, f := range r.Findings {
		blocks = append(blocks, append(finding(f, "", width), nil))
	}
	if len(blocks) == 0 {
		blocks = append(blocks, append(aside("No finding is open.", width), nil))
	}
	if len(r.Earlier) > 0 {
		blocks = append(blocks, []line{{bold.of("Caught on the way")}})
	}
	for _, f := range r.Earlier {
		blocks = append(blocks, append(finding(f, "", width), nil))
	}
	return documentOf(blocks...)
}

func timeline(r *digest.Run, stages digest.Stages, width int) document {
	const name, figures = 14, "%8s %6s %8s %9s"
	total, spent := stages.Total()
	track := max(width-name-len(fmt.Sprintf(figures, "", "", "", "")), 1)
	cells := func(d time.Duration) int { return int(float64(track-1) * float64(d) / float64(max(total, 1))) }
	row := func(title span, bar line, s digest.Stage) line {
		tail := fmt.Sprintf(figures, digest.Span(s.Took()), "", "", "")
		if s.Steps > 0 {
			tail = fmt.Sprintf(figures, digest.Span(s.Took()), fmt.Sprint(s.Steps), digest.Tokens(s.Usage.Prompt()+s.Usage.Output), s.Cost)
		}
		return slices.Concat(line{title}.fit(name), bar.fit(track), line{plain.of(tail)})
	}
	chart := []line{append(line{bold.of("Stages")}.fit(name+track), faint.of(fmt.Sprintf(figures, "time", "steps", "tokens", "cost")))}
	var before time.Duration
	for _, s := range stages {
		bar := line{plain.of(strings.Repeat(" ", cells(before))), styleOf(s.Tone).of(strings.Repeat("━", max(cells(before+s.Took())-cells(before), 1)))}
		chart, before = append(chart, row(plain.of(s.Tone.Mark()+" "+s.Name), bar, s)), before+s.Took()
	}
	blocks := [][]line{chart, {row(bold.of("  In all"), nil, digest.Stage{To: time.Time{}.Add(total), Spending: spent}), nil, {bold.of("Ledger")}}}
	for _, e := range r.Ledger {
		tone := plain
		if e.Bad {
			tone = red
		}
		blocks = append(blocks, hang(line{faint.of(e.At.Local().Format(time.TimeOnly)), plain.of(fmt.Sprintf(" %-12s", e.Stage))}, tone, text.Line(e.Result, 600), width))
	}
	return documentOf(blocks...)
}
