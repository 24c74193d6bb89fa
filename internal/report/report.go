// Package report writes a run's evidence for someone who was not there: as one
// self-contained HTML page, or as Markdown for a pull request.
//
// Whatever came from a repository, a tool or a model stays text. A page has no
// script, and its policy lets it load nothing.
package report

import (
	"bytes"
	"cmp"
	_ "embed"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/report/digest"
	"pawl/internal/rundir"
	"pawl/internal/secret"
	"pawl/internal/text"
)

// Name is the report's name in a run directory.
const Name = "report.html"

// Policy is the content security policy of a report.
const Policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"

//go:embed report.css
var style string

// A Report is all that is told of one run.
type Report struct {
	*digest.Run
	stages digest.Stages
	diff   digest.Diff

	journal *journal.Journal
}

// Read gathers the report of a run, which need not have ended. The journal keeps
// a file's bytes as they are, so the diff goes through secrets.
func Read(record *rundir.Record, secrets *secret.Redactor) (*Report, error) {
	r := &Report{Run: digest.Of(record), journal: record.Journal()}
	var err1, err2 error
	r.stages, err1 = digest.ReadStages(r.journal, r.ID)
	r.diff, err2 = digest.ReadDiff(r.journal, r.Run, secrets)
	return r, cmp.Or(err1, err2)
}

// HTML returns the report of a run as one file.
func HTML(record *rundir.Record, secrets *secret.Redactor) ([]byte, error) {
	r, err := Read(record, secrets)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	policy := h.Meta(g.Attr("http-equiv", "Content-Security-Policy"), h.Content(Policy))
	err = Page(r.Status.Words+": "+digest.Title(r.Task), policy, h.Main(r.Body())).Render(&out)
	return out.Bytes(), err
}

// Publish writes the report in the run's directory.
func Publish(record *rundir.Record, secrets *secret.Redactor) error {
	document, err := HTML(record, secrets)
	if err != nil {
		return err
	}
	return gate.Publish(record.Dir(), func(dir gate.Folder) error { return dir.Put(Name, 0o600, document) })
}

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
