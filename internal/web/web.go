// Package web serves the pages of pawl serve: the runs, each run's report and
// transcript, history and the inbox. Pages are rendered here, and work without
// their one script, which only keeps them fresh.
//
// A page is a projection of the journal, and a form sends a message. Nothing is
// served without the token, and no form is taken from another origin.
package web

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"net/http"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/report"
	"pawl/internal/report/digest"
	"pawl/internal/text"
	"pawl/internal/tree"
)

var (
	//go:embed web.css
	style string
	//go:embed live.js
	script string
)

type site struct {
	engine *engine.Engine
	porter *digest.Porter
}

// Handler serves every page, to a browser that has once been given ?token= and
// to a client that bears the token.
func Handler(e *engine.Engine, token string) http.Handler {
	s := &site{e, digest.NewPorter(e.Journal, e.Asks(), e.Grants())}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", s.show(s.runs))
	mux.Handle("GET /runs/{run}", s.show(s.evidence))
	mux.Handle("GET /runs/{run}/transcript", s.show(s.transcript))
	mux.Handle("GET /history", s.show(s.history))
	mux.Handle("GET /inbox", s.show(s.inbox))
	mux.HandleFunc("GET /runs/{run}/report.html", s.download)
	mux.Handle("POST /asks/{id}", s.act(s.answer))
	mux.Handle("POST /grants", s.act(s.rule))
	mux.Handle("POST /seen", s.act(s.see))
	mux.HandleFunc("GET /live.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		fmt.Fprint(w, script)
	})
	return admit(token, mux)
}

// A page is what stands below the navigation.
type page struct {
	title, tab string
	body       g.Node
	// version, unless empty, changes whenever body would. It spares rendering a
	// page that the browser has already.
	version string
	still   bool // it is not kept fresh
}

func (s *site) show(build func(*http.Request, digest.Inbox) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		inbox, err := s.porter.Inbox()
		var p page
		if err == nil {
			p, err = build(r, inbox)
		}
		if err != nil {
			fail(w, err)
			return
		}
		alarm, _ := inbox.Alarm()
		if p.version != "" && known(w, r, fmt.Append(nil, p.version, inbox.Waiting(), inbox.Alarms, alarm.ID)) {
			return
		}
		var out bytes.Buffer
		if err := frame(p, inbox).Render(&out); err != nil {
			fail(w, err)
		} else if p.version != "" || !known(w, r, out.Bytes()) {
			respond(w, http.StatusOK, out.Bytes())
		}
	}
}

// known tags a response, and completes it if the browser has that version.
func known(w http.ResponseWriter, r *http.Request, version []byte) bool {
	tag := `"` + tree.Sum(version).Short() + `"`
	if w.Header().Set("ETag", tag); r.Header.Get("If-None-Match") != tag {
		return false
	}
	w.WriteHeader(http.StatusNotModified)
	return true
}

// act takes a form, and leads back to the inbox.
func (s *site) act(do func(*http.Request) error) http.HandlerFunc {
	const maxForm = 256 << 10
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		if err := r.ParseForm(); err != nil {
			fail(w, event.Usagef("the form cannot be read: %v", err))
		} else if err := do(r); err != nil {
			fail(w, err)
		} else {
			http.Redirect(w, r, "/inbox", http.StatusSeeOther)
		}
	}
}

func fail(w http.ResponseWriter, err error) {
	if errors.As(err, new(*event.UsageError)) {
		explain(w, http.StatusBadRequest, "That cannot be done", err.Error())
	} else {
		explain(w, http.StatusInternalServerError, "pawl has failed", err.Error())
	}
}

func explain(w http.ResponseWriter, status int, title, why string) {
	var out bytes.Buffer
	card := h.Div(h.Class("card pad"), h.H1(g.Text(title)), h.P(report.Text(why)), h.P(h.A(h.Href("/"), g.Text("Back to the runs"))))
	_ = report.Page(title, nil, h.Main(card)).Render(&out) // It is all in memory.
	w.Header().Del("ETag")
	respond(w, status, out.Bytes())
}

func respond(w http.ResponseWriter, status int, document []byte) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(document) // The browser has gone.
}

func frame(p page, inbox digest.Inbox) g.Node {
	title, waiting := cmp.Or(p.title, p.tab)+" · pawl", inbox.Waiting()+inbox.Alarms
	if waiting > 0 {
		title = fmt.Sprintf("(%d) %s", waiting, title)
	}
	alarm, alarmed := inbox.Alarm()
	return report.Page(title, g.Group{h.StyleEl(g.Raw(style)), g.If(!p.still, h.Script(h.Src("/live.js"), h.Defer()))},
		h.Div(h.ID("top"),
			h.Nav(h.B(g.Text("pawl")), tab("/", "Runs", p.tab), tab("/history", "History", p.tab),
				tab("/inbox", "Inbox", p.tab, g.If(waiting > 0, h.Span(h.Class("count"), g.Textf("%d", waiting))))),
			g.If(alarmed, h.A(h.Class("alarm"), h.Role("alert"), h.Href("/inbox#signals"),
				h.B(g.Text(text.Count(inbox.Alarms, "signal")+": ")), report.Text(alarm.Topic+" "), h.Q(g.Text(text.Line(alarm.Words, 100)))))),
		h.Main(p.body))
}

func tab(href, name, current string, more ...g.Node) g.Node {
	return h.A(h.Href(href), g.If(name == current, h.Aria("current", "page")), g.Text(name), g.Group(more))
}

func empty(words string) g.Node { return h.P(h.Class("card pad empty"), g.Text(words)) }
