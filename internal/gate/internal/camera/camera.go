// Package camera sees every change in a folder, by content.
//
// It keeps a picture of the tree and never believes an event: fanotify only
// says where to look again. Where it cannot (a full queue, the mark limit, a
// file system without handles, another OS), every path is compared by stat,
// whose ctime no writer can put back. A file is read again while its ctime is
// so recent that a second write could share it.
//
// Folders are opened one name at a time and links are never followed, so
// nothing outside the root is read. What an unreadable folder held stays in the
// picture, as last seen, until it can be read again.
//
// The kernel reports nothing about a mount, a write by another machine, or a
// write through a hard link in a folder that is not watched: one outside the
// tree, one not entered, or one that lost the link before it was first seen.
// Look misses those and Walk does not. A write through a shared mapping may
// leave no trace even in stat, which is why Look is told of mappings.
package camera

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"pawl/internal/tree"
)

// A Sight is how closely the camera looks at one path.
type Sight uint8

const (
	// Content hashes a file and enters a folder.
	Content Sight = iota
	// Outline reports a folder without entering it, and a file without opening
	// it: Hash stands for its size, inode and times, and Blob is zero.
	Outline
	// Blind reports nothing at or beneath the path.
	Blind
)

// Options adjust what a camera sees, and how.
type Options struct {
	// Sight is asked once for each path when it is first met, and again if it is
	// re-created: parents before children, from several goroutines at once. size
	// is 0 for a folder. Nil means Content everywhere.
	Sight func(path tree.Path, mode fs.FileMode, size int64) Sight
	// Cache is what an earlier camera's Cache returned. One that is damaged, or
	// of another root, is ignored.
	Cache []byte
	// WalkOnly does without fanotify.
	WalkOnly bool
}

// A Camera holds the picture of one folder. It is not safe for concurrent use.
type Camera struct {
	root    string // canonical, with a separator at the end
	sight   func(tree.Path, fs.FileMode, int64) Sight
	top     *node
	aliases aliases
	watch   *watch       // nil where every look is a walk
	mapped  []string     // relative paths that were mapped at the last Look
	read    atomic.Int64 // bytes that no cache has spared it, and a page for each file
	behind  bool         // the last pass left work that no event will ask for again
}

// Open takes the first picture of root. ctx bounds that alone.
func Open(ctx context.Context, root string, options Options) (*Camera, error) {
	root, err := filepath.Abs(root)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, fmt.Errorf("find the folder to watch: %w", err)
	}
	const separator = string(filepath.Separator)
	c := &Camera{
		root:    strings.TrimSuffix(root, separator) + separator,
		sight:   options.Sight,
		top:     &node{stamp: stamp{mode: fs.ModeDir}},
		aliases: aliases{},
	}
	if !options.WalkOnly {
		c.watch = newWatch()
	}
	first := &pass{Camera: c, cancel: ctx.Done(), first: true, cache: openCache(c.root, options.Cache)}
	if _, err = first.run(nil, true); err == nil {
		err = ctx.Err()
	}
	if err != nil {
		c.unwatch()
		return nil, err
	}
	return c, nil
}

// Files yields every entry beneath the root as of the last Look or Walk, in any order.
func (c *Camera) Files() iter.Seq2[tree.Path, tree.Entry] {
	return func(yield func(tree.Path, tree.Entry) bool) {
		for path, n := range c.top.beneath(".") {
			if n.sight != Blind && !yield(path, n.entry()) {
				return
			}
		}
	}
}

// Entry returns what was at path at the last Look or Walk.
func (c *Camera) Entry(path tree.Path) tree.Entry { return c.top.find(string(path)).entry() }

// Look returns the changes since the last Look or Walk, sorted by path. mapped
// holds the absolute paths that live processes have mapped shared. It fails
// only if the root is gone, and then loses no change.
func (c *Camera) Look(mapped []string) ([]tree.Change, error) {
	before := c.mapped
	c.mapped = nil
	for _, path := range mapped {
		if inside, ok := strings.CutPrefix(path, c.root); ok {
			c.mapped = append(c.mapped, filepath.ToSlash(inside))
		}
	}
	return c.update(before, false)
}

// Walk is Look with the last word: it compares every path, whatever the kernel
// has reported. Call it before a fingerprint is used as evidence.
func (c *Camera) Walk() ([]tree.Change, error) { return c.update(nil, true) }

func (c *Camera) update(wasMapped []string, everything bool) ([]tree.Change, error) {
	notices, complete := c.watch.drain()
	everything = everything || !complete || c.behind
	if !everything && len(notices)+len(wasMapped)+len(c.mapped) == 0 {
		return nil, nil
	}
	where, files := suspects{}, map[identity]bool{}
	for _, notice := range notices {
		everything = !c.place(notice, where) || everything
		files[notice.file] = true
	}
	for _, path := range slices.Concat(wasMapped, c.mapped) {
		if n := c.top.find(path); n != nil {
			files[n.id] = true
		}
	}
	for id := range files {
		for n := range c.aliases.of(id) {
			if n.mode.IsRegular() {
				n.unsure = true
				where.add(n.parent, n.name)
			}
		}
	}
	return (&pass{Camera: c}).run(where, everything)
}

// place adds the names that a notice is about to where. It reports false if
// the notice is about the root, or a folder that is not in the picture.
func (c *Camera) place(notice notice, where suspects) (placed bool) {
	for folder := range c.aliases.of(notice.folder) {
		switch {
		case notice.name != ".":
			if n := folder.children[notice.name]; n != nil {
				n.unsure = true
			}
			where.add(folder, notice.name)
		case folder == c.top:
			return false
		default:
			where.add(folder.parent, folder.name)
		}
		placed = true
	}
	return placed
}

// Escapes returns, sorted, the regular files that have more hard links than
// the camera can see. A link made outside the tree shows after the next Walk.
func (c *Camera) Escapes() []tree.Path {
	type inode struct{ device, number uint64 }
	linked := map[inode][]*node{}
	for id := range c.aliases {
		for n := range c.aliases.of(id) {
			if n.links > 1 && n.mode.IsRegular() && n.sight != Blind {
				key := inode{n.device, n.inode}
				linked[key] = append(linked[key], n)
			}
		}
	}
	var paths []tree.Path
	for _, names := range linked {
		for _, n := range names {
			if int(n.links) > len(names) {
				paths = append(paths, n.path())
			}
		}
	}
	slices.Sort(paths)
	return paths
}

// Watching reports whether the kernel says where to look. If not, every Look is
// a walk.
func (c *Camera) Watching() bool { return c.watch != nil }

// Close stops watching, without waiting for the kernel. The picture stays readable.
func (c *Camera) Close() error {
	c.unwatch()
	return nil
}

func (c *Camera) unwatch() {
	if c.watch != nil {
		c.watch.close()
		c.watch = nil
	}
}

// A notice is the kernel's word that something happened to a name in a folder.
type notice struct {
	folder identity
	name   string   // "." for the folder itself
	file   identity // what the name led to, or zero
}
