package harness

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/grant"
	"pawl/internal/journal"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func asks() script.Move { return kit.Call("ask_human", `{"question": "Go on?"}`) }

func TestServeRevivesNoRunThatAPersonStopped(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*kit.World){
		"cancel": func(w *kit.World) { w.Pawl("cancel").Exits(0) },
		"undo":   func(w *kit.World) { w.Pawl("undo").Exits(0) },
		"interrupt": func(w *kit.World) {
			resumed := w.Start("resume")
			w.Until("it goes on", func() bool { return w.Exists("went-on.local") })
			w.Must(resumed.Process.Signal(os.Interrupt))
			resumed.Finish().Exits(130)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := kit.New(t)
			w.Plays("implementer", kit.Touch(), asks(), script.Bash("touch went-on.local; sleep 120"), kit.Fix(), kit.HandOff())
			w.Deliver(kit.Brief).Exits(4)
			w.Pawl("answer", fmt.Sprint(onlyAsk(w).ID), "Yes.").Exits(0)
			stop(w)
			w.Pawl("serve", "--drain").Exits(0)
			w.Pawl("show", "--json").Ends(0, delivery.Cancelled, 0)
		})
	}
}

func TestRevokedAgentIsNotResumed(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Configure(agent(w, "triage", "publish=in/x"))
	w.Plays("triage", asks(), kit.Touch(), script.Say("Done."))
	w.Pawl("approve", "triage").Exits(0)
	w.Pawl("emit", "in/agent/triage").Exits(0)
	w.Pawl("serve", "--drain").Exits(0)
	w.Pawl("revoke", "triage").Exits(0)
	w.Pawl("answer", fmt.Sprint(onlyAsk(w).ID), "Yes.").Exits(0)
	if w.Pawl("serve", "--drain").Exits(0); w.Text("price.sh") != kit.Buggy {
		t.Error("a revoked agent went on writing")
	}
}

func TestLoopThroughAsksIsParked(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Configure(agent(w, "echo", "subscribe=in/human/owner/ask"))
	w.Plays("echo", asks())
	w.Pawl("approve", "echo").Exits(0)
	w.Pawl("emit", "in/agent/echo").Exits(0)
	w.Pawl("serve", "--drain").Exits(0)
	if parked := kit.Rows[journal.Delivery](w.Pawl("parked", "--json")); len(parked) != 1 || w.Model.Started("echo") > 34 {
		t.Errorf("after %d runs, these are parked: %v", w.Model.Started("echo"), parked)
	}
}

func TestLeaseOutlastsAnAsk(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Commit(kit.Files{"docs/a.md": "a\n"})
	var held string
	last := script.Say("Done.")
	last.Before = func() { held = w.Pawl("leases").Out }
	w.Plays("agent", kit.Call("fs_lease", `{"path": "docs"}`), asks(), last)
	exec(w, "agent", "Hold").Finish().Exits(4)
	w.Pawl("answer", fmt.Sprint(onlyAsk(w).ID), "Yes.").Exits(0)
	w.Pawl("resume").Exits(0)
	w.Holds(held, w.Path("docs"))
}

func TestDrainRunsEveryDeliveryOfOneWorkspace(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	plans(w)
	w.Configure(roles)
	w.Plays("implementer", kit.Call("submit", `{"summary": "No.", "cannot": "Not today."}`))
	for range 2 {
		w.Pawl("emit", "in/delivery", "--payload", fmt.Sprintf(`{"task": "Try", "workspace": %q}`, w.Repo)).Exits(0)
	}
	if w.Pawl("serve", "--drain").Exits(0); len(results(w, "in/human/owner/result")) != 2 {
		t.Error("mail was left behind")
	}
}

func TestSenderGainsNoStandingGrantAndNothingThatWasRefused(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	plans(w)
	w.Configure(fmt.Sprintf("allow = [%q]\n", "write="+w.Outside) + roles)
	dir := w.Home + "/.config/pawl/packages/lead/"
	w.Put(dir+"package.toml", fmt.Sprintf("run = 'go.sh'\n[request]\nsubscribe = ['in/package/lead/go']\npublish = ['in/delivery']\nwrite = [%q]\n", w.Repo))
	mail := fmt.Sprintf(`{"topic": "in/delivery", "payload": {"task": "Try", "workspace": %q, "checks": ["touch %s/f || true"]}}`, w.Repo, w.Outside)
	w.Must(os.Chmod(w.Put(dir+"go.sh", "#!/bin/sh\necho '"+mail+"'\n"), 0o755))
	w.Plays("implementer", script.Bash("touch "+w.Outside+"/f"), kit.Fix(), kit.HandOff())
	w.Pawl("approve", "lead").Exits(0)
	w.Pawl("emit", "in/package/lead/go").Exits(0)
	if w.Pawl("serve", "--drain").Exits(0); w.Text("price.sh") != kit.Fixed || w.Exists(w.Outside+"/f") {
		t.Fatal("the delivery did not run, or ran with the user's grants")
	}

	run := string(w.Pawl("show", "--json").Result().Run)
	w.Pawl("revoke", run).Exits(0)
	w.Pawl("approve", run).Exits(0)
	for _, entry := range kit.Rows[grant.Entry](w.Pawl("grants", "--json")) {
		if strings.HasPrefix(string(entry.Holder), "run/") && entry.State != grant.Revoked {
			t.Errorf("%+v was refused", entry)
		}
	}
}
