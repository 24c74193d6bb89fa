package browser_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/internal/brief"
	"pawl/internal/browser"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal/journaltest"
	"pawl/internal/policy"
	"pawl/internal/testkit"
)

const shop = `<!doctype html><meta name=viewport content="width=device-width"><title>Shop</title>
<style>body { background: #f00 } @media (max-width: 500px) { body { background: #00f } } h1 { text-transform: uppercase }</style>
<h1>Your order</h1><p hidden>Hidden</p><p style="opacity: 0">Faded</p>
<form><label>Name <input name=who value=old></label><input placeholder=Note value=old>
<select name=size><option>S<option value=l>Large</select><input type=date name=day></form><ul></ul>
<x-tag></x-tag><div style="height: 900px"></div>
<button onclick="if (event.isTrusted && confirm('Sure?')) list.replaceChildren()">Clear</button><a href=/next>Next <b>page</b></a>
<script>
const list = document.querySelector('ul'), form = document.forms[0]
form.who.onkeydown = async (e) => {
  if (e.key != 'Enter') return
  e.preventDefault()
  list.innerHTML += '<li>' + await (await fetch('/echo?' + new URLSearchParams(new FormData(form)))).text()
}
document.querySelector('x-tag').attachShadow({mode: 'open'}).innerHTML = '<i onclick="this.innerText = 42">Inside</i>'
console.error('stock', {low: true}, 3); fetch('/missing')
</script>`

// steps reads lines of ACTION|TARGET|VALUE.
func steps(lines string) (list []brief.Step) {
	for line := range strings.Lines(lines) {
		fields := strings.SplitN(strings.TrimSpace(line)+"|", "|", 3)
		list = append(list, brief.Step{Do: brief.Action(fields[0]), Target: fields[1], Value: strings.TrimSuffix(fields[2], "|")})
	}
	return list
}

// serve returns the URL of a server, and the grant that opens it to a cage.
func serve(t *testing.T, pages map[string]http.HandlerFunc) (string, policy.Grants) {
	mux := http.NewServeMux()
	for pattern, handler := range pages {
		mux.Handle(pattern, handler)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL, policy.Grants{{Kind: policy.Port, Value: journaltest.Must(url.Parse(server.URL)).Port()}}
}

func html(page string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) }
}

func TestAPageIsUsedAsAPersonWould(t *testing.T) {
	testkit.Need(t, "chromium")
	for _, backend := range []string{"namespaces", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			address, grants := serve(t, map[string]http.HandlerFunc{
				"/{$}": html(shop), "/next": html("<p>Thanks"),
				"/echo": func(w http.ResponseWriter, r *http.Request) {
					fmt.Fprint(w, r.FormValue("who"), " ", r.FormValue("size"), " ", r.FormValue("day"))
				},
			})
			cage := testkit.NewBench(t, nil, func(a *gate.Authority) { a.Backend, a.Grants = backend, grants }).Cage(t)
			report := journaltest.Must(browser.Check(t.Context(), cage, brief.Check{URL: address, Browse: steps(`see|h1|Your order
				absent||Hidden
				absent||Faded
				absent||URLSearchParams
				fill|text=Note
				assert||!document.querySelector('[placeholder]').value
				fill|select|Large
				fill|[type=date]|2030-01-02
				fill|text=Name|Zoë
				press||x
				press||Enter
				see|li|Zoëx l 2030-01-02
				click|text=Inside
				see||42
				click|text=Clear
				absent|li
				click|text=Next page
				see||Thanks
				goto||/
				assert||async () => document.title == 'Shop'`)}))
			if t.Log(report.Log); report.Failure != "" || !strings.HasSuffix(report.Log, "PASS\n") || !strings.Contains(report.Text, "YOUR ORDER") {
				t.Fatalf("it failed with %q, and shows %q", report.Failure, report.Text)
			}
			got := fmt.Sprint(slices.Compact(report.Console), slices.Compact(report.Network), report.Denied)
			if want := "[stock Object 3] [GET " + address + "/missing: status 404] []"; got != want {
				t.Errorf("the errors are %s, want %s", got, want)
			}
			var shots []string
			for _, shot := range report.Screenshots {
				image := journaltest.Must(png.Decode(bytes.NewReader(shot.Data)))
				size := image.Bounds().Size()
				r, g, b, _ := image.At(size.X-1, size.Y-1).RGBA()
				shots = append(shots, fmt.Sprint(shot.Name, " ", size.X, size.Y > 900, r>>8, g>>8, b>>8))
			}
			if want := []string{"desktop.png 1280 true 255 0 0", "narrow.png 390 true 0 0 255"}; !slices.Equal(shots, want) {
				t.Errorf("the screenshots are %q, want %q", shots, want)
			}
			if live, _ := cage.Survivors(); live {
				t.Error("the browser has outlived its visit")
			}
		})
	}
}

