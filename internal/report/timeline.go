package report

import (
	"fmt"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"pawl/internal/agent"
	"pawl/internal/report/digest"
	"pawl/internal/rundir"
)

func (r *Report) timeline() g.Node {
	total, spent := r.stages.Total()
	share := func(d time.Duration) float64 { return 100 * float64(d) / float64(max(total, 1)) }
	var before time.Duration
	rows := g.Map(r.stages, func(s digest.Stage) g.Node {
		class := "bar " + string(s.Tone)
		if s.Model != "" {
			class += " role"
		}
		bar := h.Div(h.Class(class), h.Style(fmt.Sprintf("margin-left:%.1f%%;width:%.1f%%", share(before), share(s.Took()))))
		before += s.Took()
		return h.Tr(
			h.Th(g.Text(s.Name), g.If(s.Tone != digest.Neutral, h.Span(h.Class("mark "+string(s.Tone)), g.Text(" "+s.Tone.Mark())))),
			h.Td(h.Class("track"), bar), spending(s.Took(), s.Spending))
	})
	return h.Div(h.Class("card"),
		h.Table(h.Class("timeline"),
			h.THead(h.Tr(h.Th(g.Text("Stage")), h.Td(), h.Td(g.Text("Time")), h.Td(h.Class("wide"), g.Text("Steps")), h.Td(h.Class("wide"), g.Text("Tokens")), h.Td(g.Text("Cost")))),
			h.TBody(rows),
			h.TFoot(h.Tr(h.Th(g.Text("In all")), h.Td(), spending(total, spent)))),
		h.Details(h.ID("ledger"), h.Summary(g.Text("The ledger")), h.Ol(h.Class("ledger"), g.Map(r.Ledger, func(e rundir.Entry) g.Node {
			return h.Li(g.If(e.Bad, h.Class("bad")), h.Small(g.Text(e.At.UTC().Format(time.TimeOnly))), h.B(g.Text(e.Stage)), h.Span(Text(e.Result)))
		}))))
}

func spending(took time.Duration, s agent.Spending) g.Node {
	used := func(value string) g.Node { return g.If(s.Steps > 0, g.Text(value)) }
	return g.Group{
		h.Td(g.Text(digest.Span(took))), h.Td(h.Class("wide"), used(fmt.Sprint(s.Steps))),
		h.Td(h.Class("wide"), used(digest.Tokens(s.Usage.Prompt()+s.Usage.Output))), h.Td(used(s.Cost.String())),
	}
}
