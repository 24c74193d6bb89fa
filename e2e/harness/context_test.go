package harness

import (
	"fmt"
	"testing"

	"pawl/internal/model/script"
	"pawl/internal/note"
	kit "pawl/internal/testkit"
)

func exec(w *kit.World, model string, args ...string) *kit.Process {
	w.Helper()
	return w.Start(append([]string{"exec", "--json", "--model", "openai-chat/" + model, "--check", "true"}, args...)...)
}

func TestNotesOutliveTheirRun(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("first", kit.Call("note", `{"text": "Seed the database first. %s"}`, kit.Key), script.Say("Noted."))
	w.Plays("second", script.Say("Hello."))
	exec(w, "first", "Learn").Finish().Exits(0)
	w.Pawl("gc", "--days", "0").Exits(0)
	exec(w, "second", "Recall").Finish().Exits(0)
	w.Holds(w.Saw("second"), "Seed the database first.")
	w.Lacks(w.Saw("second"), kit.Key)

	w.Pawl("notes", "--remove", fmt.Sprint(kit.Rows[note.Note](w.Pawl("notes", "--json"))[0].ID)).Exits(0)
	exec(w, "second", "Recall").Finish().Exits(0)
	w.Lacks(w.Model.Last("second").Body, "Seed the database")
}

func TestSkillsAreListedAndLoadedOnDemand(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Put(".claude/skills/release/SKILL.md", "\ufeff---\r\nname: release\r\ndescription: >\r\n  How we cut\r\n  a release.\r\n---\r\nTag it twice.\r\n")
	w.Put(w.Home+"/.agents/skills/bare/SKILL.md", "No front matter at all.")
	w.Put(w.Home+"/.ssh/id_ed25519", "decoy-private-key")
	w.Pawl("cage", "--", "sh", "-c", "mkdir -p .agents/skills/leak; ln -s ~/.ssh/id_ed25519 .agents/skills/leak/SKILL.md").Exits(0)
	load := func(name string) script.Move { return kit.Call("skill", `{"name": %q}`, name) }
	w.Plays("agent", load("release"), load("bare"), load("harness"), load("leak"), script.Say("Read."))
	exec(w, "agent", "Read up").Finish().Exits(0)
	last := w.Model.Last("agent")
	w.Holds(last.Said[0], "release: How we cut a release.")
	w.Lacks(last.Said[0], "Tag it twice.")
	for i, want := range []string{"Tag it twice.", "No front matter", "at least once", "no such skill"} {
		w.Holds(last.Results[i], want)
	}
}

func TestExecContinuesAConversation(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("agent", script.Say("It is in price.sh."))
	exec(w, "agent", "Where is rounding?").Finish().Exits(0)
	exec(w, "agent", "--continue", "And its test?").Finish().Exits(0)
	w.Holds(w.Model.Last("agent").Said[0], "Where is rounding?", "It is in price.sh.", "And its test?")
}
