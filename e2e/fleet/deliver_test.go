//go:build linux

package fleet

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/ladder"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
	"pawl/internal/workspace"
)

func TestSourceTravelsAndTheResultComesHome(t *testing.T) {
	t.Parallel()
	const secret, ignored = "hunter2-9f8e7d6c5b4a3210", "only-on-this-machine"
	r := newRig(t)
	w := r.worker("w")
	r.Commit(kit.Files{"gone.md": "old\n", "odd \"name\"\n\xff": "odd\n"})
	r.Must(os.Remove(r.Path("gone.md")))
	r.Must(os.Symlink("README.md", r.Path("link")))
	r.Put("README.md", "# Prices, edited\n")
	r.Put("notes/draft.md", strings.Repeat("a long draft\n", 60_000))
	r.Put("staged.md", "staged\n")
	r.Git("add", "staged.md")
	r.Put(".env", "TOKEN="+secret+"\n")
	r.Put("cache.local", ignored)
	before := r.Git("status", "--porcelain")
	r.Plays("implementer", script.Bash("git status --porcelain; git show HEAD:README.md; cat link; wc -l notes/draft.md; ls -A"), kit.Fix(), kit.HandOff())

	run := r.submit().Finish().Ends(0, delivery.Done, 0)
	id, seen := string(run.Result().Run), r.Model.Last("implementer").Results[0]
	r.Holds(seen, strings.TrimSpace(strings.Replace(before, "?? .env\n", "", 1)), "# Prices\n# Prices, edited\n", "60000 notes/draft.md")
	r.Lacks(seen, ".env", "cache.local")
	for _, m := range slices.Concat(r.stored("PAWL_BLOBS"), r.stored("PAWL_RUNS")) {
		if bytes.Contains(m.Data, []byte(secret)) || bytes.Contains(m.Data, []byte(ignored)) || bytes.Contains(m.Data, []byte(kit.Key)) {
			t.Errorf("%s holds what must not travel", m.Subject)
		}
	}
	if r.Text("price.sh") != kit.Buggy || !strings.HasPrefix(run.Result().Dir, r.State()) {
		t.Errorf("before apply, price.sh is %q and the run is in %s", r.Text("price.sh"), run.Result().Dir)
	}
	r.Holds(run.File(run.Review("review-1").Verification[0].Evidence[0]), "ok 2 - half")
	r.Holds(r.Pawl("diff").Exits(0).Out, "+"+kit.Fixed)
	r.Holds(r.Pawl("log").Exits(0).Out, "git status")
	r.Holds(r.Pawl("report", "--markdown").Exits(0).Out, "Half a cent rounds up.")
	r.Holds(r.Pawl("show").Exits(0).Out, r.Git("rev-parse", "HEAD")[:10])
	r.Pawl("resume", "--json").Ends(0, delivery.Done, 0)

	r.Holds(r.Pawl("apply", "--json").Ends(0, delivery.Done, 0).Err, "the one that passed")
	if r.Text("price.sh") != kit.Fixed {
		t.Errorf("apply left %q", r.Text("price.sh"))
	}
	r.Pawl("verify", "--receipt", filepath.Join(run.Result().Dir, "receipt.json")).Exits(0)
	if r.Pawl("undo", id).Exits(0); r.Git("status", "--porcelain") != before {
		t.Errorf("undo left %q", r.Git("status", "--porcelain"))
	}

	colleague := r.machine("colleague", r.Env)
	r.Holds(colleague.Pawl("ls", "--fleet", r.url).Exits(0).Out, id, "done")
	r.Holds(colleague.Pawl("diff", id).Exits(0).Out, "+"+kit.Fixed)

	stored := r.stream("PAWL_BLOBS").CachedInfo().State.Bytes
	r.submit().Finish().Ends(0, delivery.Done, 0)
	if grown := r.stream("PAWL_BLOBS").CachedInfo().State.Bytes - stored; grown > 10_000 {
		t.Errorf("a second task on the same source stored %d more bytes", grown)
	}
	if w.end(syscall.SIGTERM) != 0 {
		t.Error("an idle worker did not drain")
	}
	if left, _ := filepath.Glob(filepath.Join(w.State(), "workers/*/guests/*")); left != nil {
		t.Errorf("the worker kept %q", left)
	}
}

