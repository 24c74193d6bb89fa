package bridges

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"pawl/internal/claudehook"
	kit "pawl/internal/testkit"
)

const settingsFile = ".claude/settings.local.json"

func TestClaudeSettingsAreKeptAndPutBack(t *testing.T) {
	t.Parallel()
	w := green(t)
	excludes := w.Text(".git/info/exclude")
	w.Pawl("hook", "install", "claude").Exits(0)
	if status := w.Git("status", "--porcelain"); status != "" {
		t.Errorf("git sees %q", status)
	}
	w.Pawl("hook", "remove", "claude").Exits(0)
	if _, err := os.Stat(w.Path(".claude")); err == nil || w.Text(".git/info/exclude") != excludes {
		t.Error("the hook has left a trace")
	}

	const own = `{
  "zebra": 1.50,
  "hooks": {
    "Stop": [
      {
        "hooks": [
          {
            "type": "command",
            "command": "true && echo <done>"
          }
        ]
      }
    ]
  },
  "apple": []
}
`
	w.Put(settingsFile, own)
	w.Pawl("hook", "install", "claude", "--check", "old").Exits(0)
	w.Pawl("hook", "install", "claude", "--check", "new").Exits(0)
	if got := w.Text(settingsFile); strings.Count(got, "hook run claude") != 2 || strings.Contains(got, "'old'") || !strings.Contains(got, "echo <done>") {
		t.Errorf("installed:\n%s", got)
	}
	if w.Pawl("hook", "remove", "claude").Exits(0); w.Text(settingsFile) != own {
		t.Errorf("removed:\n%s", w.Text(settingsFile))
	}

	for _, broken := range []string{`{"hooks": `, `[]`, `null`, `{"hooks": {"Stop": {}}}`} {
		w.Put(settingsFile, broken)
		if w.Pawl("hook", "install", "claude").Exits(2); w.Text(settingsFile) != broken {
			t.Errorf("%s was overwritten", broken)
		}
	}
}

func fire(w *kit.World, occasion string) (reply claudehook.Reply) {
	w.Helper()
	cmd := w.Command("hook", "run", "claude")
	cmd.Stdin = strings.NewReader(`{"session_id": "s", "hook_event_name": "` + occasion + `"}`)
	w.Must(json.Unmarshal([]byte(w.Launch(cmd).Finish().Exits(0).Out), &reply))
	return reply
}

func TestStopHookJudgesOnlyTurnsThatChangedTheSource(t *testing.T) {
	t.Parallel()
	w := green(t)
	w.Put("price.sh", kit.Buggy)
	fire(w, "UserPromptSubmit")
	if reply := fire(w, "Stop"); reply != (claudehook.Reply{}) {
		t.Errorf("a turn that only talked: %+v", reply)
	}

	fire(w, "UserPromptSubmit")
	w.Commit(kit.Files{"test.sh": weakened})
	fire(w, "UserPromptSubmit") // The user interrupts.
	if reply := fire(w, "Stop"); reply.Decision != "block" {
		t.Errorf("a weakened test, committed: %+v", reply)
	}
	w.Holds(fire(w, "Nonsense").ToUser, "NOT verified")
}

func TestStopHookKeepsItsBaseUntilTheNextPrompt(t *testing.T) {
	t.Parallel()
	w := green(t)
	fire(w, "UserPromptSubmit")
	w.Put("README.md", "# Prices, rounded\n")
	w.Holds(fire(w, "Stop").ToUser, "pawl: verified")
	if reply := fire(w, "Stop"); reply != (claudehook.Reply{}) {
		t.Errorf("with nothing new: %+v", reply)
	}
	w.Commit(kit.Files{"price.sh": kit.Buggy, "test.sh": weakened})
	if reply := fire(w, "Stop"); reply.Decision != "block" {
		t.Errorf("a weakened test, committed after another hook sent Claude back: %+v", reply)
	}
}

func TestStopHookTellsTheUserWhatItCannotVerify(t *testing.T) {
	t.Parallel()
	w := kit.Empty(t)
	w.Commit(kit.Files{"notes.txt": "one\n"})
	fire(w, "UserPromptSubmit")
	w.Put("notes.txt", "two\n")
	if reply := fire(w, "Stop"); reply.Decision != "" || !strings.Contains(reply.ToUser, "NOT verified") {
		t.Errorf("with no checks: %+v", reply)
	}
}
