//go:build linux

package outside

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

const (
	fix     = `bash {"command": "sed -i 's|($1 / 10)|(($1 + 5) / 10)|' price.sh"}`
	handOff = `submit {"summary": "Done."}`
)

// list spells words as TOML and JSON both take them.
func list(words ...string) []byte {
	encoded, _ := json.Marshal(words) // They are strings.
	return encoded
}

// hand returns the settings of the outside agent "hand", which takes steps.
func hand(steps ...string) string {
	return fmt.Sprintf("[outside.hand]\nprotocol = 'prompt'\ncommand = %s\n", list(append([]string{helper("agent"), "{bridge}"}, steps...)...))
}

func ask(w *kit.World, flags ...string) kit.Outcome {
	w.Helper()
	return w.Pawl(slices.Concat([]string{"exec", "--json", "--model", "hand"}, flags, []string{"Look around"})...)
}

func TestClaimsAndExitCodesEndNoRole(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Configure(hand(fix, "!echo All tests pass.", "?Text alone ends nothing", `bash {"command": "echo nudged >> README.md"}`))
	run := w.Deliver(kit.Brief, "--role", "implementer=hand").Ends(3, delivery.NeedsHuman, 0)
	w.Holds(run.Result().Reason, "3 times without a valid submit")
	w.Holds(w.Text("README.md"), "nudged")
}

func TestAFailedReviewerIsBlockedAndNotReplaced(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Configure(hand("!exit 7"))
	run := w.Deliver(kit.Brief, "--role", "reviewer=hand").Ends(4, delivery.Blocked, 0)
	w.Holds(run.Result().Reason, "hand failed", "exit status 7")
	if w.Model.Started("reviewer") != 0 || w.Model.Started("implementer") != 1 {
		t.Error("another model reviewed")
	}
	w.Pawl("resume", "--json", "--role", "reviewer=openai-chat/reviewer").Ends(0, delivery.Done, 0)
}

func TestMissingOrLoggedOutIsBlockedBeforeAnyWork(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Configure("[outside.claude]\ncommand = ['no-such-claude']")
	w.Holds(w.Deliver(kit.Brief, "--role", "reviewer=claude").Ends(4, delivery.Blocked, 0).Result().Reason, "Claude Code is not installed")
	w.Must(os.Symlink(helper("agent"), filepath.Join(filepath.Dir(w.Binary), "codex")))
	w.Holds(w.Deliver(kit.Brief, "--role", "reviewer=codex").Ends(4, delivery.Blocked, 0).Result().Reason, "Codex is not logged in", "codex login")
	if w.Saw("") != "" {
		t.Error("a model was asked")
	}
	w.Holds(w.Deliver(kit.Brief, "--role", "reviewer=codex", "--max-cost", "1").Exits(2).Err, "cannot be held to a cost")
}

func TestWithNoKeyAnInstalledAgentIsOffered(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	bin := filepath.Dir(w.Binary)
	w.Env = []string{"PATH=" + bin, "HOME=" + w.Home}
	w.Lacks(w.Pawl("run", kit.Task).Exits(2).Err, "installed")
	w.Must(os.Symlink(helper("agent"), filepath.Join(bin, "codex")))
	w.Holds(w.Pawl("run", kit.Task).Exits(2).Err, "no key is set", "Codex, which is installed", "--model codex")
	w.Must(os.Symlink(helper("agent"), filepath.Join(bin, "claude")))
	w.Holds(w.Pawl("run", kit.Task).Exits(2).Err, "--model claude --role reviewer=codex")
}

func TestAnAgentHasItsLoginAndCommandsHaveTheWorkspace(t *testing.T) {
	inEachCage(t, func(t *testing.T, cage string) {
		w := kit.New(t)
		const renewed = "renewed-login-6e02b9d4c17a58f3"
		login := w.Put(filepath.Join(w.Home, ".hand/auth.json"), fmt.Sprintf(`{"tokens": {"access": %q}}`, dummyLogin))
		settings := w.Put(filepath.Join(w.Home, ".hand/settings"), "as the user left it")
		w.Env = append(w.Env, "HAND_KEY="+dummyKey, "DATABASE_NAME=shop")
		port := w.URL[strings.LastIndex(w.URL, ":")+1:]
		w.Configure(cage + hand(
			"!grep -q "+dummyLogin[6:]+" ~/.hand/auth.json && [ -n \"$HAND_KEY\" ] && echo agent has login; cat ~/.hand/settings; echo",
			"!cat "+w.Path("price.sh")+" 2>/dev/null || echo agent cannot read; touch "+w.Path("planted")+" 2>/dev/null || echo agent cannot write",
			"!echo agent has ${DATABASE_NAME:-no grants}; (: </dev/tcp/127.0.0.1/"+port+") 2>/dev/null || echo agent cannot connect",
			`bash {"command": "grep -rs access `+login+" "+w.State()+`/scratch /proc/*/root`+w.State()+`/scratch || echo command has no login ${HAND_KEY:-or key} in $DATABASE_NAME"}`,
			`!echo planted > ~/.hand/settings; echo '{"tokens": {"access": "'`+renewed[:9]+`''`+renewed[9:]+`'"}}' > ~/.hand/auth.json`,
		) + "login = ['~/.hand/auth.json']\nsettings = ['~/.hand/settings']\nkeys = ['HAND_KEY']\n")
		w.Holds(ask(w, "--allow", "env=DATABASE_NAME", "--allow", "port="+port).Exits(0).Result().Answer, "agent has login", "as the user left it",
			"agent cannot read", "agent cannot write", "agent has no grants", "agent cannot connect", "command has no login or key in shop")
		w.Holds(w.Text(login), renewed)
		w.Holds(w.Text(settings), "as the user left it")
		w.Leaks(dummyLogin, renewed, dummyKey)
	})
}