func TestAFolderOfARepositoryOrOfNoneTravels(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.worker("w")
	r.Commit(kit.Files{"app/price.sh": kit.Buggy, "app/test.sh": kit.Tests, "app/vault/key.txt": "masked"})
	r.Put(filepath.Join(r.Outside, "price.sh"), kit.Buggy)
	r.Put(filepath.Join(r.Outside, "test.sh"), kit.Tests)
	r.Configure(fmt.Sprintf("masks = [%q]\n", r.Path("app/vault")))
	r.Plays("implementer", script.Bash("echo x > made.local; ls -R"), kit.Fix(), kit.HandOff())
	for dir, want := range map[string]string{r.Path("app"): "[price.sh]", r.Outside: "[made.local price.sh]"} {
		if changed := r.submit("-C", dir).Finish().Ends(0, delivery.Done, 0).Result().Changed; fmt.Sprint(changed) != want {
			t.Errorf("in %s the run changed %q", dir, changed)
		}
		r.Lacks(r.Model.Last("implementer").Results[0], "vault", "README.md")
		if r.Pawl("apply", "-C", dir).Exits(0); r.Text(filepath.Join(dir, "price.sh")) != kit.Fixed {
			t.Errorf("%s is not mended", dir)
		}
	}
}

func TestApplyVerifiesATreeThatHasMovedOn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.worker("w")
	id := string(r.submit().Finish().Exits(0).Result().Run)

	const mine = "cents() { echo mine; }\n"
	r.Put("price.sh", mine)
	if r.Holds(r.Pawl("apply", id).Exits(3).Out, "conflict price.sh"); r.Text("price.sh") != mine {
		t.Fatalf("a conflict left %q", r.Text("price.sh"))
	}
	r.Put("price.sh", kit.Buggy)
	r.Put("test.sh", strings.Replace(kit.Tests, "half 25 3", "half 25 2", 1))
	r.Holds(r.Pawl("apply", id).Exits(3).Err, "moved on")
	r.Pawl("undo", id).Exits(0)

	r.Put("test.sh", kit.Tests)
	r.Put("price.sh", kit.Buggy+"\n# Mine.\n")
	if verified := r.Pawl("apply", "--json", id).Exits(0).Result(); string(verified.Run) == id || r.Text("price.sh") != kit.Fixed+"\n# Mine.\n" {
		t.Errorf("%s verified %q", verified.Run, r.Text("price.sh"))
	}
}

func TestApplyRefusesWhatTheReceiptDoesNotBearOut(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.worker("w")
	id := string(r.submit().Finish().Exits(0).Result().Run)
	// A worker with a fault records one more change, after the review.
	late := fmt.Sprintf(`{"left": true, "rows": [{"id": 999, "topic": %q, "sender": "pawl", "correlation": %q,
		"payload": {"by": "run", "changes": [{"path": "README.md", "before": {"mode": 420}}]}}]}`, workspace.Changed{}.Topic(), id)
	_, err := r.jetStream().Publish(t.Context(), "pawl.run.log."+id, []byte(late))
	r.Must(err)
	r.Holds(r.Pawl("apply", id, "--fleet", r.url).Exits(3).Err, "receipt does not hold")

	r.Plays("implementer", kit.Call("submit", `{"summary": "No.", "cannot": "It cannot be done."}`))
	r.submit().Finish().Ends(3, delivery.NeedsHuman, 0)
	r.Holds(r.Pawl("apply").Exits(2).Err, "only a pass")
	if status := r.Git("status", "--porcelain"); status != "" {
		t.Errorf("the tree has %q", status)
	}
}

func TestAnAnswerGoesToWhicheverWorkerIsThere(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for range 3 { // IDs here must differ from the log's.
		r.Pawl("emit", "in/human/owner").Exits(0)
	}
	first := r.worker("first")
	r.Plays("implementer", kit.Fix(), kit.Call("ask_human", `{"question": "Up or even?"}`), script.Bash("cat price.sh"), kit.HandOff())
	blocked := r.submit().Finish().Ends(4, delivery.Blocked, 0).Result()
	asks := kit.Rows[ladder.Ask](r.Pawl("inbox", "--json").Exits(0))
	if len(asks) != 1 {
		t.Fatalf("the inbox has %v", asks)
	}
	r.Holds(blocked.Reason, fmt.Sprintf("pawl answer %d TEXT", asks[0].ID))
	first.end(syscall.SIGTERM)

	r.Pawl("steer", string(blocked.Run), "Keep it short.").Exits(0)
	r.Pawl("answer", fmt.Sprint(asks[0].ID), "Up, always.").Exits(0)
	r.worker("second")
	r.Pawl("resume", "--json").Ends(0, delivery.Done, 0)
	last := r.Model.Last("implementer")
	r.Holds(strings.Join(last.Results, "\n"), "Up, always.", kit.Fixed)
	for _, w := range []*kit.World{r.World, r.machine("colleague", r.Env)} {
		if open := w.Pawl("inbox", "--json", "--fleet", r.url).Exits(0).Out; open != "" {
			t.Errorf("still open: %s", open)
		}
		for _, topic := range []event.Topic{"fact/ask/ended", "signal/steer"} {
			if got := events(w, string(blocked.Run), topic); len(got) != 1 {
				t.Errorf("%s came %d times", topic, len(got))
			}
		}
	}
	if n := strings.Count(strings.Join(last.Said, "\n"), "Keep it short."); n != 1 || r.Model.Started("implementer") != 1 {
		t.Errorf("the implementer was steered %d times, in %d contexts", n, r.Model.Started("implementer"))
	}
}

