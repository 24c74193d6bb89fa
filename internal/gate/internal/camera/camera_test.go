//go:build unix

package camera

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"pawl/internal/gate/internal/gatetest"
	"pawl/internal/tree"
)

type picture = map[tree.Path]tree.Entry

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// rehash is the slow, plain way to take a picture.
func rehash(root string) picture {
	all := picture{}
	check(filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		name, mode := tree.Path(path[len(root)+1:]), must(d.Info()).Mode()&(fs.ModeType|fs.ModePerm)
		switch mode.Type() {
		case fs.ModeDir:
			all[name] = tree.Entry{Mode: mode}
		case fs.ModeSymlink:
			all[name] = tree.Of(mode, []byte(must(os.Readlink(path))))
		case 0:
			all[name] = tree.Of(mode, must(os.ReadFile(path)))
		}
		return nil
	}))
	return all
}

func difference(before, after picture) (changes []tree.Change) {
	both := maps.Clone(before)
	maps.Copy(both, after)
	for _, path := range slices.Sorted(maps.Keys(both)) {
		if before[path] != after[path] {
			changes = append(changes, tree.Change{Path: path, Before: before[path], After: after[path]})
		}
	}
	return changes
}

// A scene is a folder, with a sibling named "out", and a camera on it.
type scene struct {
	*testing.T
	*Camera
	root string
}

func inBothModes(t *testing.T, setup string, options Options, test func(scene)) {
	for name, walkOnly := range map[string]bool{"watch": false, "walk": true} {
		t.Run(name, func(t *testing.T) {
			s := scene{T: t, root: filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "in")}
			check(os.Mkdir(s.root, 0o755))
			s.sh("mkdir ../out; " + setup)
			options.WalkOnly = walkOnly
			s.Camera = must(Open(t.Context(), s.root, options))
			defer s.Close()
			test(s)
		})
	}
}

func (s scene) sh(script string) {
	s.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir = s.root
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func (s scene) saw(changes []tree.Change, want string) {
	s.Helper()
	var got []string
	for _, change := range changes {
		got = append(got, change.Verb()+" "+string(change.Path))
	}
	if got := strings.Join(got, ", "); got != want {
		s.Errorf("saw %q, want %q", got, want)
	}
}

func (s scene) step(script, want string) {
	s.Helper()
	s.sh(script)
	s.saw(must(s.Look(nil)), want)
}

func TestAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	gatetest.AgainAsUser(t, "")
}

func TestAwkwardCases(t *testing.T) {
	const setup = "mkdir -p d/e; echo a >a; echo f >d/e/f; mkdir ../out/e; echo secret >../out/e/f"
	for name, steps := range map[string][]string{
		"mtime put back":     {"cp -p a ../out/t; echo b >a; touch -r ../out/t a", "modified a"},
		"same content":       {"touch a d; cp a t; mv t a", ""},
		"modes":              {"chmod 700 a d", "modified a, modified d"},
		"odd name":           {`echo >$'new\nline'`, "added new\nline"},
		"fifo":               {"rm a; mkfifo a p", "deleted a"},
		"new folders":        {"mkdir -p x/y; echo >x/y/z", "added x, added x/y, added x/y/z", "echo 1 >x/y/z", "modified x/y/z"},
		"renamed folder":     {"mv d/e x", "deleted d/e, deleted d/e/f, added x, added x/f", "echo >x/f", "modified x/f"},
		"re-created folder":  {"rm -r d; mkdir -p d/e", "deleted d/e/f", "echo >d/e/g", "added d/e/g"},
		"folder moved out":   {"mv d/e ../out/x", "deleted d/e, deleted d/e/f", "echo >../out/x/f", ""},
		"folder for a link":  {"echo >d/e/f; mv d ../out/d; ln -s ../out d", "modified d, deleted d/e, deleted d/e/f"},
		"passing hard link":  {"ln a d/b; echo more >>d/b; rm d/b", "modified a"},
		"link in new folder": {"mkdir x; ln a x/b; echo more >>x/b", "modified a, added x, added x/b"},
		"replaced root":      {"cd ..; mv in old; mkdir in; cp -a old/d in", "deleted a", "echo >d/e/f", "modified d/e/f"},
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, setup, Options{}, func(s scene) {
				for step := range slices.Chunk(steps, 2) {
					s.step(step[0], step[1])
				}
				if diff := cmp.Diff(rehash(s.root), maps.Collect(s.Files())); diff != "" {
					s.Error(diff)
				}
			})
		})
	}
}

