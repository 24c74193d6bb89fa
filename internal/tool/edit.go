package tool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"pawl/internal/secret"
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
	var edits []text.Edit
	for _, e := range args.Edits { // The model has seen markers in place of secrets.
		edits = append(edits, text.Edit{Old: k.gate.Secrets.Restore(e.Old, before), New: k.gate.Secrets.Restore(e.New, before)})
	}
	after, err := text.Apply(before, edits)
	if err != nil {
		// The error quotes the file in part, and a part of a secret is not known for one.
		_, asSeen := text.Apply(k.gate.Secrets.Bytes(before), args.Edits)
		return Refusef("Nothing was changed: %v", cmp.Or(asSeen, err)), nil
	}
	if bytes.Equal(before, after) {
		return Refusef("Nothing was changed: old and new are the same."), nil
	}
	return k.put(ctx, path, after, "Edited."+strayMarkers(before, after), k.seen[path] == tree.Sum(before))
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
	after := styledLike(k.gate.Secrets.Restore(args.Content, before), string(before))
	return k.put(ctx, path, after, fmt.Sprintf("Wrote %s.", text.Bytes(int64(len(after))))+strayMarkers(before, after), true)
}

// styledLike gives content what read does not show of the file that it replaces: a
// byte order mark, and CRLF where every line had that.
func styledLike(content, before string) []byte {
	const mark = "\uFEFF"
	if ends := strings.Count(before, "\r\n"); ends > 0 && ends == strings.Count(before, "\n") {
		content = strings.ReplaceAll(strings.ReplaceAll(content, "\r\n", "\n"), "\n", "\r\n")
	}
	if strings.HasPrefix(before, mark) && content != "" {
		content = mark + strings.TrimPrefix(content, mark)
	}
	return []byte(content)
}

// strayMarkers warns of a marker that was written as it stands, for want of its
// secret in the same file.
func strayMarkers(before, after []byte) string {
	if marker := []byte(secret.MarkerPrefix); bytes.Count(after, marker) > bytes.Count(before, marker) {
		return "\n[pawl: the file now holds a redaction marker, not the secret that it stands for. To move a secret, use bash.]"
	}
	return ""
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
		// In a throwaway view no camera sees that the role is getting somewhere.
		return Result{Text: done, Marks: []string{"wrote " + tree.Sum(content).Short()}}, err
	})
}
