package workspace

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"pawl/internal/gate"
	"pawl/internal/tree"
)

// An object is a git blob, and a path in the repository that has it.
type object struct {
	path tree.Path
	id   string
	size int64 // as far as it is known
}

// repository returns the folder of the repository that tracks path, and the
// rest of path.
func (w *Workspace) repository(path tree.Path) (dir, inside tree.Path) {
	for _, dir := range slices.Backward(w.Baseline.Submodules) {
		if path.Within(dir) && path != dir {
			return dir, path[len(dir)+1:]
		}
	}
	return ".", path
}

// git returns the git of a folder of the user's.
func (w *Workspace) git(dir tree.Path) gate.Git {
	return w.origin.Git(filepath.Join(w.origin.Workspace, string(dir)))
}

// fromGit passes each object's content to use, or nil if git does not have it.
func (w *Workspace) fromGit(ctx context.Context, objects []object, use func(object, []byte) error) error {
	byRepository := map[tree.Path][]object{}
	for _, o := range objects {
		dir, _ := w.repository(o.path)
		byRepository[dir] = append(byRepository[dir], o)
	}
	for dir, objects := range byRepository {
		for len(objects) > 0 {
			var ids []byte
			n := 0
			for weight := int64(0); n < len(objects) && weight < gitBatch; n++ {
				ids, weight = append(append(ids, objects[n].id...), '\n'), weight+max(objects[n].size, 4<<10)
			}
			output, err := w.git(dir).Run(ctx, ids, "cat-file", "--batch")
			if err != nil && !errors.Is(err, gate.ErrNoGit) && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			for _, o := range objects[:n] {
				var content []byte
				if content, output, err = cutObject(output); err != nil {
					return err
				}
				if err := use(o, content); err != nil {
					return err
				}
			}
			objects = objects[n:]
		}
	}
	return nil
}
