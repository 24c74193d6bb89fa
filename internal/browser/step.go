package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"pawl/internal/brief"
)

const (
	beat     = 25 * time.Millisecond
	quiet    = 100 * time.Millisecond // without a request, after which a page has settled
	longPoll = 2 * time.Second        // a request that is older holds nothing up
)

//go:embed inpage.js
var inPage string

// invoke returns the expression that calls a function of inpage.js.
func invoke(function string, args ...string) string {
	encoded, _ := json.Marshal(append([]string{}, args...)) // Strings cannot fail.
	return fmt.Sprintf("(() => {%s\nreturn %s(...%s)})()", inPage, function, encoded)
}

// An answer is what the page says to a step.
type answer struct {
	Why  string  // the step cannot be taken yet
	X, Y float64 // where to click
	Done bool    // a field has its value without typing
}

func (p *page) take(ctx context.Context, s brief.Step) error {
	patience := p.patience
	if s.Do == brief.Goto {
		patience = slowTimeout
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var a answer
	var err error
	switch s.Do {
	case brief.Goto:
		if err = p.navigate(waiting, s.Value); err == nil {
			_, err = p.until(waiting, invoke("parsed"))
		}
	case brief.Assert:
		a, err = p.until(waiting, fmt.Sprintf("(async () => (%s\n))().then(%s)", s.Value, invoke("judge")))
	default:
		a, err = p.until(waiting, invoke(string(s.Do), s.Target, s.Value))
	}
	if err != nil || s.Do == brief.See || s.Do == brief.Absent || s.Do == brief.Assert {
		return err
	}
	acting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := p.act(acting, s, a); err != nil {
		return err
	}
	p.settle(acting)
	return nil
}

// act sends the input events of a step, as a user's would come.
func (p *page) act(ctx context.Context, s brief.Step, a answer) error {
	switch {
	case s.Do == brief.Click:
		for _, kind := range []string{"mouseMoved", "mousePressed", "mouseReleased"} {
			event := params{"type": kind, "x": a.X, "y": a.Y}
			if kind != "mouseMoved" {
				event["button"], event["clickCount"] = "left", 1
			}
			if err := p.call(ctx, "Input.dispatchMouseEvent", event, nil); err != nil {
				return err
			}
		}
	case s.Do == brief.Press:
		return p.press(ctx, s.Value)
	case s.Do == brief.Fill && !a.Done && s.Value == "":
		return p.press(ctx, "Delete")
	case s.Do == brief.Fill && !a.Done:
		return p.call(ctx, "Input.insertText", params{"text": s.Value}, nil)
	}
	return nil
}

func (p *page) press(ctx context.Context, name string) error {
	key, code, number := name, name, brief.Keys()[name]
	typed := map[string]string{"Enter": "\r", "Space": " "}[name]
	switch upper := strings.ToUpper(name); {
	case name == "Space":
		key = " "
	case number != 0:
	case len(upper) == 1 && unicode.IsLetter(rune(upper[0])):
		typed, code, number = name, "Key"+upper, int(upper[0])
	case len(name) == 1 && unicode.IsDigit(rune(name[0])):
		typed, code, number = name, "Digit"+name, int(name[0])
	default:
		typed, code = name, ""
	}
	event := params{"type": "keyDown", "key": key, "code": code, "windowsVirtualKeyCode": number, "text": typed}
	if err := p.call(ctx, "Input.dispatchKeyEvent", event, nil); err != nil {
		return err
	}
	event["type"] = "keyUp"
	return p.call(ctx, "Input.dispatchKeyEvent", event, nil)
}

// until evaluates expression until the page has no objection.
func (p *page) until(ctx context.Context, expression string) (a answer, err error) {
	err = p.retry(ctx, func() error {
		a = answer{}
		if err := p.evaluate(ctx, expression, &a); err != nil || a.Why == "" {
			return err
		}
		return errors.New(a.Why)
	})
	return a, err
}

// retry returns the last reason that try gave, if ctx ends before it succeeds.
func (p *page) retry(ctx context.Context, try func() error) error {
	last := errSilent
	for {
		switch err := try(); {
		case errors.Is(err, errSilent):
			return last
		case err == nil, errors.Is(err, errGone):
			return err
		default:
			last = err
		}
		p.pause(ctx)
	}
}

// settle waits for the requests that an action has set off, but not for a page
// that never stops making them.
func (p *page) settle(ctx context.Context) {
	began := time.Now()
	for p.stirred = began; ctx.Err() == nil && time.Since(began) < longPoll && !p.idle(); {
		p.pause(ctx)
	}
}

func (p *page) idle() bool {
	for _, r := range p.requests {
		if time.Since(r.began) < longPoll {
			return false
		}
	}
	return time.Since(p.stirred) >= quiet
}

func (p *page) pause(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, beat)
	defer cancel()
	if _, err := p.await(ctx, -1); errors.Is(err, errGone) {
		<-ctx.Done()
	}
}
