//go:build unix

package camera

import (
	"errors"
	"io"
	"io/fs"

	"golang.org/x/sys/unix"
)

// A folder is an open directory. Its methods take one name and follow no link.
type folder int

func openRoot(path string) (folder, error) { return folder(unix.AT_FDCWD).enter(path) }

func (f folder) close() { _ = unix.Close(int(f)) }

func (f folder) enter(name string) (folder, error) {
	fd, err := f.openat(name, unix.O_DIRECTORY)
	return folder(fd), err
}

func (f folder) openat(name string, flags int) (int, error) {
	return uninterrupted(func() (int, error) {
		return unix.Openat(int(f), name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	})
}

// list returns the folder's names. It works once.
func (f folder) list() (names []string, err error) {
	var buffer [8 << 10]byte
	for {
		n, err := uninterrupted(func() (int, error) { return unix.ReadDirent(int(f), buffer[:]) })
		if n <= 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

//nolint:unconvert // The fields' types differ from system to system.
func (f folder) stat(name string) (stamp, error) {
	var st unix.Stat_t
	_, err := uninterrupted(func() (int, error) { return 0, unix.Fstatat(int(f), name, &st, unix.AT_SYMLINK_NOFOLLOW) })
	s := stamp{
		device: uint64(st.Dev), inode: st.Ino, links: uint32(st.Nlink),
		size: st.Size, mtime: st.Mtim.Nano(), ctime: st.Ctim.Nano(),
		mode: fs.FileMode(st.Mode).Perm(),
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFLNK:
		s.mode |= fs.ModeSymlink
	case unix.S_IFDIR:
		s.mode, s.size = s.mode|fs.ModeDir, 0
	default:
		s.mode |= fs.ModeIrregular
	}
	return s, err
}

func (f folder) readlink(name string, buffer []byte) (string, error) {
	n, err := uninterrupted(func() (int, error) { return unix.Readlinkat(int(f), name, buffer) })
	return string(buffer[:max(n, 0)]), err
}

// open opens a regular file, and does not hang on a FIFO that took its place.
func (f folder) open(name string) (io.ReadCloser, error) {
	fd, err := f.openat(name, unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, err
	}
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil || st.Mode&unix.S_IFMT != unix.S_IFREG {
		return nil, errors.Join(fs.ErrNotExist, err, unix.Close(fd))
	}
	return file(fd), nil
}

// A file spares each read the poller and the finalizer of an os.File.
type file int

func (f file) Close() error { return unix.Close(int(f)) }

func (f file) Read(b []byte) (int, error) {
	n, err := uninterrupted(func() (int, error) { return unix.Read(int(f), b) })
	if n == 0 && err == nil {
		err = io.EOF
	}
	return max(n, 0), err
}

// vanished reports whether err means that a name is gone, or is now of another type.
func vanished(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
