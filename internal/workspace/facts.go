package workspace

import (
	"cmp"
	"slices"
	"time"

	"pawl/internal/event"
	"pawl/internal/tree"
)

// A Standing says whose a path is, and so how it is treated. Its values are a
// stored format.
type Standing uint8

// The standings. The first two make up the source.
const (
	Committed   Standing = iota // tracked and clean
	Uncommitted                 // staged, unstaged or untracked
	Ignored                     // by the baseline's rules
	Regenerable                 // a dependency or build folder, or a build product; never opened
	Bulky                       // an ignored folder too large to snapshot; never opened
	Guarded                     // git's own, where the cage cannot keep it read-only
	Secret                      // an untracked .env file; never stored
)

// IsSource reports whether such paths count in the fingerprint and the diff.
func (s Standing) IsSource() bool { return s <= Uncommitted }

// isSourceOrIgnored reports whether such paths are ordinary files of the user's:
// those that get snapshots, and that undo and apply write.
func (s Standing) isSourceOrIgnored() bool { return s <= Ignored }

// A Baseline is the workspace before any edit.
type Baseline struct {
	Source   tree.Hash `json:"source"`
	Manifest tree.Hash `json:"manifest"` // a blob that lists every path

	Git      bool   `json:"git"`
	Revision string `json:"revision,omitempty"` // empty if there is no commit
	// Against means that the run judges how the workspace differs from
	// Revision, and that the first Changed holds that difference.
	Against   bool      `json:"against,omitempty"`
	Staged    Inventory `json:"staged,omitzero"`
	Unstaged  Inventory `json:"unstaged,omitzero"`
	Untracked Inventory `json:"untracked,omitzero"`

	Prefix       tree.Path   `json:"prefix,omitempty"` // the workspace, from the repository's top
	Rules        []RuleFile  `json:"rules,omitempty"`
	GitDirs      []tree.Path `json:"git_dirs,omitempty"`     // the repository's own, which may lie outside
	Repositories []tree.Path `json:"repositories,omitempty"` // each .git in the workspace
	// GitGuarded means that the cage cannot keep any of the workspace read-only.
	// The camera then guards git's folders and the Masked, and nothing the Sealed.
	GitGuarded bool        `json:"git_guarded,omitempty"`
	Submodules []tree.Path `json:"submodules,omitempty"`
	Versions   []Versions  `json:"versions,omitempty"` // in order of path

	Sealed []tree.Path `json:"sealed,omitempty"` // read-only, for want of a snapshot
	Masked []tree.Path `json:"masked,omitempty"`

	// Isolated means that this is the baseline of a copy, which reads the Lent
	// paths from the user's own folder.
	Isolated bool        `json:"isolated,omitempty"`
	Lent     []tree.Path `json:"lent,omitempty"`
}

// Versions names git's blobs for a path that has uncommitted changes: the
// revision's, then the index's if that is another. An empty name is no file.
type Versions struct {
	Path  tree.Path `json:"path"`
	Blobs []string  `json:"blobs"`
}

// versions returns nil unless path is tracked and has uncommitted changes.
func (b *Baseline) versions(path tree.Path) []string {
	if i, found := slices.BinarySearchFunc(b.Versions, path, func(v Versions, p tree.Path) int { return cmp.Compare(v.Path, p) }); found {
		return b.Versions[i].Blobs
	}
	return nil
}

// An Inventory counts paths and names the first of them. The manifest has all.
type Inventory struct {
	Count int         `json:"count"`
	First []tree.Path `json:"first"`
}

func (i *Inventory) add(path tree.Path) {
	i.Count++
	if i.Count <= 200 {
		i.First = append(i.First, path)
	}
}

// An Author is who made a change.
type Author string

// The authors.
const (
	Run  Author = "run"
	User Author = "user"
)

// A Change is one path before and after, with its standing.
type Change struct {
	tree.Change
	Standing Standing `json:"standing,omitempty"`
}

// Changed is what the camera saw in one look.
type Changed struct {
	By      Author   `json:"by"`
	Changes []Change `json:"changes"`
}

// Moved follows a Changed in which the user's uncommitted work got new names.
type Moved []Move

// A Move is content that left one path and survives at another.
type Move struct {
	From tree.Path `json:"from"`
	To   tree.Path `json:"to"`
}

// Parted follows a Changed in which the user edited files that the run had
// changed. It keeps the two authors' lines apart.
type Parted []Part

// A Part is what a file would be with the user's edits and without the run's.
type Part struct {
	Path    tree.Path  `json:"path"`
	Without tree.Entry `json:"without,omitzero"`
}

// Entered starts a shift: the time in which a role can write in the workspace.
type Entered struct {
	At        time.Time   `json:"at"` // by the file system's clock
	MayRemove []tree.Path `json:"may_remove,omitempty"`
}

// Left ends a shift.
type Left struct {
	At time.Time `json:"at"`
}

// Undone is recorded before an undo makes these changes.
type Undone struct {
	Changes []Change `json:"changes"`
}

// Applied is recorded before an isolated run makes these changes in the user's folder.
type Applied struct {
	Changes []Change `json:"changes"`
}

// Committing is recorded before a branch moves to a commit of the run's changes.
type Committing struct {
	Revision string        `json:"revision"`
	Changes  []tree.Change `json:"changes"` // all that the run has committed, with this
	Index    []Restaging   `json:"index"`
}

// A Restaging is what a commit does to one path of the user's index. A version
// is a mode and a blob's name, or empty for no file.
type Restaging struct {
	Path tree.Path `json:"path"`
	From version   `json:"from"`
	To   version   `json:"to"`
}

// Landed follows a Committing once the branch and the index have the commit.
type Landed struct {
	Revision string `json:"revision"`
}

// Topic implements event.Fact.
func (Committing) Topic() event.Topic { return "fact/workspace/committing" }

// Topic implements event.Fact.
func (Landed) Topic() event.Topic { return "fact/workspace/landed" }

// Topic implements event.Fact.
func (Applied) Topic() event.Topic { return "fact/workspace/applied" }

// Topic implements event.Fact.
func (Parted) Topic() event.Topic { return "fact/workspace/parted" }

// Topic implements event.Fact.
func (Baseline) Topic() event.Topic { return "fact/workspace/baseline" }

// Topic implements event.Fact.
func (Changed) Topic() event.Topic { return "fact/workspace/changed" }

// Topic implements event.Fact.
func (Moved) Topic() event.Topic { return "fact/workspace/moved" }

// Topic implements event.Fact.
func (Entered) Topic() event.Topic { return "fact/workspace/entered" }

// Topic implements event.Fact.
func (Left) Topic() event.Topic { return "fact/workspace/left" }

// Topic implements event.Fact.
func (Undone) Topic() event.Topic { return "fact/workspace/undone" }
