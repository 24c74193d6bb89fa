package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"pawl/internal/report/digest"
	"pawl/internal/text"
)

// Body returns the report's sections, the verdict first. Rendering it reads the
// evidence from the journal, and can fail.
func (r *Report) Body() g.Node {
	source, tests := r.diff.Split()
	return g.Group{
		r.verdict(),
		when(r.Findings, Section("findings", "Findings", g.Map(r.Findings, finding))),
		when(r.Criteria, Section("criteria", "Criteria", r.criteria())),
		when(r.Gaps, Section("gaps", "Waived, noted or not verified", h.Div(h.Class("card pad"), points(r.Gaps)))),
		g.NodeFunc(r.screenshots),
		when(source, Section("diff", "The change", files(source))),
		when(tests, Section("tests", "Changes to tests and check configuration",
			h.P(h.Class("lead"), g.Text("These decide what passing means, so read them with care.")), files(tests))),
		when(r.Earlier, Section("earlier", "Caught on the way",
			h.P(h.Class("lead"), g.Text("Each of these came up in an earlier review, and the work went back.")), g.Map(r.Earlier, finding))),
		when(r.Checks, Section("receipts", "Receipts", g.Map(r.Checks, r.receipts))),
		when(r.stages, Section("timeline", "Timeline", r.timeline())),
		when(r.Claims(), Section("claims", "What the models said",
			h.P(h.Class("lead"), g.Text("These are claims. None can raise the verdict above the receipts.")),
			h.Div(h.Class("card pad"), g.Map(r.Claims(), func(c digest.Claim) g.Node { return g.Group{h.H3(g.Text(c.By)), Quote(c.Words)} })))),
		r.colophon(),
	}
}

func (r *Report) verdict() g.Node {
	const caveats, columns = 2, 200 // that stand beside the grounds, and of each
	title := digest.Title(r.Task)
	wary := slices.DeleteFunc(slices.Clone(r.Gaps), func(p digest.Point) bool { return p.Tone != digest.Wary })
	summary := slices.Clone(r.Grounds)
	for _, p := range wary[:min(len(wary), caveats)] {
		summary = append(summary, digest.Point{Tone: p.Tone, Words: text.Line(p.Words, columns)})
	}
	return h.Header(h.ID("verdict"), h.Class("card verdict "+string(r.Status.Tone)),
		h.Div(h.Class("headline"),
			h.P(h.Class("status"), h.Span(h.Class("seal"), h.Aria("hidden", "true"), g.Text(r.Status.Tone.Mark())), g.Text(r.Status.Words)),
			h.P(h.Class("reason"), Text(r.Reason)),
		),
		h.Div(h.Class("pad"),
			h.H1(Text(title)),
			g.If(title != r.Task, h.Details(h.ID("task"), h.Summary(g.Text("The whole task")), Quote(r.Task))),
			when(summary, points(summary)),
			g.If(len(r.Gaps) > min(len(wary), caveats), h.P(h.Class("caveat"), h.A(h.Href("#gaps"), g.Textf("%s waived, noted or not verified", text.Count(len(r.Gaps), "point"))))),
		),
		h.Dl(h.Class("figures"), g.Map(r.figures(), func(f figure) g.Node { return h.Div(h.Dt(g.Text(f.name)), h.Dd(g.Text(f.value))) })),
	)
}

// A figure is a number that sums a run up.
type figure struct{ name, value string }

func (r *Report) figures() (figures []figure) {
	if len(r.Criteria) > 0 {
		met := slices.DeleteFunc(slices.Clone(r.Criteria), func(c digest.Criterion) bool { return c.Status.Tone != digest.Good })
		figures = append(figures, figure{"Criteria met", fmt.Sprintf("%d of %d", len(met), len(r.Criteria))})
	}
	added, removed := r.diff.Size()
	took, spent := r.stages.Total()
	figures = append(figures, figure{text.Count(len(r.diff), "file") + " changed", fmt.Sprintf("+%d −%d", added, removed)})
	if r.Fixes > 0 {
		figures = append(figures, figure{"Fix cycles", fmt.Sprint(r.Fixes)})
	}
	if figures = append(figures, figure{"Time", digest.Span(took)}); spent.Steps > 0 {
		figures = append(figures, figure{"Cost of " + text.Count(spent.Steps, "step"), spent.Cost.String()})
	}
	return figures
}

func points(list []digest.Point) g.Node {
	return h.Ul(h.Class("points"), g.Map(list, func(p digest.Point) g.Node {
		return h.Li(h.Span(h.Class("mark "+string(p.Tone)), g.Text(p.Tone.Mark())), h.Span(Text(p.Words)))
	}))
}

func finding(f digest.Finding) g.Node {
	fact := func(name, value string) g.Node {
		return g.If(value != "", g.Group{h.Dt(g.Text(name)), h.Dd(Text(value))})
	}
	return h.Article(h.Class("card pad finding "+string(f.Tone())),
		h.P(h.Class("meta"), Badge(digest.Point{Tone: f.Tone(), Words: string(f.ID)}), h.Span(Text(f.Label())),
			g.Iff(f.File != nil, func() g.Node { return h.Code(Text(*f.File)) })),
		h.P(h.Class("issue"), Text(f.Issue)),
		h.Dl(h.Class("facts"), fact("Trigger", f.Trigger), fact("Suggested fix", f.SuggestedFix), fact("Answer", f.Answer())),
	)
}

func (r *Report) colophon() g.Node {
	facts := []figure{{"Run", string(r.ID)}, {"Began", r.Began.UTC().Format("2 January 2006, 15:04 UTC")}}
	if r.Baseline != nil && r.Baseline.Revision != "" {
		facts = append(facts, figure{"Base revision", r.Baseline.Revision})
	}
	if r.Ended != nil {
		facts = append(facts, figure{"Verdict", string(r.Ended.Verdict)}, figure{"Source", r.Ended.Source.String()})
	}
	if r.Commit != "" {
		facts = append(facts, figure{"Commit", r.Commit})
	}
	if len(r.Models) > 0 {
		facts = append(facts, figure{"Models", strings.Join(slices.Compact(slices.Sorted(maps.Values(r.Models))), ", ")})
	}
	for _, grant := range r.Grants {
		facts = append(facts, figure{"Allowed", grant.String()})
	}
	return h.Footer(h.ID("colophon"), h.Dl(h.Class("facts"), g.Map(facts, func(f figure) g.Node { return g.Group{h.Dt(g.Text(f.name)), h.Dd(Text(f.value))} })))
}
