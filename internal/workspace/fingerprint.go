package workspace

import (
	"bufio"
	"context"
	"crypto/sha256"
	"maps"
	"slices"

	"pawl/internal/journal"
	"pawl/internal/tree"
)

// Source returns the fingerprint of the source, after comparing every path.
// Whatever it finds changed is the user's doing, so no role may be at work.
func (w *Workspace) Source(_ context.Context, thread *journal.Thread) (tree.Hash, error) {
	w.mu.Lock()
	seen, err := w.camera.Walk()
	if err == nil {
		_, err = w.observe(thread, User.made, seen)
	}
	w.mu.Unlock()
	if err != nil {
		return tree.Hash{}, err
	}
	return w.Fingerprint(nil), w.store.flush()
}

// Fingerprint names the source with patch laid over it.
func (w *Workspace) Fingerprint(patch Patch) tree.Hash {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(patch) == 0 && w.source != (tree.Hash{}) {
		return w.source
	}
	whole := w.sourcePatch()
	maps.Copy(whole, patch)
	fingerprint := w.manifest.fingerprint(whole)
	if len(patch) == 0 {
		w.source = fingerprint
	}
	return fingerprint
}

// sourcePatch returns what turns the baseline's source into the latest.
func (h *History) sourcePatch() Patch {
	patch := Patch{}
	for path, c := range h.latest {
		if c.Standing.IsSource() {
			patch[path] = c.After
		}
	}
	return patch
}

// fingerprint names the source that m holds with patch laid over it. It is the
// SHA-256 of each file's git mode, path, a NUL and SHA-256, in order of path, so
// any copy of the source has the same one.
func (m manifest) fingerprint(patch Patch) tree.Hash {
	sum := sha256.New()
	stream := bufio.NewWriter(sum)
	add := func(path tree.Path, e tree.Entry) {
		if e.IsFile() {
			line := append(append(stream.AvailableBuffer(), gitMode(e)...), path...)
			_, _ = stream.Write(append(append(line, 0), e.Hash[:]...)) // A hash cannot fail.
		}
	}
	patched := slices.Sorted(maps.Keys(patch))
	for _, i := range m {
		replaced := false
		for ; len(patched) > 0 && patched[0] <= i.Path; patched = patched[1:] {
			add(patched[0], patch[patched[0]])
			replaced = patched[0] == i.Path
		}
		if !replaced && i.Standing.IsSource() {
			add(i.Path, i.Entry)
		}
	}
	for _, path := range patched {
		add(path, patch[path])
	}
	_ = stream.Flush()
	return tree.Hash(sum.Sum(nil))
}
