//go:build unix

package surfaces

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/chromedp/chromedp"

	kit "pawl/internal/testkit"
)

// A tab is a page of Chromium, at a phone's width. It can reach only loopback.
type tab struct {
	*kit.World
	ctx context.Context
}

func browse(w *kit.World) tab {
	w.Helper()
	kit.Need(w.TB, "chromium")
	ctx, stop := context.WithTimeout(context.Background(), 3*patience)
	ctx, quit := chromedp.NewExecAllocator(ctx, slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.NoSandbox, chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	})...)
	ctx, closeTab := chromedp.NewContext(ctx)
	w.Cleanup(func() { closeTab(); quit(); stop() })
	return tab{w, ctx}.do(chromedp.EmulateViewport(375, 700))
}

func (t tab) do(steps ...chromedp.Action[chromedp.Void]) tab {
	t.Helper()
	t.Must(chromedp.Do(t.ctx, steps...))
	return t
}

func (t tab) visit(url string) tab {
	t.Helper()
	return t.do(chromedp.Navigate(url))
}

// follow clicks what leads to another page, and waits for that.
func (t tab) follow(selector chromedp.CSS) tab {
	t.Helper()
	_, err := chromedp.RunResponse(t.ctx, chromedp.Click(selector))
	t.Must(err)
	return t
}

func eval[T any](t tab, expression string) T {
	t.Helper()
	value, err := chromedp.Run(t.ctx, chromedp.Evaluate[T](expression))
	t.Must(err)
	return value
}

// text returns what can be seen of an element, once there is one.
func (t tab) text(selector chromedp.CSS) string {
	t.Helper()
	words, err := chromedp.Run(t.ctx, chromedp.Text(selector))
	t.Must(err)
	return words
}

func (t tab) fits() {
	t.Helper()
	if width := eval[int](t, "document.documentElement.scrollWidth"); width > 375 {
		t.Errorf("%s is %d pixels wide", eval[string](t, "location.href"), width)
	}
}

// serve starts pawl serve, and returns its address and its token.
func serve(w *kit.World) (site, token string) {
	w.Helper()
	cmd := w.Command("serve", "--port", "0", "--json")
	out, err := cmd.StdoutPipe()
	w.Must(err)
	w.Must(cmd.Start())
	w.Cleanup(func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() }) // Its exit code says that it was interrupted.
	var serving struct{ URL string }
	w.Must(json.NewDecoder(out).Decode(&serving))
	site, token, _ = strings.Cut(serving.URL, "/?token=")
	return site, token
}

func reportOf(w *kit.World) string {
	w.Helper()
	return kit.Rows[struct{ Path string }](w.Pawl("report", "--json").Exits(0))[0].Path
}
