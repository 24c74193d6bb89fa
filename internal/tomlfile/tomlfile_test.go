package tomlfile

import (
	"errors"
	"net/netip"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"pawl/internal/event"
)

type sample struct {
	Name   string     `toml:"name"`
	Ratio  float64    `toml:"ratio"`
	Addr   netip.Addr `toml:"addr"`
	Tags   []string   `toml:"tags"`
	Limits struct {
		Steps int `toml:"steps"`
	} `toml:"limits"`
	Checks []struct {
		Run string `toml:"run"`
	} `toml:"checks"`
	Hosts map[string]struct {
		Port int `toml:"port"`
	} `toml:"hosts"`
}

func TestErrorsNameLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"[limits]\nstpes = 3":                    `f:2: limits.stpes: unknown key; did you mean "steps"?`,
		"\n[limts]":                              `f:2: limts: unknown key; did you mean "limits"?`,
		"Name = 'a'":                             `f:1: Name: unknown key; did you mean "name"?`,
		"zzz = 1\naaa = 1":                       "f:1: zzz: unknown key; use one of addr, checks, hosts, limits, name, ratio, tags",
		"ratio = 1\nname = 3":                    "f:2: name: must be a string in quotes, not a whole number",
		"limits.steps = 1.5":                     "f:1: limits.steps: must be a whole number, not a number",
		"limits = 2027-01-02":                    "f:1: limits: must be a table, not a date or time",
		"tags = [\n'a',\ntrue]":                  "f:3: tags[1]: must be a string in quotes, not true or false",
		"[checks]\nrun = 'a'":                    "f:1: checks: must be a list of tables ([[checks]] in TOML), not a table",
		"[[checks]]\n[[checks]]\nrnu = 'a'":      `f:3: checks[1].rnu: unknown key; did you mean "run"?`,
		"checks = [\n{run='a'},\n{run=1}]":       "f:3: checks[1].run: must be a string",
		"[hosts.'a.b']\n\nport = 'x'":            `f:3: hosts."a.b".port: must be a whole number`,
		"\naddr = 'x'":                           "f:2: addr: ParseAddr",
		"\nsecret = 1":                           "f:2: secret: not here",
		"name = 'a'\nname = 'b'":                 "f:2: not valid TOML: key name is already defined",
		"\nname = 'a',":                          "f:2: not valid TOML: ",
		"\nname = 'caf\xe9'":                     "f:2: this line is in an encoding such as Latin-1",
		"\n" + strings.Repeat("a.", 999) + "a=1": "f:2: a key, with the tables around it, is longer",
		strings.Repeat("#", MaxSize+1):           "f: the file is larger than 1 MB",
	} {
		_, err := Decode("f", []byte(text), new(sample), Refusals{"secret": "not here"})
		if _, usage := errors.AsType[*event.UsageError](err); !usage || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.60q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestSavedFormsReadAlike(t *testing.T) {
	const clean = "name = '''\né\nb'''\n[[checks]]\n[[checks]]\nrun = 'x'\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for _, text := range []string{clean, crlf, "\ufeff" + crlf, utf16} {
		got := sample{Ratio: 2}
		file, err := Decode("f", []byte(text), &got, nil)
		if err != nil || got.Name != "é\nb" || got.Ratio != 2 {
			t.Fatalf("%q: got %+v, %v", text, got, err)
		}
		for key, want := range map[Key]string{"checks[1].run": "f:6: x", "checks[0].run": "f:4: x", "tags": "f:1: x"} {
			if err := file.Errorf(key, "x"); err.Error() != want {
				t.Errorf("%s is blamed as %v, want %s", key, err, want)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("tags = [['a']]\n[[checks]]\nrun = {a.b = [1]}\n[checks.x]"))
	f.Fuzz(func(t *testing.T, text []byte) {
		_, err := Decode("f", text, new(sample), nil)
		if _, usage := errors.AsType[*event.UsageError](err); err != nil && !usage {
			t.Errorf("%v is no UsageError", err)
		}
	})
}
