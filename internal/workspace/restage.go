package workspace

import (
	"bytes"
	"cmp"
	"errors"
)

// restage returns what the hunks make of HEAD and of the user's index.
func (c *committer) restage(fresh []hunks) (head, index []Restaging, err error) {
	modes, _ := trimmed(c.git.Run(c.ctx, nil, "config", "--type=bool", "core.fileMode")) // Unset is true.
	filters, err := c.filters(fresh)
	if err != nil {
		return nil, nil, err
	}
	for _, h := range fresh {
		t := c.files[h.path]
		var base, staged version
		if err = cmp.Or(h.fault, c.checkPath(h.path, filters[c.fromTop(h.path)])); err == nil {
			base, err = c.graft(h, t.base, modes != "false")
		}
		staged = base
		if err == nil && t.staged != t.base {
			staged = t.staged
			if h.to.Exists() { // What is staged outlives a deletion.
				staged, err = c.graft(h, t.staged, modes != "false")
			}
		}
		if err != nil && c.committedByUser(h) {
			continue
		} else if err != nil {
			return nil, nil, explainRefusal(h.path, err)
		}
		if base != t.base {
			head = append(head, Restaging{h.path, t.base, base})
		}
		if staged != t.staged {
			index = append(index, Restaging{h.path, t.staged, staged})
		}
	}
	return head, index, nil
}

// graft returns what a version that git has becomes, once h is made to it. stock
// may differ from h.from, by the user's uncommitted work.
func (c *committer) graft(h hunks, stock version, trustModes bool) (version, error) {
	if !h.to.Exists() {
		return "", nil
	}
	mode := gitMode(h.to.Entry)
	sameKind := stock != "" && h.to.IsLink() == (stock.mode() == gitSymlink)
	switch unchanged := h.from.Exists() && gitMode(h.from.Entry) == mode; {
	case sameKind && (unchanged || !trustModes):
		mode = stock.mode()
	case !trustModes && !h.to.IsLink():
		mode = gitFile
	}
	id, err := c.graftContent(h, stock)
	return version(mode + " " + id), err
}

// graftContent stores the content for graft, and returns its blob's name.
func (c *committer) graftContent(h hunks, stock version) (id string, err error) {
	var stored []byte
	if stock.is(h.from.Entry) {
		stored = h.from.content
	} else if stock != "" {
		if stored, err = c.blob(stock.id()); err != nil {
			return "", err
		}
	}
	// git converts neither a link nor a file that it already has with CRLF.
	conversion := "--path=" + string(c.fromTop(h.path))
	if h.to.IsLink() || bytes.Contains(stored, crlf) {
		conversion = "--no-filters"
	}
	to, err := c.store(h.to.content, conversion)
	switch {
	case err != nil, to == stock.id(), stock.is(h.from.Entry):
		return to, err
	case !h.from.Exists() && len(stored) == 0: // git add -N leaves an empty file.
		return to, nil
	case !h.from.Exists(), stock == "":
		return "", errConflict
	}
	from, err := c.store(h.from.content, conversion)
	switch {
	case err != nil, from == stock.id():
		return to, err
	case from == to:
		return stock.id(), nil
	case h.from.IsLink(), h.to.IsLink():
		return "", errConflict
	}
	base, err1 := c.blob(from)
	changed, err2 := c.blob(to)
	if err := errors.Join(err1, err2); err != nil {
		return "", err
	}
	merged, err := merge(base, stored, changed)
	if err != nil {
		return "", err
	}
	return c.store(merged, "--no-filters")
}

func (c *committer) blob(id string) ([]byte, error) {
	return c.git.Run(c.ctx, nil, "cat-file", "blob", id)
}

// store writes a blob, and returns its name. conversion is an option of
// hash-object.
func (c *committer) store(content []byte, conversion string) (string, error) {
	return trimmed(c.git.Unfiltered(c.ctx, content, "hash-object", "-w", "--stdin", conversion))
}
