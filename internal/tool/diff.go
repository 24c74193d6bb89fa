package tool

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pawl/internal/text"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// Diffs returns the diffs of as many of the changes as fit whole in room, and
// counts them as seen.
func (k *Kit) Diffs(changes []tree.Change, room int) (string, error) {
	var diffs strings.Builder
	spare := 4 // of those too long, so that paging through a change costs no more than its size
	for _, c := range changes {
		diff, err := k.diffOf(c)
		if err != nil {
			return "", err
		}
		if diffs.Len()+len(diff) <= room {
			diffs.WriteString(diff)
			k.shown[c.Path] = true
		} else if spare--; spare == 0 {
			break
		}
	}
	return diffs.String(), nil
}

func (k *Kit) diffOf(c tree.Change) (string, error) {
	diff, err := k.workspace.Diff(c)
	return text.Visible(k.gate.Secrets.String(diff)), err
}

// unseen returns the changes of which the role has seen neither diff nor file.
func (k *Kit) unseen() []tree.Change {
	return slices.DeleteFunc(k.workspace.Changes(), func(c tree.Change) bool { return k.shown[c.Path] })
}

// Remaining tells the role which changed files it has yet to look at, if any.
func (k *Kit) Remaining() string {
	if unseen := k.unseen(); len(unseen) > 0 {
		return fmt.Sprintf("You have not yet seen %s: %s. Call diff.", text.Count(len(unseen), "changed file"), list(workspace.Paths(unseen)))
	}
	return ""
}

type diffArgs struct {
	Path   string `json:"path,omitempty"`
	Offset int    `json:"offset,omitempty" jsonschema:"First line of the diff, from 1"`
}

// Diff returns the tool with which a reviewer pages through the change.
func (k *Kit) Diff() Tool {
	return New("diff", "Show the run's change to one file. Without a path, the next files that you have not seen.", k.diff)
}

func (k *Kit) diff(_ context.Context, args diffArgs) (r Result, err error) {
	changes := k.unseen()
	if args.Path != "" {
		path, _ := k.inside(k.locate(args.Path))
		changes = slices.DeleteFunc(k.workspace.Changes(), func(c tree.Change) bool { return c.Path != path })
	} else if r.Text, err = k.Diffs(changes, k.room()); err != nil {
		return r, err
	}
	if len(changes) == 0 {
		return Refusef("No change is left to show there. %s", k.Remaining()), nil
	}
	if r.Text == "" {
		diff, err := k.diffOf(changes[0])
		if err != nil {
			return r, err
		}
		if r = k.page(diff, args.Offset, 0); !r.Failed {
			k.shown[changes[0].Path] = true
		}
	}
	r.Marks = []string{fmt.Sprint("diff ", changes[0].Path, " ", args.Offset, " of ", len(changes))}
	r.Text = strings.TrimSpace(r.Text + "\n" + k.Remaining())
	return r, nil
}
