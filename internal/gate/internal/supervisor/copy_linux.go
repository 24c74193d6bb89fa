package supervisor

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// copyFolder makes view a copy of original, without what is masked.
func (p *plan) copyFolder(original, view string) error {
	p.site.Protections.Overlay = false
	inSight := p.View && p.setup.Way == Subreaper // commands can still read the original
	if err := os.MkdirAll(view, 0o700); err != nil {
		return err
	}
	err := copyTree(original, view, func(source, target string) (bool, error) {
		masked := slices.Contains(p.masked, source)
		switch {
		case masked && len(allBeneath(source, p.Reveal)) == 0:
			return true, mountPoint(target, isFolder(source), 0)
		case withinAny(source, allBeneath(original, p.masked)) && !p.leadsToRevealed(source):
			return true, nil
		case p.Copy != "" && isShut(source):
			return true, nil // pawl could not see what was written in it, although a supervisor can
		case inSight && strings.HasSuffix(source, "/.git/objects"):
			return true, os.Symlink(source, target) // the bulk of a repository
		}
		return false, nil
	})
	if err != nil {
		return fmt.Errorf("copy %s: %w", original, err)
	}
	return nil
}

// copyAside is copyFolder for a copy that cannot be mounted over its original.
// It links the original's neighbours, so that "../library" leads there.
func (p *plan) copyAside(original string) (view string, _ error) {
	const crowd = 1000 // entries, beyond which a folder is hardly part of a project
	view = p.scratch(viewFolder, original)
	if err := p.copyFolder(original, view); err != nil {
		return "", err
	}
	for folder := filepath.Dir(original); folder != "/" && !slices.Contains(p.hidden, folder); folder = filepath.Dir(folder) {
		if entries, _ := names(folder); len(entries) <= crowd {
			for _, name := range entries {
				_ = os.Symlink(filepath.Join(folder, name), p.scratch(viewFolder, folder, name)) // the trail to the copy is there already
			}
		}
	}
	return view, nil
}

// isShut reports whether path is a folder that its owner cannot list or enter.
func isShut(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir() && info.Mode()&0o500 != 0o500
}

func (p *plan) leadsToRevealed(path string) bool {
	return slices.ContainsFunc(p.Reveal, func(revealed string) bool {
		return within(revealed, path) || within(path, revealed) && withinAny(revealed, p.masked)
	})
}

// copyTree copies the files, folders and symlinks in source, with their modes
// and times, into the folder target. It leaves out what it may not read, and
// the entries that special, if not nil, says it has handled.
func copyTree(source, target string, special func(source, target string) (handled bool, err error)) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		from, to := filepath.Join(source, entry.Name()), filepath.Join(target, entry.Name())
		handled := false
		if special != nil {
			handled, err = special(from, to)
		}
		switch {
		case handled:
		case entry.IsDir():
			if err = os.Mkdir(to, 0o700); err == nil {
				err = copyTree(from, to, special)
			}
		case entry.Type() == fs.ModeSymlink:
			var link string
			if link, err = os.Readlink(from); err == nil {
				err = os.Symlink(link, to)
			}
		case entry.Type().IsRegular():
			err = copyFile(from, to)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return stamp(target, info)
}

func copyFile(source, target string) error {
	from, err := os.OpenFile(source, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close(), stamp(target, info))
}

func stamp(path string, like fs.FileInfo) error {
	return errors.Join(os.Chmod(path, like.Mode().Perm()), os.Chtimes(path, time.Time{}, like.ModTime()))
}
