package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// devices are those that commands can open, besides terminals of their own.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

// A layout is the file system of the namespaces back end in the making: the
// host's, read-only, with layers on top. Every layer is taken from the host
// before any is attached, so they can nest in whatever way their paths do.
type layout struct {
	*plan
	layers []layer
	holes  []string // the paths that show through a mask above them
}

type layer struct {
	path string
	kind layerKind
	tree tree   // without one, the layer is an empty file or a symlink
	link string // the symlink's target
}

type layerKind int

const (
	hostLayer    layerKind = iota // a part of the host
	cacheLayer                    // a part of the host that takes new folders privately
	blankLayer                    // read-only, and empty but for other layers
	privateLayer                  // writable, and empty but for other layers
	mirrorLayer                   // read-only, with the host's entries and room for other layers
)

// buildMounts builds the namespaces back end.
func buildMounts(p *plan) (*guards, error) {
	attic, proc, err := enterNamespaces(p.setup)
	if err != nil {
		return nil, unavailable(err)
	}
	l := &layout{plan: p}
	for _, step := range []func() error{l.addWorkspace, l.addCopy, l.addWritable, l.addCaches, l.addDevices, l.addHidden, l.addShown, l.addMirrors} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: inert}); err != nil {
		return nil, unavailable(fmt.Errorf("make / read-only: %w", err))
	}
	// All of /proc is read-only: root needs no capability to write to its files.
	if err := errors.Join(attic.attach("/proc"), proc.seal(), proc.attach("/proc")); err != nil {
		return nil, unavailable(err)
	}
	proc.close()
	if err := l.attach(); err != nil {
		return nil, err
	}
	holds := &p.site.Protections
	holds.ReadOnly, holds.Network, holds.Processes = true, true, true
	return newGuards(p, attic, l.holes)
}

// enterNamespaces does the steps that a host may refuse after it allowed the clone.
func enterNamespaces(setup *Setup) (attic, proc tree, err error) {
	if err := setup.proveInit(); err != nil {
		return noTree, noTree, err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return noTree, noTree, fmt.Errorf("make the mounts private: %w", err)
	}
	if err := raiseLoopback(); err != nil {
		return noTree, noTree, fmt.Errorf("bring up the loopback: %w", err)
	}
	if attic, err = newTree("tmpfs"); err == nil {
		proc, err = newTree("proc")
	}
	return attic, proc, err
}

// addHost shows the host's source at path.
func (l *layout) addHost(path, source string, kind layerKind, attributes uint64) error {
	t, err := cloneTree(unix.AT_FDCWD, source, attributes)
	l.layers = append(l.layers, layer{path: path, kind: kind, tree: t})
	return err
}

// addNew puts a new file system at path.
func (l *layout) addNew(path string, kind layerKind, fsType string, options ...string) error {
	t, err := newTree(fsType, options...)
	l.layers = append(l.layers, layer{path: path, kind: kind, tree: t})
	return err
}

// addHole makes source writable at path.
func (l *layout) addHole(path, source string, kind layerKind) error {
	l.writable, l.holes = append(l.writable, path), append(l.holes, path)
	return l.addHost(path, source, kind, 0)
}

// addOverlay reports whether it could put a writable overlay at path.
func (l *layout) addOverlay(path string, kind layerKind, upper string, lowers ...string) bool {
	work := l.scratch(workFolder, filepath.Base(upper))
	if errors.Join(os.MkdirAll(upper, 0o700), os.MkdirAll(work, 0o700)) != nil {
		return false
	}
	t, err := newOverlay(l.setup.Way, upper, work, lowers...)
	if err == nil {
		l.layers = append(l.layers, layer{path: path, kind: kind, tree: t})
		l.writable = append(l.writable, path)
	}
	return err == nil
}

func (l *layout) addWorkspace() error {
	if !l.View {
		return l.addHole(l.Workspace, l.Workspace, hostLayer)
	}
	var st unix.Stat_t
	if err := unix.Stat(l.Workspace, &st); err != nil {
		return err
	}
	// An overlay cannot copy up a file whose owner the user namespace does not map.
	mapped := l.setup.Way == Privileged || int(st.Uid) == os.Geteuid() && int(st.Gid) == os.Getegid()
	upper := l.scratch(viewFolder)
	if mapped && !holdsMounts(l.Workspace) && l.addOverlay(l.Workspace, hostLayer, upper, l.Workspace) {
		l.holes = append(l.holes, l.Workspace)
		return unix.Chmod(upper, st.Mode&0o7777)
	}
	if err := l.copyFolder(l.Workspace, upper); err != nil {
		return err
	}
	return l.addHole(l.Workspace, upper, hostLayer)
}

