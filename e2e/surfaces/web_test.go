//go:build unix

package surfaces

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func TestAnswerAnAskInABrowser(t *testing.T) {
	t.Parallel()
	w := world(t)
	b := browse(w)
	site, token := serve(w)
	fix, release := held(w, kit.Fix())
	w.Plays("implementer", question(), fix, kit.HandOff())
	w.Holds(b.visit(site).text("h1"), "needs the token")
	w.Holds(b.visit(site+"/?token="+token).text("main"), "No runs yet")
	w.Lacks(eval[string](b, "location.href + document.cookie"), token, "pawl-")

	w.Deliver(kit.Brief).Exits(4)
	w.Holds(b.text("#runs"), kit.Task) // with no reload
	b.follow(`#top a[href="/inbox"]`).do(chromedp.SendKeys(chromedp.CSS(".ask textarea"), "Like payments do")).fits()
	w.Pawl("emit", "signal/pain", "--payload", `{"why": "The disk is full"}`).Exits(0)
	w.Holds(b.text(".alarm"), "The disk is full")
	b.follow(".ask .primary").follow("#signals button") // The answer has outlived the page's update.
	w.Holds(b.text("main"), "No question")
	w.Lacks(b.text("#top"), "signal")

	b.visit(site).follow("#runs a")
	w.Holds(b.text("#verdict.busy"), "The implementer is at work")
	release()
	w.Holds(b.text("#verdict.good"), "Done")
	w.Pawl("show", "--json").Ends(0, delivery.Done, 0)
	w.Holds(w.Saw("implementer"), "Like payments do")
	b.fits()
	w.Holds(b.follow(`#views a[href$="transcript"]`).text("#moments"), "ask_human", "pawl checks")
	b.fits()

	b.visit(site + "/history").do(chromedp.SendKeys(chromedp.CSS(`[name="text"]`), "payments")).follow("#search button").fits()
	w.Holds(b.text("#events"), "Like payments do")
	w.Lacks(b.text("#events"), "fact/run/requested")
}

// send makes a request, and follows no redirect. A form makes it a POST.
func send(w *kit.World, address string, form url.Values, headers ...string) (status int, header http.Header, body string) {
	w.Helper()
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(w.Context(), method, address, strings.NewReader(form.Encode()))
	w.Must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, line := range headers {
		if name, value, _ := strings.Cut(line, ": "); name == "Host" {
			request.Host = value
		} else {
			request.Header.Set(name, value)
		}
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	w.Must(err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	w.Must(err)
	return response.StatusCode, response.Header, string(content)
}

func TestPagesRefuseStrangers(t *testing.T) {
	t.Parallel()
	w := world(t)
	site, token := serve(w)
	w.Plays("implementer", question(), kit.Fix(), kit.HandOff())
	run := w.Deliver(kit.Brief).Exits(4).Result().Run
	ask := fmt.Sprint(site, "/asks/", kit.Rows[struct{ ID int }](w.Pawl("inbox", "--json"))[0].ID)
	_, header, _ := send(w, site+"/?token="+token, nil)
	pass, _, _ := strings.Cut(header.Get("Set-Cookie"), ";")
	w.Lacks(pass, token)
	cookie, yes := "Cookie: "+pass, url.Values{"answer": {"yes"}}
	for _, c := range []struct {
		name, address string
		form          url.Values
		headers       []string
		status        int
	}{
		{"no token", site + "/inbox", nil, nil, 401},
		{"a wrong token", site + "/?token=x", nil, nil, 401},
		{"a wrong bearer", site + "/inbox", nil, []string{"Authorization: Bearer x"}, 401},
		{"a wrong cookie", site + "/inbox", nil, []string{cookie + "0"}, 401},
		{"another host", site + "/inbox", nil, []string{cookie, "Host: pawl.invalid"}, 403},
		{"a form with no token", ask, yes, nil, 401},
		{"a form from another port", ask, yes, []string{cookie, "Origin: http://127.0.0.1:1"}, 403},
		{"a form that hides its origin", ask, yes, []string{cookie, "Sec-Fetch-Site: same-site"}, 403},
		{"an answer in a link", ask + "?answer=yes", nil, []string{cookie}, 405},
		{"an empty answer", ask, url.Values{}, []string{cookie}, 400},
		{"no such run", site + "/runs/nothing", nil, []string{cookie}, 400},
		{"the cookie", site + "/runs/" + string(run) + "/report.html", nil, []string{cookie}, 200},
		{"the bearer", site + "/history?topic=nonsense", nil, []string{"Authorization: Bearer " + token}, 200},
	} {
		if status, _, body := send(w, c.address, c.form, c.headers...); status != c.status {
			t.Errorf("%s: status %d, want %d\n%s", c.name, status, c.status, body)
		}
	}
	w.Holds(w.Pawl("inbox").Out, "Which way")

	page := site + "/runs/" + string(run)
	_, header, _ = send(w, page, nil, cookie)
	unchanged, _, _ := send(w, page, nil, cookie, "If-None-Match: "+header.Get("ETag"))
	answered, _, _ := send(w, ask, yes, cookie, "Origin: "+site)
	changed, _, _ := send(w, page, nil, cookie, "If-None-Match: "+header.Get("ETag"))
	if unchanged != 304 || answered != 303 || changed != 200 {
		t.Errorf("the page gave %d, the answer %d, and the page then %d", unchanged, answered, changed)
	}
}

func TestApprovalCoversOnlyWhatWasShown(t *testing.T) {
	t.Parallel()
	w := world(t)
	site, token := serve(w)
	bearer := "Authorization: Bearer " + token
	request := func(grants string) {
		w.Configure(fmt.Sprintf("[agents.triage]\nworkspace = %q\nrequest = [%s]\n", w.Repo, grants))
	}
	form := func() url.Values {
		_, _, page := send(w, site+"/inbox", nil, bearer)
		return url.Values{"holder": {"agent/triage"}, "ruling": {"approve"}, "seen": regexp.MustCompile(`name="seen" value="(\w+)"`).FindStringSubmatch(page)[1:]}
	}
	request("'net=example.org'")
	w.Pawl("grants").Exits(0)
	stale := form()
	request("'net=example.org', 'commit'")
	_, _, body := send(w, site+"/grants", stale, bearer)
	w.Holds(body, "has changed since you saw it")
	w.Lacks(w.Pawl("grants").Out, "approved")
	send(w, site+"/grants", form(), bearer)
	w.Lacks(w.Pawl("grants").Out, "pending", "revoked")
}

func TestPagesShowAWholeCommandAndNoSecretOfTheWorkspace(t *testing.T) {
	t.Parallel()
	const password = "correct-horse-battery-staple-9"
	w := world(t)
	site, token := serve(w)
	w.Commit(kit.Files{"old.conf": "password = " + password + "\n"})
	w.Put(".env", "DB_PASSWORD="+password+"\n")
	w.Plays("implementer", script.Bash("rm old.conf # "+strings.Repeat("long ", 50)+"\n: the last line"), kit.Fix(), kit.HandOff())
	page := "/runs/" + string(w.Deliver(kit.Brief).Exits(0).Result().Run)
	_, header, _ := send(w, site+page+"?token="+token, nil)
	w.Holds(header.Get("Location"), page)
	for path, want := range map[string]string{"": "password = [redacted", "/report.html": "password = [redacted", "/transcript": "\n: the last line"} {
		_, _, body := send(w, site+page+path, nil, "Authorization: Bearer "+token)
		w.Holds(body, want)
		w.Lacks(body, password)
	}
}
