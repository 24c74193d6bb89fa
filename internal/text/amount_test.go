package text

import (
	"math"
	"testing"
)

func TestAmounts(t *testing.T) {
	for want, got := range map[string]string{
		"0 files": Count(0, "file"), "1 fix": Count(1, "fix"), "2 fixes": Count(2, "fix"),
		"2 failed criteria": Count(2, "failed criterion"), "2 processes": Count(2, "process"),
		"2 retries": Count(2, "retry"), "2 keys": Count(2, "key"), "2 matches": Count(2, "match"),
		"0 B": Bytes(0), "1023 B": Bytes(1023), "1.2 MB": Bytes(1_260_000), "1 MB": Bytes(1<<20 - 1),
		"2 GB": Bytes(2 << 30), "-2 KB": Bytes(-2048), "8 EB": Bytes(math.MaxInt64),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
