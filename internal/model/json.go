package model

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// valid replaces each invalid byte of s as a trip through JSON would.
func valid(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}

// quote encodes s as a JSON string.
func quote(s string) string {
	b, _ := json.Marshal(valid(s)) // a string always encodes
	return string(b)
}

// canonical returns the one spelling that raw has both before and after a trip
// through encoding/json, or "" if it is not JSON.
func canonical(raw json.RawMessage) string {
	b, err := json.Marshal(raw)
	if err != nil || len(raw) == 0 {
		return ""
	}
	return string(b)
}

func array(elements []string) string { return "[" + strings.Join(elements, ",") + "]" }

func isObject(s string) bool {
	return strings.HasPrefix(strings.TrimSpace(s), "{") && json.Valid([]byte(s))
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

// replayable returns c's arguments as a JSON object, since servers parse them on replay.
func (c Call) replayable() string {
	if isObject(c.Args) {
		return c.Args
	}
	return `{"invalid_json":` + quote(c.Args) + `}`
}

// members returns the JSON members that declare t, with its schema under the given key.
func (t Tool) members(schemaKey string) string {
	schema := canonical(t.Schema)
	if schema == "" {
		schema = `{"type":"object","properties":{}}`
	}
	return `"name":` + quote(t.Name) + `,"description":` + quote(t.Description) + `,"` + schemaKey + `":` + schema
}

func (i *Image) base64() string { return base64.StdEncoding.EncodeToString(i.Data) }

func (i *Image) dataURL() string { return quote("data:" + i.MediaType + ";base64," + i.base64()) }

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
	if o.members[key] == nil {
		if o.members == nil {
			o.members = map[string]*member{}
		}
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
