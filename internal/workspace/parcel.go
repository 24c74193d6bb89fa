package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/policy"
	"pawl/internal/secret"
	"pawl/internal/text"
	"pawl/internal/tree"
)

const (
	// MaxParcel is the size in bytes of the largest source that can travel.
	MaxParcel = 512 << 20
	// entrySize is what each path counts for beyond its content, so that MaxParcel bounds their number too.
	entrySize = 512
	// packSize is the bytes of content after which a pack ends.
	packSize = 4 << 20
)

// A Parcel is a workspace's source, packed for another machine: the files with
// their uncommitted work, and the last commit's side of that work. It has no
// history, no ignored file and no masked one. Its JSON form is a stored format.
type Parcel struct {
	Name     string      `json:"name"` // of the folder
	Git      bool        `json:"git"`
	Revision string      `json:"revision,omitempty"`
	Excludes string      `json:"excludes,omitempty"` // the ignore rules from outside the workspace
	Packs    []tree.Hash `json:"packs"`
}

// Pack packs the gate's workspace, and gives each pack to put. A source over
// MaxParcel is an *event.UsageError, before the first put.
func Pack(ctx context.Context, g *gate.Gate, put func(tree.Hash, []byte) error) (Parcel, error) {
	s, err := inspect(ctx, g)
	if err != nil {
		return Parcel{}, err
	}
	s.w.Baseline.Submodules = s.submodules
	files, err := s.toPack()
	if err != nil {
		return Parcel{}, err
	}
	parcel := Parcel{Name: filepath.Base(g.Workspace), Git: s.top != "", Revision: s.revision, Excludes: s.outerRules()}
	for len(files) > 0 {
		n := packLength(files)
		pack, err := s.pack(files[:n])
		if err != nil {
			return parcel, err
		}
		hash := tree.Sum(pack)
		if err := put(hash, pack); err != nil {
			return parcel, err
		}
		parcel.Packs, files = append(parcel.Packs, hash), files[n:]
	}
	return parcel, nil
}

// packLength returns how many of files go in the next pack. Besides its size, one
// path in 256 ends a pack, chosen by its hash. So an edit changes one pack, or
// few, and the others are stored once.
func packLength(files []packed) int {
	var size int64
	for n, file := range files {
		if n > 0 && (size >= packSize || tree.Sum([]byte(file.Path))[0] == 0) {
			return n
		}
		size += file.Size
	}
	return len(files)
}

// toPack lists what is to be packed, with the content of what only git has.
func (s *survey) toPack() (files []packed, _ error) {
	w, g := s.w, s.w.gate
	masks := slices.Concat(g.Masks, secret.Paths(g.Places.Home, gate.Getenv(g.Environ)))
	masked := func(path tree.Path) bool {
		return slices.ContainsFunc(masks, func(mask string) bool { return policy.Within(w.abs(path), mask) })
	}
	converted, err := s.converted(s.ctx, w)
	if err != nil {
		return nil, err
	}
	var total int64
	var largest item
	clean := map[tree.Path]bool{}
	for _, it := range w.manifest {
		if !it.Standing.IsSource() || masked(it.Path) || it.Mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			continue
		}
		file := packed{Path: it.Path, Mode: it.Mode, Size: it.Size, Where: inTree}
		if t := s.files[it.Path]; it.IsFile() && t.staged == t.base && (converted[it.Path] || t.base.is(it.Entry)) {
			file.Where, clean[it.Path] = inTree|inIndex|inCommit, true
		} else if it.IsFile() && t.staged != "" && t.base == "" {
			file.Where |= inIndex
		}
		files, total = append(files, file), total+it.Size+entrySize
		if it.Size > largest.Size {
			largest = it
		}
	}
	if total > MaxParcel || largest.Size > g.Limits.SnapshotFile {
		return nil, event.Usagef("the source is %s, and %s of that is %s; a fleet takes up to %s, and %s in one file, so ignore or mask what the task does not need",
			text.Bytes(total), text.Bytes(largest.Size), largest.Path, text.Bytes(MaxParcel), text.Bytes(g.Limits.SnapshotFile))
	}
	var bases []object
	for path, t := range s.files {
		sparse := t.tag == 'S' && !w.manifest.find(path).Exists()
		if t.base != "" && !clean[path] && !sparse && !masked(path) && w.manifest.find(path).Standing.IsSource() {
			bases = append(bases, object{path, t.base.id(), w.manifest.find(path).Size})
		}
	}
	err = w.fromGit(s.ctx, bases, func(o object, content []byte) error {
		if content == nil {
			return nil // A partial clone lacks it, so the file travels as an untracked one.
		}
		total += int64(len(content)) + entrySize
		if total > MaxParcel {
			return event.Usagef("with what your uncommitted work has replaced, the source is over the %s that a fleet takes; commit that work", text.Bytes(MaxParcel))
		}
		files = append(files, packed{o.path, s.files[o.path].base.fileMode(tree.Entry{}), int64(len(content)), inIndex | inCommit, content})
		return nil
	})
	slices.SortFunc(files, func(a, b packed) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Where, b.Where)) })
	return files, err
}

// outerRules returns the ignore rules that come from outside the workspace, as the
// text of one file. If the workspace is not the repository's top, it leaves out
// those tied to a path, which would mean something else in the parcel.
func (s *survey) outerRules() string {
	var outer strings.Builder
	rules := &s.w.classifier.rules
	for _, file := range rules.files {
		if file.Dir != "" && (file.Dir == rules.prefix || !rules.prefix.Within(file.Dir)) {
			continue
		}
		for line := range strings.Lines(string(file.Text)) {
			line = strings.TrimRight(line, "\r\n")
			if rules.prefix == "" || !strings.Contains(strings.TrimPrefix(strings.TrimSuffix(line, "/"), "**/"), "/") {
				outer.WriteString(line + "\n")
			}
		}
	}
	return outer.String()
}

// pack returns the stored form of files, and fails if one has changed since the
// survey.
func (s *survey) pack(files []packed) ([]byte, error) {
	pack, _ := json.Marshal(files) // It is plain data.
	pack = append(pack, '\n')
	for _, file := range files {
		content := file.content
		if file.Where&inTree != 0 && !file.Mode.IsDir() {
			content, _ = readAll(s.w.gate.Workspace, file.Path, file.Mode, file.Size) // The hash tells.
			if tree.Sum(content) != s.w.manifest.find(file.Path).Hash {
				return nil, fmt.Errorf("%s cannot be read, or %w", file.Path, ErrStale)
			}
		}
		pack = append(pack, content...)
	}
	return pack, s.ctx.Err()
}
