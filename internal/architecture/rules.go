// Package architecture holds pawl's structure in a test. Imports go downward
// through the layers; only the gate and the journal start processes, write
// files or use the network; and the protocol and the policy are pure. The
// rules bind the files of every supported system, and no test file.
package architecture

import (
	"path"
	"slices"
	"strings"
)

// A set is a list of path.Match patterns, with spaces between them.
type set string

func (s set) has(name string) bool {
	return slices.ContainsFunc(strings.Fields(string(s)), func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // A bad pattern matches nothing, which its fixture shows.
		return matched
	})
}

// layers lists every package but the test support, without "internal/". A
// package may import those of its own layer and below.
var layers = []set{
	0: "event tree text tomlfile",
	1: "policy config brief secret toolchain runner",
	2: "journal",
	3: "gate gate/internal/*",
	4: "workspace model model/script bus grant ladder schedule history note skill browser service agent/prompts/surfaces",
	5: "tool check",
	6: "agent worker mcpclient userhook",
	7: "delivery design",
	8: "engine rundir report report/digest dispatch packages fleet batch",
	9: "view cli demo cockpit web mcp acp githook claudehook forge cmd/*",
}

const (
	// testSupport is no part of the product, which may not import it.
	testSupport set = "testkit journal/journaltest architecture cmd/pawl-bench cmd/pawl-man"
	// doors may have effects.
	doors set = "journal gate gate/internal/*"
	// pure packages give the same answers on replay as they gave live.
	pure set = "policy delivery design"
)

// A ban keeps some packages from some of what they could import.
type ban struct {
	binds   func(pkg string) bool
	reason  string
	imports set
	// names lists what is banned of a package, or the methods of a type.
	names map[string]set
}

func outsideDoors(pkg string) bool { return !doors.has(pkg) }

// inKernel bans names in every package of system calls, and adds them to others.
func inKernel(names set, others map[string]set) map[string]set {
	for _, pkg := range []string{"syscall", "golang.org/x/sys/unix", "golang.org/x/sys/windows"} {
		others[pkg] = names
	}
	return others
}

const (
	fileWriters set = "Chmod Chown Chtimes CopyFS Create* Lchown Link Mkdir* OpenFile Remove* Rename Symlink Truncate WriteFile"
	// opens are allowed where their flags are constant and read-only.
	opens set = "OpenFile Open Openat"
)

var bans = []ban{
	{
		binds:   outsideDoors,
		reason:  "starts a process; go through the gate",
		imports: "os/exec golang.org/x/sys/execabs",
		names:   inKernel("Exec* ForkExec StartProcess CreateProcess* ShellExecute", map[string]set{"os": "StartProcess"}),
	},
	{
		binds:  outsideDoors,
		reason: "can make any system call; go through the gate",
		names:  inKernel("Syscall* RawSyscall* AllThreadsSyscall*", map[string]set{}),
	},
	{
		binds:   outsideDoors,
		reason:  "writes a file; go through the gate",
		imports: "io/ioutil github.com/gofrs/flock github.com/ncruces/go-sqlite3 github.com/ncruces/go-sqlite3/*",
		names: inKernel(
			"Open Openat Openat2 Creat CreateFile* CreateDirectory Write* Pwrite* CopyFile* *[Tt]runcate Fallocate Mk* Link Linkat Symlink* "+
				"Rename* MoveFile* Unlink* DeleteFile Rmdir *[Cc]hmod* *[Cc]hown* *[Uu]time* *[Ss]etxattr *[Rr]emovexattr Mount Unmount",
			map[string]set{"os": fileWriters, "os.Root": fileWriters, "os.File": "Chmod Chown Truncate"}),
	},
	{
		binds:   outsideDoors,
		reason:  "uses the network; take a client or a listener from the gate",
		imports: "net/smtp net/rpc log/syslog",
		names: inKernel("Socket Connect Bind Listen Sendto Sendmsg*", map[string]set{
			"net":               "Dial* Listen ListenConfig ListenIP ListenPacket ListenTCP Listen*UDP ListenUnix* Lookup* Resolve* DefaultResolver",
			"net.Dialer":        "Dial*",
			"net.ListenConfig":  "Listen*",
			"crypto/tls":        "Dial* Listen",
			"net/http":          "DefaultClient DefaultTransport Transport Get Head Post PostForm ListenAndServe*",
			"net/http.Server":   "ListenAndServe*",
			"net/http/httptest": "New*Server",
		}),
	},
	{
		binds:   pure.has,
		reason:  "is not pure; take the value as an argument",
		imports: "os os/* syscall golang.org/x/sys/* net net/http net/http/* math/rand math/rand/* crypto/rand hash/maphash",
		names: map[string]set{
			"time":          "Now Since Until Sleep After AfterFunc Tick NewTicker NewTimer Local LoadLocation",
			"time.Time":     "Local",
			"context":       "WithDeadline* WithTimeout*",
			"path/filepath": "Abs EvalSymlinks Glob Walk WalkDir",
		},
	},
}
