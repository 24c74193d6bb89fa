package report

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"pawl/internal/report/digest"
	"pawl/internal/tree"
)

// unfolded is how many lines of a diff are open at first. A browser lays out
// only those, and a file with a finding is open anyway.
const unfolded = 1500

func files(diff digest.Diff) g.Node {
	room := unfolded
	return g.Map(diff, func(f digest.File) g.Node {
		open := len(f.Findings) > 0 || slices.ContainsFunc(f.Lines, func(l digest.Line) bool { return len(l.Findings) > 0 })
		if len(f.Lines) <= room {
			room, open = room-len(f.Lines), true
		}
		return h.Details(h.ID("file-"+tree.Sum([]byte(f.Path)).Short()), h.Class("card file"), g.If(open, g.Attr("open")),
			h.Summary(h.Code(h.Class("grow"), Text(f.Path)), h.Small(g.Text(f.Verb)),
				h.Span(h.Class("mark good"), g.Textf("+%d", f.Added)), h.Span(h.Class("mark bad"), g.Textf("−%d", f.Removed))),
			g.Map(f.Findings, finding),
			h.Table(h.Class("lines"), g.NodeFunc(func(w io.Writer) error { return lines(w, f.Lines) })))
	})
}

// lines writes rows by hand, because there can be tens of thousands.
func lines(to io.Writer, list []digest.Line) error {
	w := bufio.NewWriter(to)
	for i, line := range list {
		class, code := "hunk", html.EscapeString(line.Text)
		switch line.Kind {
		case digest.Kept:
			class = "kept"
		case digest.Added:
			class = "added"
		case digest.Removed:
			class = "removed"
		}
		if from, to := differing(line.Text, counterpart(list, i)); from < to {
			code = html.EscapeString(line.Text[:from]) + "<mark>" + html.EscapeString(line.Text[from:to]) + "</mark>" + html.EscapeString(line.Text[to:])
		}
		fmt.Fprintf(w, `<tr class="%s"><td>%s</td><td>%s</td><td>%s</td></tr>`, class, number(line.Old), number(line.New), code)
		for _, f := range line.Findings {
			if err := h.Tr(h.Class("placed"), h.Td(h.ColSpan("3"), finding(f))).Render(w); err != nil {
				return err
			}
		}
	}
	return w.Flush()
}

func number(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// counterpart returns the other side of a line that was replaced by itself.
func counterpart(list []digest.Line, i int) string {
	kind := func(i int) digest.LineKind {
		if i < 0 || i >= len(list) {
			return digest.Kept
		}
		return list[i].Kind
	}
	for _, first := range []int{i, i - 1} {
		if kind(first) == digest.Removed && kind(first+1) == digest.Added && kind(first-1) != digest.Removed && kind(first+2) != digest.Added {
			return list[2*first+1-i].Text
		}
	}
	return ""
}

// differing returns the part of line that other lacks, if the two share the rest.
func differing(line, other string) (from, to int) {
	shared, tail := min(len(line), len(other)), 0
	for from < shared && line[from] == other[from] {
		from++
	}
	for tail < shared-from && line[len(line)-1-tail] == other[len(other)-1-tail] {
		tail++
	}
	if from+tail == 0 {
		return 0, 0
	}
	for from < len(line) && !utf8.RuneStart(line[from]) {
		from--
	}
	for to = len(line) - tail; to < len(line) && !utf8.RuneStart(line[to]); {
		to++
	}
	return from, to
}
