package web

import (
	"cmp"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/ladder"
	"pawl/internal/report"
	"pawl/internal/report/digest"
	"pawl/internal/rundir"
	"pawl/internal/text"
)

// How many runs, and how many moments of a transcript, make a page.
const (
	runsPerPage    = 50
	momentsPerPage = 200
)

func runURL(id event.RunID) string { return "/runs/" + url.PathEscape(string(id)) }

// paged returns the bounds of the page that r asks for in a list of n, and the
// link to the next.
func paged(r *http.Request, n, size int, label string) (from, to int, next g.Node) {
	skip, _ := strconv.Atoi(r.FormValue("skip")) // Without it, the first page.
	from = min(max(skip, 0), n)
	to = min(from+size, n)
	return from, to, g.If(to < n, h.P(h.ID("more"), h.A(h.Href(fmt.Sprint("?skip=", to)), g.Text(label))))
}

func (s *site) runs(r *http.Request, _ digest.Inbox) (page, error) {
	runs, err := s.engine.Journal.Runs()
	if err != nil || len(runs) == 0 {
		return page{tab: "Runs", body: empty("No runs yet. Try pawl demo, and it will appear here.")}, err
	}
	from, to, older := paged(r, len(runs), runsPerPage, "Older runs")
	var rows g.Group
	for _, run := range runs[from:to] {
		row, err := digest.ReadRow(s.engine.Journal, run)
		if err != nil {
			return page{}, err
		}
		facts := fmt.Sprintf("%s · %s · %s", cmp.Or(row.Agent, string(row.Mode)), filepath.Base(row.Workspace), digest.Age(row.Began))
		if e := row.Ended; e != nil && e.Steps > 0 {
			facts += fmt.Sprintf(" · %s · cost %v", text.Count(len(e.Changed), "file"), e.Cost)
		}
		rows = append(rows, h.A(h.Class("row"), h.Href(runURL(row.ID)),
			h.H3(h.Class("grow"), report.Text(row.Title)), report.Badge(row.Status),
			g.Iff(row.Ended != nil && row.Status.Tone != digest.Good, func() g.Node { return h.P(g.Text(text.Line(row.Ended.Reason, 200))) }),
			h.Small(report.Text(facts))))
	}
	return page{tab: "Runs", body: g.Group{h.Div(h.ID("runs"), h.Class("card rows"), rows), older}}, nil
}

// run returns the one that a request's path names.
func (s *site) run(r *http.Request) (journal.Run, error) {
	runs, err := s.engine.Journal.Runs()
	if i := slices.IndexFunc(runs, func(run journal.Run) bool { return string(run.ID) == r.PathValue("run") }); i >= 0 {
		return runs[i], err
	}
	return journal.Run{}, cmp.Or(err, event.Usagef("there is no run %q", r.PathValue("run")))
}

// ofRun returns one of a run's pages. body is called only if the browser lacks it.
func (s *site) ofRun(r *http.Request, inbox digest.Inbox, name string, body func(*rundir.Record) (g.Node, error)) (page, error) {
	run, err := s.run(r)
	if err != nil {
		return page{}, err
	}
	j := s.engine.Journal
	row, err1 := digest.ReadRow(j, run)
	last, err2 := j.First(journal.Query{Run: row.ID, Newest: true})
	asks := slices.DeleteFunc(slices.Clone(inbox.Asks), func(a ladder.Ask) bool { return a.Run != row.ID })
	at := runURL(row.ID)
	return page{title: row.Status.Words + ": " + row.Title, tab: "Runs", version: fmt.Sprint(r.URL, last.ID, row.Status), body: g.Group{
		h.Nav(h.ID("views"), tab(at, "Evidence", name), tab(at+"/transcript", "Transcript", name), h.A(h.Href(at+"/"+report.Name), g.Text("Download"))),
		g.Map(asks, question),
		g.NodeFunc(func(w io.Writer) error {
			record, err := rundir.Load(j, row.Run)
			if err != nil {
				return err
			}
			node, err := body(record)
			if err != nil {
				return err
			}
			return node.Render(w)
		}),
	}}, cmp.Or(err1, err2)
}

func (s *site) evidence(r *http.Request, inbox digest.Inbox) (page, error) {
	return s.ofRun(r, inbox, "Evidence", func(record *rundir.Record) (g.Node, error) {
		secrets, err := s.engine.Secrets(record.Workspace)
		if err != nil {
			return nil, err
		}
		told, err := report.Read(record, secrets)
		return told.Body(), err
	})
}

func (s *site) transcript(r *http.Request, inbox digest.Inbox) (page, error) {
	return s.ofRun(r, inbox, "Transcript", func(record *rundir.Record) (g.Node, error) {
		var transcript digest.Transcript
		err := record.Journal().Replay(journal.Query{Run: record.ID}, digest.TranscriptFacts(), func(e event.Event, fact event.Fact) error {
			transcript.Apply(e, fact)
			return nil
		})
		all := slices.Concat(transcript.Moments())
		from, to, earlier := paged(r, len(all), momentsPerPage, "Earlier steps")
		var moments g.Group
		for i := len(all) - 1 - from; i >= len(all)-to; i-- {
			moments = append(moments, moment(i, all[i]))
		}
		run := digest.Of(record)
		return g.Group{
			h.Header(h.ID("verdict"), h.Class("card pad"),
				h.Div(h.Class("meta"), h.H1(h.Class("grow"), report.Text(digest.Title(run.Task))), report.Badge(run.Status)), h.P(report.Text(run.Reason)),
				g.Map(run.Failing(), func(words string) g.Node { return h.P(h.Class("failing"), report.Text("✗ "+words)) })),
			report.Section("moments", "Steps, newest first", h.Div(h.Class("card"), moments)), earlier,
		}, err
	})
}

func moment(n int, m digest.Moment) g.Node {
	subject := text.Line(text.Visible(m.Subject), 160)
	return h.Details(h.ID(fmt.Sprint("step-", n)), g.If(m.Kind == digest.Spoke, g.Attr("open")),
		h.Summary(h.Span(h.Class("mark "+string(m.Tone)), g.Text(m.Tone.Mark())), h.Small(h.Class("who"), report.Text(m.Sender)),
			h.Span(h.Class("grow"), h.B(g.Text(text.Line(m.Verb, 40)+" ")), h.Code(g.Text(subject))),
			h.Small(h.Class("wide"), g.Text(m.At.Local().Format(time.TimeOnly)))),
		g.If(subject != m.Subject, h.Pre(report.Text(m.Subject))), g.If(m.Input != "", h.Pre(report.Text(m.Input))), g.If(m.Text != "", report.Output(m.Text)))
}

func (s *site) download(w http.ResponseWriter, r *http.Request) {
	run, err := s.run(r)
	if err != nil {
		fail(w, err)
		return
	}
	record, err1 := rundir.Load(s.engine.Journal, run)
	secrets, err2 := s.engine.Secrets(run.Workspace)
	var document []byte
	if err = cmp.Or(err1, err2); err == nil {
		document, err = report.HTML(record, secrets)
	}
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": string(record.ID) + ".html"}))
	respond(w, http.StatusOK, document)
}
