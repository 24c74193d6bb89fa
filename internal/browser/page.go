package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"pawl/internal/text"
)

const (
	startTimeout = time.Minute
	slowTimeout  = 30 * time.Second // to open a page, or take a screenshot
	maxHeight    = 2000             // of a screenshot: providers shrink or refuse a taller one
	maxImage     = 3 << 20          // which every provider takes
	maxText      = 4000
	maxLine      = 500
)

// A page is the one tab of a visit.
type page struct {
	*chromium
	patience time.Duration

	report   Report
	log      strings.Builder
	messages int    // of the page's; the log has the first maxListed
	thrown   string // the first uncaught exception
	requests map[string]request
	stirred  time.Time // when a request last began or ended
}

func newPage(c *chromium, patience time.Duration) *page {
	p := &page{chromium: c, patience: patience, requests: map[string]request{}}
	c.hear = p.hear
	return p
}

// line makes a page's words fit for a log. A secret is redacted before it can be cut in two.
func (p *page) line(s string) string { return text.Line(p.cage.Redact(s), maxLine) }

func (p *page) logf(format string, args ...any) {
	p.log.WriteString(p.line(fmt.Sprintf(format, args...)) + "\n")
}

// fail keeps the first failure.
func (p *page) fail(why string) {
	if p.report.Failure == "" {
		p.report.Failure = text.Line(p.cage.Redact(why), 2*maxLine)
	}
}

func (p *page) open(ctx context.Context, viewport Viewport) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var got struct{ Product, BrowserContextID, TargetID, SessionID string }
	var err error
	ask := func(method string, args params) {
		if err == nil {
			err = p.call(ctx, method, args, &got)
		}
	}
	ask("Browser.getVersion", nil)
	ask("Target.createBrowserContext", params{"proxyServer": p.cage.Proxy()})
	ask("Target.createTarget", params{"url": "about:blank", "browserContextId": got.BrowserContextID})
	ask("Target.attachToTarget", params{"targetId": got.TargetID, "flatten": true})
	p.session = got.SessionID
	for _, domain := range []string{"Page", "Runtime", "Network", "Log"} {
		ask(domain+".enable", nil)
	}
	ask("Emulation.setFocusEmulationEnabled", params{"enabled": true})
	if err != nil {
		return err
	}
	p.report.Browser = p.line(got.Product)
	p.logf("%s, %s (%d×%d)", got.Product, viewport.Name, viewport.Width, viewport.Height)
	return p.resize(ctx, viewport)
}

func (p *page) resize(ctx context.Context, v Viewport) error {
	return p.call(ctx, "Emulation.setDeviceMetricsOverride", params{"width": v.Width, "height": v.Height, "deviceScaleFactor": 1, "mobile": v.Mobile}, nil)
}

// evaluate stores the value of a JavaScript expression, once that has settled.
func (p *page) evaluate(ctx context.Context, expression string, value any) error {
	var answer struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails *exception
	}
	err := p.call(ctx, "Runtime.evaluate", params{"expression": expression, "awaitPromise": true, "returnByValue": true}, &answer)
	switch {
	case err != nil:
		return err
	case answer.ExceptionDetails != nil:
		first, _, _ := strings.Cut(answer.ExceptionDetails.String(), "\n")
		return errors.New(first)
	}
	return json.Unmarshal(answer.Result.Value, value)
}

// navigate opens target, which is relative to the page or, at first, to the workspace.
func (p *page) navigate(ctx context.Context, target string) error {
	var location string
	if err := p.evaluate(ctx, "location.href", &location); err != nil {
		return err
	}
	base, err := url.Parse(location)
	if err != nil || base.Scheme == "about" {
		base = &url.URL{Scheme: "file", Path: p.cage.Dir() + "/"}
	}
	resolved, err := base.Parse(target)
	if err != nil {
		return err
	}
	var answer struct{ ErrorText string }
	if err := p.call(ctx, "Page.navigate", params{"url": resolved.String()}, &answer); err != nil {
		return err
	}
	if answer.ErrorText != "" {
		return errors.New("the page did not open: " + answer.ErrorText)
	}
	return nil
}

// photograph adds a screenshot. current means that the window has that size already.
func (p *page) photograph(ctx context.Context, v Viewport, current bool) error {
	ctx, cancel := context.WithTimeout(ctx, slowTimeout)
	defer cancel()
	if !current {
		if err := p.resize(ctx, v); err != nil {
			return err
		}
		p.settle(ctx)
	}
	var seen struct {
		URL, Title, Text string
		Width, Height    int
	}
	if err := p.retry(ctx, func() error { return p.evaluate(ctx, invoke("survey"), &seen) }); err != nil {
		return err
	}
	if current {
		p.report.Text = text.Clip(text.Plain(p.cage.Redact(seen.Text)), maxText)
		p.logf("ended at %s, titled %q", seen.URL, seen.Title)
	}
	// Like a phone, it shrinks a wide page to fit.
	width := max(seen.Width, v.Width)
	scale := float64(v.Width) / float64(width)
	clip := params{"x": 0, "y": 0, "width": width, "height": min(max(float64(seen.Height), float64(v.Height)), maxHeight/scale), "scale": scale}
	for _, format := range []string{"png", "jpeg"} {
		var image struct{ Data []byte }
		if err := p.call(ctx, "Page.captureScreenshot", params{"format": format, "clip": clip, "captureBeyondViewport": true}, &image); err != nil {
			return err
		}
		if len(image.Data) <= maxImage {
			p.report.Screenshots = append(p.report.Screenshots, Screenshot{v.Name + "." + format, "image/" + format, image.Data})
			p.logf("screenshot %s.%s: the page is %d×%d in a window %d wide", v.Name, format, seen.Width, seen.Height, v.Width)
			return nil
		}
	}
	return errors.New("it is over " + text.Bytes(maxImage))
}
