package worker

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pawl/internal/config"
	"pawl/internal/gate"
)

// How an agent ended does not depend on how its output was split into writes,
// and one that has no path for a failure fails only by its exit status.
func FuzzPrintout(f *testing.F) {
	f.Add([]byte("a banner\n{\"error\": \"overloaded\"}\r\n{\"result\": \"Done.\"}"), uint8(3))
	f.Add([]byte("{\"result\": \"Done.\"}\n{\"error\": \"logged out\"}\n"), uint8(0))
	f.Add([]byte(`{"": "an answer that is JSON"}`), uint8(0))
	f.Fuzz(func(t *testing.T, output []byte, size uint8) {
		read := func(a config.Outside, size int) ending {
			p := &printout{agent: a, whole: gate.NewOutput(maxAnswer)}
			for piece := range slices.Chunk(output, size) {
				if n, err := p.Write(piece); n != len(piece) || err != nil {
					t.Fatal(n, err)
				}
			}
			return p.ending(gate.Exit{})
		}
		a := config.Outside{Answer: "result", Failure: "error"}
		whole, split := read(a, len(output)+1), read(a, int(size)+1)
		if whole.answer != split.answer || fmt.Sprint(whole.fault) != fmt.Sprint(split.fault) {
			t.Errorf("whole it is %v, and split %v", whole, split)
		}
		if plain := read(config.Outside{}, int(size)+1); plain.fault != nil {
			t.Errorf("it failed with %v", plain.fault)
		}
	})
}

// A token is found under any name, and beside any other value.
func FuzzTokens(f *testing.F) {
	const token = "decoy0123456789abcdefghijkl"
	f.Add("access", `{"expires": 1, "scopes": ["a b", null]}`)
	f.Fuzz(func(t *testing.T, name, other string) {
		if !json.Valid([]byte(other)) || !utf8.ValidString(other) {
			tokens([]byte(other)) // It must not panic.
			return
		}
		quoted, _ := json.Marshal(name) // A string always encodes.
		login := fmt.Sprintf(`{"other": %s, "accounts": [{%s: %q}]}`, other, quoted, token)
		if found := tokens([]byte(login)); !slices.Contains(found, token) {
			t.Errorf("%s has only %s", login, strings.Join(found, ", "))
		}
	})
}
