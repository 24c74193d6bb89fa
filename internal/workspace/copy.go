package workspace

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/gate"
	"pawl/internal/policy"
	"pawl/internal/toolchain"
	"pawl/internal/tree"
)

// A copier fills the copy of an isolated run. What is secret or too large
// becomes a link to the original.
type copier struct {
	*survey
	from, to string
	folder   gate.Folder
	lent     []tree.Path // see Baseline.Lent
}

// copyWorkspace copies the surveyed workspace without its build folders, and
// returns the paths of the original that the copy has to read.
func (s *survey) copyWorkspace() (lent []tree.Path, err error) {
	g := s.w.gate
	c := &copier{survey: s, from: g.Workspace}
	if err := DiscardCopy(g.Places, g.Run); err != nil { // of a process that died before its baseline
		return nil, err
	}
	if err := gate.Publish(CopyDir(g.Places, g.Run), func(gate.Folder) error { return nil }); err != nil {
		return nil, err
	}
	if c.to, err = copyOf(g); err != nil {
		return nil, err
	}
	err = gate.Publish(c.to, func(f gate.Folder) error {
		c.folder = f
		for _, it := range s.w.manifest {
			if err := c.item(it); err != nil {
				return err
			}
		}
		return c.repository()
	})
	return c.lent, err
}

// item copies, links or leaves out one path. The camera does not enter a
// dependency folder, so that is walked here.
func (c *copier) item(it item) error {
	source := filepath.Join(c.from, string(it.Path))
	switch {
	case it.Standing == Secret:
		return c.link(it.Path)
	case slices.ContainsFunc(c.w.gate.Masks, func(mask string) bool { return policy.Within(source, mask) }):
		return nil
	case it.Standing == Bulky, it.Standing.isSourceOrIgnored() && it.IsFile() && !c.w.canKeep(it):
		c.lent = append(c.lent, it.Path)
		return c.link(it.Path)
	case it.Standing.isSourceOrIgnored():
		return c.copy(it.Path, it.Mode, it.Size, false)
	case !it.Mode.IsDir() || !toolchain.Dependencies(it.Path.Base()) && !exists(filepath.Join(source, "pyvenv.cfg")):
		return nil
	}
	c.lent = append(c.lent, it.Path)
	return filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		info, statErr := os.Lstat(path)
		switch rel := relative(c.from, path); {
		case err != nil || statErr != nil || info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
			return nil //nolint:nilerr // What cannot be read is of no use to the original either.
		case info.Size() > c.w.gate.Limits.SnapshotFile:
			return c.link(rel)
		default:
			return c.copy(rel, info.Mode(), info.Size(), holdsOwnPath(rel, entry))
		}
	})
}

// holdsOwnPath reports whether installers write absolute paths into such a
// file: a link, a launcher, or Python's pointer to an editable install.
func holdsOwnPath(path tree.Path, entry fs.DirEntry) bool {
	name := entry.Name()
	return entry.Type() == fs.ModeSymlink || slices.Contains([]string{"bin", ".bin"}, path.Dir().Base()) ||
		strings.HasPrefix(name, "__editable__") || slices.Contains([]string{".pth", ".egg-link"}, filepath.Ext(name))
}

func (c *copier) link(path tree.Path) error {
	return c.folder.Put(path, fs.ModeSymlink, []byte(filepath.Join(c.from, string(path))))
}

// copy copies one path. With relocate, the original's path is replaced by the
// copy's in its content.
func (c *copier) copy(path tree.Path, mode fs.FileMode, size int64, relocate bool) error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	if mode.IsDir() {
		return c.folder.Put(path, mode|0o700, nil)
	}
	content, err := readAll(c.from, path, mode, size+1)
	if err == nil && int64(len(content)) > size { // The user has just saved it.
		var f file
		f, err = readFile(c.from, path, c.w.gate.Limits.SnapshotFile)
		content = f.content
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	if relocate && !isBinary(content) {
		content = bytes.ReplaceAll(content, []byte(c.from), []byte(c.to))
	}
	return c.folder.Put(path, mode, content)
}

// repository lets git read the original's history and index from the copy.
func (c *copier) repository() error {
	if c.top != c.from {
		return nil
	}
	for _, dir := range c.gitDirs {
		c.lent = append(c.lent, relative(c.from, dir))
	}
	return c.folder.Put(".git", 0o644, []byte("gitdir: "+c.gitDirs[0]+"\n"))
}