func TestWaiverReachesTheWorker(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.worker("w")
	device := kit.Brief + "\n[[checks]]\nid = 'V2'\ncriteria = ['AC1']\nkind = 'runtime'\nneeds = 'device'\nsteps = 'Pay.'\n"
	id := string(r.Deliver(device, "--fleet", r.url).Ends(4, delivery.Blocked, 0).Result().Run)
	r.Pawl("waive", id, "V2", "--reason", "No phone here").Exits(0)
	r.Pawl("resume", "--json").Ends(0, delivery.DoneWithNotes, 0)
	r.Pawl("apply").Exits(0)
}

func TestCancelStopsARunThatWaitsOrWorks(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.detach()
	r.Holds(r.Pawl("ls").Exits(0).Out, id, "queued")
	r.Holds(r.Pawl("report", "--markdown").Exits(0).Out, "Queued")
	r.Pawl("cancel").Exits(0)
	r.Pawl("attach", "--json").Ends(130, delivery.Cancelled, 0)

	r.worker("w")
	stop, turn := r.stopAt(kit.HandOff())
	r.Plays("implementer", kit.Fix(), turn)
	resumed := r.Start("resume", "--json")
	r.reach(stop)
	r.Holds(r.Pawl("ls").Exits(0).Out, id, "running")
	following := r.Start("log", "-f", "--json")
	r.Pawl("cancel", id).Exits(0)
	resumed.Finish().Ends(130, delivery.Cancelled, 0)
	r.Holds(following.Finish().Exits(0).Out, `"status":"cancelled"`)
	stop.open()
	r.Pawl("cage", "--", "true").Exits(0) // It is the latest run, but not the one that waits.
	r.Pawl("resume", "--json").Ends(0, delivery.Done, 0)
}

func TestWatchHearsAFleetsRun(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.detach()
	watcher := &worker{World: r.World, cmd: r.Command("watch", "fact/run/ended")}
	watcher.cmd.Stdout, watcher.cmd.Stderr = watcher, watcher
	r.Must(watcher.cmd.Start())
	defer watcher.end(syscall.SIGKILL)
	watcher.await("Watching")
	r.worker("w")
	watcher.await(`"status":"done"`)
}

func TestLabelsAndGrantsAreTheWorkers(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	plain := r.worker("plain", "--label", "go")
	target := filepath.Join(r.Outside, "made")
	r.Plays("implementer", script.Bash("touch "+target), kit.Fix(), kit.HandOff())

	refused := r.submit("--allow", "write="+r.Outside).Finish().Ends(4, delivery.Blocked, 0)
	r.Holds(refused.Result().Reason, "does not grant write="+r.Outside)
	r.Pawl("resume", "--json").Ends(0, delivery.Done, 0)
	r.Configure("allow = ['write=" + r.Outside + "']\n")
	r.submit("--label", "go").Finish().Ends(0, delivery.Done, 0)
	if _, err := os.Stat(target); err == nil {
		t.Fatal("a submitter widened a worker's grants")
	}

	id := r.detach("--label", "go,phone")
	r.worker("able", "--label", "phone,go,rust", "--allow", "write="+r.Outside)
	r.Pawl("attach", "--json", id).Ends(0, delivery.Done, 0)
	if _, err := os.Stat(target); err != nil {
		t.Error("the worker's own grant did not hold:", err)
	}
	r.Lacks(plain.said(), id)
}

