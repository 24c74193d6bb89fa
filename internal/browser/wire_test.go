package browser

import (
	"bufio"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// The messages are the pieces that a NUL ends, however they are read.
func FuzzSplitAtNUL(f *testing.F) {
	f.Add("{\"id\":1}\x00\x00{\"method\":\"m\"}\x00{\"id")
	f.Fuzz(func(t *testing.T, stream string) {
		want := strings.Split(stream, "\x00")
		for _, scanner := range []*bufio.Scanner{
			bufio.NewScanner(strings.NewReader(stream)),
			bufio.NewScanner(iotest.OneByteReader(strings.NewReader(stream))),
		} {
			scanner.Buffer(make([]byte, 8), maxMessage)
			scanner.Split(splitAtNUL())
			var got []string
			for scanner.Scan() {
				got = append(got, scanner.Text())
			}
			if scanner.Err() != nil || !slices.Equal(got, want[:len(want)-1]) {
				t.Errorf("the messages are %q, %v", got, scanner.Err())
			}
		}
	})
}
