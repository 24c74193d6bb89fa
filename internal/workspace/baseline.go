package workspace

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/tomlfile"
	"pawl/internal/tree"
)

// A survey is the work of taking one baseline.
type survey struct {
	*index
	ctx     context.Context
	w       *Workspace
	against bool

	mu      sync.Mutex
	nested  []string           // each .git in the workspace
	changed map[tree.Path]bool // nil until a file differs from its blob
}

// Capture takes the baseline and stages it. With a base revision, the way in
// which the workspace differs from that counts as the run's change. It fails
// with an *event.BlockedError if no cage is available.
func Capture(ctx context.Context, g *gate.Gate, thread *journal.Thread, base string) (_ *Workspace, err error) {
	probe := sync.OnceValues(func() (bool, error) { return g.GuardsWorkspace(ctx) })
	go func() { _, _ = probe() }()
	defer func() {
		if _, noCage := probe(); err == nil {
			err = noCage
		}
	}()
	w := &Workspace{gate: g, History: newHistory(thread.Journal()), eye: newEye(g, false, nil), owed: map[tree.Path]bool{}}
	w.eye.guardGit = func() bool {
		guards, err := probe()
		return err == nil && !guards && base == ""
	}
	s := &survey{ctx: ctx, w: w, against: base != ""}
	if s.index, err = readIndex(ctx, g, base); err != nil {
		return nil, err
	}
	s.readOuterRules()
	s.readRules(".")
	w.eye.first = s
	if w.camera, err = g.Watch(ctx, g.Workspace, w.eye.sight); err != nil {
		return nil, err
	}
	if err := s.finish(thread); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (s *survey) foundGit(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nested = append(s.nested, path)
}

// ruleText is empty for a file that git would not read either.
func ruleText(path string) string {
	text, _ := tomlfile.ReadOptional(path)
	return string(text)
}

// readOuterRules reads the rules that come from outside the workspace.
func (s *survey) readOuterRules() {
	var files []RuleFile
	for _, path := range s.excludes {
		files = append(files, RuleFile{Text: ruleText(path)})
	}
	var prefix tree.Path
	if rel, err := filepath.Rel(s.top, s.w.gate.Workspace); err == nil && rel != "." {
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
	if base := s.files[path].base; s.against && s.revision != "" && base.id != tree.Of(0, []byte(text)).Blob.String() {
		text = ""
		if base.id != "" {
			// Without the old rules more files count as changed, never fewer.
			old, _ := s.w.gate.Git(s.w.abs(dir)).Run(s.ctx, nil, "cat-file", "blob", base.id)
			text = string(old)
		}
	}
	s.w.eye.rules.add(RuleFile{s.w.eye.rules.fromTop(dir), text})
}

func (s *survey) finish(thread *journal.Thread) error {
	w := s.w
	for path, entry := range w.camera.Files() {
		w.picture = append(w.picture, item{path, entry, w.eye.standing(path)})
	}
	slices.SortFunc(w.picture, func(a, b item) int { return cmp.Compare(a.Path, b.Path) })
	slices.Sort(s.submodules)
	b := &w.Baseline
	*b = Baseline{
		Git: s.top != "", Revision: s.revision, Against: s.against, Prefix: w.eye.rules.prefix, Rules: w.eye.rules.files,
		GitDirs:    slices.Compact(slices.Sorted(slices.Values(append(s.nested, s.gitDirs...)))),
		GitGuarded: w.eye.guardGit(), Submodules: s.submodules,
	}
	s.maskLinkedSecrets()
	var unheld []item // content that git could not give back
	var differing []tree.Path
	for i := range w.picture {
		it := &w.picture[i]
		held, differs, err := s.place(it)
		if err != nil {
			return err
		}
		if !held {
			unheld = append(unheld, *it)
		}
		if differs {
			differing = append(differing, it.Path)
		}
	}
	differing = append(differing, s.deleted()...)
	slices.SortFunc(b.Versions, func(a, b Versions) int { return cmp.Compare(a.Path, b.Path) })
	w.eye.picture, w.eye.first = w.picture, nil
	clear(w.eye.met)

	if !s.against {
		if err := w.snapshot(thread, unheld); err != nil {
			return err
		}
	}
	w.source = w.picture.fingerprint(nil)
	b.Source, b.Manifest = w.source, thread.Keep(w.picture.encode())
	if !s.against {
		thread.Stage(*b)
		return nil
	}
	changes, err := s.sinceBase(thread, differing)
	if err == nil {
		thread.Stage(*b)
		w.note(thread, Changed{Run, changes})
	}
	return err
}

// maskLinkedSecrets finds the secrets. Where one is a link, so is what it leads to.
func (s *survey) maskLinkedSecrets() {
	w := s.w
	for _, it := range w.picture {
		if it.Standing != Secret {
			continue
		}
		target, _ := filepath.EvalSymlinks(w.abs(it.Path))
		rel, _ := filepath.Rel(w.gate.Workspace, target)
		if i, found := w.picture.search(tree.Path(rel)); found && s.tracks(w.picture[i].Path) {
			continue // It is in the repository for anyone to read.
		} else if found {
			w.picture[i].Standing = Secret
		}
		w.Baseline.Masked = append(w.Baseline.Masked, it.Path)
		w.learnSecrets(it.Path)
	}
}

// place settles the standing of a source file and enters it in the inventory.
// held means that it needs no snapshot; differs, that the base has it otherwise.
func (s *survey) place(it *item) (held, differs bool, err error) {
	b := &s.w.Baseline
	switch {
	case it.Standing == Bulky:
		return false, false, nil
	case it.Standing == Regenerable, it.Standing == Secret:
		return true, false, nil
	case !it.IsFile():
		if s.folders[it.Path] {
			it.Standing = Committed
		}
		return true, false, nil
	case !it.Standing.IsSource():
		return false, false, nil
	}
	t, isTracked := s.files[it.Path]
	if !isTracked {
		if b.Git {
			b.Untracked.add(it.Path)
		}
		return false, true, nil
	}
	clean := t.staged.is(it.Entry)
	if !clean && t.tag == 'H' {
		if s.changed == nil {
			if s.changed, err = s.lookChanged(s.ctx, s.w.gate); err != nil {
				return false, false, err
			}
		}
		clean = !s.changed[it.Path]
	}
	if s.inventory(it.Path, t, clean) {
		it.Standing = Committed
	}
	held = t.base.id == it.Blob.String()
	return held, it.Standing != Committed && !(held && t.base.mode == gitMode(it.Entry)), nil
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
		b.Versions = append(b.Versions, Versions{path, slices.Compact([]string{t.base.id, t.staged.id})})
	}
	return false
}

// deleted returns the tracked files that are not in the workspace.
func (s *survey) deleted() []tree.Path {
	maps.DeleteFunc(s.files, func(path tree.Path, t tracked) bool {
		return t.tag == 'S' && t.base == t.staged && !s.w.camera.Entry(path).Exists()
	})
	var gone []tree.Path
	for path := range s.files {
		if !s.w.picture.find(path).IsFile() {
			gone = append(gone, path)
		}
	}
	slices.Sort(gone)
	for _, path := range gone {
		s.inventory(path, s.files[path], s.files[path].staged == version{})
	}
	return gone
}
