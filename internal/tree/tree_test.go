package tree

import (
	"encoding/json"
	"flag"
	"io/fs"
	"testing"

	"pgregory.net/rapid"
)

// TestMain seeds the property tests; -rapid.seed=0 draws other cases.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

func TestWithinGoesByWholeElements(t *testing.T) {
	const p Path = "src/app/main.go"
	for dir, want := range map[Path]bool{".": true, "src": true, "src/app": true, p: true, "src/ap": false, "app": false, p + "/x": false, "": false} {
		if p.Within(dir) != want {
			t.Errorf("within %q: want %v", dir, want)
		}
	}
	if p.Dir() != "src/app" || p.Base() != "main.go" || Path("a").Dir() != "." || Path(".").Within("src") {
		t.Errorf("%s is parted as %s and %s", p, p.Dir(), p.Base())
	}
}

// This holds for values only: encoding/json writes a map key of string kind
// without MarshalText.
func TestAnyNameSurvivesJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := Path(rapid.SliceOf(rapid.SampledFrom([]byte("a/\"\\\n\xc3\xa9\xff"))).Draw(t, "name"))
		stored, err := json.Marshal(name)
		if err != nil {
			t.Fatal(err)
		}
		var got Path
		if err := json.Unmarshal(stored, &got); err != nil || got != name {
			t.Fatalf("%s reads back as %q, %v", stored, got, err)
		}
	})
}

func TestEntryKinds(t *testing.T) {
	for entry, want := range map[Entry][3]bool{
		{}:                              {false, false, false},
		{Mode: fs.ModeDir}:              {true, false, false},
		Of(0, nil):                      {true, true, false}, // empty, and with no permissions
		Of(fs.ModeSymlink, []byte("a")): {true, true, true},
	} {
		if got := [3]bool{entry.Exists(), entry.IsFile(), entry.IsLink()}; got != want {
			t.Errorf("%v: exists, is a file, is a link: got %v, want %v", entry.Mode, got, want)
		}
	}
}

func TestVerb(t *testing.T) {
	plain, executable := Of(0o644, nil), Of(0o755, nil)
	for want, change := range map[string]Change{"added": {After: plain}, "deleted": {Before: plain}, "modified": {Before: plain, After: executable}} {
		if change.Verb() != want {
			t.Errorf("got %s, want %s", change.Verb(), want)
		}
	}
}
