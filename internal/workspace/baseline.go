package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/secret"
	"pawl/internal/tomlfile"
	"pawl/internal/tree"
)

// A survey is the work of taking one baseline.
type survey struct {
	*index
	ctx     context.Context
	w       *Workspace
	against bool
	present int // tracked files that have been placed

	mu     sync.Mutex
	nested []tree.Path // each .git in the workspace
}

// Capture takes the baseline and stages it. With a base revision, the way in
// which the workspace differs from that counts as the run's change. It fails
// with an *event.BlockedError if no cage is available.
func Capture(ctx context.Context, g *gate.Gate, thread *journal.Thread, base string, next Next) (*Workspace, error) {
	x, err := locate(ctx, g, base)
	if err != nil {
		return nil, err
	}
	s := &survey{index: x, ctx: ctx, w: newWorkspace(g, g, thread, newHistory(thread.Journal())), against: base != ""}
	return s.capture(thread, next, func() error { return x.fill(ctx, g) })
}

// Next is a guess at the first cage that will be opened after a baseline. A right
// one saves time.
type Next bool

// The guesses.
const (
	ToEnter Next = false
	ToView  Next = true
)

// capture takes the baseline once complete has returned, and tries a cage meanwhile.
func (s *survey) capture(thread *journal.Thread, next Next, complete func() error) (*Workspace, error) {
	w := s.w
	likely := gate.Fence{View: next == ToView, ReadOnly: s.gitDirs, Secret: s.likelySecrets()}
	probe := sync.OnceValues(func() (bool, error) {
		if s.against { // Nobody will write, and the first view meets any want of a cage.
			return true, nil
		}
		return w.gate.GuardsWorkspace(s.ctx, likely)
	})
	go func() { _, _ = probe() }()
	err := complete()
	if err == nil {
		err = s.look(func() bool {
			guards, err := probe()
			return err == nil && !guards
		})
	}
	if _, noCage := probe(); err == nil {
		err = noCage
	}
	if err == nil {
		err = s.finish(thread)
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	w.probed = true
	return w, nil
}

// likelySecrets guesses at what findSecrets will find.
func (s *survey) likelySecrets() (paths []string) {
	entries, _ := os.ReadDir(s.w.gate.Workspace) // The camera meets any fault.
	for _, entry := range entries {
		if entry.Type().IsRegular() && secret.IsEnvFile(entry.Name()) {
			paths = append(paths, s.w.abs(tree.Path(entry.Name())))
		}
	}
	return paths
}

// look opens the camera, and takes its first picture.
func (s *survey) look(guardGit func() bool) (err error) {
	w := s.w
	s.readOuterRules()
	s.readRules(".")
	w.eye.first, w.eye.guardGit = s, guardGit
	if w.camera, err = w.gate.Watch(s.ctx, w.gate.Workspace, w.eye.sight); err != nil {
		return err
	}
	w.picture = make(manifest, 0, w.eye.sighted.Load())
	for path, entry := range w.camera.Files() {
		w.picture = append(w.picture, item{path, entry, w.eye.standing(path)})
	}
	slices.SortFunc(w.picture, func(a, b item) int { return strings.Compare(string(a.Path), string(b.Path)) })
	slices.Sort(s.nested)
	s.findSecrets()
	return nil
}

func (s *survey) foundGit(path tree.Path) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nested = append(s.nested, path)
}

// ruleText is empty for a file that git would not read either.
func ruleText(path string) []byte {
	text, _ := tomlfile.ReadOptional(path)
	return text
}

// readOuterRules reads the rules that come from outside the workspace.
func (s *survey) readOuterRules() {
	var files []RuleFile
	for _, path := range s.excludes {
		files = append(files, RuleFile{Text: ruleText(path)})
	}
	var prefix tree.Path
	if rel, err := filepath.Rel(s.top, s.w.origin.Workspace); err == nil && rel != "." {
		for name := range strings.SplitSeq(filepath.ToSlash(rel), "/") {
			files = append(files, RuleFile{prefix, ruleText(filepath.Join(s.top, string(prefix), ".gitignore"))})
			prefix = join(prefix, name)
		}
	}
	rules := &s.w.eye.rules
	if rules.restore(prefix, files); prefix != "" && len(s.files) == 0 && rules.ignore(".", true) {
		rules.restore("", nil) // The repository around it, such as one of dotfiles, disowns the workspace.
	}
}

// readRules reads the .gitignore in dir, as the revision to judge against had it.
func (s *survey) readRules(dir tree.Path) {
	path := join(dir, ".gitignore")
	text := ruleText(s.w.abs(path))
	if id := s.files[path].base.id(); s.against && s.revision != "" && !namesBlob(id, text) {
		if text = nil; id != "" {
			// Without the old rules more files count as changed, never fewer.
			text, _ = s.w.git(dir).Run(s.ctx, nil, "cat-file", "blob", id)
		}
	}
	s.w.eye.rules.add(RuleFile{s.w.eye.rules.fromTop(dir), text})
}

