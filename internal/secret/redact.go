package secret

import (
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// minLength is the length of the shortest value that is redacted.
const minLength = 8

// A Redactor replaces known values, their common encodings and unmistakable
// tokens by markers such as [redacted:3fa9c1]. Valid JSON stays valid, and
// redacting twice changes nothing more. It is safe for concurrent use.
//
// A marker is 24 bits of a hash of the secret as it was spelled, so every
// process gives the same one. It can confirm a guess, and tells nothing else.
type Redactor struct {
	table atomic.Pointer[table]

	mu    sync.Mutex
	known map[string]bool
}

// NewRedactor returns a redactor that knows the given values.
func NewRedactor(values ...string) *Redactor {
	r := &Redactor{known: map[string]bool{}}
	r.table.Store(shapesOnly())
	r.Add(values...)
	return r
}

// Add makes values known, also to the writers that are open. One that is
// shorter than eight bytes, or a mere number, is never redacted.
func (r *Redactor) Add(values ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var added []pattern
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= minLength && !r.known[value] {
			r.known[value] = true
			for _, spelling := range spellings(value) {
				added = append(added, pattern{prefix: spelling})
			}
		}
	}
	if added != nil {
		r.table.Store(newTable(slices.Concat(r.table.Load().patterns, added)))
	}
}

func (r *Redactor) scan(text []byte) scanner { return scanner{table: r.table.Load(), text: text} }

// String returns s with its secrets replaced.
func (r *Redactor) String(s string) string { return string(r.Bytes([]byte(s))) }

// Bytes returns a copy of b with its secrets replaced, or b itself if it has none.
func (r *Redactor) Bytes(b []byte) []byte {
	s := r.scan(b)
	return s.redact()
}

// redact returns as much of the text as can be settled, with its secrets replaced.
func (s *scanner) redact() []byte {
	var out []byte
	copied := 0
	for found := range s.spans {
		if !found.redacted {
			out = append(append(out, s.text[copied:found.start]...), found.marker[:]...)
			copied = found.end
		}
	}
	if out == nil {
		return s.text[:s.at]
	}
	return append(out, s.text[copied:s.at]...)
}

// Restore replaces each marker in text by the secret in original that it stands
// for, and leaves other markers alone. If one marker stands for several things
// there, they are restored in order, provided that text still has them all.
func (r *Redactor) Restore(text string, original []byte) string {
	if !strings.Contains(text, MarkerPrefix) {
		return text
	}
	meanings := map[marker][]string{}
	before := r.scan(original)
	for found := range before.spans {
		meanings[found.marker] = append(meanings[found.marker], string(original[found.start:found.end]))
	}
	var markers []span
	count := map[marker]int{}
	after := r.scan([]byte(text))
	for found := range after.spans {
		if found.redacted {
			markers = append(markers, found)
			count[found.marker]++
		}
	}
	for m, all := range meanings {
		switch {
		case len(all) == count[m]:
		case len(slices.Compact(all)) == 1:
			meanings[m] = slices.Repeat(all[:1], count[m])
		default:
			delete(meanings, m)
		}
	}

	var out strings.Builder
	copied := 0
	for _, found := range markers {
		if left := meanings[found.marker]; len(left) > 0 {
			out.WriteString(text[copied:found.start])
			out.WriteString(left[0])
			meanings[found.marker], copied = left[1:], found.end
		}
	}
	return out.String() + text[copied:]
}

// Writer returns a writer that passes on to w what Bytes would make of all its
// input, however that is split. It holds back only an ending that could be the
// start of a secret, of a marker or of an escape. Close writes that out, and
// leaves w open. Each writer is for one goroutine at a time.
func (r *Redactor) Writer(w io.Writer) io.WriteCloser { return &writer{redactor: r, to: w} }

type writer struct {
	redactor *Redactor
	to       io.Writer
	held     []byte
	inWord   bool // what was passed on ended inside a word
}

func (w *writer) Write(b []byte) (int, error) {
	text := b
	if len(w.held) > 0 {
		w.held = append(w.held, b...)
		text = w.held
	}
	if err := w.pass(text, true); err != nil {
		return 0, err
	}
	return len(b), nil
}

func (w *writer) Close() error { return w.pass(w.held, false) }

func (w *writer) pass(text []byte, more bool) (err error) {
	s := w.redactor.scan(text)
	if s.more = more; w.inWord {
		s.edge = -1
	}
	if out := s.redact(); len(out) > 0 {
		_, err = w.to.Write(out)
	}
	w.inWord = s.inWord(s.at)
	w.held = append(w.held[:0], text[s.at:]...)
	return err
}
