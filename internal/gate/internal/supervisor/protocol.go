package supervisor

import (
	"errors"
	"syscall"
)

// A Way is a back end together with the means of getting it.
type Way int

// The ways, best first.
const (
	Privileged   Way = iota // namespaces that root makes; only there can an overlay rename a lower folder
	Unprivileged            // namespaces inside a user namespace
	Subreaper               // no namespaces
)

// Backend returns the back end that w leads to.
func (w Way) Backend() Backend {
	if w == Subreaper {
		return Landlock
	}
	return Namespaces
}

// A Setup is what a supervisor needs to build its cage.
type Setup struct {
	Spec       Spec
	Way        Way
	RuntimeDir string   // pawl's XDG_RUNTIME_DIR
	Outside    []uint64 // pawl's namespaces
}

// An Op is the kind of a Request.
type Op int

// The requests, with the fields that they use and those that answer them.
const (
	OpGreet   Op = iota // → nothing. Only before OpSetup.
	OpSetup             // Setup → Site, and the view as a file. Once, before all below.
	OpStart             // Argv, Env, and three files → nothing, and later Exit
	OpStop              // Command
	OpMapped            // → Names
	OpOpen              // Path → a file to read
	OpReadDir           // Path → Names
	OpWrite             // Path, Data
	OpListen            // Port → a listening socket
	OpDial              // Port → a connected socket
)

// Everything stands for all commands in a Request.
const Everything = 0

// A Request goes from pawl to the supervisor.
type Request struct {
	ID        uint32 // 0 to ignore the answer; that of an OpStart also names the command
	Op        Op
	Setup     *Setup
	Argv, Env []string
	Streams   [3]bool // which of stdin, stdout and stderr came as files
	Command   uint32
	Path      string
	Data      []byte
	Port      int
}

// A Reply answers the Request with its ID, or with ID 0 only brings a Census.
type Reply struct {
	ID     uint32
	Fault  *Fault
	Site   *Site
	Exit   *Exit
	Names  []string
	Census Census
}

// A Census says whether a process was in the cage when a Reply was sent.
type Census int

// The results of a census.
const (
	NotTaken Census = iota
	Empty
	Occupied
)

// A Site describes a finished cage.
type Site struct {
	Dir, Temp, Copy string // as commands see them
	HostCopy        string // Copy, as pawl sees it
	Protections     Protections
}

// An Exit is how a command's main process ended.
type Exit struct {
	Code  int    // 128+n for signal n
	Limit string // if a limit ended it, a clause that says which
}

// ErrUnavailable marks the failures that say that this machine does not offer
// a Way. Only they justify a weaker one: a command can arrange for the others.
var ErrUnavailable = errors.New("unavailable")

// A Fault is an error that has crossed the connection.
type Fault struct {
	Text        string
	Errno       syscall.Errno
	Unavailable bool
}

func (f *Fault) Error() string { return f.Text }

func (f *Fault) Unwrap() error {
	switch {
	case f.Unavailable:
		return ErrUnavailable
	case f.Errno != 0:
		return f.Errno
	}
	return nil
}
