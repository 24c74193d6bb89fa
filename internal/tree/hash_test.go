package tree

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// What sha256sum and git hash-object print for "hello\n".
const (
	helloHash = "5891b5b522d5df086d0ff0b110fbd9d21bb4fc7163af34d08286a2e846f6be03"
	helloBlob = "ce013625030ba8dba906f756967f9e9ca394464a"
)

func TestChangeAsStored(t *testing.T) {
	const want = `{"path":"é.txt","after":{"mode":420,"size":6,"hash":"sha256:` + helloHash + `","blob":"` + helloBlob + `"}}`
	change := Change{Path: "é.txt", After: Of(0o644, []byte("hello\n"))}
	if got, err := json.Marshal(change); string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	var read Change
	if err := json.Unmarshal([]byte(want), &read); read != change {
		t.Errorf("reads back as %v, %v", read, err)
	}
	if sum := Sum([]byte("hello\n")); sum != change.After.Hash || sum.Short() != helloHash[:12] {
		t.Errorf("got %s, in short %s", sum, sum.Short())
	}
}

func TestDamagedHashesAreRefused(t *testing.T) {
	for _, text := range []string{"", "sha256:", helloHash[2:], helloHash + "00", "zz" + helloHash[2:], "zz" + helloBlob[2:]} {
		if new(Hash).UnmarshalText([]byte(text)) == nil || new(BlobID).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q was read", text)
		}
	}
}

func TestDigestOfAFileThatChanges(t *testing.T) {
	if grown, err := Digest(0o644, 6, strings.NewReader("hello\nmore"), make([]byte, 2)); err != nil || grown != Of(0o644, []byte("hello\n")) {
		t.Errorf("a file that grew gives %v, %v", grown, err)
	}
	if shrunk, err := Digest(0o644, 9, strings.NewReader("hello\n"), nil); err != nil || shrunk.Size != 6 || shrunk.Hash != Sum([]byte("hello\n")) {
		t.Errorf("a file that shrank gives %v, %v", shrunk, err)
	}
	if _, err := Digest(0o644, 6, iotest.ErrReader(io.ErrClosedPipe), nil); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a failed read gives %v", err)
	}
}
