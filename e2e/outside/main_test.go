//go:build linux

// Package outside tests pawl with the programs that it uses: other agents, MCP
// servers, hooks and a local model server. All of it runs in a network namespace
// that has only a loopback, so no vendor can be reached.
package outside

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	kit "pawl/internal/testkit"
)

const insideVariable = "PAWL_TEST_ISOLATED"

// The test binary plays these programs under their names, from the folder helpers.
var (
	programs = map[string]func(args []string) error{"mcp-server": serve, "agent": act, "acp-agent": actOverACP}
	helpers  string
)

func TestMain(m *testing.M) {
	name := filepath.Base(os.Args[0])
	if name == "pawl" {
		kit.Main(m)
	}
	var err error
	if program := programs[name]; program != nil {
		err = program(os.Args[1:])
	} else if os.Getenv(insideVariable) != "" {
		err = errors.Join(raiseLoopback(), test(m))
	} else if started, failed := isolate(); started {
		err = failed
	} else {
		err = test(m)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// isolate runs the tests again in a new network namespace, if one can be had.
func isolate() (started bool, _ error) {
	for _, attributes := range []*syscall.SysProcAttr{
		{Cloneflags: syscall.CLONE_NEWNET},
		{
			Cloneflags:  syscall.CLONE_NEWNET | syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		},
	} {
		self, _ := os.Executable() // Then it does not start.
		cmd := exec.Command(self, os.Args[1:]...)
		cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = append(os.Environ(), insideVariable+"=1"), os.Stdout, os.Stderr, attributes
		if cmd.Start() == nil {
			return true, cmd.Wait()
		}
	}
	return false, nil
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

// test runs the tests with a copy of their binary where a cage can see it.
func test(m *testing.M) error {
	cache, err := os.UserCacheDir()
	if err == nil {
		err = os.MkdirAll(cache, 0o700)
	}
	if err == nil {
		helpers, err = os.MkdirTemp(cache, "pawl-test-")
	}
	if err != nil {
		return err
	}
	defer os.RemoveAll(helpers) //nolint:errcheck // It lies in a cache.
	self, err := os.ReadFile("/proc/self/exe")
	err = errors.Join(err, os.WriteFile(helper("self"), self, 0o755))
	for name := range programs {
		err = errors.Join(err, os.Symlink("self", helper(name)))
	}
	if err == nil && m.Run() != 0 {
		err = errors.New("the tests failed")
	}
	return err
}

func helper(name string) string { return filepath.Join(helpers, name) }

// lack skips a test, except in CI, where it fails.
func lack(tb testing.TB, format string, args ...any) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatalf(format, args...)
	}
	tb.Skipf(format, args...)
}

// needIsolation keeps other people's programs from any network.
func needIsolation(tb testing.TB) {
	tb.Helper()
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			err = fmt.Errorf("%s is up", i.Name)
		}
	}
	if err != nil {
		lack(tb, "this test needs a network namespace of its own: %v", err)
	}
}

// installed returns the file that pattern matches beneath the folder in a variable.
func installed(tb testing.TB, variable, pattern string) string {
	tb.Helper()
	needIsolation(tb)
	found, _ := filepath.Glob(filepath.Join(os.Getenv(variable), pattern)) // The patterns are constant.
	if os.Getenv(variable) == "" || len(found) == 0 {
		lack(tb, "there is no $%s/%s; see docs/outside-agents.md and docs/extending.md", variable, pattern)
	}
	return found[0]
}

// inEachCage runs a test with both back ends.
func inEachCage(t *testing.T, test func(t *testing.T, setting string)) {
	t.Parallel()
	for _, backend := range []string{"auto", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			test(t, fmt.Sprintf("cage = %q\n", backend))
		})
	}
}

func freePort(w *kit.World) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.Must(err)
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// daemon runs a server until the test ends.
func daemon(w *kit.World, cmd *exec.Cmd, ready func() bool) {
	w.Helper()
	log, err := os.Create(filepath.Join(w.Outside, "daemon.log"))
	w.Must(err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	w.Must(cmd.Start())
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }()
	w.Cleanup(func() { _ = cmd.Process.Kill(); <-ended })
	w.Until("the server is ready", func() bool {
		select {
		case <-ended:
			w.Fatal("the server ended:", w.Text(log.Name()))
		default:
		}
		return ready()
	})
}
