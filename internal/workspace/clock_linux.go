package workspace

import (
	"io/fs"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is the most that a file's time can be ahead of fileClock.
const clockTick = 10 * time.Millisecond

// fileClock returns a time that no later write can be stamped before.
func fileClock() time.Time {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // Every Linux has this clock.
	return time.Unix(now.Unix()).UTC()
}

// changedAt returns the one time of a file that no process can set.
func changedAt(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}
