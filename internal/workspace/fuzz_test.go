package workspace

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pawl/internal/tree"
)

func storedForm(m manifest) []byte { return must(io.ReadAll(&encoder{rest: m})) }

func FuzzAManifestIsRefusedOrReadExactly(f *testing.F) {
	a, b := item{"a", tree.Entry{Mode: fs.ModeDir | 0o755}, Committed}, item{"a/b\n\xff", tree.Of(0o644, []byte("b")), Secret}
	whole := storedForm(manifest{a, b})
	for _, stored := range [][]byte{nil, whole, whole[:1], whole[:fixedSize], whole[:len(whole)-1], storedForm(manifest{b, a}), storedForm(manifest{a, a})} {
		f.Add(stored)
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		m, err := parseManifest(stored)
		if err != nil {
			if bytes.Equal(stored, whole) {
				t.Fatal(err)
			}
			return
		}
		if again := storedForm(m); !bytes.Equal(again, stored) {
			t.Errorf("%q is stored again as %q", stored, again)
		}
		for _, it := range m {
			if found := m.find(it.Path); found != it {
				t.Errorf("looking for %v finds %v", it, found)
			}
		}
	})
}

// Each name and content must come back from git's layout, and no other output may
// yield more than it holds.
func FuzzGitsOutputIsReadExactly(f *testing.F) {
	f.Add("a b\tc\n:d", "id blob 3\n", []byte("H\x00"))
	f.Add(":100644", "", []byte(":100644\x00a\x00"))
	f.Add("a", "\n", []byte("id blob 9\ncut"))
	f.Add("a", "\x00", []byte("id blob -1\n"))
	f.Fuzz(func(t *testing.T, name, content string, noise []byte) {
		within := func(part string) {
			if !bytes.Contains(noise, []byte(part)) {
				t.Errorf("%q is not in %q", part, noise)
			}
		}
		_ = parseStaged(noise, func(name string, _ byte, v version) { within(name); within(string(v)) })
		_ = parseDifferences(noise, func(name string, base version) { within(name); within(base.id()) })
		if object, rest, err := cutObject(noise); err == nil && object != nil && !bytes.HasSuffix(noise, slices.Concat(object, []byte("\n"), rest)) {
			t.Errorf("%q is cut into %q and %q", noise, object, rest)
		}

		object, rest, err := cutObject(fmt.Appendf(nil, "id blob %d\n%s\nid missing\n", len(content), content))
		if missing, rest, _ := cutObject(rest); err != nil || object == nil || string(object) != content || missing != nil || len(rest) > 0 {
			t.Errorf("the blob %q is read as %q, then %q: %v", content, object, missing, err)
		}
		if name == "" || strings.Contains(name, "\x00") {
			return
		}
		var got []string
		err1 := parseStaged([]byte("h 100755 abc 0\t"+name+"\x00"), func(name string, tag byte, v version) { got = append(got, name, string(tag), string(v)) })
		err2 := parseDifferences([]byte(":120000 100644 abc def T\x00"+name+"\x00:000000 100644 000 def A\x00"+name+"\x00"),
			func(name string, base version) { got = append(got, name, string(base)) })
		if want := []string{name, "h", "100755 abc", name, "120000 abc", name, ""}; err1 != nil || err2 != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, want %q: %v, %v", got, want, err1, err2)
		}
	})
}

func FuzzAPackYieldsOnlySource(f *testing.F) {
	f.Add([]byte(`[{"path":"a","mode":2147484141,"where":1},{"path":"a/b","mode":420,"size":2,"where":7}]` + "\nab"))
	f.Add([]byte(`[{"path":"\"a/\\xff\"","mode":134218239,"size":1,"where":6}]` + "\na"))
	f.Add([]byte(`[{"path":"a","mode":420,"size":1,"where":1}]` + "\nab"))
	f.Add([]byte(`[{"path":"\"\\x2egit/config\"","mode":420,"where":1}]` + "\n"))
	f.Fuzz(func(t *testing.T, pack []byte) {
		files, err := parsePack(pack)
		if err != nil {
			return
		}
		var contents []byte
		for _, file := range files {
			contents = append(contents, file.content...)
			for name := range strings.SplitSeq(string(file.Path), "/") {
				if slices.Contains([]string{"", ".", "..", ".git"}, strings.ToLower(name)) {
					t.Errorf("%q was taken", file.Path)
				}
			}
			if int64(len(file.content)) != file.Size || file.Mode&^(fs.ModePerm|fs.ModeDir|fs.ModeSymlink) != 0 {
				t.Errorf("%+v was taken", file)
			}
		}
		if _, body, _ := bytes.Cut(pack, []byte("\n")); !bytes.Equal(contents, body) {
			t.Errorf("the files hold %q, and the pack %q", contents, body)
		}
	})
}

