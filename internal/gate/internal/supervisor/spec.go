// Package supervisor is the process that stands inside a cage, and the
// protocol that pawl speaks to it.
//
// The supervisor is the current binary, started again; this package's init
// takes it over. It builds the cage around itself once, and then does all that
// a command asks for on one thread that has given up every privilege. No thread
// of pawl is ever confined, since a command would share its Landlock domain.
// When the connection to pawl ends, so does every process in the cage.
//
// Go initialises packages in the order of their paths as their imports allow,
// and each cage pays for all that come before this one. Importing net or
// os/exec here would let most of pawl's dependencies go first.
package supervisor

// A Backend is a way to build a cage.
type Backend string

// The back ends, best first.
const (
	Namespaces Backend = "namespaces"
	Landlock   Backend = "landlock"
)

// A Cache is a toolchain's cache folder.
type Cache struct {
	Path string
	// Redirect moves the cache where no overlay can cover it: the name of a
	// variable, or NAME=OPTION to add an option to one. Without it the cache
	// then stays read-only.
	Redirect string
	// Keep names the entries that a moved cache still needs, such as settings.
	Keep []string
}

// A Spec says what commands may do. It holds for the life of a cage, because a
// later rule would not bind a running process's open files. Paths are absolute.
type Spec struct {
	// Workspace is the folder in which commands start. It is writable.
	Workspace string
	// View sends writes to the workspace into a throwaway overlay or copy.
	View bool
	// Copy names another folder, which commands see only as a private copy that
	// they cannot change. It is for a cage without View.
	Copy string
	// Write lists further writable files and folders.
	Write []string
	// ReadOnly lists paths inside writable ones that cannot be changed, renamed
	// or removed. Neither can their ancestors be renamed or removed.
	ReadOnly []string
	// Masks lists paths that cannot be read either. Like ReadOnly, they are
	// looked for again before each command.
	Masks []string
	// Reveal lists paths that can be read although they are masks, or lie
	// beneath one or beneath a private folder such as /tmp.
	Reveal []string
	// Caches are writable, but the writes stay in the cage.
	Caches []Cache
	// Seed is a folder of saved cache layers, to lie above the user's caches.
	Seed string
	// Scratch is a new or empty folder that the cage fills, hides and removes.
	Scratch string
	// Env is the environment of commands, apart from TMPDIR and redirects.
	Env []string

	LandlockABI  int   // use no later ABI than this; 0 for the kernel's, negative for none
	MaxProcesses int   // 0 for no limit
	MaxMemory    int64 // bytes for the whole cage; 0 for no limit
}

// Protections says what the kernel enforces for one cage. Every cage keeps
// commands from writing outside the writable paths and from other machines.
type Protections struct {
	Backend     Backend
	LandlockABI int  // 0 without Landlock
	ReadOnly    bool // Spec.ReadOnly holds, and so do the modes and times of files outside
	Network     bool // the loopback is the cage's own, not the host's behind a check
	Sockets     bool // Landlock, and not just a check, refuses unix sockets outside
	Processes   bool // processes outside cannot be signalled
	Overlay     bool // the view and the caches, if any, are neither copied nor redirected
}

// The folders of Spec.Scratch.
const (
	TempFolder   = "tmp"
	CachesFolder = "caches" // becomes a Spec.Seed
	viewFolder   = "view"
	workFolder   = "work" // overlayfs's own
)
