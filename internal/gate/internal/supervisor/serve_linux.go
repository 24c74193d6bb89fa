package supervisor

import (
	"errors"
	"math"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

func init() {
	if len(os.Args) == 1 && os.Args[0] == processName {
		go serve() // init is tied to the main thread, which would cost a switch for each request
		select {}
	}
}

// A server is the state of the supervisor process.
type server struct {
	conn  *Conn[Reply, Request]
	plan  *plan
	walls walls
	fence *fence
	net   *network
	brood *brood
}

// walls are a back end's hold on the file system.
type walls interface {
	// rules lets the commands' Landlock domain use what they may.
	rules() (*ruleset, error)
	// mend catches up with what the host has created or replaced, and reports
	// whether that calls for new rules.
	mend() (stale bool, err error)
}

func serve() {
	s := &server{conn: newConn[Reply, Request](socketFD)}
	// The kernel shields PID 1 only from signals that it has no handler for, and
	// Go handles them all. Ignoring them would pass on to commands.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGILL, unix.SIGTRAP, unix.SIGABRT,
		unix.SIGBUS, unix.SIGFPE, unix.SIGSEGV, unix.SIGTERM, unix.SIGSTKFLT, unix.SIGSYS)
	unfit := seclude()
	request, _, err := s.conn.Receive()
	for ; err == nil && request.Op == OpGreet; request, _, err = s.conn.Receive() {
		s.answer(Reply{ID: request.ID}, nil, nil)
	}
	var view *os.File
	switch {
	case err != nil:
		unix.Exit(1)
	case unfit != nil:
		err = unavailable(unfit)
	default:
		view, err = s.build(request.Setup)
	}
	if err != nil {
		s.answer(Reply{ID: request.ID}, nil, err)
		unix.Exit(1)
	}
	s.answer(Reply{ID: request.ID, Site: &s.plan.site}, view, nil)
	for {
		request, files, err := s.conn.Receive()
		if err != nil {
			s.brood.exterminate()
			unix.Exit(0)
		}
		s.handle(request, files)
	}
}

// build turns this process into a cage, and returns the view if there is one.
func (s *server) build(setup *Setup) (view *os.File, err error) {
	if s.plan, err = newPlan(setup); err != nil {
		return nil, err
	}
	if setup.Way == Subreaper {
		s.walls, err = buildAllowList(s.plan)
	} else {
		s.walls, err = buildMounts(s.plan)
	}
	if err != nil {
		return nil, err
	}
	s.net = newNetwork(s.plan)
	if err := s.raiseFence(); err != nil {
		return nil, err
	}
	s.brood = newBrood(setup, s.conn)
	if setup.Spec.View {
		return os.Open(s.plan.site.Dir)
	}
	return nil, nil
}

// seclude keeps commands out of this process's memory and files, and makes it
// the parent of their orphans.
func seclude() error {
	if _, known := architectures()[runtime.GOARCH]; !known {
		return errors.New("no system call filter is known for " + runtime.GOARCH)
	}
	if !exists("/proc/thread-self/children") {
		return errors.New("the kernel was built without CONFIG_PROC_CHILDREN")
	}
	return errors.Join(
		os.NewSyscallError("close_range", unix.CloseRange(socketFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)),
		os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)),
		os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)),
	)
}

// raiseFence replaces the confined thread with one under today's rules.
func (s *server) raiseFence() error {
	if s.fence != nil {
		s.fence.close()
		s.fence = nil
	}
	rules, err := s.walls.rules()
	if err != nil {
		return err
	}
	defer rules.close()
	s.fence, err = newFence(s.plan, rules, s.net)
	return err
}

// confined runs job with a command's authority, once the walls are whole.
func (s *server) confined(job func() error) error {
	stale, err := s.walls.mend()
	if err == nil && (stale || s.fence == nil) {
		err = s.raiseFence()
	}
	if err != nil {
		return err
	}
	return s.fence.do(job)
}

func (s *server) handle(r Request, files []*os.File) {
	reply := Reply{ID: r.ID}
	var file *os.File
	var err error
	path := r.Path
	if !strings.HasPrefix(path, "/") {
		path = s.plan.site.Dir + "/" + path
	}
	switch r.Op {
	case OpStart:
		env := mergeEnv(slices.Concat(s.plan.env, r.Env))
		err = s.confined(func() error {
			return s.brood.start(r.ID, func() (int, error) { return spawn(r, files, env, s.plan.site.Dir) })
		})
		if err == nil {
			return // start has answered, ahead of the exit
		}
	case OpStop:
		go func() {
			s.brood.stop(r.Command)
			s.answer(reply, nil, nil)
		}()
		return
	case OpDial:
		go func() {
			file, err := s.net.dial(r.Port)
			s.answer(reply, file, err)
		}()
		return
	case OpListen:
		file, err = s.net.listen(r.Port)
	case OpMapped:
		reply.Names = s.brood.mapped()
	case OpOpen:
		err = s.confined(func() (err error) { file, err = openRegular(path, unix.O_RDONLY); return err })
	case OpReadDir:
		err = s.confined(func() (err error) { reply.Names, err = readDir(path); return err })
	case OpWrite:
		err = s.confined(func() error { return writeFile(path, r.Data) })
	case OpGreet, OpSetup:
		err = errors.New("the cage is already built")
	}
	for _, f := range files {
		f.Close()
	}
	s.answer(reply, file, err)
}

// answer sends reply with err or file, and closes the file. If pawl is gone,
// the loop in serve hears of it.
func (s *server) answer(reply Reply, file *os.File, err error) {
	var files []*os.File
	if file != nil {
		defer file.Close()
		files = append(files, file)
	}
	if err != nil {
		reply.Fault = &Fault{Text: err.Error(), Unavailable: errors.Is(err, ErrUnavailable)}
		errors.As(err, &reply.Fault.Errno)
	}
	_ = s.conn.Send(reply, files...)
}
