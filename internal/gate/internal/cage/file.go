package cage

import (
	"errors"
	"io"
	"io/fs"
	"math"

	"pawl/internal/gate/internal/supervisor"
)

// The methods here have a command's authority, except that they refuse /proc.
// A path is absolute or relative to Dir, and an error is an *fs.PathError.

// ErrTooLarge is the error for a file that is longer than ReadFile's limit.
var ErrTooLarge = errors.New("file too large")

// ReadFile returns a regular file of at most limit bytes.
func (c *Cage) ReadFile(path string, limit int64) ([]byte, error) {
	a, err := c.ask(supervisor.Request{Op: supervisor.OpOpen, Path: path})
	if err != nil {
		return nil, pathError("read", path, err)
	}
	defer closeAll(a.files)
	if info, err := a.files[0].Stat(); err == nil && info.Size() > limit {
		return nil, pathError("read", path, ErrTooLarge)
	}
	data, err := io.ReadAll(io.LimitReader(a.files[0], min(limit, math.MaxInt64-1)+1))
	if int64(len(data)) > limit { // it has grown
		return nil, pathError("read", path, ErrTooLarge)
	}
	return data, pathError("read", path, err)
}

// ReadDir returns the sorted names in a folder, those of folders with a slash.
func (c *Cage) ReadDir(path string) ([]string, error) {
	a, err := c.ask(supervisor.Request{Op: supervisor.OpReadDir, Path: path})
	return a.Names, pathError("list", path, err)
}

// WriteFile makes the regular file that path leads to hold data, and makes the
// folders above it. An existing file keeps its mode, and on failure its content.
func (c *Cage) WriteFile(path string, data []byte) error {
	_, err := c.ask(supervisor.Request{Op: supervisor.OpWrite, Path: path, Data: data})
	return pathError("write", path, err)
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
