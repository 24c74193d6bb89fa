// Package browser uses a page in real Chromium, inside a cage.
//
// Each visit has a fresh browser and profile, and leaves no process behind. A
// page reaches only what the cage's commands can. pawl speaks the DevTools
// protocol itself, over an inherited socket, so no port is open to the code
// under test.
//
// A fault of the page is a Report that has a Failure. An error is pawl's own, or
// an *event.BlockedError for want of a browser.
package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"pawl/internal/brief"
	"pawl/internal/gate"
)

// A Viewport is the size of a window, in CSS pixels.
type Viewport struct {
	Name          string
	Width, Height int
	Mobile        bool // the page's viewport tag counts, as on a phone
}

// Desktop is a laptop's window.
func Desktop() Viewport { return Viewport{"desktop", 1280, 800, false} }

// Narrow is a phone's screen.
func Narrow() Viewport { return Viewport{"narrow", 390, 844, true} }

// A Visit is one use of a page.
type Visit struct {
	// Steps start with a goto, whose URL may be a path in the workspace.
	Steps []brief.Step
	// Viewports each get a screenshot. The steps are taken once, in the first.
	Viewports []Viewport
	// Patience is how long a step waits for an open page; zero is ten seconds.
	Patience time.Duration
}

// A Screenshot is the top of a page, at the end of a visit.
type Screenshot struct {
	Name      string // for a file, such as narrow.png
	MediaType string
	Data      []byte
}

// A Report is what a visit showed. Its text is redacted, and bounded.
type Report struct {
	Browser string // its name and version
	// Failure is empty if every step held and the page threw no uncaught exception.
	Failure     string
	Console     []string // errors and uncaught exceptions
	Network     []string // requests that failed, or got a status from 400
	Denied      []string // hosts that the cage refused
	Screenshots []Screenshot
	Text        string // what the page showed last
	Log         string // the steps and the errors as they came, and the result
}

// Check runs a visual check. The services that it uses must be running.
func Check(ctx context.Context, cage *gate.Cage, check brief.Check) (Report, error) {
	return Browse(ctx, cage, Visit{Steps: check.Visit(), Viewports: []Viewport{Desktop(), Narrow()}})
}

// Browse takes the steps of v up to the first that fails, and then the screenshots.
func Browse(ctx context.Context, cage *gate.Cage, v Visit) (report Report, err error) {
	if v.Patience == 0 {
		v.Patience = 10 * time.Second
	}
	if len(v.Viewports) == 0 {
		v.Viewports = []Viewport{Desktop()}
	}
	c, err := launch(ctx, cage)
	if err != nil {
		return Report{}, err
	}
	p := newPage(c, v.Patience)
	if err = p.open(ctx, v.Viewports[0]); err == nil {
		p.visit(ctx, v)
	}
	exit := c.close()
	switch {
	case ctx.Err() != nil:
		return Report{}, ctx.Err()
	case err != nil:
		return Report{}, c.unusable(err, exit)
	}
	return p.finish(exit.Denied), nil
}

func (p *page) visit(ctx context.Context, v Visit) {
	for i, step := range v.Steps {
		p.logf("%d. %s", i+1, step)
		if err := p.take(ctx, step); err != nil {
			p.fail(fmt.Sprintf("step %d, %s: %v", i+1, p.line(step.String()), err))
			if errors.Is(err, errSilent) {
				return // A screenshot would only wait as long again.
			}
			break
		}
	}
	for i, viewport := range v.Viewports {
		if err := p.photograph(ctx, viewport, i == 0); err != nil {
			p.logf("no %s screenshot: %v", viewport.Name, err)
			p.fail(fmt.Sprintf("no %s screenshot could be taken: %v", viewport.Name, err))
			break
		}
	}
}

func (p *page) finish(denied []string) Report {
	if p.thrown != "" {
		p.fail("the page threw " + p.thrown)
	}
	if p.report.Denied = denied; len(denied) > 0 {
		p.logf("the cage refused %s; only the user can open a host, with --allow net=HOST", strings.Join(denied, ", "))
	}
	if p.messages > maxListed {
		p.logf("%d more messages are left out", p.messages-maxListed)
	}
	if p.report.Failure == "" {
		p.logf("PASS")
	} else {
		fmt.Fprintf(&p.log, "FAIL: %s\n", p.report.Failure)
	}
	p.report.Log = p.log.String()
	return p.report
}
