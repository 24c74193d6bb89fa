package tomlfile

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A Key is the way to a value, such as "checks[0].run". The empty Key is the
// whole document.
type Key string

// Field returns the key of name in the table k.
func (k Key) Field(name string) Key {
	notBare := func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}
	if name == "" || strings.ContainsFunc(name, notBare) {
		name = strconv.Quote(name)
	}
	if k == "" {
		return Key(name)
	}
	return k + "." + Key(name)
}

// Index returns the key of element i, counted from zero, of the list k.
func (k Key) Index(i int) Key { return k + "[" + Key(strconv.Itoa(i)) + "]" }

// parent drops the last step of k. It takes a quoted name with a dot in it
// for several steps, which only puts more keys on the way up.
func (k Key) parent() Key { return k[:max(strings.LastIndexAny(string(k), ".["), 0)] }

// A Problem is what is wrong with one value.
type Problem struct {
	Key   Key
	Cause string
}

func (p Problem) String() string {
	if p.Key == "" {
		return p.Cause
	}
	return string(p.Key) + ": " + p.Cause
}

// Problems are all that is wrong with a document.
type Problems []Problem

// Addf notes a problem with the value at key.
func (p *Problems) Addf(key Key, format string, args ...any) {
	*p = append(*p, Problem{key, fmt.Sprintf(format, args...)})
}

// maxKey keeps the index of a document in proportion to its length.
const maxKey = 512

// A locator finds the line of every key in one pass over a valid document.
type locator struct {
	text     []byte
	offset   int // how far newlines have been counted
	line     int
	lines    map[Key]int
	elements map[Key]int // how many times each [[list]] has been opened
	tooLong  Key         // the first key past maxKey, which ends the pass
}

func (f File) locate(text []byte) error {
	l := locator{text: text, line: 1, lines: f.lines, elements: map[Key]int{}}
	var parser unstable.Parser
	var table Key
	for parser.Reset(text); l.tooLong == "" && parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			l.value(l.key(table, node), node.Value())
		} else {
			table = l.key("", node)
		}
	}
	if l.tooLong != "" {
		return f.Errorf(l.tooLong, "a key, with the tables around it, is longer than %d bytes", maxKey)
	}
	return nil
}

// key follows the dotted key of a header or an assignment from table.
func (l *locator) key(table Key, node *unstable.Node) Key {
	key := table
	for parts := node.Key(); l.tooLong == "" && parts.Next(); {
		key = key.Field(string(parts.Node().Data))
		l.mark(key, parts.Node())
		if node.Kind == unstable.ArrayTable && parts.IsLast() {
			l.elements[key]++
		}
		if n := l.elements[key]; n > 0 {
			key = key.Index(n - 1)
			l.mark(key, parts.Node())
		}
	}
	return key
}

func (l *locator) value(key Key, node *unstable.Node) {
	l.mark(key, node)
	for i, children := 0, node.Children(); l.tooLong == "" && children.Next(); i++ {
		if child := children.Node(); node.Kind == unstable.Array {
			l.value(key.Index(i), child)
		} else {
			l.value(l.key(key, child), child.Value())
		}
	}
}

func (l *locator) mark(key Key, node *unstable.Node) {
	if offset := int(node.Raw.Offset); offset > l.offset {
		l.line += bytes.Count(l.text[l.offset:offset], []byte("\n"))
		l.offset = offset
	}
	if l.lines[key] == 0 {
		l.lines[key] = l.line
	}
	if len(key) > maxKey {
		l.tooLong = key
	}
}
