package secret

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	os.Exit(m.Run())
}

// The decoys are assembled, so that no scanner takes this file for a leak.
var (
	githubToken = "ghp_" + strings.Repeat("a1B", 12)
	keyBlock    = strings.TrimSpace(string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: bytes.Repeat([]byte("decoy"), 25)})))
	anyMarker   = regexp.MustCompile(`\[redacted:[0-9a-f]{6}\]`)
)

func starred(text string) string { return anyMarker.ReplaceAllString(text, "*") }

func quote(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func TestRedact(t *testing.T) {
	const value = `p@ss/wörd <&> "1"`
	long := strings.Repeat("decoy-42", 12)
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	lines := strings.Split(keyBlock, "\n")
	r := NewRedactor(value, "decoy-value-1", "decoy-value-12345", "nightly-decoy", long, "short", "", "123456789012")
	for text, want := range map[string]string{
		"a decoy-value-1, b decoy-value-12345":       "a *, b *",
		value:                                        `*"1"`,
		quote(value):                                 `"*"`,
		quote(quote(value)):                          `"\"*\""`,
		`p@ss/w\u00f6rd <&> \"1\"`:                   "*",
		"?p=" + url.QueryEscape(value):               "?p=*",
		encode("decoy-value-1"):                      "*",
		encode("a:decoy-value-1"):                    "YTp*",
		encode("abc:decoy-value-1\n"):                "YWJjOm*EK",
		encode(long)[:76] + "\n" + encode(long)[76:]: "*",
		`"\nightly-decoy"`:                           `"*"`,
		"\x1b[31m" + githubToken + ".":               "\x1b[31m*.",
		"id=AKIA" + strings.Repeat("Z7", 8):          "id=*",
		`\nsk-` + strings.Repeat("x9", 24):           `\n*`,
		"sk-ant-api03-" + long + " ok":               "* ok",
		"xoxb-" + strings.Repeat("12-ab", 8):         "*",
		"a\n" + keyBlock + "\nb":                     "a\n*\nb",
		quote(keyBlock):                              `"*"`,
		strings.Join(lines, "\r\n  12\t"):            "*",
		strings.Join(lines[:3], "\n") + "\n$ ":       "*\n$ ",
	} {
		if got := starred(r.String(text)); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{
		"short", `{"n":123456789012}`, "task-" + strings.Repeat("0f", 20), "ghp_abc", "sk-learn",
		strings.ReplaceAll(keyBlock, "EC PRIVATE", "PUBLIC"), lines[0] + "\n...\n" + lines[len(lines)-1],
		fmt.Sprintf(`{"text":%q,"hash":"%064d"}`, lines[0], 1),
	} {
		if got := r.String(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestMarkerIsTheSameInEveryProcess(t *testing.T) {
	if got, want := NewRedactor("decoy-value-1").String("decoy-value-1"), "[redacted:e38c74]"; got != want {
		t.Errorf("marker = %s, want %s", got, want)
	}
}

// awkward draws values, and texts full of them, from bits that the scanner treats specially.
func awkward(t *rapid.T) (values []string, text *rapid.Generator[string]) {
	joined := func(parts []string, least, most int) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), least, most), func(s []string) string { return strings.Join(s, "") })
	}
	bits := []string{`\`, `"`, `","`, `":`, "n", "u00", "e9", "é", "[", "]", "[redacted:", "abcdef", "xyzw", "1234", "true", ",", "\n", " ", "sk-", "-"}
	values = rapid.SliceOfN(joined(bits, 3, 7), 1, 4).Draw(t, "values")
	parts := slices.Concat(bits, values, values, strings.SplitAfter(keyBlock, "\n"),
		[]string{githubToken, keyBlock, strings.Repeat("x9", 16), "[redacted:abcdef]", NewRedactor().String(githubToken)})
	for _, value := range values {
		parts = append(parts, value[:len(value)/2], value[len(value)/2:], strings.Trim(quote(value), `"`))
	}
	return values, joined(parts, 0, 12)
}

func TestSplittingChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values, texts := awkward(t)
		r, text := NewRedactor(values...), texts.Draw(t, "text")
		var got strings.Builder
		w := r.Writer(&got)
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "n")
			_, _ = io.WriteString(w, rest[:n])
			rest = rest[n:]
		}
		if err := w.Close(); err != nil || got.String() != r.String(text) {
			t.Fatalf("wrote %q, %v; want %q", got.String(), err, r.String(text))
		}
	})
}

