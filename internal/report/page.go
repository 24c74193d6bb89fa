package report

import (
	_ "embed"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"pawl/internal/report/digest"
	"pawl/internal/text"
)

//go:embed report.css
var style string

// Page returns a document in the report's style.
func Page(title string, head g.Node, body ...g.Node) g.Node {
	return h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")), h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.Link(h.Rel("icon"), h.Href("data:,")), h.TitleEl(Text(title)), h.StyleEl(g.Raw(style)), head,
		),
		h.Body(body...),
	))
}

// Text is words that mean nothing to a browser, and hide nothing from a reader.
func Text[S ~string](words S) g.Node { return g.Text(text.Visible(string(words))) }

// Badge is a status in its tone.
func Badge(p digest.Point) g.Node {
	return h.Span(h.Class("badge "+string(p.Tone)), g.Text(p.Tone.Mark()+" "), Text(p.Words))
}

// Section is a part of a page, with its heading.
func Section(id, title string, content ...g.Node) g.Node {
	return h.Section(h.ID(id), h.H2(g.Text(title)), g.Group(content))
}

// Quote is a model's words, set off so that they cannot pass for pawl's.
func Quote(words string) g.Node { return h.BlockQuote(Text(words)) }

// Output is what a program printed.
func Output(printed string) g.Node { return h.Pre(g.Text(text.Plain(printed))) }

// when is a node that is there only if a list has items.
func when[T any](items []T, node g.Node) g.Node { return g.If(len(items) > 0, node) }