func TestABrokenPageFails(t *testing.T) {
	testkit.Need(t, "chromium")
	for name, c := range map[string]struct {
		page, steps, want string
		hangs             bool
	}{
		"wrong text": {page: `<p>NaN`, steps: "see|p|3.00", want: `step 2, see p "3.00": it shows "NaN"`},
		"hidden":     {page: `<p hidden>3.00`, steps: "see|p", want: "not visible"},
		"present":    {page: `<p>Error`, steps: "absent||Error", want: "it is visible"},
		"covered":    {page: `<button>Pay</button><div id=veil style="position: fixed; inset: 0">`, steps: "click|text=Pay", want: "covered by <div#veil>"},
		"disabled":   {page: `<button disabled>Pay</button>`, steps: "click|button", want: "it is disabled"},
		"false":      {page: `<p>`, steps: "assert||() => 1 > 2", want: "it is false"},
		"exception":  {page: `<p>Hi<script>total()</script>`, steps: "see||Hi", want: "threw ReferenceError: total is not defined"},
		"no page":    {page: `<p>`, steps: "goto||gone.html", want: "ERR_FILE_NOT_FOUND"},
		"endless":    {page: `<button onclick="for (;;);">Go</button>`, steps: "click|button", want: "does not respond", hangs: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cage := testkit.NewBench(t, map[string]string{"a b.html": c.page}, func(*gate.Authority) {}).Cage(t)
			report := journaltest.Must(browser.Browse(t.Context(), cage, browser.Visit{Steps: steps("goto||a b.html\n" + c.steps), Patience: 2 * time.Second}))
			if !strings.Contains(report.Failure, c.want) || !strings.Contains(report.Log, "FAIL") || (len(report.Screenshots) == 0) != c.hangs {
				t.Errorf("want %q; got %d screenshots and\n%s", c.want, len(report.Screenshots), report.Log)
			}
		})
	}
}

func TestAReportIsRedactedAndBounded(t *testing.T) {
	testkit.Need(t, "chromium")
	t.Parallel()
	const secret = "a-value-to-keep-quiet"
	bench := testkit.NewBench(t, map[string]string{"a.html": `<meta name=viewport content="width=device-width"><title>` + secret + `</title>
		<p style="width: 900px; height: 50000px">` + secret + `<img src="http://pictures.invalid/a.png">
		<script>onload = () => { for (let i = 0; i < 500; i++) console.error('x'.repeat(490) + document.title); throw document.title }</script>`,
	}, func(*gate.Authority) {})
	bench.Gate().Secrets.Add(secret)
	report := journaltest.Must(browser.Check(t.Context(), bench.Cage(t), brief.Check{URL: "a.html"}))
	all := fmt.Sprint(report.Log, report.Text, report.Failure, report.Console)
	if strings.Contains(all, secret[:7]) || len(report.Log) > 60_000 || !strings.Contains(report.Failure, "threw [redacted") {
		t.Errorf("the report of %d bytes is %.2000s", len(all), all)
	}
	for _, want := range []string{"more messages are left out", "the cage refused pictures.invalid;", "the page is 908×"} {
		if !strings.Contains(report.Log, want) {
			t.Errorf("the log lacks %q: %s", want, report.Log[len(report.Log)-800:])
		}
	}
	for i, want := range []string{"1280×2000", "390×2000"} {
		if size := journaltest.Must(png.DecodeConfig(bytes.NewReader(report.Screenshots[i].Data))); fmt.Sprint(size.Width, "×", size.Height) != want {
			t.Errorf("a screenshot is %d×%d, want %s", size.Width, size.Height, want)
		}
	}
}

func TestAnInterruptEndsTheBrowser(t *testing.T) {
	testkit.Need(t, "chromium")
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	address, grants := serve(t, map[string]http.HandlerFunc{"/": func(http.ResponseWriter, *http.Request) { cancel() }})
	cage := testkit.NewBench(t, nil, func(a *gate.Authority) { a.Grants = grants }).Cage(t)
	_, err := browser.Check(ctx, cage, brief.Check{URL: address})
	if live, _ := cage.Survivors(); live || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v; it lives on: %v", err, live)
	}
}

func TestWithoutAWorkingBrowserACheckIsBlocked(t *testing.T) {
	for want, script := range map[string]string{"not found on PATH": "", "no libnss3": "#!/bin/sh\necho no libnss3 >&2; exit 127"} {
		bench := testkit.NewBench(t, nil, func(a *gate.Authority) {
			bin := filepath.Join(a.Places.Home, "bin")
			journaltest.Check(t, errors.Join(os.Mkdir(bin, 0o755), os.Symlink(journaltest.Must(filepath.EvalSymlinks(journaltest.Must(exec.LookPath("bash")))), filepath.Join(bin, "bash"))))
			if script != "" {
				journaltest.Check(t, os.WriteFile(filepath.Join(bin, "chromium"), []byte(script), 0o755))
			}
			a.Environ, a.Grants = append(a.Environ, "PATH="+bin), policy.Grants{{Kind: policy.Read, Value: bin}}
		})
		_, err := browser.Check(t.Context(), bench.Cage(t), brief.Check{URL: "a.html"})
		if blocked, ok := errors.AsType[*event.BlockedError](err); !ok || !strings.Contains(blocked.Missing, want) || !strings.Contains(blocked.Remedy, "apt-get install -y chromium") {
			t.Errorf("got %v, want to be blocked with %q", err, want)
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	testkit.Need(b, "chromium")
	cage := testkit.NewBench(b, map[string]string{"a.html": "<p>Hi"}, func(*gate.Authority) {}).Cage(b)
	for b.Loop() {
		if report := journaltest.Must(browser.Check(b.Context(), cage, brief.Check{URL: "a.html", Browse: steps("see||Hi")})); report.Failure != "" {
			b.Fatal(report.Log)
		}
	}
}
