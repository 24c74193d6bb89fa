package supervisor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// A fence is a thread with a command's authority and no more. Commands inherit
// it by being forked there. They all share its Landlock domain, so that one can
// signal or inspect a server that another started.
type fence struct {
	jobs    chan func() error
	results chan error
}

func newFence(p *plan, rules *ruleset, net *network) (*fence, error) {
	f := &fence{jobs: make(chan func() error), results: make(chan error)}
	go func() {
		runtime.LockOSThread() // for good: the thread ends with this goroutine
		for job := range f.jobs {
			f.results <- job()
		}
	}()
	listener := -1
	err := f.do(func() (err error) {
		if err := errors.Join(dropPrivileges(p.keep), rules.enforce()); err != nil {
			return err
		}
		policy := policy{sharedHost: p.setup.Way == Subreaper, checked: net.needsChecks()}
		if policy.sharedHost {
			policy.spared = []int{-1, os.Getpid(), -os.Getpid(), unix.Gettid(), os.Getppid()}
		}
		if listener, err = policy.enforce(); err != nil && policy.checked {
			// A process can have only one checker, and WSL or an outer cage may be it.
			policy.checked = false
			listener, err = policy.enforce()
		}
		return err
	})
	if err != nil {
		f.close()
		return nil, unavailable(fmt.Errorf("confine a thread: %w", err))
	}
	if listener >= 0 {
		go net.check(listener)
	}
	return f, nil
}

func (f *fence) do(job func() error) error {
	f.jobs <- job
	return <-f.results
}

func (f *fence) close() { close(f.jobs) }

// dropPrivileges leaves the calling thread only the capabilities in keep, and
// no way to gain one.
func dropPrivileges(keep uint32) error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	keep &= sets[0].Permitted
	errs := []error{unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)}
	if sets[0].Effective&(1<<unix.CAP_SETPCAP) != 0 {
		const noRootLocked = 0b11 // SECBIT_NOROOT and its lock
		errs = append(errs, unix.Prctl(unix.PR_SET_SECUREBITS, noRootLocked, 0, 0, 0))
	}
	sets = [2]unix.CapUserData{{Effective: keep, Permitted: keep, Inheritable: keep}}
	errs = append(errs, unix.Capset(&header, &sets[0]))
	for capability := range uintptr(32) {
		if keep&(1<<capability) != 0 {
			errs = append(errs, unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_RAISE, capability, 0, 0))
		}
	}
	return errors.Join(errs...)
}

// spawn forks the command of an OpStart in a session of its own, which has no
// terminal. It closes the files.
func spawn(r Request, files []*os.File, env []string, dir string) (pid int, err error) {
	var streams []uintptr
	for _, given := range r.Streams {
		var file *os.File
		if given {
			file, files = files[0], files[1:]
		} else if file, err = os.OpenFile(os.DevNull, os.O_RDWR, 0); err != nil {
			return 0, err
		}
		defer file.Close()
		streams = append(streams, file.Fd())
	}
	program, err := lookPath(r.Argv[0], lookupEnv(env, "PATH"), dir)
	if err != nil {
		return 0, err
	}
	return syscall.ForkExec(program, r.Argv, &syscall.ProcAttr{Dir: dir, Env: env, Files: streams, Sys: &syscall.SysProcAttr{Setsid: true}})
}

func lookPath(name, path, dir string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, folder := range filepath.SplitList(path) {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(dir, folder)
		}
		program := filepath.Join(folder, name)
		if unix.Faccessat2(unix.AT_FDCWD, program, unix.X_OK, unix.AT_EACCESS) == nil && !isFolder(program) {
			return program, nil
		}
	}
	return "", fmt.Errorf("not on the cage's PATH: %w", unix.ENOENT)
}
