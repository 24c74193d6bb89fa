// Package gatetest holds what the tests of the gate and of its parts share.
// Nothing but tests imports it.
package gatetest

import (
	"os"
	"testing"
)

// Lack skips a test for want of something, or fails it in CI, which has to
// provide everything.
func Lack(t testing.TB, what ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(what...)
	}
	t.Skip(what...)
}

// Must ends a test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
