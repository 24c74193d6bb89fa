package policy

import (
	"errors"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ParsePath makes a path that a person wrote absolute and clean, with a leading
// ~ standing for home. If cwd is empty, a relative path is an error. Links are
// left for the gate to resolve.
func ParsePath(text, cwd, home string) (string, error) {
	first, rest, _ := strings.Cut(filepath.ToSlash(text), "/")
	path := text
	switch {
	case text == "":
		return "", errors.New("the path is empty")
	case strings.ContainsAny(text, "*?"): // Brackets are common in real names.
		return "", errors.New("the path is a glob; name a file, or a folder for all that it holds")
	case first == "~" && home != "":
		path = filepath.Join(home, rest)
	case strings.HasPrefix(first, "~"):
		return "", errors.New("that home folder is unknown; write the path in full")
	case !filepath.IsAbs(text):
		path = filepath.Join(cwd, text)
	}
	switch {
	case !filepath.IsAbs(path):
		return "", errors.New("the path is relative; start it with / or ~/")
	case !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl):
		return "", errors.New("the path holds a control character or is not UTF-8; name a folder above it")
	}
	return filepath.Clean(path), nil
}

// Within reports whether the absolute path inner is outer or lies beneath it.
func Within(inner, outer string) bool {
	relative, err := filepath.Rel(outer, inner)
	return err == nil && filepath.IsLocal(relative)
}
