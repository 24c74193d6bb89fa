package gate

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"pawl/internal/journal"
	"pawl/internal/tree"
)

// Draft is the name under which a workspace file is written before it takes its
// place. There is only one, so the next attempt clears up after a crash.
const Draft = ".pawl-draft"

// A Folder writes beneath one root. It follows no link, so nothing that a role
// has planted can lead it elsewhere.
type Folder struct {
	root    *os.Root
	durable bool // it holds the user's work
}

// Change records the intent to change the user's files in dir, has do change
// them, and stages the outcome.
func (g *Gate) Change(thread *journal.Thread, effect Effect, target, dir string, do func(Folder) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := g.intend(thread, effect, target); err != nil {
		return err
	}
	err = do(Folder{root, true})
	thread.Stage(g.outcome(err))
	return err
}

// Publish has do write in dir, which is made if need be. It is for files that
// pawl can make again, and records nothing.
func Publish(dir string, do func(Folder) error) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return do(Folder{root: root})
}

// FS returns f for reading.
func (f Folder) FS() fs.FS { return f.root.FS() }

// Put makes path a file, a link or a folder, as mode says, in place of whatever
// is there. A link's content is its target.
func (f Folder) Put(path tree.Path, mode fs.FileMode, content []byte) error {
	if mode.IsDir() {
		if err := f.makeWay(path); err != nil {
			return err
		}
		return f.root.Chmod(string(path), mode)
	}
	if err := f.makeWay(path.Dir()); err != nil {
		return err
	}
	draft := filepath.Join(string(path.Dir()), Draft)
	if f.durable {
		_ = f.root.RemoveAll(draft) // If it stays, the write fails and says why.
	} else {
		draft += rand.Text()
	}
	err := f.write(draft, mode, content)
	if info, _ := f.root.Lstat(string(path)); err == nil && info != nil && info.IsDir() {
		err = f.root.RemoveAll(string(path))
	}
	if err == nil {
		err = f.root.Rename(draft, string(path))
	}
	if err != nil {
		_ = f.root.Remove(draft)
	}
	return err
}

func (f Folder) write(name string, mode fs.FileMode, content []byte) error {
	if mode&fs.ModeSymlink != 0 {
		return f.root.Symlink(string(content), name)
	}
	file, err := f.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.Write(content); err == nil && f.durable {
		err = file.Sync()
	}
	return errors.Join(err, file.Chmod(mode), file.Close())
}

// makeWay makes dir and its ancestors real folders that their owner can write in.
func (f Folder) makeWay(dir tree.Path) error {
	if dir == "." {
		return nil
	}
	if err := f.makeWay(dir.Dir()); err != nil {
		return err
	}
	switch info, err := f.root.Lstat(string(dir)); {
	case err != nil:
	case !info.IsDir():
		if err := f.root.Remove(string(dir)); err != nil {
			return err
		}
	case info.Mode()&0o700 != 0o700:
		return f.root.Chmod(string(dir), info.Mode()|0o700)
	default:
		return nil
	}
	if err := f.root.Mkdir(string(dir), 0o777); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// reaches reports whether real folders lead to path.
func (f Folder) reaches(path tree.Path) bool {
	for dir := path.Dir(); dir != "."; dir = dir.Dir() {
		if info, err := f.root.Lstat(string(dir)); err != nil || !info.IsDir() {
			return false
		}
	}
	return true
}

// Remove removes path unless it is a folder that holds something.
func (f Folder) Remove(path tree.Path) error {
	if !f.reaches(path) {
		return nil
	}
	if err := f.root.Remove(string(path)); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTEMPTY) {
		return err
	}
	return nil
}

// RemoveAll removes path and all beneath it.
func (f Folder) RemoveAll(path tree.Path) error {
	if !f.reaches(path) {
		return nil
	}
	return f.root.RemoveAll(string(path))
}

// Touch makes a regular file look newly written, so that no build takes an
// older product for its own.
func (f Folder) Touch(path tree.Path) error {
	now := time.Now()
	return f.root.Chtimes(string(path), now, now)
}
