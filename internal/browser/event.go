package browser

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

const maxListed = 100

// A request is one that has not ended.
type request struct {
	name   string // its method and URL
	began  time.Time
	blamed bool // it is in the log, or needs no place there
}

// A remote is a JavaScript value as the protocol describes it.
type remote struct {
	Value       json.RawMessage
	Description string
}

func (r remote) String() string {
	var s string
	_ = json.Unmarshal(r.Value, &s) // Any other value is shown as JSON.
	return cmp.Or(s, r.Description, string(r.Value))
}

type exception struct {
	Text      string
	Exception remote
}

func (e exception) String() string { return cmp.Or(e.Exception.String(), e.Text) }

// happening has the fields of all the events that hear knows.
type happening struct {
	Type, Message, RequestID, ErrorText string
	Canceled                            bool
	Args                                []remote
	ExceptionDetails                    exception
	Entry                               struct{ Level, Source, Text string }
	Request                             struct{ Method, URL string }
	Response                            struct{ Status int }
}

func (p *page) hear(m message) {
	var e happening
	if json.Unmarshal(m.Params, &e) != nil {
		return // It is none of those below.
	}
	switch m.Method {
	case "Page.javascriptDialogOpening":
		p.list(nil, "dialog", fmt.Sprintf("accepted the %s %q", e.Type, e.Message))
		_ = p.send("Page.handleJavaScriptDialog", params{"accept": true}) // The next call fails likewise.
	case "Runtime.exceptionThrown":
		p.thrown = cmp.Or(p.thrown, e.ExceptionDetails.String())
		p.list(&p.report.Console, "console", "uncaught "+e.ExceptionDetails.String())
	case "Runtime.consoleAPICalled":
		if e.Type == "error" || e.Type == "assert" {
			var words []string
			for _, arg := range e.Args {
				words = append(words, arg.String())
			}
			p.list(&p.report.Console, "console", strings.Join(words, " "))
		}
	case "Log.entryAdded":
		if e.Entry.Level == "error" && e.Entry.Source != "network" {
			p.list(&p.report.Console, "console", e.Entry.Text)
		}
	case "Network.requestWillBeSent":
		p.stirred = time.Now()
		p.requests[e.RequestID] = request{
			name: p.line(e.Request.Method + " " + e.Request.URL), began: p.stirred,
			blamed: strings.HasSuffix(e.Request.URL, "/favicon.ico"), // Chromium asks for it by itself.
		}
	case "Network.responseReceived":
		if e.Response.Status >= 400 {
			p.blame(e.RequestID, fmt.Sprint("status ", e.Response.Status))
		}
	case "Network.loadingFailed", "Network.loadingFinished":
		if e.ErrorText != "" && !e.Canceled {
			p.blame(e.RequestID, e.ErrorText)
		}
		p.stirred = time.Now()
		delete(p.requests, e.RequestID)
	}
}

func (p *page) blame(id, why string) {
	if r, known := p.requests[id]; known && !r.blamed {
		r.blamed = true
		p.requests[id] = r
		p.list(&p.report.Network, "network", r.name+": "+why)
	}
}

// list logs a message of the page's, and adds it to a list unless that is nil.
func (p *page) list(to *[]string, source, what string) {
	if p.messages++; p.messages > maxListed {
		return
	}
	what = p.line(what)
	fmt.Fprintf(&p.log, "   %s: %s\n", source, what)
	if to != nil {
		*to = append(*to, what)
	}
}
