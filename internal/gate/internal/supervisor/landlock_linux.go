package supervisor

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The Landlock ABIs that brought what the cage uses.
const (
	abiRefer    = 2 // before it, Landlock forbids every rename between folders
	abiTruncate = 3
	abiScopes   = 6
	abiSockets  = 9
)

const (
	readRights  = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	writeRights = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE |
		unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX | folderRights
	// folderRights mean nothing on a file.
	folderRights = unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_REFER
)

// landlockABI returns the ABI to use, or 0 if there is no usable one.
func landlockABI(limit int) int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	abi := int(version)
	if limit != 0 {
		abi = min(abi, limit)
	}
	if errno != 0 || abi < abiRefer {
		return 0
	}
	return abi
}

// A ruleset denies the rights that it handles wherever it does not allow them.
// Without Landlock it handles none.
type ruleset struct {
	fd      int
	handled uint64
	err     error // the failures of allow
}

func newRuleset(abi int, handled, scopes uint64) (*ruleset, error) {
	if abi == 0 {
		return &ruleset{fd: -1}, nil
	}
	if abi < abiTruncate {
		handled &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi < abiScopes {
		scopes = 0
	}
	if abi < abiSockets {
		handled &^= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: handled, Scoped: scopes}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, os.NewSyscallError("landlock_create_ruleset", errno)
	}
	return &ruleset{fd: int(fd), handled: handled}, nil
}

// allow grants rights at and beneath a resolved path. It grants nothing for a
// path that is out of reach or has become a symlink.
func (r *ruleset) allow(path string, rights uint64) {
	fd, err := openExactly(unix.AT_FDCWD, path)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.handled, Parent_fd: int32(fd)}
	if !tree(fd).isFolder() {
		rule.Allowed_access &^= folderRights
	}
	if rule.Allowed_access == 0 {
		return
	}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 && errno != unix.EBADFD { // Landlock does not restrict the kernel's internal file systems
		r.err = errors.Join(r.err, fmt.Errorf("allow %s: %w", path, errno))
	}
}

// enforce confines the calling thread, and what it forks.
func (r *ruleset) enforce() error {
	if r.handled == 0 {
		return nil
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(r.fd), 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

func (r *ruleset) close() { unix.Close(r.fd) }
