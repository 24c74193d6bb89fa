package cockpit

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pawl/internal/report/digest"
	"pawl/internal/text"
)

// content returns the chosen view of the selected run.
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
