package supervisor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// guards are the read-only binds and masks of the namespaces back end. The
// kernel drops one when the host replaces its path, so mend looks at them all
// before each command.
type guards struct {
	*plan
	all   []guard
	holes []string

	// The attic is a tmpfs beneath /proc, out of any command's reach. It holds
	// what masks show, and the mounts that pin.
	attic       tree
	atticDevice uint64
	atticNames  int
	pinned      map[fileID]bool
}

type guard struct {
	path string
	mask bool
}

type fileID struct{ device, inode uint64 }

func idOf(st *unix.Stat_t) fileID { return fileID{st.Dev, st.Ino} }

const (
	shutFile   = "file"
	shutFolder = "folder"
)

func newGuards(p *plan, attic tree, holes []string) (*guards, error) {
	g := &guards{plan: p, attic: attic, holes: slices.Concat(holes, p.Reveal), pinned: map[fileID]bool{}}
	slices.SortFunc(g.holes, outerFirst)
	var st unix.Stat_t
	if err := errors.Join(unix.Fstat(int(attic), &st), g.furnish()); err != nil {
		return nil, err
	}
	g.atticDevice = st.Dev
	for i, path := range slices.Concat(p.Masks, p.ReadOnly) {
		g.all = append(g.all, guard{path: filepath.Clean(path), mask: i < len(p.Masks)})
	}
	slices.SortStableFunc(g.all, func(a, b guard) int { return outerFirst(a.path, b.path) })
	// Pins come first, while there are few mounts for them to copy.
	for _, guard := range g.all {
		if err := g.pinTrail(guard.path); err != nil {
			return nil, err
		}
	}
	_, err := g.mend()
	return g, err
}

// furnish makes the file and the folder that most masks show.
func (g *guards) furnish() error {
	err := errors.Join(mountPoint(g.inAttic(shutFile), false, 0), mountPoint(g.inAttic(shutFolder), true, 0))
	if err == nil && g.keep != 0 {
		// No mode stops these commands, but a device on an inert mount does.
		err = bind(unix.AT_FDCWD, "/dev/null", g.inAttic(shutFile), inert)
	}
	return err
}

func (g *guards) inAttic(name string) string { return handlePath(int(g.attic)) + "/" + name }

func (g *guards) newName() string {
	g.atticNames++
	return "guard-" + strconv.Itoa(g.atticNames)
}

// rules closes what a read-only mount leaves open: FIFOs and unix sockets.
func (g *guards) rules() (*ruleset, error) {
	r, err := newRuleset(g.abi, writeRights, 0)
	if err != nil {
		return nil, err
	}
	for _, path := range append([]string{"/dev"}, g.writable...) {
		r.allow(path, writeRights)
	}
	return r, r.err
}

func (g *guards) mend() (bool, error) {
	for _, guard := range g.all {
		if g.holds(guard) {
			continue
		}
		err := g.pinTrail(guard.path)
		if path := resolve(guard.path); err == nil && guard.mask {
			err = g.mask(path)
		} else if err == nil {
			err = bind(unix.AT_FDCWD, path, path, inert)
		}
		if err != nil && !g.holds(guard) {
			return false, fmt.Errorf("protect %s: %w", guard.path, err)
		}
	}
	return false, nil
}

// holds reports whether nothing is left to do for a guard. What the supervisor
// cannot find, a command cannot either.
func (g *guards) holds(guard guard) bool {
	if !guard.mask {
		return !onWritableMount(guard.path)
	}
	var st unix.Stat_t
	if unix.Stat(guard.path, &st) != nil || st.Dev == g.atticDevice {
		return true
	}
	kind := st.Mode & unix.S_IFMT
	return kind == unix.S_IFCHR || kind == unix.S_IFDIR && st.Nlink == 0
}

func onWritableMount(path string) bool {
	var st unix.Statfs_t
	return unix.Statfs(path, &st) == nil && st.Flags&unix.ST_RDONLY == 0
}

// mask covers a resolved path with something that cannot be opened.
func (g *guards) mask(path string) error {
	holes := slices.DeleteFunc(allBeneath(path, g.holes), func(hole string) bool { return !exists(hole) })
	switch {
	case path == "/":
		return errors.New("it leads to /")
	case !isFolder(path):
		return bind(int(g.attic), shutFile, path, inert)
	case len(holes) == 0:
		return bind(int(g.attic), shutFolder, path, inert)
	}
	covered, err := openExactly(unix.AT_FDCWD, path)
	if err != nil {
		return err
	}
	defer unix.Close(covered)

	// The cover has a trail to each hole that can be followed but not listed.
	// The folder's other entries get stand-ins, to be denied and not missing.
	cover := g.newName()
	for _, hole := range holes {
		err = errors.Join(err, mountPoint(g.inAttic(cover+hole[len(path):]), isFolder(hole), 0o111))
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		err = errors.Join(err, mountPoint(g.inAttic(cover+"/"+entry.Name()), entry.IsDir(), 0))
	}
	if err == nil {
		err = bind(int(g.attic), cover, path, inert)
	}
	for i, hole := range holes {
		if err == nil && !withinAny(hole, holes[:i]) {
			err = bind(covered, hole[len(path)+1:], hole, 0)
		}
	}
	return err
}

// pinTrail keeps commands from moving a guarded path away with a folder above
// it, or from replacing a symlink that leads to it.
func (g *guards) pinTrail(path string) error {
	if !exists(path) {
		return nil
	}
	target := resolve(path)
	trails := []string{filepath.Dir(target)}
	if target != path {
		trails = append(trails, path)
	}
	for _, trail := range trails {
		for ; trail != "/"; trail = filepath.Dir(trail) {
			if !onWritableMount(filepath.Dir(trail)) || slices.Contains(g.writable, trail) {
				continue
			}
			if err := g.pin(trail); err != nil {
				return fmt.Errorf("pin %s: %w", trail, err)
			}
		}
	}
	return nil
}

// pin makes path a mount point, which nobody in the namespace can rename or
// remove. It does so in the attic, on a second view of the same entry: a mount
// at path itself would make each rename across it fail with EXDEV.
func (g *guards) pin(path string) error {
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); err != nil || g.pinned[idOf(&st)] {
		return err
	}
	place := g.inAttic(g.newName())
	if err := mountPoint(place, st.Mode&unix.S_IFMT == unix.S_IFDIR, 0); err != nil {
		return err
	}
	for range 2 {
		fd, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_SYMLINK_NOFOLLOW)
		if err != nil {
			return err
		}
		err = tree(fd).attach(place)
		tree(fd).close()
		if err != nil {
			return err
		}
	}
	g.pinned[idOf(&st)] = true
	return nil
}
