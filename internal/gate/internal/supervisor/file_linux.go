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
	"time"

	"golang.org/x/sys/unix"
)

// These functions run on the fence. It has a command's authority everywhere but
// in /proc, where it is the supervisor, so they stay out of there and follow
// none of its links. They never clean a path: ".." after a symlink is the
// kernel's to resolve.

func openPath(path string, flags int) (*os.File, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_MAGICLINKS})
	if err != nil {
		return nil, err
	}
	var st unix.Statfs_t
	if err := unix.Fstatfs(fd, &st); err != nil || st.Type == unix.PROC_SUPER_MAGIC {
		unix.Close(fd)
		return nil, unix.EACCES
	}
	return os.NewFile(uintptr(fd), path), nil
}

// openRegular opens a regular file. It looks first, since merely opening a FIFO
// or a device has effects.
func openRegular(path string, flags int) (*os.File, error) {
	handle, err := openPath(path, unix.O_PATH)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	info, err := handle.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, unix.EISDIR
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("not a regular file: %w", unix.EACCES)
	}
	fd, err := unix.Open(handlePath(int(handle.Fd())), flags|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

func readDir(path string) (names []string, err error) {
	folder, err := openPath(path, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	entries, err := folder.ReadDir(0)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name()+"/")
		} else {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	return names, err
}

// writeFile renames a complete new file over the old one where it can.
func writeFile(path string, data []byte) error {
	old, err := openRegular(path, unix.O_WRONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return replace(path, data, nil)
	}
	if err != nil {
		return err
	}
	defer old.Close()
	err = replace(path, data, old)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS) || errors.Is(err, unix.EBUSY) || errors.Is(err, unix.EINVAL) {
		// The file is writable, but its folder is not, or its owner cannot be kept.
		return overwrite(old, data)
	}
	return err
}

// replace puts data where path leads, in a new file that takes after old.
func replace(path string, data []byte, old *os.File) error {
	parent, name := filepath.Split(followLinks(path))
	if name == "" {
		return unix.EISDIR
	}
	folder, err := makeFolder(parent)
	if err != nil {
		return err
	}
	defer folder.Close()
	at, draft := int(folder.Fd()), ".pawl-"+strconv.FormatInt(time.Now().UnixNano(), 36)
	fd, err := unix.Openat(at, draft, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o666)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), name)
	if old != nil {
		err = inherit(fd, int(old.Fd()))
	}
	if err == nil {
		_, err = file.Write(data)
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = unix.Renameat(at, draft, at, name)
	}
	if err != nil {
		_ = unix.Unlinkat(at, draft, 0)
	}
	return err
}

// followLinks returns where a chain of symlinks ends, be there a file or not.
func followLinks(path string) string {
	const maxLinks = 40 // as in the kernel
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			parent, _ := filepath.Split(path)
			target = parent + target
		}
		path = target
	}
	return path
}

// makeFolder returns a handle on a folder, and makes it first if need be.
func makeFolder(path string) (*os.File, error) {
	folder, err := openPath(path, unix.O_PATH|unix.O_DIRECTORY)
	if !errors.Is(err, fs.ErrNotExist) {
		return folder, err
	}
	parent, name := filepath.Split(strings.TrimRight(path, "/"))
	if folder, err = makeFolder(parent); err != nil {
		return nil, err
	}
	defer folder.Close()
	if err := unix.Mkdirat(int(folder.Fd()), name, 0o777); err != nil && err != unix.EEXIST {
		return nil, err
	}
	return openPath(path, unix.O_PATH|unix.O_DIRECTORY)
}

// inherit gives a file the owner and mode of old, and what extended attributes it may.
func inherit(fd, old int) error {
	var st unix.Stat_t
	if err := unix.Fstat(old, &st); err != nil {
		return err
	}
	if err := unix.Fchown(fd, int(st.Uid), int(st.Gid)); err != nil {
		return err
	}
	const maxAttribute = 64 << 10
	buffer := make([]byte, maxAttribute)
	size, _ := unix.Flistxattr(old, buffer)
	for name := range strings.SplitSeq(string(buffer[:max(size, 0)]), "\x00") {
		if size, err := unix.Fgetxattr(old, name, buffer); err == nil {
			_ = unix.Fsetxattr(fd, name, buffer[:size], 0)
		}
	}
	return unix.Fchmod(fd, st.Mode&0o7777)
}

// overwrite writes the part that needs new room first, so that a full disk
// shows before anything old is touched.
func overwrite(file *os.File, data []byte) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	size := min(info.Size(), int64(len(data)))
	if _, err := file.WriteAt(data[size:], size); err != nil {
		return errors.Join(err, file.Truncate(info.Size()))
	}
	if _, err := file.WriteAt(data[:size], 0); err != nil {
		return err
	}
	return file.Truncate(int64(len(data)))
}
