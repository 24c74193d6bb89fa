package camera

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"pawl/internal/tree"
)

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// A pass brings the picture up to date once. A folder's node belongs to the one
// goroutine that scans it.
type pass struct {
	*Camera
	cancel <-chan struct{}
	first  bool // there is no earlier picture to report changes from
	cache  cache

	scans     errgroup.Group
	unwatched atomic.Bool // some folder could not be marked
	failed    atomic.Bool // something could not be read, but may be next time

	mu      sync.Mutex // guards the camera's aliases too
	changes []tree.Change
	linked  []identity // files that were met under a second name
}

// A place is a folder of the picture, held open.
type place struct {
	folder
	node *node
	path tree.Path
}

func (p *pass) run(where suspects, everything bool) ([]tree.Change, error) {
	root, err := openRoot(filepath.Clean(p.root))
	if err != nil {
		p.behind = true
		if errors.Is(err, fs.ErrPermission) && !p.first {
			return nil, nil
		}
		return nil, fmt.Errorf("open the watched folder %s: %w", p.root, err)
	}
	defer root.close()
	p.scans.SetLimit(2 * runtime.GOMAXPROCS(0))

	if id := root.identify(".", stamp{}); id != p.top.id {
		p.aliases.remove(p.top)
		p.top.id, everything = id, true
		p.aliases.add(p.top)
	}
	if everything {
		p.scan(place{root, p.top, "."})
		_ = p.scans.Wait() // No scan returns an error.
	} else {
		p.revisit(root, where)
		p.revisit(root, p.otherNames())
	}

	if p.unwatched.Load() {
		p.unwatch()
	}
	p.behind = p.failed.Load()
	return net(p.changes), nil
}

// otherNames returns every name of the files that were met under a new one,
// which may have been written through before its folder was watched.
func (p *pass) otherNames() suspects {
	where := suspects{}
	slices.Sort(p.linked)
	for _, id := range slices.Compact(p.linked) {
		for n := range p.aliases.of(id) {
			where.add(n.parent, n.name)
		}
	}
	return where
}

// revisit refreshes the suspects, parents first.
func (p *pass) revisit(root folder, where suspects) {
	depths := make(map[*node]int, len(where))
	for n := range where {
		for up := n; up != nil; up = up.parent {
			depths[n]++
		}
	}
	for _, n := range slices.SortedFunc(maps.Keys(where), func(a, b *node) int { return depths[a] - depths[b] }) {
		if n.sight != Content || n.parent == nil && n != p.top {
			continue
		}
		if open, ok := p.reach(root, n); ok {
			at := place{open, n, n.path()}
			for name := range where[n] {
				p.refresh(at, name, false)
			}
			open.close()
			_ = p.scans.Wait() // No scan returns an error.
		}
	}
}

// reach opens the folder n.
func (p *pass) reach(root folder, n *node) (folder, bool) {
	parent, name := root, "."
	if n != p.top {
		var ok bool
		if parent, ok = p.reach(root, n.parent); !ok {
			return parent, false
		}
		defer parent.close()
		name = n.name
	}
	open, err := parent.enter(name)
	if err != nil {
		p.postpone(n, err)
		p.postpone(cmp.Or(n.parent, n), err) // Either one's mode may be in the way.
	}
	return open, err == nil
}

// postpone leaves n as it was last seen. A new mode or a move will bring a
// notice; after any other error the next look must walk.
func (p *pass) postpone(n *node, err error) {
	n.unsure = true
	if !errors.Is(err, fs.ErrPermission) && !vanished(err) {
		p.failed.Store(true)
	}
}

// scan refreshes all that lies beneath a folder. The mark comes before the
// listing, so that whatever the listing misses brings a notice.
func (p *pass) scan(at place) {
	if p.watch != nil && !p.watch.mark(at.folder, at.node == p.top) {
		p.unwatched.Store(true)
	}
	names, err := at.list()
	if err != nil {
		p.postpone(at.node, err)
		return
	}
	at.node.unsure = false
	present := 0
	for _, name := range names {
		select {
		case <-p.cancel:
			return
		default:
		}
		if p.refresh(at, name, true); at.node.children[name] != nil {
			present++
		}
	}
	if present < len(at.node.children) {
		slices.Sort(names)
		for name := range at.node.children {
			if _, listed := slices.BinarySearch(names, name); !listed {
				p.refresh(at, name, true)
			}
		}
	}
}