func (l *layout) addCopy() error {
	if l.Copy == "" {
		return nil
	}
	l.site.Copy, l.site.HostCopy = l.Copy, l.scratch(viewFolder)
	if err := l.copyFolder(l.Copy, l.site.HostCopy); err != nil {
		return err
	}
	l.holes = append(l.holes, l.Copy)
	return l.addHost(l.Copy, l.site.HostCopy, hostLayer, inert)
}

func (l *layout) addWritable() error {
	for i, path := range l.Write {
		if withinAny(path, l.Write[:i]) {
			l.holes = append(l.holes, path) // a mount of its own would only hinder renames
		} else if err := l.addHole(path, path, hostLayer); err != nil {
			return err
		}
	}
	temp := resolve("/tmp")
	if !slices.Contains(l.hidden, temp) {
		temp = l.scratch(TempFolder)
	}
	l.setTemp(temp)
	return l.addHole(temp, l.scratch(TempFolder), privateLayer)
}

func (l *layout) addCaches() error {
	for _, c := range l.Caches {
		if slices.Contains(l.writable, c.Path) || withinAny(c.Path, l.masked) {
			continue
		}
		private, lowers := l.cacheLayers(c)
		if len(lowers) > 0 && within(resolve(l.Seed), c.Path) {
			// overlayfs refuses a lower layer inside another, so the seed has to lie in the upper one.
			if err := sow(lowers[0], private); err != nil {
				return err
			}
			lowers = nil
		}
		if exists(c.Path) {
			lowers = append(lowers, c.Path)
		}
		parent := nearestExisting(c.Path)
		switch {
		case parent == "/" || unix.Access(parent+"/.", unix.R_OK) != nil: // no room can be made there
		case len(lowers) == 0:
			l.writable = append(l.writable, c.Path)
			if err := errors.Join(os.MkdirAll(private, 0o700), l.addHost(c.Path, private, cacheLayer, 0)); err != nil {
				return err
			}
			continue
		case l.addOverlay(c.Path, cacheLayer, private, lowers...):
			continue
		}
		moved, err := l.redirect(c)
		if err == nil && moved != "" {
			err = l.addHole(moved, moved, hostLayer)
		}
		if err != nil {
			return err
		}
		l.shown = append(l.shown, c.Path)
	}
	return nil
}

func nearestExisting(path string) string {
	for !exists(path) {
		path = filepath.Dir(path)
	}
	return path
}

func (l *layout) addDevices() error {
	errs := []error{
		l.addNew("/dev", blankLayer, "tmpfs", "mode=755"),
		l.addNew("/dev/pts", hostLayer, "devpts", "ptmxmode=666"),
	}
	if !withinAny("/dev/shm", l.writable) {
		shm := []string{"mode=1777"}
		if l.MaxMemory > 0 {
			shm = append(shm, "size="+strconv.FormatInt(l.MaxMemory, 10))
		}
		errs = append(errs, l.addNew("/dev/shm", privateLayer, "tmpfs", shm...))
		l.writable = append(l.writable, "/dev/shm")
	}
	for _, path := range devices {
		if exists(path) {
			errs = append(errs, l.addHost(path, path, hostLayer, unix.MOUNT_ATTR_RDONLY))
		}
	}
	for _, link := range [][2]string{
		{"ptmx", "pts/ptmx"}, {"fd", "/proc/self/fd"}, {"stdin", "fd/0"}, {"stdout", "fd/1"}, {"stderr", "fd/2"},
	} {
		l.layers = append(l.layers, layer{path: "/dev/" + link[0], tree: noTree, link: link[1]})
	}
	if err := errors.Join(errs...); err != nil {
		return unavailable(err)
	}
	return nil
}

func (l *layout) addHidden() error {
	for i, path := range l.hidden {
		if path == l.site.Temp || withinAny(path, l.hidden[:i]) {
			continue
		}
		if err := l.addNew(path, blankLayer, "tmpfs", "mode=755"); err != nil {
			return err
		}
	}
	return nil
}

