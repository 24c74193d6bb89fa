//go:build !linux

package workspace

import (
	"io/fs"
	"time"
)

const clockTick = 0

func fileClock() time.Time { return time.Now().UTC() }

func changedAt(info fs.FileInfo) time.Time { return info.ModTime() }