// A parcel is unpacked inside a repository, which it must leave alone.
func FuzzAParcelIsRefusedOrUnpackedExactly(f *testing.F) {
	const everywhere = uint8(inTree | inIndex | inCommit)
	const odd = "a \"b\"\\\n\xff/c"
	f.Add(true, odd, uint32(0o755), everywhere, []byte("data 1\n"))
	f.Add(true, "a", uint32(fs.ModeSymlink|0o777), uint8(inIndex|inCommit), []byte("../b"))
	f.Add(false, "a", uint32(0o644), uint8(inTree), []byte("a"))
	f.Add(false, "a", uint32(0o644), everywhere, []byte("a"))
	f.Add(true, "a", uint32(fs.ModeDir|0o755), everywhere, []byte{})
	f.Add(true, "a", uint32(0o644), uint8(inCommit), []byte("a"))
	outer := newRig(f, committed)
	before := outer.photo()
	f.Fuzz(func(t *testing.T, git bool, name string, mode uint32, places uint8, content []byte) {
		around, r := &rig{TB: t, Authority: outer.Authority}, &rig{TB: t, Authority: outer.Authority}
		r.Workspace = filepath.Join(outer.Workspace, "source")
		defer func() {
			r.check(os.RemoveAll(r.Workspace))
			around.looksLike(before)
		}()
		file := packed{Path: tree.Path(name), Mode: fs.FileMode(mode) | 0o600, Size: int64(len(content)), Where: where(places)}
		pack := slices.Concat(must(json.Marshal([]packed{file})), []byte("\n"), content)
		parcel := Parcel{Git: git, Packs: []tree.Hash{tree.Sum(pack)}}
		if err := parcel.Unpack(t.Context(), r.Authority, func(tree.Hash) ([]byte, error) { return pack, nil }); err != nil {
			if git && name == odd && file.Mode == file.Mode.Perm() && places == everywhere {
				t.Errorf("a sound file is refused: %v", err)
			}
			return
		}
		found := must(readFile(r.Workspace, file.Path, MaxParcel))
		if r.equal("being in the tree", found.Exists(), file.Where&inTree != 0); found.Exists() {
			r.equal("the file", found.Mode.Type().String()+string(found.content), file.Mode.Type().String()+string(content))
		}
		entry := tree.Of(file.Mode, content)
		for place, args := range map[where][]string{
			inIndex:  {"ls-files", "-z", "--stage"},
			inCommit: {"ls-tree", "-z", "-r", "HEAD"},
		} {
			if file.Where&place == 0 {
				continue
			}
			listed, _ := r.Git().Run(t.Context(), nil, args...) // A failure lists nothing.
			head, path, _ := strings.Cut(string(listed), "\t")
			if file.Mode.IsDir() || path != name+"\x00" || !strings.HasPrefix(head, gitMode(entry)) || !strings.Contains(head, entry.Blob.String()) {
				t.Errorf("git %s has %q for %+v", args[0], listed, file)
			}
		}
	})
}

func FuzzAMergeFavoursNeitherSide(f *testing.F) {
	f.Add([]byte("a\nb\nc\n"), []byte("x\nb\nc\n"), []byte("a\nb\nc\nd"))
	f.Add([]byte("a\nb\n"), []byte("a\nx\nb\n"), []byte("a\n"))
	f.Fuzz(func(t *testing.T, base, a, b []byte) {
		if alone, err := merge(base, a, base); !isBinary(base) && !isBinary(a) && (err != nil || !bytes.Equal(alone, a)) {
			t.Errorf("%q alone makes %q: %v", a, alone, err)
		}
		ab, err1 := merge(base, a, b)
		ba, err2 := merge(base, b, a)
		if (err1 == nil) != (err2 == nil) || !bytes.Equal(ab, ba) {
			t.Errorf("one order makes %q (%v), and the other %q (%v)", ab, err1, ba, err2)
		}
	})
}
