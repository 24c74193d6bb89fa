package claudehook

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// A reading is the settings as Claude Code takes them.
type reading struct {
	commands map[string][]string // by occasion
	rest     map[string]json.RawMessage
}

func read(t *testing.T, settings []byte) (r reading) {
	t.Helper()
	if err := json.Unmarshal(settings, &r.rest); err != nil {
		t.Fatalf("%s: %v", settings, err)
	}
	var hooks map[string][]map[string]json.RawMessage
	_ = json.Unmarshal(r.rest["hooks"], &hooks) // There may be none.
	delete(r.rest, "hooks")
	r.commands = map[string][]string{}
	for name, groups := range hooks {
		for _, group := range groups {
			var handlers []map[string]json.RawMessage
			_ = json.Unmarshal(group["hooks"], &handlers)
			for _, handler := range handlers {
				r.commands[name] = append(r.commands[name], string(handler["command"]))
			}
		}
	}
	return r
}

func FuzzInstallingAndRemovingKeepAllElse(f *testing.F) {
	for _, seed := range []string{
		`{}`, `{"hooks": null}`, `{"hooks": {"Stop": null}}`, `{"Hooks": {}, "a": [1.0]}`, `{"hooks": {}, "hooks": {}}`, `{"hooks": {"Stop": [], "Stop": []}}`,
		`{"model": "x", "hooks": {"Stop": [{"hooks": [{"command": "mine"}, {"command": "old hook run claude"}]}], "a.b": [{"hooks": [{"command": "other"}]}]}}`,
	} {
		f.Add([]byte(seed))
	}
	const command = "pawl" + signature
	f.Fuzz(func(t *testing.T, settings []byte) {
		if checkShape(settings) != nil {
			return
		}
		want := read(t, settings)
		for _, name := range []string{string(prompted), string(stopping)} {
			want.commands[name] = append(slices.DeleteFunc(want.commands[name], func(c string) bool { return strings.Contains(c, signature) }), `"`+command+`"`)
		}
		installed, err := with(settings, command)
		if err != nil || !reflect.DeepEqual(read(t, installed), want) {
			t.Fatalf("installing gives %s, %v", installed, err)
		}
		for _, name := range []string{string(prompted), string(stopping)} {
			if want.commands[name] = want.commands[name][:len(want.commands[name])-1]; len(want.commands[name]) == 0 {
				delete(want.commands, name)
			}
		}
		if removed, found, err := without(installed); err != nil || !found || !reflect.DeepEqual(read(t, removed), want) {
			t.Errorf("removing gives %s, %v", removed, err)
		}
	})
}
