package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"pawl/internal/gate"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// parcelConfig has the repository of a parcel mean the same on any machine.
const parcelConfig = `[core]
	repositoryformatversion = 0
	filemode = true
	autocrlf = false
	excludesFile = /dev/null
	logAllRefUpdates = false
[fastimport]
	unpackLimit = 0
`

// Folder returns a name for the folder that p is unpacked in.
func (p Parcel) Folder() string {
	if name := filepath.Base(p.Name); checkForeign(tree.Path(name), 0) == nil {
		return name
	}
	return "source"
}

// An unpacker builds a repository of one commit, the same each time.
type unpacker struct {
	git           gate.Git
	hasRepository bool
	total         int64 // bytes of content so far

	blobs  []byte // input for fast-import
	commit []byte // the files of the commit, for fast-import
	staged []byte // input for update-index
}

// Unpack makes a's workspace, which must not exist, hold what p does. get
// returns a pack.
func (p Parcel) Unpack(ctx context.Context, a gate.Authority, get func(tree.Hash) ([]byte, error)) error {
	u := &unpacker{git: a.Git(), hasRepository: p.Git}
	return gate.Publish(a.Workspace, func(f gate.Folder) error {
		if err := p.initRepository(f); err != nil {
			return err
		}
		for _, hash := range p.Packs {
			pack, err := get(hash)
			if err != nil {
				return err
			}
			if err := u.unpack(ctx, f, pack); err != nil {
				return err
			}
		}
		return u.finish(ctx)
	})
}

// unpack writes the files of one pack.
func (u *unpacker) unpack(ctx context.Context, f gate.Folder, pack []byte) error {
	files, err := parsePack(pack)
	if err != nil {
		return err
	}
	for _, file := range files {
		u.total += file.Size + entrySize
		if u.total > MaxParcel {
			return fmt.Errorf("the source is over %s", text.Bytes(MaxParcel))
		}
		if file.Where&inIndex != 0 {
			if !u.hasRepository { // git would write to whichever one lies around the folder.
				return fmt.Errorf("the source has no repository, yet says that git tracks %q", file.Path)
			}
			u.track(file)
		}
		if file.Where&inTree != 0 {
			if err := f.Put(file.Path, file.Mode, file.content); err != nil {
				return err
			}
		}
	}
	if len(u.blobs) > 4*gitBatch {
		return u.load(ctx)
	}
	return nil
}

func (p Parcel) initRepository(f gate.Folder) error {
	if !p.Git {
		return nil
	}
	return errors.Join(
		f.Put(".git/objects", fs.ModeDir|0o755, nil), f.Put(".git/refs", fs.ModeDir|0o755, nil), f.Put(".git/config", 0o644, []byte(parcelConfig)),
		f.Put(".git/HEAD", 0o644, []byte("ref: refs/heads/main\n")), f.Put(".git/info/exclude", 0o644, []byte(p.Excludes)))
}

// track adds a file of the index to what git is to be given.
func (u *unpacker) track(file packed) {
	entry := tree.Of(file.Mode, file.content)
	u.blobs = append(fmt.Appendf(u.blobs, "blob\ndata %d\n", len(file.content)), file.content...)
	u.staged = fmt.Appendf(u.staged, "%s %s\t%s\x00", gitMode(entry), entry.Blob, file.Path)
	if file.Where&inCommit != 0 {
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(string(file.Path))
		u.commit = fmt.Appendf(u.commit, "M %s %s \"%s\"\n", gitMode(entry), entry.Blob, quoted)
	}
}

// load gives git the blobs so far, to bound the memory that they take.
func (u *unpacker) load(ctx context.Context) error {
	_, err := u.git.Run(ctx, u.blobs, "fast-import", "--quiet")
	u.blobs = u.blobs[:0]
	return err
}

func (u *unpacker) finish(ctx context.Context) error {
	if u.staged == nil {
		return nil
	}
	if u.commit != nil {
		const message = "The source as it was last committed\n"
		u.blobs = fmt.Appendf(u.blobs, "commit refs/heads/main\ncommitter pawl <> 0 +0000\ndata %d\n%s%s\n", len(message), message, u.commit)
	}
	indexed := make(chan error, 1)
	go func() {
		_, err := u.git.Run(ctx, u.staged, "update-index", "-z", "--index-info")
		indexed <- err
	}()
	return errors.Join(u.load(ctx), <-indexed)
}
