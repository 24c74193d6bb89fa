package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"pawl/internal/event"
	"pawl/internal/history"
	"pawl/internal/report"
	"pawl/internal/report/digest"
	"pawl/internal/text"
)

const maxPayload = 16 << 10 // that is shown of one event

func (s *site) history(r *http.Request, _ digest.Inbox) (page, error) {
	values := r.URL.Query()
	typed := func(name string) string { return strings.TrimSpace(values.Get(name)) }
	q := history.Query{Text: typed("text"), Topic: typed("topic"), Run: typed("run"), Since: typed("since"), Cursor: typed("cursor"), Newest: true}
	field := func(name, label, example string) g.Node {
		return h.Label(h.Small(g.Text(label)), h.Input(h.Type("search"), h.Name(name), h.Value(values.Get(name)), h.Placeholder(example)))
	}
	form := h.Form(h.ID("search"), h.Class("card pad"),
		field("text", "Words", "rounding half"), field("topic", "Topic", "fact/check/#"), field("run", "Run", "its ID"), field("since", "Since", "2h"),
		h.Button(h.Class("primary"), g.Text("Search")))
	results, err := s.search(r, q)
	if errors.As(err, new(*event.UsageError)) {
		results, err = h.P(h.Class("card pad failing"), report.Text(err.Error())), nil
	}
	return page{tab: "History", still: true, body: g.Group{form, results}}, err
}

func (s *site) search(r *http.Request, q history.Query) (g.Node, error) {
	found, err := history.Search(r.Context(), s.engine.Journal, history.Everything(), q)
	if err != nil || len(found.Events) == 0 {
		return empty("No event matches."), err
	}
	var rows g.Group
	for _, encoded := range found.Events {
		var e event.Event
		var payload bytes.Buffer
		if err := json.Unmarshal(encoded, &e); err != nil {
			return nil, err
		}
		_ = json.Indent(&payload, e.Payload, "", "  ") // It has just been parsed.
		rows = append(rows, h.Details(
			h.Summary(h.Div(h.Class("grow"),
				h.Div(h.Class("meta"), h.Code(report.Text(e.Topic)), report.Text(e.Sender), h.Small(g.Text(e.At.Local().Format(time.DateTime)))),
				excerpt(e.Payload, q.Text))),
			g.If(e.Correlation != "", h.P(h.Class("origin"), h.A(h.Href(runURL(e.Correlation)), report.Text(e.Correlation)))),
			h.Pre(report.Text(text.Clip(payload.String(), maxPayload)))))
	}
	next := r.URL.Query()
	next.Set("cursor", found.Cursor)
	return g.Group{h.Div(h.ID("events"), h.Class("card"), rows), g.If(found.Cursor != "", h.P(h.ID("more"), h.A(h.Href("?"+next.Encode()), g.Text("Older events"))))}, nil
}

// excerpt returns a line of a payload, around the first word that was sought.
func excerpt(payload json.RawMessage, sought string) g.Node {
	const before, after = 60, 140
	word, _, _ := strings.Cut(strings.TrimSpace(sought), " ")
	gist := digest.Gist(payload)
	for _, words := range []string{gist, string(payload)} {
		for i := 0; word != "" && i+len(word) <= len(words); i++ {
			if end := i + len(word); strings.EqualFold(words[i:end], word) {
				whole := func(s string) g.Node { return report.Text(strings.ToValidUTF8(s, "")) }
				return h.P(whole(words[max(i-before, 0):i]), h.Mark(h.Class("wary"), whole(words[i:end])), whole(words[end:min(end+after, len(words))]))
			}
		}
	}
	return h.P(g.Text(text.Line(gist, after)))
}
