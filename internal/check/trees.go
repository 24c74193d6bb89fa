package check

import (
	"io/fs"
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
// A new test file goes too, since it could patch what the old tests try. It
// stays where the command may need it: beside declared changes, or where only
// an exit status will be seen. A manifest is source as well, so it is put back
// only where no inventory can show that the same tests still run.
func (x *exam) oldTests(baseline *trial) (workspace.Patch, error) {
	declared := slices.ContainsFunc(x.changes, func(c tree.Change) bool { return x.Brief.MayChangePath(c.Path) })
	patch := revert(x.changes, func(c tree.Change) bool {
		switch class := runner.Classify(c.Path); {
		case x.Brief.MayChangePath(c.Path):
			return false
		case class == runner.TestFile && !c.Before.Exists():
			return baseline.Tally != Tally{} && !declared
		case slices.Contains(baseline.Scripts, c.Path):
			return class != runner.Manifest || !baseline.read()
		default:
			return isTest(c.Path)
		}
	})
	for _, c := range x.inline {
		if !x.Brief.MayChangePath(c.Path) && c.Before.Exists() && c.After.Exists() {
			if err := x.graft(patch, c.Path, c.After, c.Before); err != nil {
				return nil, err
			}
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
			if err := x.graft(patch, c.Path, c.Before, c.After); err != nil {
				return nil, err
			}
		}
	}
	return patch, nil
}

// graft has patch hold one version of a file with the inline tests of another.
func (x *exam) graft(patch workspace.Patch, path tree.Path, source, tests tree.Entry) error {
	code, err := x.workspace.Content(path, source)
	if err != nil {
		return err
	}
	other, err := x.workspace.Content(path, tests)
	if err != nil {
		return err
	}
	grafted, parted := runner.Graft(path, code, other)
	if !parted {
		x.remark("The tests inside %s cannot be parted from its source. Their names were compared, but each version ran only with its own source.", path)
		return nil
	}
	x.thread.Keep(grafted)
	patch[path] = tree.Of(source.Mode, grafted)
	return nil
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
