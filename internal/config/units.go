package config

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A duration is written like "90s" or "1h30m".
type duration time.Duration

const maxDuration = duration(30 * 24 * time.Hour)

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.ReplaceAll(string(text), " ", ""))
	if *d = duration(parsed); err != nil || *d <= 0 || *d > maxDuration {
		return fmt.Errorf(`%.70q is not a time like "90s", "15m" or "2h", above zero and at most %s`, text, maxDuration)
	}
	return nil
}

func (d duration) String() string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(time.Duration(d).String())
}

// A size is a number of bytes, written like "16MB" or "1.5 GiB". Each unit is
// 1024 of the one before.
type size int64

const (
	unitPrefixes = "KMGT"
	maxSize      = size(1 << 50)
)

func (s *size) UnmarshalText(text []byte) error {
	unit := strings.TrimLeft(string(text), "0123456789.")
	n, err := strconv.ParseFloat(string(text[:len(text)-len(unit)]), 64)
	if n *= bytesIn(strings.ToUpper(strings.TrimSpace(unit))); err != nil || n < 1 || n > float64(maxSize) {
		return fmt.Errorf(`%.70q is not a size like "512KB", "16MB" or "1.5GB", above zero and at most %s`, text, maxSize)
	}
	*s = size(n)
	return nil
}

// bytesIn returns zero for an unknown unit.
func bytesIn(unit string) float64 {
	if unit == "B" {
		return 1
	}
	for i, prefix := range unitPrefixes {
		if unit == string(prefix)+"B" || unit == string(prefix)+"IB" {
			return float64(size(1024) << (10 * i))
		}
	}
	return 0
}

// String is exact, so that what `pawl config` shows can be written back.
func (s size) String() string {
	unit := "B"
	for _, prefix := range unitPrefixes {
		if s%1024 != 0 {
			break
		}
		s, unit = s/1024, string(prefix)+"B"
	}
	return strconv.FormatInt(int64(s), 10) + unit
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
