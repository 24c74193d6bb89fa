package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

// A survey is the work of taking one baseline.
type survey struct {
	*index
	ctx     context.Context
	w       *Workspace
	against bool // see Baseline.Against
	present int  // tracked files that have been settled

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

// capture takes the baseline. fillIndex completes git's side of it, and a cage is
// tried meanwhile, since what that can protect decides what the camera must read.
func (s *survey) capture(thread *journal.Thread, next Next, fillIndex func() error) (*Workspace, error) {
	w := s.w
	probe := sync.OnceValues(func() (bool, error) {
		if s.against { // Nobody will write, and the first view meets any want of a cage.
			return true, nil
		}
		return w.gate.GuardsWorkspace(s.ctx, gate.Fence{View: next == ToView, ReadOnly: s.gitDirs, Secret: s.likelySecrets()})
	})
	go func() { _, _ = probe() }()
	err := fillIndex()
	if err == nil {
		err = s.firstLook(func() bool {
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
	w.cageChecked = true
	return w, nil
}

// firstLook opens the camera, and takes its first picture.
func (s *survey) firstLook(guardsGit func() bool) (err error) {
	w := s.w
	s.readOuterRules()
	s.readRules(".")
	w.classifier.survey, w.classifier.guardsGit = s, guardsGit
	if w.camera, err = w.gate.Watch(s.ctx, w.gate.Workspace, w.classifier.sight); err != nil {
		return err
	}
	w.manifest = make(manifest, 0, w.classifier.sighted.Load())
	for path, entry := range w.camera.Files() {
		w.manifest = append(w.manifest, item{path, entry, w.classifier.standing(path)})
	}
	slices.SortFunc(w.manifest, func(a, b item) int { return strings.Compare(string(a.Path), string(b.Path)) })
	slices.Sort(s.nested)
	s.findSecrets()
	return nil
}

func (s *survey) foundGit(path tree.Path) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nested = append(s.nested, path)
}

// finish completes the Baseline from the first look, and stages it with its
// manifest and its snapshots.
func (s *survey) finish(thread *journal.Thread) error {
	w, b := s.w, &s.w.Baseline
	b.Git, b.Revision, b.Against, b.Prefix, b.Rules = s.top != "", s.revision, s.against, w.classifier.rules.prefix, w.classifier.rules.files
	b.Repositories, b.GitGuarded, b.Submodules = s.nested, w.classifier.guardsGit(), s.submodules
	for _, dir := range s.gitDirs {
		b.GitDirs = append(b.GitDirs, relative(w.origin.Workspace, dir))
	}
	converted, err := s.converted(s.ctx, w)
	if err != nil {
		return err
	}
	var unheld []item // content that git could not give back
	var differing []tree.Path
	for i := range w.manifest {
		it := &w.manifest[i]
		held, differs := s.settle(it, converted[it.Path])
		if !held {
			unheld = append(unheld, *it)
		}
		if differs {
			differing = append(differing, it.Path)
		}
	}
	differing = append(differing, s.deleted()...)
	slices.SortFunc(b.Versions, func(a, b Versions) int { return cmp.Compare(a.Path, b.Path) })
	w.classifier.manifest, w.classifier.repositories, w.classifier.survey = w.manifest, s.nested, nil
	clear(w.classifier.standings)

	var changes []Change
	if s.against {
		changes, err = s.sinceBase(thread, differing)
	} else {
		err = w.snapshot(thread, unheld)
	}
	s.index = nil
	if err != nil {
		return err
	}
	w.source = w.manifest.fingerprint(nil)
	b.Source, b.Manifest = w.source, w.manifest.stage(thread)
	thread.Stage(*b)
	if s.against {
		w.note(thread, Changed{Run, changes})
	}
	return nil
}

// inspect surveys the gate's workspace in order to copy it, and records nothing.
// Its camera is closed by the time it returns.
func inspect(ctx context.Context, g *gate.Gate) (*survey, error) {
	x, err := readIndex(ctx, g)
	if err != nil {
		return nil, err
	}
	s := &survey{index: x, ctx: ctx, w: newWorkspace(g, g, nil, newHistory(nil))}
	defer s.w.Close()
	return s, s.firstLook(func() bool { return false })
}
