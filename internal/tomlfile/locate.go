package tomlfile

import (
	"bytes"

	"github.com/pelletier/go-toml/v2/unstable"
)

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