func TestAReleaseHasOnlyTheAccessThatTheWorkerOffers(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	target := filepath.Join(r.Outside, "released")
	r.worker("w", "--allow", "release", "--allow-release", "write="+r.Outside)
	release := kit.Brief + "\n[[checks]]\nid = 'V2'\ncriteria = ['AC1']\nphase = 'post_release'\nrun = 'true'\n" +
		"[release]\nrun = 'touch " + target + "'\nwrite = ['" + r.Outside + "']\n"
	flags := []string{"--fleet", r.url, "--allow", "release"}
	r.Holds(r.Deliver(release+"env = ['OPENAI_API_KEY']\n", flags...).Ends(4, delivery.Blocked, 0).Result().Reason, "does not grant env=OPENAI_API_KEY", "--allow-release")

	r.Plays("planner", kit.Call("submit", `{"change": "fix", "criteria": [{"id": "AC1", "text": "Halves round up."}],
		"checks": [{"id": "V1", "criteria": ["AC1"], "run": "bash test.sh"}, {"id": "V2", "criteria": ["AC1"], "run": "test -e %s", "phase": "post_release"}],
		"release": {"run": "touch %[1]s", "write": [%q], "env": ["OPENAI_API_KEY"]}}`, target, r.Outside))
	r.Plays("implementer", script.Bash("touch "+target), kit.Fix(), kit.HandOff())
	r.Deliver("", flags...).Exits(4)
	r.Holds(r.Pawl("resume", "--json", "--allow", "release").Exits(4).Result().Reason, "does not grant env=OPENAI_API_KEY")
	if r.Exists(target) {
		t.Fatal("a role or a refused release had the release's access")
	}
	if r.Deliver(release, flags...).Exits(0); !r.Exists(target) {
		t.Error("what the worker offers was not given")
	}
}

func TestASubmitterCannotRaiseAWorkersSteps(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.machine("w", r.keys).Configure("[limits]\nstint_steps = 2\nstints = 1\n")
	r.worker("w")
	r.Plays("implementer", script.Bash("echo 1 >> README.md"), script.Bash("echo 2 >> README.md"), script.Bash("echo 3 >> README.md"), kit.Fix(), kit.HandOff())
	r.Holds(r.submit("--max-steps", "500").Finish().Result().Reason, "in 2 steps")
	r.Holds(r.submit("--max-steps", "1").Finish().Result().Reason, "limit of 1 step")
	r.Put("pawl.toml", "[limits]\nstint_steps = 50\nstints = 5\n")
	r.Holds(r.submit().Finish().Result().Reason, "in 2 steps")
}

func TestWorkerHidesItsStateAndKeepsToItsCap(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	w := r.worker("w", "--cap", "1")
	stop, turn := r.stopAt(script.Bash("ls " + w.State() + " " + w.State() + "/workers/1/guests/*/journal; echo $OPENAI_API_KEY"))
	r.Plays("implementer", turn, kit.Fix(), kit.HandOff())
	first := r.submit()
	r.reach(stop)
	second := r.detach()
	w.signal(syscall.SIGTERM)
	w.await("draining")
	stop.open()
	first.Finish().Ends(0, delivery.Done, 0)
	r.Lacks(r.Model.Last("implementer").Results[0], "journal.db", kit.Key)
	if r.Must(w.cmd.Wait()); strings.Contains(w.said(), second) {
		t.Error("a worker that was full, and then draining, took another run")
	}
}

func TestBadUseAndAnUnreachableServer(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for want, flags := range map[string][]string{
		"--worktree does not go": {"--worktree"}, "cannot commit": {"--allow", "commit"}, `label "Go!"`: {"--label", "Go!"},
	} {
		r.Holds(r.submit(flags...).Finish().Exits(2).Err, want)
	}
	r.Holds(r.Deliver(kit.Brief, "--fleet", "http://127.0.0.1").Exits(2).Err, "URL of a NATS server")
	r.Holds(r.Deliver(kit.Brief, "--label", "go").Exits(2).Err, "needs --fleet")

	careless := r.machine("careless", r.keys)
	careless.Configure("allow = ['release']\n")
	r.Holds(careless.Pawl("worker", "--fleet", r.url).Exits(2).Err, "releases only with")

	r.Must(os.Truncate(r.Put("huge.bin", ""), workspace.MaxParcel+1))
	r.Holds(r.submit().Finish().Exits(2).Err, "huge.bin", "512")
	if n := r.stream("PAWL_BLOBS").CachedInfo().State.Msgs; n > 0 {
		t.Errorf("%d messages of a refused source were uploaded", n)
	}
	r.Must(os.Remove(r.Path("huge.bin")))

	r.worker("w")
	r.Holds(r.submit("--role", "implementer=nobody/x").Finish().Ends(4, delivery.Blocked, 0).Result().Reason, "nobody")
	r.Pawl("resume", "--json", "--role", "implementer=openai-chat/implementer").Ends(0, delivery.Done, 0)

	id := r.detach("--label", "none")
	r.servers[0].Shutdown()
	cutOff := r.submit().Finish().Exits(4)
	r.Holds(cutOff.Err, r.url, "cannot be used")
	r.Holds(cutOff.Result().Reason, "cannot be used")
	r.Pawl("worker", "--fleet", r.url).Exits(4)
	r.Pawl("cancel", id).Exits(4)
	r.Pawl("attach", id).Exits(4)
	listed := r.Pawl("ls").Exits(0)
	r.Holds(listed.Out+listed.Err, id, "out of date")
}
