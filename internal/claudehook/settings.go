package claudehook

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

const (
	// signature is in the command of each hook of pawl's.
	signature = " hook run claude"
	timeout   = 3600 // seconds; pawl bounds each check itself
)

// A group is one entry in the list of an occasion.
type group struct {
	Hooks []handler `json:"hooks"`
}

type handler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
}

// checkShape fails unless [with] and [without] can edit the settings. They do so
// in place, so that all else keeps its order.
func checkShape(settings []byte) error {
	var shape struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	if err := json.Unmarshal(settings, &shape); err != nil {
		return err
	}
	top := gjson.ParseBytes(settings)
	if !top.IsObject() {
		return errors.New("it is no JSON object")
	}
	if repeatsKey(top) { // An edit would go to the first, and Claude Code reads the last.
		return errors.New("an object has the same key twice")
	}
	return nil
}

func repeatsKey(value gjson.Result) (repeats bool) {
	seen := map[string]bool{}
	if value.Type == gjson.JSON {
		value.ForEach(func(key, inner gjson.Result) bool {
			repeats = value.IsObject() && seen[key.Str] || repeatsKey(inner)
			seen[key.Str] = true
			return !repeats
		})
	}
	return repeats
}

// with returns the settings with command as pawl's only hook on each occasion.
func with(settings []byte, command string) ([]byte, error) {
	settings, _, err := without(settings)
	for _, name := range []occasion{prompted, stopping} {
		list := "hooks." + string(name)
		if err == nil && !gjson.GetBytes(settings, list).IsArray() { // Appending to null would make an object.
			settings, err = sjson.SetRawBytes(settings, list, []byte("[]"))
		}
		if err == nil {
			settings, err = sjson.SetBytes(settings, list+".-1", group{[]handler{{"command", command, timeout}}})
		}
	}
	return settings, err
}

// without returns the settings less pawl's hooks and whatever held only those.
func without(settings []byte) (_ []byte, found bool, err error) {
	for _, name := range []occasion{prompted, stopping} {
		for part := ours(settings, name); part != ""; part = ours(settings, name) {
			size := len(settings)
			if settings, err = sjson.DeleteBytes(settings, part); err != nil {
				return nil, false, err
			}
			if found = true; len(settings) == size {
				return nil, false, fmt.Errorf("%s cannot be taken out of Claude Code's settings; remove it by hand", part)
			}
		}
	}
	return settings, found, nil
}

// ours returns the path of the widest part that holds a hook of pawl's and nothing
// else, or nothing if the occasion has none.
func ours(settings []byte, name occasion) string {
	list := "hooks." + string(name)
	groups := gjson.GetBytes(settings, list).Array()
	for i, group := range groups {
		handlers := group.Get("hooks").Array()
		for j, handler := range handlers {
			switch {
			case !strings.Contains(handler.Get("command").Str, signature):
			case len(handlers) > 1:
				return fmt.Sprintf("%s.%d.hooks.%d", list, i, j)
			case len(groups) > 1:
				return fmt.Sprintf("%s.%d", list, i)
			case len(gjson.GetBytes(settings, "hooks").Map()) > 1:
				return list
			default:
				return "hooks"
			}
		}
	}
	return ""
}
