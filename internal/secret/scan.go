package secret

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

const (
	// MarkerPrefix starts what stands in place of a secret.
	MarkerPrefix = "[redacted:"
	markerLength = len(MarkerPrefix + "xxxxxx]")
)

type marker [markerLength]byte

// A span is a stretch of text and the marker that stands for it.
type span struct {
	start, end int
	marker     marker
	redacted   bool // the text is that marker already
}

// A scanner finds secrets from left to right, the longest first.
//
// Two rules keep JSON valid without knowing whether the text is JSON: a span
// takes an escape whole or not at all, and never takes a bare quote or what could
// be the syntax between two strings. A third makes redaction idempotent: no
// match overlaps a marker.
type scanner struct {
	*table
	text []byte
	more bool // the text may go on, so stop where the answer depends on that
	at   int  // all before it is settled
	edge int  // a position at which a word starts whatever precedes it, or -1
}

func (s *scanner) spans(yield func(span) bool) {
	for s.at = s.skip(s.text, s.at); s.at < len(s.text); s.at = s.skip(s.text, s.at) {
		next, short := atom(s.text[s.at:])
		isMarker, maybeMarker := markerAt(s.text[s.at:])
		end, maybeLonger := s.match(next)
		if s.more && (short || maybeMarker || maybeLonger) {
			return
		}
		next += s.at
		if next > s.at+1 {
			s.edge = next
		}
		var found []span
		if isMarker {
			found = []span{{s.at, s.at + markerLength, marker(s.text[s.at:]), true}}
		} else if end > s.at {
			found = pieces(s.text[:end], s.at)
		}
		for _, piece := range found {
			if !yield(piece) {
				return
			}
			next, s.edge = piece.end, piece.end
		}
		s.at = next
	}
}

// match returns the end of the longest secret that starts within the next size
// bytes, and whether more text could change that.
func (s *scanner) match(size int) (end int, short bool) {
	for at := s.at; at < s.at+size; at++ {
		text := s.text[at:]
		if s.excludes(text) {
			continue
		}
		for _, p := range s.byStart[string(text[:min(len(text), startLength)])] {
			if p.word && s.inWord(at) {
				continue
			}
			n, maybe := p.measure(text)
			if short = short || maybe; n > 0 {
				end = max(end, at+n)
			}
		}
	}
	whole := s.at
	for whole < end {
		n, maybe := atom(s.text[whole:])
		whole, short = whole+n, short || maybe
	}
	return whole, short
}

func (s *scanner) inWord(at int) bool {
	return at != s.edge && (at == 0 || strings.IndexByte(alphanumeric, s.text[at-1]) >= 0)
}

// measure returns the length of p at the start of text, or 0, and whether more
// text could change that.
func (p pattern) measure(text []byte) (n int, short bool) {
	if found, maybe := hasPrefix(text, p.prefix); !found {
		return 0, maybe
	}
	if p.rest != nil {
		if n, short = p.rest(text[len(p.prefix):]); n < 0 {
			return 0, short
		}
	}
	for i := range len(p.prefix) {
		found, maybe := markerAt(text[i:])
		if short = short || maybe; found {
			return 0, false
		}
	}
	return len(p.prefix) + n, short
}

// pieces splits the secret text[start:] at its bare quotes. Each marker is
// derived from the whole, since a short piece could be guessed from its own hash.
func pieces(text []byte, start int) (found []span) {
	sum := sha256.Sum256(text[start:])
	for at := start; at <= len(text); {
		if at < len(text) && text[at] != '"' {
			size, _ := atom(text[at:])
			at += size
			continue
		}
		if !couldBeSyntax(text[start:at]) {
			sum = sha256.Sum256(sum[:])
			found = append(found, span{start: start, end: at, marker: marker([]byte(MarkerPrefix + hex.EncodeToString(sum[:3]) + "]"))})
		}
		at++
		start = at
	}
	return found
}

// couldBeSyntax reports whether JSON can have text outside its strings.
func couldBeSyntax(text []byte) bool {
	const literals = "true false null E"
	between := func(r rune) bool { return strings.ContainsRune(digits+"{}[]:,+-. \t\r\n", r) }
	for word := range bytes.FieldsFuncSeq(text, between) {
		if !strings.Contains(literals, string(word)) {
			return false
		}
	}
	return true
}

// atom returns the length of the JSON escape at the start of text, or else 1,
// and whether more text could change that.
func atom(text []byte) (n int, short bool) {
	switch {
	case text[0] != '\\':
		return 1, false
	case len(text) == 1:
		return 1, true
	case strings.IndexByte(`"\/bfnrt`, text[1]) >= 0:
		return 2, false
	case text[1] != 'u':
		return 1, false
	}
	if n = 2 + prefixIn(text[2:min(len(text), 6)], digits+"abcdefABCDEF"); n == 6 {
		return n, false
	}
	return 1, n == len(text)
}

// markerAt reports whether text starts with a marker, or else may turn out to.
func markerAt(text []byte) (found, maybe bool) {
	if found, maybe = hasPrefix(text, MarkerPrefix); !found {
		return false, maybe
	}
	n := len(MarkerPrefix) + prefixIn(text[len(MarkerPrefix):min(len(text), markerLength-1)], digits+"abcdef")
	if n == len(text) {
		return false, true
	}
	return n == markerLength-1 && text[n] == ']', false
}

// hasPrefix reports whether text starts with prefix, or else may turn out to.
func hasPrefix(text []byte, prefix string) (found, maybe bool) {
	n := min(len(text), len(prefix))
	agree := string(text[:n]) == prefix[:n]
	return agree && n == len(prefix), agree && n < len(prefix)
}
