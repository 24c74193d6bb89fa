package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// Export checks an order that another machine is to carry out. It returns the
// request without terms, which are that machine's to set, and an ID that no
// other machine will choose.
func (e *Engine) Export(o Order) (event.RunID, delivery.Requested, error) {
	settings, err := config.User(e.Places)
	if err != nil {
		return "", o.Requested, err
	}
	o.Mode, o.Choices = delivery.Verify, Choices{} // It has no role, so no model is looked for here.
	r, err := e.request(o, settings, e.redactor(settings, o.Workspace))
	r.Mode, r.Checks, r.ProjectChecks, r.Terms, r.RunsDir = delivery.Deliver, slices.Concat(r.Checks, r.ProjectChecks), nil, delivery.Terms{}, ""
	return event.RunID(slug(r.Task) + "-" + stamp(time.Now()) + "-" + strings.ToLower(rand.Text()[:6])), r, err
}

// Pack packs a workspace for another machine, also without what masks name.
func (e *Engine) Pack(ctx context.Context, dir string, masks []string, put func(tree.Hash, []byte) error) (workspace.Parcel, error) {
	settings, err := e.Settings(dir)
	if err != nil {
		return workspace.Parcel{}, err
	}
	a := e.authority(settings)
	a.Run, a.Workspace, a.Masks = event.RunID("pack "+dir), dir, slices.Concat(a.Masks, masks)
	g, err := gate.New(a, e.redactor(settings))
	if err != nil {
		return workspace.Parcel{}, err
	}
	parcel, err := workspace.Pack(ctx, g, put)
	return parcel, errors.Join(err, g.Close())
}
