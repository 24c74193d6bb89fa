package tomlfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"pawl/internal/event"
)

// Read returns the text of a file that the user named, which may be a pipe. It
// does not wait for a pipe that has no writer.
func Read(path string) ([]byte, error) { return read(path, MaxSize+1) }

// ReadOptional returns the text of a file that pawl looks for on its own, or
// nothing if it is absent. Anyone may have put it there, so it must be a
// regular file, and is read no further than its stated size.
func ReadOptional(path string) ([]byte, error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	if !info.Mode().IsRegular() {
		return nil, unreadable(path, errors.New("it is not a regular file"))
	}
	return read(path, min(info.Size(), MaxSize+1))
}

func read(path string, limit int64) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, limit))
	if err != nil {
		return nil, unreadable(path, err)
	}
	return text, nil
}

func unreadable(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &event.UsageError{File: path, Cause: "cannot be read: " + err.Error()}
}
