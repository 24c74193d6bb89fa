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

const cameraMemoAge = 30 * 24 * time.Hour

// Watch takes a first picture of dir. sight is asked about each path once,
// parents before children, from several goroutines.
func (g *Gate) Watch(ctx context.Context, dir string, sight func(tree.Path, fs.FileMode, int64) Sight) (*Camera, error) {
	key := "camera " + dir
	c, err := camera.Open(ctx, dir, camera.Options{Sight: sight, Cache: g.Recall(key, cameraMemoAge)})
	if err == nil && c.WorthCaching() {
		g.Remember(key, c.Cache())
	}
	return c, err
}

// Sift returns the files and links beneath dir whose ctime suspect selects, and
// whatever it cannot examine. suspect is called from several goroutines.
func Sift(dir string, suspect func(ctime time.Time) bool) []tree.Path {
	return camera.Sift(dir, suspect)
}