// above returns the innermost layer that holds path, or the host's root.
func (l *layout) above(path string) layer {
	inner := layer{path: "/"}
	for _, c := range l.layers {
		if within(path, c.path) && len(c.path) >= len(inner.path) {
			inner = c
		}
	}
	return inner
}

// addShown brings back what the blank and private layers must not hide. Masks
// are among that, so that they deny wherever they lie.
func (l *layout) addShown() error {
	paths := slices.Concat(l.shown, resolveAll(l.shown), l.masked)
	slices.SortFunc(paths, outerFirst)
	for _, path := range paths {
		over := l.above(path)
		if over.path == path || over.kind != blankLayer && over.kind != privateLayer || !exists(path) {
			continue
		}
		switch target := resolve(path); {
		case target != path:
			l.layers = append(l.layers, layer{path: path, tree: noTree, link: target})
		case l.isMaskedFile(path):
			l.layers = append(l.layers, layer{path: path, tree: noTree})
		default:
			if err := l.addHost(path, path, hostLayer, inert); err != nil {
				return err
			}
		}
	}
	// The folders that lead to a layer are not the cage's to write in.
	for _, c := range l.layers {
		if over := l.above(filepath.Dir(c.path)); over.kind == privateLayer && over.path != filepath.Dir(c.path) {
			first, _, _ := strings.Cut(c.path[len(over.path)+1:], "/")
			if err := l.addNew(filepath.Join(over.path, first), blankLayer, "tmpfs", "mode=755"); err != nil {
				return err
			}
		}
	}
	return nil
}

// isMaskedFile reports whether path needs a stand-in where others get a bind. A
// bind would keep the secret when the host replaces the file and so lifts its mask.
func (l *layout) isMaskedFile(path string) bool {
	return slices.Contains(l.masked, path) && !isFolder(path)
}

// addMirrors makes room for the caches that the host does not have.
func (l *layout) addMirrors() error {
	for _, c := range l.layers {
		if c.kind != cacheLayer || exists(c.path) {
			continue
		}
		parent := nearestExisting(c.path)
		if over := l.above(parent); over.kind == hostLayer || over.kind == mirrorLayer && over.path != parent {
			if err := l.addNew(parent, mirrorLayer, "tmpfs", "mode=755"); err != nil {
				return err
			}
		}
	}
	return nil
}

// attach mounts the layers. The host is read-only by now, so only the cage's
// own file systems can gain mount points.
func (l *layout) attach() error {
	slices.SortStableFunc(l.layers, func(a, b layer) int { return outerFirst(a.path, b.path) })
	for _, c := range l.layers {
		var err error
		switch {
		case c.link != "":
			if err = os.MkdirAll(filepath.Dir(c.path), 0o755); err == nil {
				err = os.Symlink(c.link, c.path)
			}
		case c.tree == noTree:
			err = mountPoint(c.path, false, 0o755)
		case c.kind == mirrorLayer:
			err = l.mirror(c)
		default:
			if err = mountPoint(c.path, c.tree.isFolder(), 0o755); err == nil {
				err = c.tree.attach(c.path)
			}
		}
		if err != nil {
			return err
		}
	}
	for _, c := range l.layers {
		if c.kind == blankLayer || c.kind == mirrorLayer {
			if err := c.tree.seal(); err != nil {
				return err
			}
		}
		c.tree.close()
	}
	return nil
}

// mirror attaches c and fills it with the entries of the folder that it covers.
func (l *layout) mirror(c layer) error {
	covered, err := os.Open(c.path)
	if err != nil {
		return err
	}
	defer covered.Close()
	entries, err := covered.ReadDir(0)
	if err = errors.Join(err, c.tree.attach(c.path)); err != nil {
		return err
	}
	from := int(covered.Fd())
	for _, entry := range entries {
		path := filepath.Join(c.path, entry.Name())
		if entry.Type() == fs.ModeSymlink {
			var target string
			if target, err = os.Readlink(filepath.Join(handlePath(from), entry.Name())); err == nil {
				err = os.Symlink(target, path)
			}
		} else if err = mountPoint(path, entry.IsDir(), 0o755); err == nil && !l.isMaskedFile(path) {
			err = bind(from, entry.Name(), path, 0)
		}
		// An entry may have gone, or be another user's FUSE mount.
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}
