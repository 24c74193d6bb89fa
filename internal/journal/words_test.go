package journal

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzValuesAreThoseThatADecoderFinds(f *testing.F) {
	f.Add([]byte(`{"key": "a\nb \"c\": d", "list" : [-1.5e+3, true, null, {"7": "caf\u00e9 \ud83d\ude00\\"}], "n":0}`))
	f.Add([]byte(`"cut \`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		got := values(payload)
		if !json.Valid(payload) || !utf8.Valid(payload) {
			return
		}
		var want []string
		decoder := json.NewDecoder(bytes.NewReader(payload))
		decoder.UseNumber()
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			isKey := bytes.HasPrefix(bytes.TrimSpace(payload[decoder.InputOffset():]), []byte(":"))
			if number, ok := token.(json.Number); ok {
				want = append(want, number.String())
			} else if text, ok := token.(string); ok && !isKey && !isEncoded(text) {
				want = append(want, text)
			}
		}
		between := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
		if !slices.Equal(strings.FieldsFunc(got, between), strings.FieldsFunc(strings.Join(want, "\n"), between)) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