func (s *survey) finish(thread *journal.Thread) error {
	w, b := s.w, &s.w.Baseline
	b.Git, b.Revision, b.Against, b.Prefix, b.Rules = s.top != "", s.revision, s.against, w.eye.rules.prefix, w.eye.rules.files
	b.Repositories, b.GitGuarded, b.Submodules = s.nested, w.eye.guardGit(), s.submodules
	for _, dir := range s.gitDirs {
		b.GitDirs = append(b.GitDirs, relative(w.origin.Workspace, dir))
	}
	converted, err := s.converted(s.ctx, w)
	if err != nil {
		return err
	}
	var unheld []item // content that git could not give back
	var differing []tree.Path
	for i := range w.picture {
		it := &w.picture[i]
		held, differs := s.place(it, converted[it.Path])
		if !held {
			unheld = append(unheld, *it)
		}
		if differs {
			differing = append(differing, it.Path)
		}
	}
	differing = append(differing, s.deleted()...)
	slices.SortFunc(b.Versions, func(a, b Versions) int { return cmp.Compare(a.Path, b.Path) })
	w.eye.picture, w.eye.repositories, w.eye.first = w.picture, s.nested, nil
	clear(w.eye.met)

	var changes []Change
	if s.against {
		changes, err = s.sinceBase(thread, differing)
	} else {
		err = w.snapshot(thread, unheld)
	}
	if s.index = nil; err != nil {
		return err
	}
	w.source = w.picture.fingerprint(nil)
	b.Source, b.Manifest = w.source, w.picture.stage(thread)
	if thread.Stage(*b); s.against {
		w.note(thread, Changed{Run, changes})
	}
	return nil
}

// leadsToNoSecret reports whether path is a link to a folder, or to a file that
// is in the repository for anyone to read.
func (s *survey) leadsToNoSecret(path tree.Path) bool {
	target, err := filepath.EvalSymlinks(s.w.abs(path))
	info, statErr := os.Stat(target)
	return err == nil && statErr == nil && (info.IsDir() || s.tracks(relative(s.w.gate.Workspace, target)))
}

// findSecrets lists the secrets. Where one is a link, so is what it leads to.
func (s *survey) findSecrets() {
	w := s.w
	for _, it := range w.picture {
		if it.Standing != Secret || !it.IsLink() {
			continue
		}
		target, _ := filepath.EvalSymlinks(w.abs(it.Path))
		if i, found := w.picture.search(relative(w.gate.Workspace, target)); found {
			w.picture[i].Standing = Secret
		}
	}
	for _, it := range w.picture {
		if it.Standing == Secret {
			w.Baseline.Masked = append(w.Baseline.Masked, it.Path)
			w.learnSecrets(it.Path)
		}
	}
}

// place settles the standing of a source file and enters it in the inventory.
// held means that it needs no snapshot; differs, that the base has it otherwise.
func (s *survey) place(it *item, converted bool) (held, differs bool) {
	switch {
	case it.Standing == Bulky:
		return false, false
	case it.Standing == Regenerable, it.Standing == Secret:
		return true, false
	case !it.IsFile():
		if s.folders[it.Path] {
			it.Standing = Committed
		}
		return true, false
	case !it.Standing.IsSource():
		return false, false
	}
	t, isTracked := s.files[it.Path]
	if !isTracked {
		if b := &s.w.Baseline; b.Git {
			b.Untracked.add(it.Path)
		}
		return false, true
	}
	s.present++
	if !s.inventory(it.Path, t, converted || t.staged.is(it.Entry)) {
		return false, !t.base.is(it.Entry)
	}
	it.Standing = Committed
	return !converted && s.w.canKeep(*it), false
}

// inventory notes a tracked file's uncommitted changes, and reports whether it has none.
func (s *survey) inventory(path tree.Path, t tracked, clean bool) bool {
	b := &s.w.Baseline
	if t.staged != t.base {
		b.Staged.add(path)
	}
	if !clean {
		b.Unstaged.add(path)
	}
	if clean && t.staged == t.base {
		return true
	}
	if !s.against {
		b.Versions = append(b.Versions, Versions{path, slices.Compact([]string{t.base.id(), t.staged.id()})})
	}
	return false
}

// deleted returns the tracked files that are not in the workspace.
func (s *survey) deleted() []tree.Path {
	if s.present == len(s.files) {
		return nil
	}
	var gone []tree.Path
	for path, t := range s.files {
		if sparse := t.tag == 'S' && t.base == t.staged; !sparse && !s.w.camera.Entry(path).IsFile() {
			gone = append(gone, path)
		}
	}
	slices.Sort(gone)
	for _, path := range gone {
		s.inventory(path, s.files[path], s.files[path].staged == "")
	}
	return gone
}
