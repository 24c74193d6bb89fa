package secret

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	digits       = "0123456789"
	lower        = "abcdefghijklmnopqrstuvwxyz"
	upper        = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanumeric = digits + lower + upper
	base64Digits = alphanumeric + "+/="
)

// A pattern is a spelling of a known value, or the shape of a kind of token.
type pattern struct {
	prefix string
	// rest measures what follows the prefix of a shape: n is negative if that is
	// no token, and short means that more text could change the answer.
	rest func(text []byte) (n int, short bool)
	// word is for a prefix so short that it counts only at the start of a word.
	word bool
}

var shapesOnly = sync.OnceValue(func() *table {
	shapes := []pattern{
		{prefix: "-----BEGIN ", rest: privateKey},
		{prefix: "sk-", rest: run(alphanumeric, 32), word: true},
		{prefix: "AKIA", rest: run(upper+digits, 16), word: true},
		{prefix: "ASIA", rest: run(upper+"234567", 16), word: true},
		{prefix: "AIzaSy", rest: run(alphanumeric+"_-", 33), word: true},
		{prefix: "github_pat_", rest: run(alphanumeric+"_", 60)},
	}
	add := func(alphabet string, least int, prefixes ...string) {
		for _, prefix := range prefixes {
			shapes = append(shapes, pattern{prefix: prefix, rest: run(alphabet, least)})
		}
	}
	add(alphanumeric+"_-", 40, "sk-ant-", "sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-v1-", "pypi-AgE")
	add(alphanumeric, 36, "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "npm_", "gsk_", "xai-")
	add(alphanumeric+"-", 24, "xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-1-")
	add(alphanumeric+"_-", 20, "glpat-", "sk_live_", "rk_live_")
	return newTable(shapes)
})

// run measures a token of at least so many bytes from an alphabet.
func run(alphabet string, least int) func([]byte) (int, bool) {
	const longest = 512
	return func(text []byte) (int, bool) {
		n := prefixIn(text[:min(len(text), longest)], alphabet)
		short := n == len(text)
		if n < least {
			return -1, short
		}
		return n, short
	}
}

func prefixIn(text []byte, alphabet string) int {
	return len(text) - len(bytes.TrimLeft(text, alphabet))
}

// privateKey measures a PEM block from its label to its footer or, if it was
// cut, to its last full line. Line numbers and the like may come between lines.
// A bare quote ends it, because what follows may be another field.
func privateKey(text []byte) (n int, short bool) {
	const (
		fullLine = 60
		maxGap   = 200
		longest  = 32 << 10
	)
	label := text[:prefixIn(text[:min(len(text), 40)], upper+digits+" ")]
	if !bytes.Contains(label, []byte("PRIVATE KEY")) {
		return -1, len(label) == len(text)
	}
	footer := "-----END " + string(label) + "-----"
	n = -1
	for at, line := len(label), 0; at < longest && at-line-max(n, 0) < maxGap; {
		if at == len(text) {
			return n, true
		}
		ends, mayEnd := hasPrefix(text[at:], footer)
		size, mayEscape := atom(text[at:])
		switch short = short || mayEnd || mayEscape; {
		case ends && n > 0:
			return at + len(footer), short
		case text[at] == '"' || text[at] == MarkerPrefix[0]:
			return n, short
		case strings.IndexByte(base64Digits, text[at]) >= 0, size == 2 && text[at+1] == '/':
			line += size
		default:
			line = 0
		}
		if at += size; line >= fullLine {
			n = at
		}
	}
	return n, short
}

// spellings returns the ways in which value is commonly written out.
func spellings(value string) []string {
	query := url.QueryEscape(value)
	forms := []string{value, strings.ReplaceAll(value, "\n", "\r\n"), query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(value)}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(value)))
		// Inside a longer text, these digits depend on no neighbouring byte.
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), value...))
			forms = append(forms, encoded[(offset*8+5)/6:(offset+len(value))*8/6])
		}
	}
	// The base64 command breaks its lines.
	encoded := base64.StdEncoding.EncodeToString([]byte(value))[:len(value)*8/6]
	forms = append(forms, string(bytes.Join(slices.Collect(slices.Chunk([]byte(encoded), 76)), []byte("\n"))))

	for range 2 { // A call's arguments are JSON inside JSON.
		slices.Sort(forms)
		forms = slices.Compact(forms)
		for _, form := range forms {
			strict, _ := json.Marshal(form) //nolint:errchkjson // Every string can be encoded.
			for _, quoted := range []string{string(strict), strconv.Quote(form), strconv.QuoteToASCII(form)} {
				if escaped := quoted[1 : len(quoted)-1]; escaped != form {
					forms = append(forms, escaped)
				}
			}
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// A table finds the patterns that may start at a position. It never changes.
type table struct {
	patterns []pattern
	byStart  map[string][]pattern // by their first one, two and three bytes
	filter   [1 << (filterBits - 3)]byte
}

const (
	startLength = 3
	filterBits  = 17
)

func newTable(patterns []pattern) *table {
	t := &table{patterns: patterns, byStart: map[string][]pattern{}}
	for _, p := range patterns {
		for n := 1; n <= startLength; n++ {
			t.byStart[p.prefix[:n]] = append(t.byStart[p.prefix[:n]], p)
		}
		t.admit(p.prefix)
	}
	t.admit(MarkerPrefix)
	return t
}

func (t *table) admit(prefix string) {
	bit := filterBit([]byte(prefix))
	t.filter[bit/8] |= 1 << (bit % 8)
}

func filterBit(text []byte) uint32 {
	return (uint32(text[2])<<16 | uint32(text[1])<<8 | uint32(text[0])) * 0x9E3779B1 >> (32 - filterBits)
}

// excludes reports whether text surely starts with no pattern and no marker.
func (t *table) excludes(text []byte) bool {
	if len(text) < startLength {
		return false
	}
	bit := filterBit(text)
	return t.filter[bit/8]&(1<<(bit%8)) == 0
}

// skip returns the first position from at on where a pattern, a marker or an
// escape may start. Nearly all of a redactor's time is spent here.
func (t *table) skip(text []byte, at int) int {
	rest := text[at:]
	for t.excludes(rest) && rest[0] != '\\' {
		rest = rest[1:]
	}
	return len(text) - len(rest)
}
