package tool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"pawl/internal/gate"
	"pawl/internal/model"
	"pawl/internal/text"
	"pawl/internal/tree"
)

const (
	maxFile  = 32 << 20 // that read, edit and write take
	maxImage = 3 << 20  // which every provider takes, once encoded
)

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"First line, from 1"`
	Limit  int    `json:"limit,omitempty" jsonschema:"Lines"`
}

func (k *Kit) read(_ context.Context, args readArgs) (Result, error) {
	path := k.locate(args.Path)
	content, err := k.desk.Read(path, maxFile)
	if errors.Is(err, syscall.EISDIR) {
		var names []string
		if names, err = k.desk.List(path); err == nil {
			return k.page(strings.Join(names, "\n"), args.Offset, args.Limit), nil
		}
	}
	if err != nil {
		return k.refuse(path, err), nil
	}
	var r Result
	switch kind := http.DetectContentType(content); {
	case slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind):
		if len(content) > maxImage {
			return Refusef("The image is over %s. Make a smaller copy, and read that.", text.Bytes(maxImage)), nil
		}
		r = Result{Text: fmt.Sprintf("An image of %s.", text.Bytes(int64(len(content)))), Image: &model.Image{MediaType: kind, Data: content}}
	case bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0:
		r = Result{Text: fmt.Sprintf("A binary or UTF-16 file (%s, %s). Use bash to look into it.", kind, text.Bytes(int64(len(content))))}
	default:
		r = k.page(string(k.gate.Secrets.Bytes(content)), args.Offset, args.Limit)
	}
	if !r.Failed {
		k.seen[path] = tree.Sum(content)
		r.Marks = []string{fmt.Sprint("read ", path, " ", args.Offset)}
		if rel, ok := k.inside(path); ok {
			k.shown[rel] = true
		}
	}
	return r, nil
}

// page returns as many lines as fit, from offset on, and says how to get more.
func (k *Kit) page(content string, offset, limit int) Result {
	if content == "" {
		return Result{Text: "[empty]"}
	}
	first, total := max(offset, 1), strings.Count(strings.TrimSuffix(content, "\n"), "\n")+1
	if first > total {
		return Refusef("There are only %s. Use a smaller offset.", text.Count(total, "line"))
	}
	var page strings.Builder
	last := 0
	for line := range strings.Lines(content) {
		if last+1 >= first {
			line = text.Clip(text.Visible(line), k.room())
			if page.Len() > 0 && (page.Len()+len(line) > k.room() || last+1-first == limit) {
				break
			}
			page.WriteString(line)
		}
		last++
	}
	if last < total {
		fmt.Fprintf(&page, "[lines %d-%d of %d; go on with offset %d]", first, last, total, last+1)
	}
	return Result{Text: page.String()}
}

// refuse explains why the cage would not read or write path.
func (k *Kit) refuse(path string, err error) Result {
	name := text.Line(path, 300)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		names, _ := k.desk.List(filepath.Dir(path)) // Without a listing there is no hint.
		if respelled, ok := text.Respell(filepath.Base(path), names); ok && respelled != filepath.Base(path) {
			return Refusef("%s does not exist, but a name that reads the same does: %+q. Use exactly that.", name, respelled)
		}
		return Refusef("%s does not exist. Read its folder to see what does.", name)
	case errors.Is(err, gate.ErrTooLarge):
		return Refusef("%s is over %s. Use bash, with head, grep or sed.", name, text.Bytes(maxFile))
	case errors.Is(err, syscall.EROFS), errors.Is(err, fs.ErrPermission):
		return Refusef("%s: %v. Secrets are masked, and only the workspace (without .git, or what another run has leased) and $TMPDIR are writable. "+
			"Do without it, or ask the user for --allow read=PATH or write=PATH.", name, cause(err))
	default:
		return Refusef("%s: %v.", name, cause(err))
	}
}

func cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}
