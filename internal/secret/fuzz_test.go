package secret

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
)

// A key is found in a settings file whatever stands around it, short of an XML
// comment, and is then redacted.
func FuzzFromFile(f *testing.F) {
	f.Add("[default]\nPASSWORD=two words;and#more", "<password>a</password>\nURL=https://me:%zz@code.test\r\nmachine a password b")
	f.Fuzz(func(t *testing.T, above, below string) {
		const decoy = "decoy-value-1"
		if strings.Contains(above, "<!--") {
			return
		}
		content := "A=1\n" + above + "\n.\nTOKEN=" + decoy + "\n" + below
		found := FromFile([]byte(content))
		if !slices.Contains(found, decoy) || !Holds([]byte(content)) {
			t.Fatalf("found only %q", found)
		}
		if got := NewRedactor(found...).String("TOKEN=" + decoy); strings.Contains(got, decoy) {
			t.Errorf("%q is not redacted by %q", got, found)
		}
	})
}

// Redaction is the same however the text is split, changes nothing the second
// time, keeps JSON valid, and can be undone.
func FuzzRedact(f *testing.F) {
	f.Add(`a"b\c-decoy`, `{"k": "a\"b\\c-decoy `+githubToken+`"}`, uint(9))
	f.Add("[redacted:ab", keyBlock+"[redacted:abcdef]", uint(40))
	f.Fuzz(func(t *testing.T, value, text string, at uint) {
		r := NewRedactor(value)
		once := r.String(text)
		var written strings.Builder
		w, cut := r.Writer(&written), at%uint(len(text)+1)
		_, _ = io.WriteString(w, text[:cut])
		_, _ = io.WriteString(w, text[cut:])
		if err := w.Close(); err != nil || written.String() != once {
			t.Errorf("wrote %q, %v; want %q", written.String(), err, once)
		}
		if twice := r.String(once); twice != once {
			t.Errorf("%q became %q", once, twice)
		}
		if json.Valid([]byte(text)) && !json.Valid([]byte(once)) {
			t.Errorf("%s is no longer JSON", once)
		}
		if back := r.Restore(once, []byte(text)); back != text {
			t.Errorf("%q was restored as %q", once, back)
		}
	})
}
