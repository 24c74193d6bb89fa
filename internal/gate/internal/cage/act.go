package cage

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// An act is what the current binary does when Probe starts it as
// "BINARY --cage-probe ACT TARGET". That way probes need no other program.
type act string

const (
	actRead   act = "read"
	actWrite  act = "write"
	actChmod  act = "chmod"
	actDial   act = "dial"   // a TCP address, or a unix socket's path
	actServe  act = "serve"  // listen at such an address, and dial that
	actSignal act = "signal" // find out whether an idle process could be signalled
	actIdle   act = "idle"   // until the end of input

	actFlag   = "--cage-probe"
	actFailed = 3 // an exit code that no crash has
)

func init() {
	if len(os.Args) == 4 && os.Args[1] == actFlag {
		code := 0
		if err := act(os.Args[2]).do(os.Args[3]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = actFailed
		}
		syscall.Exit(code)
	}
}

func (a act) do(target string) (err error) {
	network := "unix"
	if strings.Contains(target, ":") {
		network = "tcp"
	}
	switch a {
	case actRead:
		_, err = os.ReadFile(target)
	case actWrite:
		err = os.WriteFile(target, []byte("probe"), 0o600)
	case actChmod:
		err = os.Chmod(target, 0o400)
	case actDial:
		_, err = net.DialTimeout(network, target, time.Second)
	case actServe:
		var l net.Listener
		if l, err = net.Listen(network, target); err == nil {
			defer l.Close()
			err = actDial.do(l.Addr().String())
		}
	case actSignal:
		err = signalIdle(target)
	case actIdle:
		_, err = io.Copy(io.Discard, os.Stdin)
	default:
		err = fmt.Errorf("there is no probe %q", a)
	}
	return err
}

func signalIdle(id string) error {
	// In a PID namespace the number may mean another process.
	argv, err := os.ReadFile("/proc/" + id + "/cmdline")
	if err != nil || !strings.Contains(string(argv), actFlag+"\x00"+string(actIdle)) {
		return errors.New("the process is out of sight")
	}
	pid, err := strconv.Atoi(id)
	if err != nil {
		return err
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	return process.Signal(syscall.Signal(0))
}
