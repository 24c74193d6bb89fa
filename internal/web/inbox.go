package web

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"pawl/internal/event"
	"pawl/internal/grant"
	"pawl/internal/ladder"
	"pawl/internal/policy"
	"pawl/internal/report"
	"pawl/internal/report/digest"
	"pawl/internal/text"
	"pawl/internal/tree"
)

func (*site) inbox(_ *http.Request, in digest.Inbox) (page, error) {
	notices := func(id, title string, list []digest.Notice, unseen int) g.Node {
		return g.If(len(list) > 0, report.Section(id, title, h.Div(h.Class("card rows"), g.Map(list, notice)),
			g.If(unseen > 0, post("/seen", hidden("last", fmt.Sprint(in.Last)), h.Button(g.Text("Mark all as seen"))))))
	}
	return page{tab: "Inbox", body: g.Group{
		g.If(len(in.Asks)+len(in.Requests) == 0, empty("No question and no request waits for you.")),
		g.Map(in.Asks, question), g.Map(in.Requests, request),
		notices("signals", "Signals", in.Signals, in.Alarms), notices("letters", "Mail", in.Letters, in.Unread),
	}}, nil
}

func post(action string, fields ...g.Node) g.Node {
	return h.Form(h.Method("post"), h.Action(action), h.Class("reply"), g.Group(fields))
}

func hidden(name, value string) g.Node {
	return h.Input(h.Type("hidden"), h.Name(name), h.Value(value))
}

func origin(sender event.Sender, run event.RunID) g.Node {
	return g.Group{h.Span(report.Text("from " + sender)), g.If(run != "", h.A(h.Href(runURL(run)), report.Text(run)))}
}

// question is an ask with its form. Its options only ever become an answer's
// text, and look like nothing that grants.
func question(ask ladder.Ask) g.Node {
	action := fmt.Sprint("/asks/", ask.ID)
	return h.Article(h.ID(fmt.Sprint("ask-", ask.ID)), h.Class("card pad ask"),
		h.P(h.Class("meta"), report.Badge(digest.Point{Tone: digest.Busy, Words: "Question"}), origin(ask.Sender, ask.Run)),
		report.Quote(ask.Text),
		g.If(!ask.Deadline.IsZero(), h.P(h.Small(report.Text(fmt.Sprintf("At %s it goes on with %q.", ask.Deadline.Local().Format(time.DateTime), ask.Default))))),
		g.If(len(ask.Options) > 0, post(action, g.Map(ask.Options, func(option string) g.Node {
			return h.Button(h.Name("answer"), h.Value(option), h.Small(g.Text("Answer ")), h.Q(report.Text(option)))
		}))),
		post(action, h.Textarea(h.Name("answer"), h.Rows("2"), h.Required(), h.Aria("label", "Your answer"), h.Placeholder("Your answer")),
			h.Button(h.Class("primary"), g.Text("Send"))))
}

func request(a grant.Account) g.Node {
	return h.Article(h.ID("request-"+seal(a)), h.Class("card pad finding wary"),
		h.P(h.Class("meta"), report.Badge(digest.Point{Tone: digest.Wary, Words: "Request for authority"}), h.Code(report.Text(a.Holder))),
		h.Ul(g.Map(a.In(grant.Pending), func(wanted policy.Grant) g.Node { return h.Li(h.Code(report.Text(strconv.Quote(wanted.String())))) })),
		post("/grants", hidden("holder", string(a.Holder)), hidden("seen", seal(a)),
			h.Button(h.Class("grants"), h.Name("ruling"), h.Value("approve"), g.Text("Approve")), h.Button(h.Name("ruling"), h.Value("refuse"), g.Text("Refuse"))))
}

// seal names a request exactly as it was shown.
func seal(a grant.Account) string {
	return tree.Sum(fmt.Appendf(nil, "%q %v %q", a.Holder, a.Pin, a.In(grant.Pending))).Short()
}

func notice(n digest.Notice) g.Node {
	return h.Div(h.Class("row"),
		h.Div(h.Class("grow"),
			h.P(h.Class("meta"), h.Code(report.Text(n.Topic)), origin(n.Sender, n.Correlation), h.Span(g.Text(digest.Age(n.At)))),
			g.If(n.Words != "", report.Quote(text.Clip(n.Words, 2000)))),
		g.If(n.Unseen, report.Badge(digest.Point{Tone: digest.Wary, Words: "New"})))
}

func eventID(s string) (event.ID, error) {
	id, err := strconv.ParseInt(s, 10, 64)
	if err != nil {
		return 0, event.Usagef("%q is no event's ID", s)
	}
	return event.ID(id), nil
}

func (s *site) answer(r *http.Request) error {
	id, err := eventID(r.PathValue("id"))
	if err == nil {
		_, err = s.engine.Answer(id, strings.ReplaceAll(r.PostFormValue("answer"), "\r\n", "\n")) // A form ends every line so.
	}
	return err
}

func (s *site) rule(r *http.Request) error {
	ledger := s.engine.Grants()
	_, err1 := s.engine.Survey()
	account, err2 := ledger.Account(grant.Holder(r.PostFormValue("holder")))
	pending := account.In(grant.Pending)
	switch err := cmp.Or(err1, err2); {
	case err != nil:
		return err
	case len(pending) == 0 || seal(account) != r.PostFormValue("seen"):
		return event.Usagef("the request has changed since you saw it; look at the inbox again")
	case r.PostFormValue("ruling") == "approve":
		_, err = ledger.Approve(account, pending...)
		return err
	default:
		_, err = ledger.Revoke(account, pending...)
		return err
	}
}

func (s *site) see(r *http.Request) error {
	last, err := eventID(r.PostFormValue("last"))
	if err != nil {
		return err
	}
	return s.porter.See(last)
}
