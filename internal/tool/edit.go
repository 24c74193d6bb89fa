package tool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"pawl/internal/text"
	"pawl/internal/tree"
)

type editArgs struct {
	Path  string      `json:"path"`
	Edits []text.Edit `json:"edits"`
}

func (k *Kit) edit(ctx context.Context, args editArgs) (Result, error) {
	path := k.locate(args.Path)
	before, err := k.desk.Read(path, maxFile)
	if err != nil {
		return k.refuse(path, err), nil
	}
	for i, e := range args.Edits { // The model has seen markers in place of secrets.
		args.Edits[i] = text.Edit{Old: k.gate.Secrets.Restore(e.Old, before), New: k.gate.Secrets.Restore(e.New, before)}
	}
	after, err := text.Apply(before, args.Edits)
	if err != nil {
		return Refusef("Nothing was changed: %s", k.gate.Secrets.String(err.Error())), nil
	}
	if bytes.Equal(before, after) {
		return Refusef("Nothing was changed: old and new are the same."), nil
	}
	return k.put(ctx, path, after, "Edited.", k.seen[path] == tree.Sum(before))
}

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (k *Kit) write(ctx context.Context, args writeArgs) (Result, error) {
	path := k.locate(args.Path)
	before, err := k.desk.Read(path, maxFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return k.refuse(path, err), nil
	}
	if len(before) > 0 && k.seen[path] != tree.Sum(before) {
		return Refusef("%s holds text that you have not seen. Read it first, or use edit.", text.Line(args.Path, 300)), nil
	}
	content := k.gate.Secrets.Restore(args.Content, before)
	return k.put(ctx, path, []byte(content), fmt.Sprintf("Wrote %s.", text.Bytes(int64(len(content)))), true)
}

// put writes a file. known means that the role knows all that it then holds.
func (k *Kit) put(ctx context.Context, path string, content []byte, done string, known bool) (Result, error) {
	return k.act(ctx, func() (Result, error) {
		err := k.desk.Write(path, content)
		if errors.As(err, new(*fs.PathError)) {
			return k.refuse(path, err), nil
		}
		if known {
			k.seen[path] = tree.Sum(content)
		}
		return Result{Text: done}, err
	})
}
