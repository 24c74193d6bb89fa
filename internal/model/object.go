package model

import (
	"bytes"
	"strings"

	"github.com/tidwall/gjson"
)

// An object is a JSON object that arrives in pieces. It keeps its members in
// order, and the bytes of those that pawl does not know.
type object struct {
	order   []string
	members map[string]*member
}

type member struct {
	raw  string // the value; if empty, text is
	text strings.Builder
}

func objectOf(v gjson.Result) *object {
	o := new(object)
	for key, value := range v.ForEach {
		o.set(key.Str, value.Raw)
	}
	return o
}

func (o *object) member(key string) *member {
	if o.members == nil {
		o.members = map[string]*member{}
	}
	if o.members[key] == nil {
		o.order, o.members[key] = append(o.order, key), new(member)
	}
	return o.members[key]
}

func (o *object) set(key, raw string) { o.member(key).raw = raw }

// merge sets each member of v that is not null, but for one.
func (o *object) merge(v gjson.Result, except string) {
	for key, value := range v.ForEach {
		if v.IsObject() && key.Str != except && value.Type != gjson.Null {
			o.set(key.Str, value.Raw)
		}
	}
}

// extend appends to a string member.
func (o *object) extend(key, more string) {
	m := o.member(key)
	if m.raw != "" {
		m.text.Reset()
		m.text.WriteString(gjson.Parse(m.raw).Str)
		m.raw = ""
	}
	m.text.WriteString(more)
}

// text returns a string member, or "".
func (o *object) text(key string) string {
	switch m := o.members[key]; {
	case m == nil:
		return ""
	case m.raw != "":
		return gjson.Parse(m.raw).Str
	default:
		return m.text.String()
	}
}

func (o *object) String() string {
	b := bytes.NewBufferString("{")
	for i, key := range o.order {
		if i > 0 {
			b.WriteByte(',')
		}
		m := o.members[key]
		b.WriteString(quote(key) + ":" + m.raw)
		if m.raw == "" {
			b.WriteString(quote(m.text.String()))
		}
	}
	return b.String() + "}"
}

// A growing is the text of a JSON object that arrives in pieces. It follows the
// braces, so that asking after each piece whether they have closed costs nothing.
type growing struct {
	strings.Builder
	depth                   int
	opened, quoted, escaped bool
}

func (g *growing) add(more string) {
	g.WriteString(more)
	for i := range len(more) {
		switch b := more[i]; {
		case g.escaped:
			g.escaped = false
		case b == '"':
			g.quoted = !g.quoted
		case g.quoted:
			g.escaped = b == '\\'
		case b == '{':
			g.depth, g.opened = g.depth+1, true
		case b == '}':
			g.depth--
		}
	}
}

func (g *growing) closed() bool { return g.opened && g.depth == 0 }
