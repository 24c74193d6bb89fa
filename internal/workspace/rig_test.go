package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/secret"
	"pawl/internal/tree"
)

// committed is the start of most scripts that set up a workspace.
const committed = `git init -q -b main; mkdir src; seq 1 30 >src/a.txt; echo b >b.txt; echo '*.log' >.gitignore; git add -A; git commit -qm first
`

// A rig is one user with one workspace, and a run in it.
type rig struct {
	testing.TB
	gate.Authority
	base string // the revision to judge against

	journal *journal.Journal
	gate    *gate.Gate
	thread  *journal.Thread
	w       *Workspace
	desk    *Desk
}

type opened struct{}

func (opened) Topic() event.Topic { return "fact/test/opened" }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) check(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

// newRig makes a workspace by running script in an empty folder.
func newRig(t testing.TB, script string) *rig {
	r := rigIn(t, must(filepath.EvalSymlinks(t.TempDir())))
	r.check(errors.Join(os.Mkdir(r.Workspace, 0o755), os.Mkdir(r.Places.Home, 0o700)))
	r.user(script)
	return r
}

func rigIn(t testing.TB, dir string) *rig {
	home := filepath.Join(dir, "home")
	r := &rig{TB: t, Authority: gate.Authority{
		Run: "run", Workspace: filepath.Join(dir, "work"), Limits: policy.DefaultLimits(),
		Places: config.Places{Home: home, State: filepath.Join(home, "state")},
		Environ: []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + dir,
			"GIT_AUTHOR_NAME=user", "GIT_AUTHOR_EMAIL=user@localhost", "GIT_COMMITTER_NAME=user", "GIT_COMMITTER_EMAIL=user@localhost",
		},
	}}
	return r
}

