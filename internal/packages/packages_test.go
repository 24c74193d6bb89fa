//go:build linux

package packages_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"pawl/internal/event"
	"pawl/internal/grant"
	"pawl/internal/journal/journaltest"
	"pawl/internal/packages"
)

func TestMailWaitsForApprovalOfTheVeryCode(t *testing.T) {
	w := newWorld(t)
	w.write("tally", "cat >> ROOT/out/seen")
	w.put("packages/tally/lib/data", "")
	for i, edit := range []func(){
		func() { w.account("tally") },
		func() { w.put("packages/tally/lib/data", "edited") },
		func() { w.put("packages/tally/.new", "") },
		func() { journaltest.Check(t, os.Chmod(w.root+"/packages/tally/.new", 0o644)) },
	} {
		edit()
		w.send("in/tally", "word")
		if w.drain(); strings.Count(w.seen(), "word") != i || w.account("tally").In(grant.Approved) != nil {
			t.Fatalf("edit %d ran unapproved: %s", i, w.seen())
		}
		w.approve("tally")
		if parked := w.drain(); strings.Count(w.seen(), `"payload":{"text":"word"}}`+"\n") != i+1 {
			t.Fatalf("edit %d: %s, parked %+v", i, w.seen(), parked)
		}
	}
}

func TestAHandlerHasOnlyItsGrants(t *testing.T) {
	w := newWorld(t, "GRANTED=yes", "WITHHELD=no")
	w.put("state/token", "decoy")
	w.put("home/.ssh/id_ed25519", "decoy")
	w.write("spy", `set +e; { echo $GRANTED $WITHHELD; cat ROOT/state/token ~/.ssh/id_ed25519; } > ROOT/out/seen; touch ~/escaped; exit 0`, "env = ['GRANTED']")
	w.approve("spy")
	w.send("in/spy", "")
	w.drain()
	if _, err := os.Stat(w.root + "/home/escaped"); w.seen() != "yes\n" || err == nil {
		t.Errorf("it saw %q; its write: %v", w.seen(), err)
	}
}

func TestADenialIsARequestThatOneApprovalMends(t *testing.T) {
	for want, script := range map[string]string{
		"[write=ROOT/home]": `touch ~/new; echo '{"topic": "in/next", "payload": 1}'`,
		"[publish=in/more]": `cat; echo noise; echo '{"topic": "in/next", "payload": 1}'; echo '{"topic": "in/more"}'`,
	} {
		w := newWorld(t)
		w.put("home/.keep", "")
		w.write("a", script, "publish = ['in/next']")
		w.approve("a")
		w.send("in/a", "")
		parked := w.drain()
		if got := fmt.Sprint(w.account("a").In(grant.Pending)); got != w.expand(want) || len(parked) != 1 || journaltest.On(w.Journal, "in/next") != nil {
			t.Fatalf("requested %s, parked %+v", got, parked)
		}
		w.approve("a")
		parked = w.drain()
		if next := journaltest.On(w.Journal, "in/next"); parked != nil || len(next) != 1 || next[0].Sender != "package/a" {
			t.Errorf("sent %v, parked %+v", next, parked)
		}
	}
}

func TestAHandlerCannotStateAFact(t *testing.T) {
	w := newWorld(t)
	w.write("a", `echo '{"topic": "fact/ask/ended"}'`, "publish = ['#']")
	w.approve("a")
	w.send("in/a", "")
	if parked := w.drain(); len(parked) != 1 || journaltest.On(w.Journal, "fact/ask/#") != nil {
		t.Errorf("parked %+v", parked)
	}
}

func TestRevokingStopsWhatRuns(t *testing.T) {
	w := newWorld(t)
	open := w.fifo()
	w.write("a", "sleep 600 > ROOT/out/fifo & wait")
	w.approve("a")
	w.send("in/a", "")
	w.serve()
	fifo := open()
	defer fifo.Close()
	elsewhere := enter(t, w.root)
	journaltest.Must(elsewhere.ledger.Revoke(elsewhere.account("a")))
	journaltest.Must(io.ReadAll(fifo)) // It ends when its last writer does.
	if failed := journaltest.On(w.Journal, "fact/mail/#"); failed != nil {
		t.Errorf("the mail did not simply wait: %v", failed)
	}
}

func TestOneBrokenPackageStopsNoOther(t *testing.T) {
	w := newWorld(t)
	w.Limits.Attempts = 2
	wants := map[string]string{
		"syntax": "package.toml:5:", "unknown": "package.toml:5: ", "obs": "never triggers", "relative": "relative", "escapes": "a link has to lead",
		"pipe": "neither a file", "lame": "not executable", "missing": "no file in", "empty": "no package.toml", "a b": "rename the folder",
	}
	for _, name := range []string{"good", "obs", "escapes", "pipe", "lame", "missing", "a b"} {
		w.write(name, "echo ran > ROOT/out/seen")
	}
	w.approve("missing")
	w.write("syntax", "", "env = [")
	w.write("unknown", "", "wirte = []")
	w.write("relative", "", "read = ['a']")
	w.put("packages/obs/package.toml", "run = 'run'\nrequest.subscribe = ['obs/#']")
	w.put("packages/empty/readme", "")
	w.write("slow", "sleep 600")
	w.put("packages/slow/package.toml", "run = 'run'\ntimeout = '20ms'\nrequest.subscribe = ['in/good']")
	dir := w.root + "/packages/"
	journaltest.Check(t, errors.Join(
		os.Symlink(w.root+"/out", dir+"escapes/lib"), syscall.Mkfifo(dir+"pipe/p", 0o600), os.Chmod(dir+"lame/run", 0o644), os.Remove(dir+"missing/run")))
	w.send("in/missing", "")
	if parked := w.drain(); parked != nil || len(journaltest.On(w.Journal, event.Filter(event.Owner))) != 1 {
		t.Errorf("the owner was not told once of a package that broke; parked %+v", parked)
	}
	for _, err := range journaltest.Must(w.shelf.Scan()) {
		name, _, _ := strings.Cut(strings.TrimPrefix(err.(*event.UsageError).File, dir), "/") //nolint:errorlint // It is not wrapped.
		if strings.Contains(err.Error(), wants[name]) {
			delete(wants, name)
		} else {
			t.Error(err)
		}
	}
	w.approve("good")
	w.approve("slow")
	w.send("in/good", "")
	if parked := w.drain(); len(wants) > 0 || w.seen() != "ran\n" || len(parked) != 1 || !strings.Contains(parked[0].Reason, "past its limit") {
		t.Errorf("unreported %q, parked %+v", wants, parked)
	}
}

func TestApprovedStagesAddToAContext(t *testing.T) {
	w := newWorld(t)
	for name, script := range map[string]string{"echo": "cat", "fails": "echo no >&2; exit 3", "unapproved": "echo hi"} {
		w.put("packages/"+name+"/package.toml", "stage = 'stage'")
		w.put("packages/"+name+"/stage", "#!/bin/sh\n"+script)
	}
	w.approve("echo")
	w.approve("fails")
	const want = `[{echo {"run":"r","role":"fixer","workspace":"/w","task":"t"} <nil>} {fails  stage exited 3: no}]`
	got := journaltest.Must(w.shelf.Stages(t.Context(), packages.Occasion{Run: "r", Role: "fixer", Workspace: "/w", Task: "t"}))
	if fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
}
