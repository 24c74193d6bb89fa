package runner

import (
	"bufio"
	"io"
	"io/fs"
	"iter"
	"slices"
	"strings"
)

const (
	maxSource = 4 << 20  // of a test file, script or manifest that is read whole
	maxLine   = 64 << 10 // of each end that is kept of a longer line
)

// open opens a regular file, and nothing that could block, such as a pipe.
func open(fsys fs.FS, name string) (fs.File, bool) {
	if !isFile(fsys, name) {
		return nil, false
	}
	file, err := fsys.Open(name)
	return file, err == nil
}

func isFile(fsys fs.FS, name string) bool {
	if fsys == nil {
		return false
	}
	info, err := fs.Stat(fsys, name)
	return err == nil && info.Mode().IsRegular()
}

func anyFile(fsys fs.FS, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return isFile(fsys, name) })
}

// readSource returns a file's bytes, or "" if it is missing or too large.
func readSource(fsys fs.FS, name string) string {
	file, ok := open(fsys, name)
	if !ok {
		return ""
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSource+1))
	if err != nil || len(content) > maxSource {
		return ""
	}
	return string(content)
}

// readText is readSource without a byte order mark or carriage returns.
func readText(fsys fs.FS, name string) string {
	return strings.ReplaceAll(strings.TrimPrefix(readSource(fsys, name), "\ufeff"), "\r\n", "\n")
}

// list returns what a folder holds, or nothing if it cannot be read.
func list(fsys fs.FS, folder string) []fs.DirEntry {
	if fsys == nil {
		return nil
	}
	if info, err := fs.Stat(fsys, folder); err != nil || !info.IsDir() {
		return nil
	}
	entries, _ := fs.ReadDir(fsys, folder) // Those before an error still count.
	return entries
}

// lines yields the lines of r, without their endings. Of a long line it keeps
// both ends, since a result can follow whatever a test printed.
func lines(r io.Reader) iter.Seq[string] {
	return func(yield func(string) bool) {
		reader := bufio.NewReaderSize(r, maxLine)
		for {
			part, err := reader.ReadSlice('\n')
			line := string(part)
			for head, previous := line, ""; err == bufio.ErrBufferFull; { //nolint:errorlint // ReadSlice returns it bare.
				part, err = reader.ReadSlice('\n')
				line, previous = head+previous+string(part), string(part)
			}
			if line != "" && !yield(strings.TrimRight(line, "\r\n")) || err != nil {
				return
			}
		}
	}
}
