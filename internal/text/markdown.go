package text

import "strings"

// Fence returns s, unaltered, in a Markdown code block that nothing in s can
// close. The block ends without a newline.
func Fence(s string) string {
	run, longest := 0, 2
	for i := range len(s) {
		if run++; s[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + endLine(s) + fence
}

// Cell returns s as one [Plain] line that Markdown shows literally, also in a
// table. It escapes no more than it must, because people read the source too.
func Cell(s string) string {
	s = oneLine(s)
	inWord := func(i int) bool {
		return i >= 0 && i < len(s) && (s[i] >= '0' && s[i] <= '9' || s[i] >= 'a' && s[i] <= 'z' || s[i] >= 'A' && s[i] <= 'Z')
	}
	var out strings.Builder
	for i := range len(s) {
		var markup bool
		switch s[i] {
		case '\\', '|', '`', '*', '~', '[', '<':
			markup = true
		case '_':
			markup = !inWord(i-1) || !inWord(i+1)
		case '&':
			markup = inWord(i+1) || strings.HasPrefix(s[i+1:], "#")
		}
		if markup {
			out.WriteByte('\\')
		}
		out.WriteByte(s[i])
	}
	return out.String()
}
