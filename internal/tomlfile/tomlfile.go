// Package tomlfile reads the TOML that people write, strictly. Every error is
// an *event.UsageError that names the file, the line and the cause in the
// words of the document, never in those of the Go type behind it.
package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pawl/internal/event"
	"pawl/internal/text"
)

// MaxSize is the length in bytes of the longest document.
const MaxSize = 1 << 20

// A File is a decoded document. It remembers where each key stood, so that a
// fault found later can be blamed on its line.
type File struct {
	name  string
	lines map[Key]int
}

// Decode stores the document in source in the struct that into points to, whose
// fields carry toml tags. Fields that the document omits keep their values.
// name appears in errors.
func Decode(name string, source []byte, into any, refused Refusals) (File, error) {
	source, err := Text(name, source)
	if err != nil {
		return File{}, err
	}
	var document map[string]any
	if err := toml.Unmarshal(source, &document); err != nil {
		return File{}, malformed(name, source, err)
	}
	file := File{name: name, lines: map[Key]int{}}
	if err := file.locate(source); err != nil {
		return File{}, err
	}
	if err := file.Blame(Fit(document, into, refused)); err != nil {
		return File{}, err
	}
	if err := toml.Unmarshal(source, into); err != nil {
		return File{}, malformed(name, source, err)
	}
	return file, nil
}

func malformed(name string, source []byte, err error) error {
	// The parser repeats keys as they are, and they may be anyone's.
	cause := text.Line(strings.TrimPrefix(err.Error(), "toml: "), 200)
	usage := &event.UsageError{File: name, Cause: "not valid TOML: " + cause}
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := at.Position()
		rest := bytes.SplitN(source, []byte("\n"), line+1)[line-1]
		if cause, ok := Lookalike(rest[min(column-1, len(rest)):]); ok {
			usage.Cause = cause
		}
		usage.Line = line
	}
	return usage
}

// Has reports whether the document sets key.
func (f File) Has(key Key) bool { return f.lines[key] != 0 }

// Where returns FILE:LINE for the line that Errorf would blame.
func (f File) Where(key Key) string { return fmt.Sprintf("%s:%d", f.name, f.line(key)) }

// Errorf blames the line of key or, if the document omits key, that of the
// nearest table around it.
func (f File) Errorf(key Key, format string, args ...any) error {
	return &event.UsageError{File: f.name, Line: f.line(key), Cause: fmt.Sprintf(format, args...)}
}

// Blame returns the error for the problem that comes first in the document, or
// nil if there is none.
func (f File) Blame(problems Problems) error {
	if len(problems) == 0 {
		return nil
	}
	first := slices.MinFunc(problems, func(a, b Problem) int { return f.line(a.Key) - f.line(b.Key) })
	return f.Errorf(first.Key, "%s", first)
}

func (f File) line(key Key) int {
	for key != "" && !f.Has(key) {
		key = key.parent()
	}
	return max(f.lines[key], 1)
}