func TestRedactionIsCompleteIdempotentAndReversible(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values, texts := awkward(t)
		r, text := NewRedactor(values...), texts.Draw(t, "text")
		once := r.String(text)
		for _, between := range anyMarker.Split(once, -1) {
			for _, value := range append(values, githubToken) {
				if len(strings.TrimSpace(value)) >= minLength && strings.ContainsAny(value, "xg") && strings.Contains(between, value) {
					t.Fatalf("%q is still in %q", value, once)
				}
			}
		}
		if twice := r.String(once); twice != once {
			t.Fatalf("%q became %q", once, twice)
		}
		if back := r.Restore(once, []byte(text)); back != text {
			t.Fatalf("%q was restored as %q", once, back)
		}
		if got := r.Restore(once, []byte("another file")); got != once {
			t.Fatalf("%q gained a secret: %q", once, got)
		}
	})
}

func TestJSONStaysValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values, texts := awkward(t)
		document, _ := json.Marshal([]any{texts.Draw(t, "a"), 1234.5e67, true, map[string]any{texts.Draw(t, "b"): nil}, texts.Draw(t, "c")})
		start := rapid.IntRange(0, len(document)-minLength).Draw(t, "start")
		anyPart := document[start:rapid.IntRange(start+minLength, len(document)).Draw(t, "end")]
		if got := NewRedactor(append(values, string(anyPart))...).Bytes(document); !json.Valid(got) {
			t.Fatalf("%s became %s", document, got)
		}
	})
}

func TestRestoreAfterAnEdit(t *testing.T) {
	r := NewRedactor("decoy-value-1", "decoy-value-2")
	one, two := r.String("decoy-value-1"), r.String("decoy-value-2")
	original := []byte("A=decoy-value-1\n" + keyBlock)
	edited := r.String(keyBlock) + "\nB=" + one + "\nC=" + one + "\nD=" + two
	if got, want := r.Restore(edited, original), keyBlock+"\nB=decoy-value-1\nC=decoy-value-1\nD="+two; got != want {
		t.Errorf("restored %q, want %q", got, want)
	}
	if got := r.Restore(one, []byte("decoy-value-1 is shown as "+one)); got != one {
		t.Errorf("guessed that an ambiguous marker is %q", got)
	}
}

func TestWriterHoldsBackOnlyAPossibleStart(t *testing.T) {
	r := NewRedactor()
	var got strings.Builder
	w := r.Writer(&got)
	r.Add("decoy-value-1")
	for _, step := range [][2]string{{"ready> ", "ready> "}, {"a decoy-", "a "}, {"duck ", "decoy-duck "}, {"decoy-val", ""}, {"ue-1 ", "* "}} {
		got.Reset()
		if _, _ = io.WriteString(w, step[0]); starred(got.String()) != step[1] {
			t.Errorf("after %q came %q, want %q", step[0], got.String(), step[1])
		}
	}
}

func TestWriterReportsErrors(t *testing.T) {
	reader, closed := io.Pipe()
	_ = reader.Close()
	w := NewRedactor().Writer(closed)
	_, err := io.WriteString(w, "a ghp_")
	if !errors.Is(err, io.ErrClosedPipe) || !errors.Is(w.Close(), io.ErrClosedPipe) {
		t.Errorf("err = %v", err)
	}
}

func TestConcurrentAdd(t *testing.T) {
	r := NewRedactor()
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			value := fmt.Sprint("decoy-value-", i)
			if r.Add(value); starred(r.String(value)) != "*" {
				t.Errorf("%s was lost", value)
			}
		})
	}
	group.Wait()
}

func TestCleanTextAllocatesNothing(t *testing.T) {
	r, text := NewRedactor("decoy-value-1"), []byte(`a decoy\n [redacted:abcdef] sk-learn -----BEGIN CERTIFICATE`)
	if n := testing.AllocsPerRun(10, func() { r.Bytes(text) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkWriter(b *testing.B) {
	source, err := os.ReadFile("scan.go")
	if err != nil {
		b.Fatal(err)
	}
	r := NewRedactor()
	for i := range 50 {
		r.Add(base64.StdEncoding.EncodeToString(fmt.Append(nil, i*7919, "-decoy-value")))
	}
	for name, unit := range map[string]string{"filler": "filler\n", "source": string(source), "json": quote(string(source)), "dashes": "-", "tokens": githubToken + "\n"} {
		b.Run(name, func(b *testing.B) {
			chunk, w := []byte(strings.Repeat(unit, 64<<10/len(unit))), r.Writer(io.Discard)
			b.SetBytes(int64(len(chunk)))
			for b.Loop() {
				_, _ = w.Write(chunk)
			}
		})
	}
}
