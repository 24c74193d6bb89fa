package formats

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"pawl/internal/batch"
	"pawl/internal/brief"
	"pawl/internal/config"
	"pawl/internal/journal/journaltest"
	kit "pawl/internal/testkit"
)

// A savedFile is a clean file, and a way to learn what pawl makes of it.
type savedFile struct {
	name, clean string
	read        func(w *kit.World, path string) (string, error)
}

func encoded[T any](value T, err error) (string, error) {
	return string(journaltest.Must(json.Marshal(value))), err
}

func settings(w *kit.World, _ string) (string, error) {
	return printed(w.Pawl("config", "--json"))
}

func printed(o kit.Outcome) (string, error) {
	if o.Code != 0 || o.Err != "" {
		return "", errors.New(o.Err)
	}
	return o.Out, nil
}

var savedFiles = []savedFile{
	{"../home/.config/pawl/config.toml", "# café\nmodel = \"openai/a\"\nmasks = [\"~/keys\"]\nallow = [\"read=~/data\"]\n[limits]\nspill = \"8MB\"\n", settings},
	{"pawl.toml", "# café\nrequest = [\"write=out\"]\n[[checks]]\nrun = '''\nmake\nmake test'''\n", settings},
	{"brief.toml", "# café\nmay_change = [\"tests\"]\n" + kit.Brief, func(_ *kit.World, path string) (string, error) { return encoded(brief.Load(path)) }},
	{"tasks.toml", "[[tasks]]\ntask = \"Open the café\"\nchecks = [\"make\"]\n", func(_ *kit.World, path string) (string, error) { return encoded(batch.Load(path)) }},
	{"../home/.config/pawl/packages/p/package.toml", "# café\nrun = \"run.sh\"\n[request]\nsubscribe = [\"in/package/p/#\"]\n", func(w *kit.World, path string) (string, error) {
		w.Must(os.Chmod(w.Put(filepath.Join(filepath.Dir(path), "run.sh"), "#!/bin/sh\n"), 0o755))
		return printed(w.Pawl("grants"))
	}},
	{".mcp.json", "{\n\"mcpServers\": {\"s\": {\"command\": \"serve\", \"args\": [\"café\"]}}\n}\n", func(w *kit.World, _ string) (string, error) {
		servers, faults := config.Servers(config.Places{Config: w.Home}, w.Repo, os.Getenv)
		return encoded(servers, errors.Join(faults...))
	}},
}

func in(e encoding.Encoding) func(string) string {
	return func(s string) string { return journaltest.Must(e.NewEncoder().String(crlf(s))) }
}

func crlf(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }

// ways are how editors save a file. One with no cause has to read as the clean one.
var ways = map[string]struct {
	save  func(string) string
	cause string
}{
	"CRLF":             {crlf, ""},
	"a mark":           {in(unicode.UTF8BOM), ""},
	"UTF-16LE":         {in(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)), ""},
	"UTF-16BE":         {in(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)), ""},
	"no final newline": {strings.TrimSpace, ""},
	"stray spaces": {func(s string) string {
		return " " + strings.NewReplacer("\"\n", "\" \t\n  ", "]\n", "]  \n\t", " = ", "  =\t").Replace(s) + " \n\n"
	}, ""},
	"UTF-16 with no mark": {in(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)), "UTF-16"},
	"UTF-32":              {in(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)), "UTF-32"},
	"Windows-1252":        {in(charmap.Windows1252), "save the file as UTF-8"},
	"two marks":           {func(s string) string { return "\ufeff\ufeff" + s }, "invisible character (U+FEFF)"},
	"no-break spaces":     {strings.NewReplacer(" =", "\u00a0=", ": ", ":\u00a0").Replace, "special space (U+00A0)"},
	"typographic quotes":  {strings.NewReplacer(`"`, "”").Replace, "typographic quote"},
}

func TestFilesReadAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	for _, file := range savedFiles {
		t.Run(filepath.Base(file.name), func(t *testing.T) {
			t.Parallel()
			w := kit.Empty(t)
			read := func(content string) (string, error) { return file.read(w, w.Put(file.name, content)) }
			absent, _ := file.read(w, w.Path(file.name))
			clean, err := read(file.clean)
			if w.Must(err); clean == absent {
				t.Fatalf("the file makes no difference to %s", clean)
			}
			for name, way := range ways {
				got, err := read(way.save(file.clean))
				if way.cause == "" && (err != nil || got != clean) {
					t.Errorf("%s: got %s, %v; want %s", name, got, err, clean)
				} else if said := fmt.Sprint(err); way.cause != "" && (!strings.Contains(said, way.cause) || !strings.Contains(said, filepath.Base(file.name))) {
					t.Errorf("%s: got %v; want the file's name and %q", name, err, way.cause)
				}
			}
			// A space inside the quotes of a name or a path is dropped, or shown.
			for _, at := range regexp.MustCompile(`(?m)^(?:model|masks|allow|spill|request|may_change|change|id|run|subscribe) = \[?"([^"]*)"`).FindAllStringSubmatchIndex(file.clean, -1) {
				padded := file.clean[at[2]:at[3]] + " "
				if got, err := read(file.clean[:at[3]] + " " + file.clean[at[3]:]); got != clean && !strings.Contains(fmt.Sprint(err), padded+`"`) {
					t.Errorf("%q: got %s, %v", padded, got, err)
				}
			}
		})
	}
}

func TestAListOfTasksReadsAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "tasks.txt")
	journaltest.Check(t, os.WriteFile(path, []byte("\ufeff# Today\r\n Open the café \t\r\n \r\nClose it"), 0o600))
	if tasks, err := batch.Load(path); err != nil || len(tasks) != 2 || tasks[0].Text != "Open the café" || tasks[1].Text != "Close it" {
		t.Errorf("got %+v, %v", tasks, err)
	}
}
