package gate

import (
	"context"
	"io/fs"
	"time"

	"pawl/internal/gate/internal/camera"
	"pawl/internal/tree"
)

// A Camera sees every change in the workspace, by content.
type Camera = camera.Camera

// A Sight is how closely the camera looks at one path.
type Sight = camera.Sight

// The sights.
const (
	Content = camera.Content // hash a file, enter a folder
	Outline = camera.Outline // note it, unopened
	Blind   = camera.Blind   // pass over it
)

const (
	cameraMemoAge = 30 * 24 * time.Hour
	worthAMemo    = 20 * time.Millisecond
)

// Watch takes a first picture of dir. sight is asked about each path once,
// parents before children, from several goroutines.
func (g *Gate) Watch(ctx context.Context, dir string, sight func(tree.Path, fs.FileMode, int64) Sight) (*Camera, error) {
	key, began := "camera "+dir, time.Now()
	known := g.Recall(key, cameraMemoAge)
	c, err := camera.Open(ctx, dir, camera.Options{Sight: sight, Cache: known})
	if err == nil && time.Since(began) > worthAMemo {
		if memo := c.Cache(); string(memo) != string(known) {
			g.Remember(key, memo)
		}
	}
	return c, err
}
