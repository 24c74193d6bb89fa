package config

import (
	"cmp"

	"pawl/internal/policy"
	"pawl/internal/tomlfile"
)

// maxEntries bounds each list, as a brief's checks are bounded.
const maxEntries = 200

// A document is the shape of one of the files.
type document interface {
	refusals() tomlfile.Refusals
	// apply validates each section and stores it in the settings.
	apply(*layer)
}

// A layer is one file on its way into the settings.
type layer struct {
	tomlfile.Problems
	settings *Settings
	file     tomlfile.File
	home     string
}

func (s *Settings) lay(path string, text []byte, doc document, home string) error {
	file, err := tomlfile.Decode(path, text, doc, doc.refusals())
	if err != nil {
		return err
	}
	l := layer{settings: s, file: file, home: home}
	doc.apply(&l)
	return file.Blame(l.Problems)
}

// sets reports whether the file sets key, and if so makes it the key's origin.
func (l *layer) sets(key tomlfile.Key, value string) bool {
	if !l.file.Has(key) {
		return false
	}
	l.settings.origins[key] = []Origin{{string(key), value, l.file.Where(key)}}
	return true
}

// adds notes the origin of an entry that the file adds to list.
func (l *layer) adds(list, entry tomlfile.Key, value string) {
	l.settings.origins[list] = append(l.settings.origins[list], Origin{string(list), value, l.file.Where(entry)})
}

func (l *layer) grants(list tomlfile.Key, entries []string, cwd string) policy.Grants {
	var grants policy.Grants
	for i, entry := range bounded(l, list, entries) {
		grant, err := policy.ParseGrant(entry, cwd, l.home)
		l.Check(list.Index(i), cmp.Or(err, tomlfile.Unpadded(entry)))
		l.adds(list, list.Index(i), grant.String())
		grants = append(grants, grant)
	}
	return grants
}

func (l *layer) path(key tomlfile.Key, text string) string {
	path, err := policy.ParsePath(text, "", l.home)
	l.Check(key, cmp.Or(tomlfile.Unpadded(text), err))
	return path
}

// bounded returns entries, or none if there are too many.
func bounded[T any](l *layer, list tomlfile.Key, entries []T) []T {
	if !l.AtMost(list, len(entries), maxEntries) {
		return nil
	}
	return entries
}
