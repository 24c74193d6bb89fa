package tool

import (
	"context"
	"errors"

	"pawl/internal/brief"
	"pawl/internal/browser"
	"pawl/internal/event"
	"pawl/internal/model"
	"pawl/internal/text"
	"pawl/internal/tree"
)

type browserArgs struct {
	URL    string       `json:"url" jsonschema:"Or the path of an HTML file"`
	Steps  []brief.Step `json:"steps,omitempty"`
	Narrow bool         `json:"narrow,omitempty" jsonschema:"Use a phone's screen"`
}

// Browser returns the tool that uses a page. A model that cannot see images gets
// no screenshot, and is told so.
func (k *Kit) Browser(seesImages bool) Tool {
	return New("browser", "Open a page in a fresh Chromium, take steps, and get its errors, text and screenshot. Start its server first, with bash in the background.",
		func(ctx context.Context, args browserArgs) (Result, error) {
			if err := brief.ValidateVisit(args.URL, args.Steps); err != nil {
				return Refusef("%v\nCall browser again.", err), nil
			}
			return k.act(ctx, func() (Result, error) { return k.browse(ctx, args, seesImages) })
		})
}

func (k *Kit) browse(ctx context.Context, args browserArgs, seesImages bool) (Result, error) {
	viewport := browser.Desktop()
	if args.Narrow {
		viewport = browser.Narrow()
	}
	report, err := browser.Browse(ctx, k.desk.Cage, browser.Visit{
		Steps: brief.Check{URL: args.URL, Browse: args.Steps}.Visit(), Viewports: []browser.Viewport{viewport},
	})
	if blocked, ok := errors.AsType[*event.BlockedError](err); ok {
		return Refusef("%s. Only the user can put that right. Go on without the browser, and say what you could not see.", blocked.Missing), nil
	} else if err != nil {
		return Result{}, err
	}
	r := Result{
		Text:  text.Clip(report.Log, k.room()/2) + "\nThe page's text:\n" + text.Clip(report.Text, k.room()/2),
		Marks: []string{"page " + tree.Sum([]byte(args.URL+viewport.Name+report.Text)).Short()},
	}
	switch {
	case !seesImages:
		r.Text += "\n[pawl: your model cannot see screenshots, so you cannot judge how the page looks. Say so when you finish]"
	case len(report.Screenshots) > 0:
		r.Image = &model.Image{MediaType: report.Screenshots[0].MediaType, Data: report.Screenshots[0].Data}
	}
	return r, nil
}
