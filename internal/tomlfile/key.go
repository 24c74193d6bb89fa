package tomlfile

import (
	"strconv"
	"strings"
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
