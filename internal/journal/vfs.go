package journal

import (
	"net/url"
	"path/filepath"
	"sync"

	"github.com/ncruces/go-sqlite3/vfs"
)

// unmapped is the operating system's VFS, with files that cannot be mapped.
//
// The library withdraws a file's mapper once it has seen its checksums, although
// it has told SQLite of one. A checkpoint after another process's write then asks
// for that mapper, and panics.
type unmapped struct{ vfs.VFSFilename }

// A plainFile is all that the journal needs of one.
type plainFile interface {
	vfs.FileSharedMemory
	vfs.FileLockState
	vfs.FileHasMoved
	vfs.FileSizeHint
	vfs.FilePersistWAL
	vfs.FilePowersafeOverwrite
}

func (u unmapped) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, flags, err := u.VFSFilename.OpenFilename(name, flags)
	if plain, ok := file.(plainFile); ok {
		file = struct{ plainFile }{plain}
	}
	return file, flags, err
}

var registerVFS = sync.OnceFunc(func() { vfs.Register("unmapped", unmapped{vfs.Find("os").(vfs.VFSFilename)}) })

// uri names the database at path, to be opened without a mapper.
func uri(path string) string {
	registerVFS()
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?vfs=unmapped"
}
