package text

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	maxEdits  = 500 // Each edit costs one pass over the file.
	maxFaults = 3   // edits explained in one error
	maxPlaces = 10  // matches listed for an ambiguous edit
)

// An Edit replaces the one occurrence of Old with New.
type Edit struct {
	Old string `json:"old"`
	New string `json:"new"`
}

// A match is an edit and the bytes that it replaces, in the file read with LF.
type match struct {
	number     int // of the edit, from 1
	start, end int
	with       string
}

// Apply returns content with all the edits made, or an error that tells a model
// what to send instead. Each Old must occur exactly once in content, and no two
// may overlap.
//
// LF and CRLF match each other, and a byte order mark is passed over. Nothing
// else is tolerated, so nothing is guessed: a difference in white space is
// named, not mended. Every byte outside the matches is kept, and so is the
// ending of each line that an edit only repeats. A new line ends like the one
// whose place it takes.
func Apply(content []byte, edits []Edit) ([]byte, error) {
	switch {
	case len(edits) == 0:
		return nil, errors.New("there are no edits; send at least one, with old and new")
	case len(edits) > maxEdits:
		return nil, fmt.Errorf("there are %d edits; send at most %d in one call", len(edits), maxEdits)
	case bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff")):
		return nil, errors.New("the file is UTF-16, which an edit would corrupt; change it with a command, by way of iconv")
	}
	body, marked := strings.CutPrefix(string(content), bom)
	matches, err := locate(withLF(body), edits, marked)
	if err != nil {
		return nil, err
	}

	out := append(make([]byte, 0, len(content)), content[:len(content)-len(body)]...)
	done, doneLF := 0, 0
	for _, m := range matches {
		start := advance(body, done, m.start-doneLF)
		end := advance(body, start, m.end-m.start)
		out = append(out, body[done:start]...)
		out = append(out, withEndings(m.with, body[start:end], endingAt(body, end))...)
		done, doneLF = end, m.end
	}
	if out = append(out, body[done:]...); bytes.Equal(out, content) {
		return nil, errors.New("nothing would change, because new is the same as old; send the text as it should become")
	}
	return out, nil
}

// locate returns the matches in the order of the file.
func locate(file string, edits []Edit, marked bool) ([]match, error) {
	var matches []match
	var faults []error
	for i, edit := range edits {
		if marked {
			edit = Edit{strings.TrimPrefix(edit.Old, bom), strings.TrimPrefix(edit.New, bom)}
		}
		edit = Edit{withLF(edit.Old), withLF(edit.New)}
		start, err := find(file, edit)
		if err == nil {
			matches = append(matches, match{i + 1, start, start + len(edit.Old), edit.New})
			continue
		}
		if len(edits) == 1 {
			return nil, err
		}
		if faults = append(faults, fmt.Errorf("edit %d: %w", i+1, err)); len(faults) == maxFaults {
			break
		}
	}
	if len(faults) > 0 {
		return nil, fmt.Errorf("%w\nNo edit was made. Each old is looked for in the file as it was before this call; send them all again", errors.Join(faults...))
	}
	slices.SortStableFunc(matches, func(a, b match) int { return a.start - b.start })
	for i, m := range matches[1:] {
		if before := matches[i]; m.start < before.end {
			return nil, fmt.Errorf("edits %d and %d overlap at line %d, so no edit was made; merge the two into one and send them all again",
				before.number, m.number, lineAt(file, m.start))
		}
	}
	return matches, nil
}

func find(file string, edit Edit) (int, error) {
	if edit.Old == "" {
		return 0, errors.New("old is empty; to insert, repeat a neighbouring line in both old and new, and to fill an empty file, use write")
	}
	places := occurrences(file, edit.Old)
	switch len(places) {
	case 0:
		return 0, errors.New(explainMiss(file, edit))
	case 1:
		return places[0], nil
	}
	var lines []string
	for _, place := range places[:min(len(places), maxPlaces)] {
		lines = append(lines, strconv.Itoa(lineAt(file, place)))
	}
	times := strconv.Itoa(len(places))
	if len(places) > maxPlaces {
		times, lines = "more than "+strconv.Itoa(maxPlaces), append(lines, ellipsis)
	}
	return 0, fmt.Errorf("old matches %s times, at lines %s; add text from around it to old and new until it matches once", times, strings.Join(lines, ", "))
}

// occurrences returns where part starts in file, overlaps included, and stops
// at one more than maxPlaces.
func occurrences(file, part string) []int {
	var places []int
	for from := 0; len(places) <= maxPlaces && from < len(file); {
		i := strings.Index(file[from:], part)
		if i < 0 {
			break
		}
		places, from = append(places, from+i), from+i+1
	}
	return places
}

func lineAt(file string, offset int) int { return 1 + strings.Count(file[:offset], "\n") }

// advance returns the offset n bytes on from offset, counting a CRLF as one.
func advance(body string, offset, n int) int {
	for range n {
		if strings.HasPrefix(body[offset:], "\r\n") {
			offset++
		}
		offset++
	}
	return offset
}

// endingAt returns the ending of the line that holds offset or, if that has
// none, of the line before it.
func endingAt(body string, offset int) string {
	end := offset + strings.IndexByte(body[offset:], '\n')
	if end < offset {
		end = strings.LastIndexByte(body, '\n')
	}
	return cmp.Or(ending(body[:end+1]), "\n")
}

func ending(line string) string {
	switch {
	case strings.HasSuffix(line, "\r\n"):
		return "\r\n"
	case strings.HasSuffix(line, "\n"):
		return "\n"
	}
	return ""
}

// withEndings gives the lines of text, which end in LF, the endings of the lines
// that they replace. open is the ending of the line in which replaced stops.
func withEndings(text, replaced, open string) string {
	lines, old := slices.Collect(strings.Lines(text)), slices.Collect(strings.Lines(replaced))

	// Lines repeated at either end are context, whatever others resemble them.
	first, last, lastOld := 0, len(lines), len(old)
	for ; first < min(last, lastOld) && lines[first] == withLF(old[first]); first++ {
		lines[first] = old[first]
	}
	for ; first < min(last, lastOld) && lines[last-1] == withLF(old[lastOld-1]); last, lastOld = last-1, lastOld-1 {
		lines[last-1] = old[lastOld-1]
	}

	repeatable := map[string][]string{}
	for _, line := range old[first:lastOld] {
		repeatable[withLF(line)] = append(repeatable[withLF(line)], line)
	}
	for i := first; i < last; i++ {
		if same := repeatable[lines[i]]; len(same) > 0 {
			repeatable[lines[i]] = same[1:]
			lines[i] = same[0]
		} else if line, ended := strings.CutSuffix(lines[i], "\n"); ended {
			lines[i] = line + cmp.Or(ending(old[min(i, len(old)-1)]), open)
		}
	}
	return strings.Join(lines, "")
}
