package supervisor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// A tree is a handle on mounts that are not attached anywhere yet.
type tree int

const (
	noTree tree = -1

	// inert is for all that commands may only read.
	inert = unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
)

// newTree makes a file system. Each option is a flag or key=value.
func newTree(kind string, options ...string) (tree, error) {
	config, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return noTree, fmt.Errorf("mount %s: %w", kind, err)
	}
	defer unix.Close(config)
	for _, option := range options {
		if key, value, ok := strings.Cut(option, "="); ok {
			err = unix.FsconfigSetString(config, key, value)
		} else {
			err = unix.FsconfigSetFlag(config, key)
		}
		if err != nil {
			return noTree, fmt.Errorf("mount %s with %s: %w", kind, option, err)
		}
	}
	fd := int(noTree)
	if err = unix.FsconfigCreate(config); err == nil {
		fd, err = unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, unix.MOUNT_ATTR_NOSUID)
	}
	if err != nil {
		return noTree, fmt.Errorf("mount %s: %w", kind, err)
	}
	return tree(fd), nil
}

// cloneTree copies the mounts at a resolved path, and adds attributes to them.
func cloneTree(from int, path string, attributes uint64) (tree, error) {
	source, err := openExactly(from, path)
	if err != nil {
		return noTree, fmt.Errorf("bind %s: %w", path, err)
	}
	defer unix.Close(source)
	fd, err := unix.OpenTree(source, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_EMPTY_PATH)
	if err == nil && attributes != 0 {
		if err = unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes}); err != nil {
			unix.Close(fd)
		}
	}
	if err != nil {
		return noTree, fmt.Errorf("bind %s: %w", path, err)
	}
	return tree(fd), nil
}

// bind shows source, which is relative to from, at target.
func bind(from int, source, target string, attributes uint64) error {
	t, err := cloneTree(from, source, attributes)
	if err != nil {
		return err
	}
	defer t.close()
	return t.attach(target)
}

// attach mounts t at path, which may itself be a symlink.
func (t tree) attach(path string) error {
	if err := unix.MoveMount(int(t), "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
		return fmt.Errorf("mount at %s: %w", path, err)
	}
	return nil
}

// seal makes the top mount of t read-only.
func (t tree) seal() error {
	return os.NewSyscallError("mount_setattr", unix.MountSetattr(int(t), "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
}

func (t tree) isFolder() bool {
	var st unix.Stat_t
	return unix.Fstat(int(t), &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFDIR
}

func (t tree) close() { unix.Close(int(t)) }

// mountPoint makes an empty folder or file at path if there is nothing yet.
func mountPoint(path string, folder bool, mode os.FileMode) error {
	if folder {
		return os.MkdirAll(path, mode)
	}
	if exists(path) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), mode); err != nil {
		return err
	}
	return os.NewSyscallError("mknod", unix.Mknod(path, unix.S_IFREG, 0))
}

// newOverlay stacks upper on lowers, the first of which lies highest.
func newOverlay(way Way, upper, work string, lowers ...string) (tree, error) {
	// Handles spare the paths overlayfs's escapes and length limit.
	var handles []string
	for _, path := range append([]string{upper, work}, lowers...) {
		fd, err := unix.Open(path, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			return noTree, &os.PathError{Op: "open", Path: path, Err: err}
		}
		defer unix.Close(fd)
		handles = append(handles, handlePath(fd))
	}
	// The kernel offers redirects only to those who can set trusted attributes.
	marks := "userxattr"
	if way == Privileged {
		marks = "redirect_dir=on"
	}
	// Without volatile, each unmount would sync the whole disk.
	return newTree("overlay", "upperdir="+handles[0], "workdir="+handles[1], "lowerdir="+strings.Join(handles[2:], ":"),
		marks, "index=off", "volatile")
}

// holdsMounts reports whether a mount lies beneath folder. An overlay would
// leave its files out.
func holdsMounts(folder string) bool {
	table, err := os.ReadFile("/proc/self/mountinfo")
	escape := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`)
	prefix := escape.Replace(folder)
	for line := range strings.Lines(string(table)) {
		if fields := strings.Split(line, " "); len(fields) > 4 && beneath(fields[4], prefix) {
			return true
		}
	}
	return err != nil
}