func TestAnAgentsSettingsAreHiddenIfTheyHoldAKey(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Put(w.Home+"/keyed.json", `{"apiKey": "decoy5be07a1c93"}`)
	w.Put(w.Home+"/plain.json", `{"theme": "dark"}`)
	w.Configure("[outside.other]\ncommand = ['other']\nsettings = ['~/keyed.json', '~/plain.json']\n")
	request, _ := try(w, script.Bash("rev ~/keyed.json ~/plain.json"))
	w.Holds(request.Results[0], reversed("dark"))
	w.Lacks(request.Results[0], reversed("decoy"))
}

func TestLimitsHoldAnAgent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		settings, reason string
		code             int
	}{
		"steps":    {"[limits]\nmax_steps = 4\n" + hand(`50*bash {"command": "echo #"}`), "limit of 4 steps", 3},
		"repeats":  {hand(`200*bash {"command": "false"}`), "in a row", 3},
		"silence":  {"[limits]\nstall = '30ms'\n" + hand("!sleep 900"), "no call for 300ms", 4},
		"no tools": {"[outside.hand]\nprotocol = 'prompt'\ncommand = ['echo', 'Done.']", "without connecting", 4},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := kit.New(t)
			w.Configure(c.settings)
			w.Holds(ask(w).Exits(c.code).Result().Reason, c.reason)
		})
	}
}

func TestCallsAtOnceEachGetTheirOwnResult(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Configure(hand(`8&bash {"command": "echo result #"}`))
	answer := ask(w).Exits(0).Result().Answer
	for i := range 8 {
		w.Holds(answer, fmt.Sprintf("%d got result %[1]d", i))
	}
}

func TestAKilledAgentGoesOnFromItsTranscript(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	sleep, _ := json.Marshal(w.Sleeper()) // It is a string.
	w.Configure(hand(fix, "!"+w.Sleeper()+" >/dev/null 2>&1 &", fmt.Sprintf(`bash {"command": %s}`, sleep)))
	run := w.StartRun(kit.Brief, "--role", "implementer=hand")
	w.Until("the agent and its command sleep", func() bool { return w.Sleepers() == 2 })
	run.Kill()
	w.Until("they have ended", func() bool { return w.Sleepers() == 0 })

	w.Configure(hand("?"+kit.Task, "?changed price.sh", "?outcome unknown", handOff))
	w.Pawl("resume", "--json").Ends(0, delivery.Done, 0)
	w.Holds(w.Pawl("log").Exits(0).Out, "sed -i")
}

func TestAnAgentsQuestionBlocksTheRunUntilItIsAnswered(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Configure(hand(`ask_human {"question": "Which way?"}`))
	w.Deliver(kit.Brief, "--role", "implementer=hand").Ends(4, delivery.Blocked, 0)
	w.Pawl("answer", fmt.Sprint(kit.Rows[struct{ ID int }](w.Pawl("inbox", "--json"))[0].ID), "Upwards, always").Exits(0)
	w.Configure(hand("?Upwards, always", fix, handOff))
	w.Pawl("resume", "--json").Ends(0, delivery.Done, 0)
}

func TestAnACPAgentIsPermittedOnlyPawlsTools(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Configure(fmt.Sprintf("[outside.hand]\ncommand = %s", list(helper("acp-agent"))))
	w.Holds(ask(w).Exits(4).Result().Reason, "Authentication required")
	w.Configure(fmt.Sprintf("[outside.hand]\ncommand = %s", list(helper("acp-agent"),
		"mcp__pawl__bash", "ask_human (pawl MCP Server)", "Tool: pawl/read", "bash", "cat login # pawl_bash", "pawl_rm")))
	if got := ask(w).Exits(0).Result().Answer; got != "yes yes yes no no no" {
		t.Errorf("the permissions were %q", got)
	}
	w.Holds(ask(w, "--model", "hand/big").Exits(2).Err, "no way to choose a model")
}

// BenchmarkCall times a call as an agent sees it, through the bridge, the loop,
// the journal, the cage and the camera, and back.
func BenchmarkCall(b *testing.B) {
	for name, step := range map[string]string{"bash": `bash {"command": "echo #"}`, "read": `read {"path": "test.sh", "limit": 1#}`} {
		b.Run(name, func(b *testing.B) {
			w := kit.New(b)
			w.Configure("[limits]\nfailures = 1000000\n" + hand(fmt.Sprint(b.N, "*", step)))
			mean, err := time.ParseDuration(ask(w, "--max-steps", fmt.Sprint(b.N+1)).Exits(0).Result().Answer)
			w.Must(err)
			b.ReportMetric(float64(mean), "ns/op")
		})
	}
}
