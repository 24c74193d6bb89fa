package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"time"
)

// meterName is the name under which this program is the meter.
const meterName = "meter"

// A sample is one measurement.
type sample struct {
	Began time.Time
	Took  time.Duration
	Peak  int64 // resident bytes of the largest process; zero if unknown
}

// meter runs a command, passes an interrupt on to it, and writes its sample to
// descriptor 3. It is a process of its own because Linux starts a child's peak
// memory at its parent's, and the benchmark grows larger than pawl.
func meter(argv []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	report := keepFromChildren(3)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 10*time.Second
	began := time.Now()
	err := cmd.Run()
	if cmd.ProcessState != nil {
		err = json.NewEncoder(report).Encode(sample{began, time.Since(began), peak(cmd.ProcessState)})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return cmd.ProcessState.ExitCode()
}
