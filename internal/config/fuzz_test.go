package config

import (
	"encoding"
	"fmt"
	"testing"
)

// What pawl config shows can be written back.
func FuzzUnits(f *testing.F) {
	for _, seed := range []string{"1.5 GiB", "1025B", "1h 30m", "10m0.5s", "20h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		readsBack[size](t, text)
		readsBack[duration](t, text)
	})
}

func readsBack[T ~int64, P interface {
	*T
	encoding.TextUnmarshaler
}](t *testing.T, text string) {
	t.Helper()
	var first, second T
	if P(&first).UnmarshalText([]byte(text)) != nil {
		return
	}
	if err := P(&second).UnmarshalText(fmt.Append(nil, first)); err != nil || first <= 0 || second != first {
		t.Errorf("%d is shown as %v, which reads as %d, %v", first, first, second, err)
	}
}