func TestHardLinkOutOfTheTree(t *testing.T) {
	inBothModes(t, "echo a >a; ln a ../out/a; echo b >b; ln b c", Options{}, func(s scene) {
		s.sh("echo z >../out/a")
		s.saw(must(s.Walk()), "modified a")
		s.step("mv c ../out", "deleted c")
		if got := s.Escapes(); !slices.Equal(got, []tree.Path{"a", "b"}) {
			s.Errorf("escapes = %q", got)
		}
		s.step("mv ../out/c .", "added c")
		if got := s.Escapes(); !slices.Equal(got, []tree.Path{"a"}) {
			s.Errorf("escapes = %q", got)
		}
	})
}

func TestSharedMapping(t *testing.T) {
	inBothModes(t, "echo a >a; ln a b", Options{}, func(s scene) {
		mapped := []string{filepath.Join(s.root, "a")}
		file := must(os.OpenFile(mapped[0], os.O_RDWR, 0))
		defer file.Close()
		memory := must(unix.Mmap(int(file.Fd()), 0, 2, unix.PROT_WRITE, unix.MAP_SHARED))
		defer func() { check(unix.Munmap(memory)) }()
		for i, mapped := range [][]string{mapped, mapped, nil} {
			memory[0] = byte(i)
			s.saw(must(s.Look(mapped)), "modified a, modified b")
			s.Camera.top.find("a").unsure, s.Camera.top.find("b").unsure = false, false // As if time had passed.
		}
	})
}

func TestSight(t *testing.T) {
	var mu sync.Mutex
	asked := map[tree.Path]int{}
	options := Options{Sight: func(path tree.Path, _ fs.FileMode, _ int64) Sight {
		mu.Lock()
		defer mu.Unlock()
		asked[path]++
		return map[tree.Path]Sight{"deps": Outline, "big": Outline, ".git": Blind}[path]
	}}
	inBothModes(t, "mkdir deps .git; touch a big deps/x .git/x", options, func(s scene) {
		defer clear(asked)
		s.step("echo >deps/x; echo >.git/x; chmod 700 deps .git; echo >big; echo >a", "modified a, modified big, modified deps")
		s.step("mv a b; touch a; rm b", "modified a")
		s.saw(must(s.Walk()), "")
		if diff := cmp.Diff(map[tree.Path]int{"a": 2, "big": 1, "deps": 1, ".git": 1}, asked); diff != "" {
			s.Error(diff)
		}
		if big := s.Entry("big"); big.Size != 1 || big.Blob != (tree.BlobID{}) || s.Entry(".git").Exists() || s.Entry("deps/x").Exists() {
			s.Errorf("saw too much: %v", maps.Collect(s.Files()))
		}
	})
}

func TestUnreadable(t *testing.T) {
	if os.Getuid() == 0 { // Nothing is unreadable to root.
		return
	}
	for _, mode := range []string{"000", "400", "100"} {
		inBothModes(t, "mkdir -p d/e; echo a >a; echo f >d/e/f", Options{}, func(s scene) {
			s.step("echo g >d/e/f; chmod 0 a; chmod "+mode+" d", "modified a, modified d")
			if s.Entry("a").Blob != (tree.BlobID{}) || !s.Entry("d/e/f").Exists() {
				s.Errorf("picture = %v", maps.Collect(s.Files()))
			}
			s.step("chmod 644 a; chmod 755 d", "modified a, modified d, modified d/e/f")
		})
	}
}

