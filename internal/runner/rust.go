package runner

import (
	"slices"
	"strings"
)

// A rustItem is code that exists only in tests, with its attributes and documentation.
type rustItem struct {
	start  int
	text   string
	name   string // its first words, such as "mod tests"
	nested bool   // inside another item
	open   bool   // the file ends inside it
}

func (i rustItem) end() int { return i.start + len(i.text) }

var (
	rustTestAttribute = lazy(`#\[(\w+::)*(test|rstest)[\](]`)
	rustTestOnly      = lazy(`^#!?\[cfg\((test|all\(([^()]*,)?test(,.*)?\))\)\]$`)
)

// rustTests returns the outermost test items of a file, or reports that the
// whole file is one.
func rustTests(code string) (items []rustItem, whole bool) {
	lex := rustLexer{code: code}
	start, testing := -1, false // of the attributes read so far
	for {
		token := lex.next()
		if start < 0 {
			start = lex.start
		}
		switch {
		case token == "":
			return items, false
		case isRustDoc(token):
		case token == "#":
			attribute := lex.attribute()
			if strings.HasPrefix(attribute, "#!") {
				if lex.depth == 0 && rustTestOnly.matches(attribute) {
					return nil, true
				}
				start = -1
				continue
			}
			testing = testing || rustTestOnly.matches(attribute) || rustTestAttribute.matches(attribute)
		case testing:
			depth := lex.depth - nesting(token)
			name, closed := lex.item(token, depth)
			items = append(items, rustItem{start: start, text: code[start:lex.at], name: name, nested: depth > 0, open: !closed})
			start, testing = -1, false
		default:
			start = -1
		}
	}
}

// A rustLexer splits Rust into words, literals, doc comments and single marks.
type rustLexer struct {
	code      string
	start, at int // of the latest token, and after it
	depth     int // of brackets, after it
}

var (
	rustRawString = lazy(`^[bc]?r(#*)"`)
	rustToken     = lazy(`^(?s:'(\\.[^']{0,9}|[^'\\])'|[\pL\pN_]+|.)`)
)

func isRustDoc(token string) bool { return hasAny(token, strings.HasPrefix, "///", "/**") }

// nesting returns 1 for a bracket that opens, and -1 for one that closes.
func nesting(token string) int {
	switch token {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// next returns the next token, or "" at the end.
func (l *rustLexer) next() string {
	for {
		rest := strings.TrimLeft(l.code[l.at:], " \t\r\n")
		l.start = len(l.code) - len(rest)
		token := rest[:rustTokenLength(rest)]
		l.at, l.depth = l.start+len(token), l.depth+nesting(token)
		if isRustDoc(token) || !hasAny(token, strings.HasPrefix, "//", "/*") {
			return token
		}
	}
}

func rustTokenLength(code string) int {
	through := func(from int, end string) int {
		if at := strings.Index(code[from:], end); at >= 0 {
			return from + at + len(end)
		}
		return len(code)
	}
	if strings.HasPrefix(code, "//") {
		return through(0, "\n")
	}
	if strings.HasPrefix(code, "/*") {
		at := 2
		for depth := 1; depth > 0 && at < len(code); at++ {
			if strings.HasPrefix(code[at:], "/*") {
				depth, at = depth+1, at+1
			} else if strings.HasPrefix(code[at:], "*/") {
				depth, at = depth-1, at+1
			}
		}
		return at
	}
	near := code[:min(len(code), 260)] // Rust allows 255 hashes.
	if m := rustRawString.groups(near); m != nil {
		return through(len(m[0]), `"`+m[1])
	}
	if strings.HasPrefix(code, `"`) {
		return stringLength(code, `"`)
	}
	return len(rustToken().FindString(near))
}

// stringLength returns the length of the string literal that code starts with,
// in which a backslash escapes.
func stringLength(code, quote string) int {
	for at := len(quote); at < len(code); at++ {
		if code[at] == '\\' {
			at++
		} else if strings.HasPrefix(code[at:], quote) {
			return at + len(quote)
		}
	}
	return len(code)
}

// attribute reads on from "#", and returns the attribute without spaces.
func (l *rustLexer) attribute() string {
	text := []byte("#")
	if !hasAny(l.code[l.at:], strings.HasPrefix, "[", "![") {
		return string(text)
	}
	for depth := l.depth; ; {
		token := l.next()
		text = append(text, token...)
		if token == "" || token != "!" && l.depth <= depth {
			return string(text)
		}
	}
}

// item reads to the end of the item at that depth whose first token has been
// read. It returns the item's first words, and whether it was closed.
func (l *rustLexer) item(token string, depth int) (name string, closed bool) {
	var words []string
	valued := false // it is such as a const or a use, which braces do not end
	for ; token != ""; token = l.next() {
		if len(words) < 8 && (len(words) == 0 || nesting(words[len(words)-1]) == 0) {
			words = append(words, token)
			valued = token != "fn" && (valued || slices.Contains([]string{"use", "const", "static", "type", "let"}, token)) && !slices.Contains(words, "fn")
		}
		if l.depth < depth || l.depth == depth && (token == ";" || token == "}" && !valued || token == "," && depth > 0 && !slices.Contains(words, "fn")) {
			return strings.Join(words, " "), true
		}
	}
	return strings.Join(words, " "), false
}