// refresh brings one name up to date. It scans a folder that is new or in
// doubt, and any folder if deep is set.
func (p *pass) refresh(at place, name string, deep bool) {
	n := at.node.children[name]
	now, err := at.stat(name)
	if err != nil && !vanished(err) {
		p.postpone(at.node, err)
		return
	}
	if err != nil || !now.isEntry() {
		p.drop(at, n)
		return
	}
	if n == nil || n.stamp != now || n.unsure {
		id := at.identify(name, now)
		before := n.entry()
		if n == nil || n.id != id || n.mode.Type() != now.mode.Type() {
			p.drop(at, n)
			n, before = p.meet(at, name, id, now), tree.Entry{}
		}
		if n.stamp = now; !now.mode.IsDir() {
			p.expose(at, n)
		}
		if after := n.entry(); after != before && !p.first {
			p.mu.Lock()
			p.changes = append(p.changes, tree.Change{Path: join(at.path, name), Before: before, After: after})
			p.mu.Unlock()
		}
	}
	if n.mode.IsDir() && n.sight == Content && (deep || n.unsure) {
		p.descend(at, n)
	}
}

func (p *pass) descend(at place, n *node) {
	open, err := at.enter(n.name)
	if err != nil {
		p.postpone(n, err)
		return
	}
	scan := func() error {
		defer open.close()
		p.scan(place{open, n, join(at.path, n.name)})
		return nil
	}
	if !p.scans.TryGo(scan) {
		_ = scan()
	}
}

// meet adds a node to the picture.
func (p *pass) meet(at place, name string, id identity, now stamp) *node {
	n := &node{name: name, parent: at.node, id: id, unsure: true}
	if p.sight != nil {
		n.sight = p.sight(join(at.path, name), now.mode, now.size)
	}
	if at.node.children == nil {
		at.node.children = map[string]*node{}
	}
	at.node.children[name] = n

	p.mu.Lock()
	defer p.mu.Unlock()
	p.aliases.add(n)
	if n.next != nil && now.mode.IsRegular() {
		p.linked = append(p.linked, id)
	}
	return n
}

// drop takes n, if any, and all beneath it out of the picture.
func (p *pass) drop(at place, n *node) {
	if n == nil {
		return
	}
	delete(at.node.children, n.name)

	p.mu.Lock()
	defer p.mu.Unlock()
	forget := func(path tree.Path, n *node) bool {
		p.changes = append(p.changes, tree.Change{Path: path, Before: n.entry()})
		p.aliases.remove(n)
		n.parent = nil
		return true
	}
	path := join(at.path, n.name)
	forget(path, n)
	n.visit(path, forget)
}

// expose hashes a file or link. Its stamp was taken first, so a write that
// races with the reading leaves the stamp stale, never the hash alone.
func (p *pass) expose(at place, n *node) {
	n.unsure = false
	if n.sight == Content {
		if len(p.cache) > 0 && p.cache.recall(join(at.path, n.name), n) {
			return
		}
		racy := n.racy()
		p.read.Add(n.size + openingCost)
		entry, err := digest(at.folder, n)
		if err == nil {
			n.unsure = racy || entry.Size != n.size
			n.size, n.hash, n.blob = entry.Size, entry.Hash, entry.Blob
			return
		}
		p.postpone(n, err)
	}
	n.hash, n.blob = tree.Sum(n.appendTo([]byte("outline\x00"))), tree.BlobID{}
}

func digest(in folder, n *node) (tree.Entry, error) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	if n.mode&fs.ModeSymlink != 0 {
		target, err := in.readlink(n.name, buffer[:])
		if err != nil {
			return tree.Entry{}, err
		}
		return tree.Digest(n.mode, int64(len(target)), strings.NewReader(target), buffer[:])
	}
	file, err := in.open(n.name)
	if err != nil {
		return tree.Entry{}, err
	}
	defer file.Close()
	return tree.Digest(n.mode, n.size, file, buffer[:])
}

// net sorts changes by path, joins those of one path, and leaves out any that
// come to nothing.
func net(changes []tree.Change) []tree.Change {
	slices.SortStableFunc(changes, func(a, b tree.Change) int { return cmp.Compare(a.Path, b.Path) })
	joined := changes[:0]
	for _, change := range changes {
		if last := len(joined) - 1; last >= 0 && joined[last].Path == change.Path {
			joined[last].After = change.After
		} else {
			joined = append(joined, change)
		}
	}
	return slices.DeleteFunc(joined, func(c tree.Change) bool { return c.Before == c.After })
}
