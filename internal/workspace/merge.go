package workspace

import (
	"errors"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

var errConflict = errors.New("the changes conflict")

// merge returns base with the lines changed that either a or b changes. Two
// different edits conflict if they share a line or start at the same place.
// udiff.Merge is not used, since it lets one such edit delete part of the other.
func merge(base, a, b []byte) ([]byte, error) {
	if isBinary(base) || isBinary(a) || isBinary(b) {
		return nil, errConflict
	}
	edits := append(udiff.Lines(string(base), string(a)), udiff.Lines(string(base), string(b))...)
	udiff.SortEdits(edits)
	edits = slices.Compact(edits)
	for i := 1; i < len(edits); i++ {
		first, second := edits[i-1], edits[i]
		unfinished := first.New != "" && !strings.HasSuffix(first.New, "\n") // The second would join its line.
		if second.Start < first.End || second.Start == first.Start && second.New != "" || unfinished {
			return nil, errConflict
		}
	}
	return udiff.ApplyBytes(base, edits)
}
