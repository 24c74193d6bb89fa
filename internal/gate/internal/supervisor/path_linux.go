package supervisor

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// within reports whether path is root or lies beneath it.
func within(path, root string) bool { return path == root || beneath(path, root) }

func beneath(path, root string) bool {
	rest, ok := strings.CutPrefix(path, root)
	return ok && rest != "" && (rest[0] == '/' || root == "/")
}

func withinAny(path string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return within(path, root) })
}

// allBeneath returns those of paths that lie beneath root.
func allBeneath(root string, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !beneath(path, root) })
}

// outerFirst orders paths so that a folder comes before all that it holds.
func outerFirst(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

func exists(path string) bool { return unix.Access(path, unix.F_OK) == nil }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// resolve removes the symlinks from as much of an absolute path as exists.
func resolve(path string) string {
	path = filepath.Clean(path)
	if fd, err := openExactly(unix.AT_FDCWD, path); err == nil {
		unix.Close(fd)
		return path
	} else if !errors.Is(err, unix.ELOOP) {
		return path // the walk ended before it met a symlink
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}

// resolveAll resolves the absolute ones among paths, and sorts them.
func resolveAll(paths []string) (resolved []string) {
	for _, path := range paths {
		if filepath.IsAbs(path) {
			resolved = append(resolved, resolve(path))
		}
	}
	slices.SortFunc(resolved, outerFirst)
	return slices.Compact(resolved)
}

// openExactly returns a handle on a resolved path. It fails if a symlink has
// been slipped in since.
func openExactly(from int, path string) (int, error) {
	return unix.Openat2(from, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

// handlePath names an open file, even one that a mount has covered since.
func handlePath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// names lists a folder.
func names(folder string) ([]string, error) {
	f, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}
