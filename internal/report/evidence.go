package report

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"pawl/internal/check"
	"pawl/internal/report/digest"
	"pawl/internal/text"
)

// The most that a report holds of one command's output, and of all pictures.
const (
	maxOutput   = 16 << 10
	maxPictures = 24 << 20
)

func (r *Report) criteria() g.Node {
	return h.Div(h.Class("card"),
		h.Div(h.Class("proof columns"), h.Span(g.Text("Check")), h.Span(g.Text("Without the change")), h.Span(g.Text("With it"))),
		g.Map(r.Criteria, func(c digest.Criterion) g.Node {
			return h.Div(h.Class("criterion"),
				h.H3(h.Span(h.Class("id"), Text(c.ID)), h.Span(h.Class("grow"), Text(c.Text)), Badge(c.Status)),
				g.Map(c.Checks, proof))
		}))
}

func proof(c digest.Check) g.Node {
	return h.Div(h.Class("proof"),
		h.A(h.Href("#check-"+string(c.ID)), h.Span(h.Class("id"), Text(c.ID)), h.Code(Text(text.Line(c.Command, 200))), g.If(!c.Required, h.Small(g.Text("optional")))),
		h.Div(h.Class("before"), h.Data("when", "Before"), Badge(c.Before), h.Small(Text(c.Was))),
		h.Div(h.Class("now"), h.Data("when", "Now"), Badge(c.Now), h.Small(Text(c.Is))),
	)
}

// receipts lists each run of a check. The output of one that fails is open.
func (r *Report) receipts(c digest.Check) g.Node {
	runs := make(g.Group, len(c.Receipts))
	for i, receipt := range c.Receipts {
		outcome := digest.Outcome(receipt)
		telling := c.Now.Tone == digest.Bad && (receipt.Tree == check.Final || receipt.Tree == check.OldTests && outcome.Tone == digest.Bad)
		runs[i] = h.Details(h.ID(fmt.Sprint("receipt-", c.ID, "-", i)), g.If(telling, g.Attr("open")),
			h.Summary(h.Span(h.Class("mark "+string(outcome.Tone)), g.Text(outcome.Tone.Mark())),
				h.Span(h.Class("grow"), g.Text("On "+receipt.Tree.Describe())), h.Small(Text(receipt.String()+" · "+digest.Span(receipt.Took)))),
			g.NodeFunc(func(w io.Writer) error {
				printed, err := r.journal.Blob(receipt.Output)
				if err != nil {
					return fmt.Errorf("read the output of %s: %w", c.ID, err)
				}
				return Output(text.Clip(string(printed), maxOutput)).Render(w)
			}))
	}
	return h.Div(h.ID("check-"+string(c.ID)), h.Class("card receipts"),
		h.H3(h.Span(h.Class("id"), Text(c.ID)), h.Code(h.Class("grow"), Text(c.Command)), Badge(c.Now)),
		g.If(len(runs) == 0 && c.Is != "", h.P(h.Class("pad"), Text(c.Is))), runs)
}

// screenshots embeds the pictures among the evidence. Their content decides what
// they are, and SVG, which can hold a script, is none.
func (r *Report) screenshots(w io.Writer) error {
	var pictures g.Group
	room := maxPictures
	for _, exhibit := range r.Exhibits() {
		if !slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(path.Ext(exhibit.Path))) {
			continue
		}
		content, err := r.journal.Blob(exhibit.Hash)
		if err != nil {
			return fmt.Errorf("read %s: %w", exhibit.Path, err)
		}
		picture := h.P(h.Class("pad"), g.Text("The report has no room for this one: it is in the run's directory."))
		if kind := http.DetectContentType(content); !strings.HasPrefix(kind, "image/") {
			continue
		} else if len(content) <= room {
			room -= len(content)
			picture = h.Img(h.Alt(text.Visible(exhibit.Path)), h.Src("data:"+kind+";base64,"+base64.StdEncoding.EncodeToString(content)))
		}
		pictures = append(pictures, h.Figure(h.Class("card"), picture, h.FigCaption(Text(exhibit.Path))))
	}
	if len(pictures) == 0 {
		return nil
	}
	return Section("screenshots", "Screenshots", h.Div(h.Class("gallery"), pictures)).Render(w)
}
