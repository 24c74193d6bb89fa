package text

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	contextLines = 6   // shown on each side of the line that differs
	shownBytes   = 240 // of one line
)

// explainMiss says where the text nearest to edit.Old is, and how it differs.
func explainMiss(file string, edit Edit) string {
	var out strings.Builder
	out.WriteString("old is not in the file. ")
	if places := occurrences(file, edit.New); len(places) == 1 && !strings.Contains(edit.Old, edit.New) {
		fmt.Fprintf(&out, "The text of new is, at line %d, so this edit may have been made already. ", lineAt(file, places[0]))
	}
	lines, old := strings.Split(strings.TrimSuffix(file, "\n"), "\n"), strings.Split(strings.Trim(edit.Old, "\n"), "\n")
	start, found := nearest(lines, old)
	if !found {
		return out.String() + "Nothing there is like old; read the file again and copy old from it"
	}

	at := start
	if i := firstMismatch(lines[start:], old); i < 0 {
		out.WriteString("It differs only in the line breaks at its start or end, which the file does not have there.")
	} else if at += i; at < len(lines) {
		if i == 0 {
			lines[at] = lines[at][alignment(lines[at], old[0]):]
		}
		fmt.Fprintf(&out, "Line %d %s.", at+1, difference(lines[at], old[i]))
	} else {
		out.WriteString("The file ends before old does.")
	}
	out.WriteString(" The nearest text:\n")
	for i := max(start-1, at-contextLines, 0); i < min(start+len(old)+1, at+contextLines+1, len(lines)); i++ {
		fmt.Fprintf(&out, "%d|%s\n", i+1, Visible(excerpt(lines[i], 0)))
	}
	return out.String() + "Copy old from the file exactly, without line numbers"
}

// nearest returns where the run of len(old) lines starts that shares the most
// trigrams with old, white space aside. It slides that window once over lines.
func nearest(lines, old []string) (start int, found bool) {
	wanted := make([]int32, 1<<16) // how many more of each trigram old has than the window
	total, shared, surplus := 0, 0, 0
	for _, line := range old {
		trigrams(line, func(t uint16) { wanted[t]++; total++ })
	}
	enter := func(t uint16) {
		if wanted[t]--; wanted[t] >= 0 {
			shared++
		} else {
			surplus++
		}
	}
	leave := func(t uint16) {
		if wanted[t]++; wanted[t] > 0 {
			shared--
		} else {
			surplus--
		}
	}
	best := 0
	for i, line := range lines {
		trigrams(line, enter)
		if i >= len(old) {
			trigrams(lines[i-len(old)], leave)
		}
		// Surplus counts for little, since old may be a small part of a long line.
		if score := 8*shared - surplus; shared > 0 && 3*shared >= total && (!found || score > best) {
			start, best, found = max(i+1-len(old), 0), score, true
		}
	}
	return start, found
}

// trigrams visits a hash of every three bytes of line that are not white space.
func trigrams(line string, visit func(uint16)) {
	var last uint32
	for i := range len(line) {
		if line[i] > ' ' {
			last = (last<<8 | uint32(line[i])) & 0xffffff
			visit(uint16(last * 0x9e3779b1 >> 16))
		}
	}
}

// firstMismatch returns the first line of old that lines does not have in its
// place, or -1. old may start and stop in the middle of a line.
func firstMismatch(lines, old []string) int {
	for i, want := range old {
		first, last := i == 0, i == len(old)-1
		switch {
		case i >= len(lines):
			return i
		case lines[i] == want:
		case first && last && strings.Contains(lines[i], want):
		case first && strings.HasSuffix(lines[i], want):
		case last && want != "" && strings.HasPrefix(lines[i], want):
		default:
			return i
		}
	}
	return -1
}

// alignment returns where old seems to start in a line too long to show whole:
// one difference leaves most quarters of old intact.
func alignment(line, old string) int {
	for n := 0; n < 4 && len(line) > shownBytes; n++ {
		from, to := n*len(old)/4, (n+1)*len(old)/4
		if i := strings.Index(line, old[from:to]); i >= from {
			return i - from
		}
	}
	return 0
}

// difference completes "Line 7 …".
func difference(line, old string) string {
	text, oldText := strings.TrimLeft(line, " \t"), strings.TrimLeft(old, " \t")
	indent, oldIndent := line[:len(line)-len(text)], old[:len(old)-len(oldText)]
	if indent != oldIndent && oldText != "" && strings.HasPrefix(text, oldText) {
		return fmt.Sprintf("is indented with %s, but old with %s", describeIndent(indent), describeIndent(oldIndent))
	}
	same := 0
	for same < min(len(line), len(old)) && line[same] == old[same] {
		same++
	}
	said := fmt.Sprintf("has %q where old has %q", excerpt(line, same), excerpt(old, same))
	switch {
	case slices.Equal(strings.Fields(line), strings.Fields(old)):
		return "differs in white space: it " + said
	case !utf8.ValidString(line):
		return said + "; bytes that are not UTF-8 cannot be matched, so let old end before them or start after them"
	}
	return said
}

func describeIndent(indent string) string {
	tabs := strings.Count(indent, "\t")
	switch spaces := len(indent) - tabs; {
	case indent == "":
		return "nothing"
	case tabs == 0:
		return Count(spaces, "space")
	case spaces == 0:
		return Count(tabs, "tab")
	}
	return fmt.Sprintf("%q", excerpt(indent, 0))
}

// excerpt returns as much of line around offset as is worth showing.
func excerpt(line string, offset int) string {
	if len(line) > shownBytes && offset > shownBytes/2 {
		line = ellipsis + tailOf(line, len(line)-offset+shownBytes/2)
	}
	if len(line) > shownBytes {
		line = headOf(line, shownBytes) + ellipsis
	}
	return line
}
