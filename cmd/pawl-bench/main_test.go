package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestMain(m *testing.M) {
	if name := filepath.Base(os.Args[0]); name == "pawl" || name == meterName {
		os.Exit(run(os.Args))
	}
	os.Exit(m.Run())
}