func TestLostRootLosesNoChange(t *testing.T) {
	inBothModes(t, "echo a >a", Options{}, func(s scene) {
		s.sh("echo b >a; cd ..; mv in old; ln -s out in")
		if _, err := s.Look(nil); err == nil {
			s.Error("looked through a link in the root's place")
		}
		s.step("cd ..; rm in; mv old in", "modified a")
	})
}

func TestOverflow(t *testing.T) {
	inBothModes(t, "touch a z", Options{}, func(s scene) {
		for i := range 9000 { // Two distinct events each, against a queue of 16,384.
			check(os.Link(s.root+"/a", fmt.Sprint(s.root, "/", i)))
			check(os.Remove(fmt.Sprint(s.root, "/", i)))
			check(os.Rename(s.root+"/a", fmt.Sprint(s.root, "/-", i)))
			check(os.Rename(fmt.Sprint(s.root, "/-", i), s.root+"/a"))
		}
		s.step("echo >z", "modified z")
		s.step("echo >a", "modified a")
	})
}

func TestQuietLookAllocatesNothing(t *testing.T) {
	c := must(Open(t.Context(), t.TempDir(), Options{}))
	defer c.Close()
	if !c.Watching() {
		gatetest.Lack(t, "no fanotify here")
	}
	mapped := []string{"/elsewhere"}
	if n := testing.AllocsPerRun(10, func() { must(c.Look(mapped)) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestLooksOnAfterClose(t *testing.T) {
	inBothModes(t, "", Options{}, func(s scene) {
		if check(s.Close()); s.Watching() {
			s.Error("still watching")
		}
		s.step("echo >a", "added a")
	})
}

func TestCancelledOpen(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Open(ctx, t.TempDir(), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("err = %v", err)
	}
}

func TestCache(t *testing.T) {
	inBothModes(t, "echo a >a; echo b >b; echo c >racy", Options{}, func(s scene) {
		// A hash that no reading could give shows which files came from the cache.
		planted := tree.Sum([]byte("planted"))
		for name, n := range s.top.children {
			n.hash, n.unsure = planted, name == "racy"
		}
		stored := s.Cache()
		damaged := slices.Clone(stored)
		damaged[keySize] ^= 1
		s.sh("echo longer >b")
		for i, cache := range [][]byte{stored, damaged, stored[:recordSize+checksumSize], stored[:3]} {
			want := rehash(s.root)
			if a := want["a"]; i == 0 {
				a.Hash = planted
				want["a"] = a
			}
			c := must(Open(s.Context(), s.root, Options{Cache: cache, WalkOnly: true}))
			if diff := cmp.Diff(want, maps.Collect(c.Files())); diff != "" {
				s.Errorf("cache %d: %s", i, diff)
			}
		}
	})
}

func TestRacy(t *testing.T) {
	now := time.Now()
	for ctime, want := range map[int64]bool{
		0: true, now.Add(time.Hour).UnixNano(): true, now.Add(-time.Minute).UnixNano(): false,
	} {
		if got := (stamp{ctime: ctime}).racy(); got != want {
			t.Errorf("racy(%d) = %v", ctime, got)
		}
	}
}

func TestSettlesAfterChurn(t *testing.T) {
	inBothModes(t, "", Options{}, func(s scene) {
		done := make(chan error)
		go func() {
			const churn = `cd "$0"; for i in {1..30}; do mkdir -p a/b; echo $i >a/b/f; rm -rf c; mv a c; echo $i >>c/b/f; done`
			done <- exec.Command("bash", "-ec", churn, s.root).Run()
		}()
		seen := picture{}
		for running := true; running; {
			select {
			case err := <-done:
				check(err)
				running = false
			default:
			}
			for _, change := range must(s.Look(nil)) {
				seen[change.Path] = change.After
			}
		}
		s.saw(difference(seen, rehash(s.root)), "")
	})
}

func TestEqualsFullRehash(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		check(seed.Set("1"))
	}
	newFolder := t.TempDir
	rapid.Check(t, func(t *rapid.T) {
		root := newFolder()
		cameras := []*Camera{must(Open(t.Context(), root, Options{})), must(Open(t.Context(), root, Options{WalkOnly: true}))}
		defer cameras[0].Close()
		away := newFolder() + "/away"
		last, watches := picture{}, cameras[0].Watching()
		look := func(t *rapid.T) {
			now := rehash(root)
			for i, c := range cameras {
				if got, want := must(c.Look(nil)), difference(last, now); !slices.Equal(got, want) {
					t.Fatalf("camera %d: %s", i, cmp.Diff(want, got))
				}
				if got := maps.Collect(c.Files()); !maps.Equal(got, now) || len(c.Escapes()) > 0 {
					t.Fatalf("camera %d: escapes %q, %s", i, c.Escapes(), cmp.Diff(now, got))
				}
			}
			last = now
			for _, n := range cameras[0].top.beneath(".") {
				n.unsure = false // As if time had passed, so that only a notice brings a second reading.
			}
		}
		// A path is one that exists, or a name in a folder that does.
		path := func(t *rapid.T) string {
			now := rehash(root)
			paths := []string{"a", "b"}
			for _, p := range slices.Sorted(maps.Keys(now)) {
				if paths = append(paths, string(p)); now[p].Mode.IsDir() {
					paths = append(paths, string(p)+"/a", string(p)+"/b")
				}
			}
			return filepath.Join(root, rapid.SampledFrom(paths).Draw(t, "path"))
		}
		write := func(t *rapid.T) {
			name := path(t)
			_ = os.WriteFile(name, rapid.SliceOfN(rapid.Byte(), 0, 2).Draw(t, "content"), 0o644)
			_ = os.Chtimes(name, time.Unix(1, 0), time.Unix(1, 0))
		}
		t.Repeat(map[string]func(*rapid.T){ // An operation that fails is a case too.
			"look": look, "write": write, "rewrite": write,
			"mkdir":    func(t *rapid.T) { _ = os.MkdirAll(path(t)+"/a", 0o755) },
			"remove":   func(t *rapid.T) { _ = os.RemoveAll(path(t)) },
			"rename":   func(t *rapid.T) { _ = unix.Rename(path(t), path(t)) },
			"chmod":    func(t *rapid.T) { _ = os.Chmod(path(t), 0o700) },
			"truncate": func(t *rapid.T) { _ = os.Truncate(path(t), rapid.Int64Range(0, 3).Draw(t, "size")) },
			"map": func(t *rapid.T) {
				if file, err := os.OpenFile(path(t), os.O_RDWR, 0); err == nil {
					defer file.Close()
					if memory, err := unix.Mmap(int(file.Fd()), 0, int(must(file.Stat()).Size()), unix.PROT_WRITE, unix.MAP_SHARED); err == nil {
						memory[0]++
						check(unix.Munmap(memory))
					}
				}
			},
			"move in": func(t *rapid.T) {
				check(errors.Join(os.MkdirAll(away+"/a", 0o755), os.WriteFile(away+"/a/b", []byte("new"), 0o644)))
				_ = unix.Rename(away, path(t))
			},
			"move out": func(t *rapid.T) {
				check(os.RemoveAll(away))
				_ = unix.Rename(path(t), away)
				check(os.RemoveAll(away))
			},
			"symlink": func(t *rapid.T) { _ = os.Symlink("missing/target", path(t)) },
			"link": func(t *rapid.T) {
				look(t) // A link that comes and goes in a folder never seen is for Walk alone.
				_ = os.Link(path(t), path(t))
			},
		})
		if look(t); len(must(cameras[0].Walk())) > 0 || cameras[0].Watching() != watches || cameras[1].Watching() {
			t.Fatal("a walk saw more than the looks, or a camera changed its mode")
		}
	})
}