// user runs script in the workspace, outside any cage.
func (r *rig) user(script string) string {
	r.Helper()
	cmd := exec.Command("bash", "-ec", "umask 022\n"+script)
	cmd.Dir, cmd.Env = r.Workspace, r.Environ
	output, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// begin opens the journal and starts a new run in it.
func (r *rig) begin() {
	if r.journal == nil {
		r.journal = must(journal.Open(r.Places.State))
		r.Cleanup(func() { r.check(r.journal.Close()) })
	}
	claim := must(r.journal.Begin(journal.Run{ID: "run", Workspace: r.Workspace}, opened{}))
	r.Cleanup(claim.Release)
	r.Run, r.thread = claim.ID, claim.Thread(event.Runtime)
	r.openGate(r.Authority)
}

func (r *rig) openGate(a gate.Authority) {
	g := must(gate.New(a, secret.NewRedactor()))
	r.gate = g
	r.Cleanup(func() { r.check(g.Close()) })
}

func (r *rig) adopt(w *Workspace, err error) *rig {
	r.Helper()
	if errors.As(err, new(*event.BlockedError)) && os.Getenv("CI") == "" {
		r.Skip(err)
	}
	r.check(err)
	r.w = w
	r.Cleanup(w.Close)
	r.check(r.thread.Record())
	return r
}

func (r *rig) capture() *rig {
	r.Helper()
	r.begin()
	return r.adopt(Capture(r.Context(), r.gate, r.thread, r.base, ToEnter))
}

// reopen goes on as another process would.
func (r *rig) reopen() *rig {
	r.Helper()
	return r.adopt(Reopen(r.Context(), r.gate, r.thread))
}

func (r *rig) enter(mayRemove ...tree.Path) *rig {
	r.Helper()
	desk, err := r.w.Enter(r.Context(), r.thread.Fork("implementer"), mayRemove)
	r.check(err)
	r.desk = desk
	r.Cleanup(func() { r.check(desk.Cage.Close()) })
	return r
}

func (r *rig) leave() *rig {
	r.Helper()
	r.check(r.desk.Close(r.Context()))
	return r
}

// in returns the output of script in a cage, with its status unless that is 0.
func (r *rig) in(cage *gate.Cage, script string) string {
	r.Helper()
	var output bytes.Buffer
	exit, err := cage.Run(r.Context(), gate.Command{Argv: gate.Bash("set -e; umask 022\n" + script), Stdout: &output})
	if r.check(err); exit.Code != 0 {
		fmt.Fprint(&output, "exit ", exit.Code)
	}
	return strings.TrimSpace(output.String())
}

// try runs script at the desk.
func (r *rig) try(script string) (report Report, output string) {
	r.Helper()
	report, err := r.desk.Do(r.Context(), func() error {
		output = r.in(r.desk.Cage, script)
		return nil
	})
	r.check(err)
	return report, output
}

// role is try for a script that must succeed in silence.
func (r *rig) role(script string) Report {
	r.Helper()
	report, output := r.try(script)
	if output != "" {
		r.Fatalf("%s: %s", script, output)
	}
	return report
}

// work is a whole shift of one command.
func (r *rig) work(script string) *rig {
	r.Helper()
	r.enter().role(script)
	return r.leave()
}

func (r *rig) view(script string, patches ...Patch) string {
	r.Helper()
	cage, err := r.w.View(r.Context(), r.thread, patches...)
	r.check(err)
	defer func() { r.check(cage.Close()) }()
	return r.in(cage, script)
}

func (r *rig) source() tree.Hash { return must(r.w.Source(r.Context(), r.thread)) }

// undo is `pawl undo`: it knows only what the journal holds.
func (r *rig) undo() Plan {
	r.Helper()
	h := must(Load(r.journal, r.Run))
	plan, err := h.PlanUndo(r.Workspace, r.Limits.SnapshotFile)
	if r.check(err); len(plan.Conflicts) == 0 {
		r.check(h.Undo(r.gate, r.thread, plan))
	}
	return plan
}

// changes names the run's changes, as the workspace and the journal agree on them.
func (r *rig) changes() string {
	r.Helper()
	r.check(r.thread.Record())
	if live, stored := r.w.Changes(), must(Load(r.journal, r.Run)).Changes(); !slices.Equal(live, stored) {
		r.Errorf("the workspace has %v and the journal %v", live, stored)
	}
	var words []string
	for _, c := range r.w.Changes() {
		words = append(words, c.Verb()+" "+string(c.Path))
	}
	return strings.Join(words, ", ")
}

func (r *rig) equal(what string, got, want any) {
	if r.Helper(); fmt.Sprint(got) != fmt.Sprint(want) {
		r.Errorf("%s is\n%v\nwant\n%v", what, got, want)
	}
}

// A photo is the mode and content of every path in a folder.
type photo map[string]string

func (r *rig) photo() photo {
	p := photo{}
	r.check(filepath.WalkDir(r.Workspace, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		var content string
		switch {
		case entry.Type().IsRegular():
			content = string(must(os.ReadFile(path)))
		case entry.Type() == fs.ModeSymlink:
			content = must(os.Readlink(path))
		}
		p[must(filepath.Rel(r.Workspace, path))] = fmt.Sprint(must(entry.Info()).Mode(), " ", content)
		return nil
	}))
	return p
}

func (r *rig) looksLike(want photo) {
	r.Helper()
	got := r.photo()
	all := maps.Clone(got)
	maps.Copy(all, want)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if got[path] != want[path] {
			r.Errorf("%q is %.200q, want %.200q", path, got[path], want[path])
		}
	}
}

func paths(names ...tree.Path) []tree.Path { return names }

// backends runs test with each kind of cage.
func backends(t *testing.T, script string, test func(t *testing.T, r *rig)) {
	for _, backend := range []string{"namespaces", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, script)
			r.Backend = backend
			test(t, r)
		})
	}
}

// stores reports whether text is anywhere in the journal's files.
func (r *rig) stores(text string) bool {
	r.check(r.thread.Record())
	return slices.ContainsFunc(must(filepath.Glob(filepath.Join(r.Places.State, "journal.db*"))), func(path string) bool {
		return bytes.Contains(must(os.ReadFile(path)), []byte(text))
	})
}

// standing names the files that have it in the baseline, and the folders that are not entered.
func (r *rig) standing(s Standing) (found []tree.Path) {
	for _, it := range r.w.manifest {
		if it.Standing == s && (it.IsFile() || s == Regenerable || s == Bulky) {
			found = append(found, it.Path)
		}
	}
	return found
}
