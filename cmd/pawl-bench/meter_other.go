//go:build !linux

package main

import "os"

func keepFromChildren(descriptor int) *os.File { return os.NewFile(uintptr(descriptor), "report") }

func peak(*os.ProcessState) int64 { return 0 }
