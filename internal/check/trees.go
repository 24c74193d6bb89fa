package check

import (
	"io/fs"
	"os"
	"path"
	"slices"

	"pawl/internal/runner"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

func everything(tree.Change) bool { return true }

// revert returns the patch that takes back the changes which undo selects.
func revert(changes []tree.Change, undo func(tree.Change) bool) workspace.Patch {
	patch := workspace.Patch{}
	for _, c := range changes {
		if undo(c) {
			patch[c.Path] = c.Before
		}
	}
	return patch
}

// isTest reports whether a file only tests, or only configures checks.
func isTest(path tree.Path) bool {
	class := runner.Classify(path)
	return class == runner.TestFile || class == runner.Config
}

// oldTests returns the patch that puts back the tests, data and configuration
// which the brief does not let change.
//
// A strict patch also puts back each manifest that now runs the check in another
// way, and takes out the new test files, since they could patch what the old tests
// try. Those stay where the command may need them: beside declared changes, or
// where only an exit status will be seen.
func (x *exam) oldTests(baseline *trial, strict bool) (workspace.Patch, error) {
	declared := slices.ContainsFunc(x.changes, func(c tree.Change) bool { return x.Brief.MayChangePath(c.Path) })
	patch := revert(x.changes, func(c tree.Change) bool {
		switch class, followed := runner.Classify(c.Path), slices.Contains(baseline.Manifests, c.Path); {
		case x.Brief.MayChangePath(c.Path):
			return false
		case class == runner.TestFile && !c.Before.Exists():
			return strict && baseline.Tally != Tally{} && !declared
		case class == runner.Manifest, followed:
			before, _ := x.workspace.Content(c.Path, c.Before) // A file too large for a snapshot holds no settings.
			after, _ := x.workspace.Content(c.Path, c.After)
			return strict && (followed || baseline.hasRunner()) && runner.Steers(c.Path, before, after, followed)
		default:
			return isTest(c.Path) || slices.Contains(baseline.Scripts, c.Path)
		}
	})
	for _, c := range x.inline {
		if x.Brief.MayChangePath(c.Path) || !c.Before.Exists() || !c.After.Exists() {
			continue
		}
		now, old, err := x.contents(c.Path, c.After, c.Before)
		if err != nil {
			return nil, err
		}
		if parted := x.graft(patch, c, now, old); runner.Rewrites(c.Path, old, now, parted) {
			x.rewritten[c.Path] = parted
		}
	}
	return patch, nil
}

// newTests returns the patch that takes back all but the tests, and the scripts
// that drive them.
func (x *exam) newTests(final *trial) (workspace.Patch, error) {
	patch := revert(x.changes, func(c tree.Change) bool {
		return !isTest(c.Path) && (!slices.Contains(final.Scripts, c.Path) || runner.Classify(c.Path) == runner.Manifest)
	})
	for _, c := range x.inline {
		if c.Before.Exists() && c.After.Exists() {
			old, now, err := x.contents(c.Path, c.Before, c.After)
			if err != nil {
				return nil, err
			}
			x.graft(patch, c, old, now)
		}
	}
	return patch, nil
}

func (x *exam) contents(path tree.Path, a, b tree.Entry) (first, second []byte, err error) {
	if first, err = x.workspace.Content(path, a); err == nil {
		second, err = x.workspace.Content(path, b)
	}
	return first, second, err
}

// graft has patch hold one version of a file with the inline tests of another, and
// reports whether the tests could be separated from the source.
func (x *exam) graft(patch workspace.Patch, c tree.Change, source, tests []byte) bool {
	grafted, parted := runner.Graft(c.Path, source, tests)
	if parted {
		x.thread.Keep(grafted)
		patch[c.Path] = tree.Of(c.After.Mode, grafted)
	}
	return parted
}

// testFiles returns the test files of a test's File, which may be a folder.
func (x *exam) testFiles(home tree.Path) []tree.Path {
	files := []tree.Path{home}
	entries, _ := fs.ReadDir(os.DirFS(x.gate.Workspace), string(home)) // A file has none.
	for _, entry := range entries {
		files = append(files, tree.Path(path.Join(string(home), entry.Name())))
	}
	return slices.DeleteFunc(files, func(p tree.Path) bool { return runner.Classify(p) != runner.TestFile })
}

// withInlineTests returns the changes to source files that hold tests.
func withInlineTests(w *workspace.Workspace, changes []tree.Change) (inline []tree.Change) {
	for _, c := range changes {
		holds := func(e tree.Entry) bool {
			content, _ := w.Content(c.Path, e) // A file too large for a snapshot is no source code.
			return e.Mode&fs.ModeSymlink == 0 && runner.Inline(c.Path, content)
		}
		if runner.Classify(c.Path) == runner.Source && (holds(c.Before) || holds(c.After)) {
			inline = append(inline, c)
		}
	}
	return inline
}
