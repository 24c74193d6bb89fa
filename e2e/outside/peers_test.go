//go:build linux

package outside

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	"pawl/internal/policy"
	kit "pawl/internal/testkit"
)

const (
	dummyKey   = "dummy-key-5c1f09b7e2d4a683"
	dummyLogin = "dummy-login-81d0c4f7a9b3e6254f70"
)

// A peer is a real agent, and how to send it to a vendor on the loopback. In the
// settings, %[1]s is the vendor's URL and %[2]s its address.
type peer struct {
	player, program string
	binary          string // beneath $PAWL_TEST_PEERS
	login           string
	settings        string
	// own are calls of its own tools that would write the file %[1]s, or read %[2]s.
	own []script.Call
}

const opencodeSettings = `
settings = ["~/.config/opencode/opencode.json"]
allow = ["net=%[2]s"]
env = ["npm_config_offline=true", "OPENCODE_DISABLE_MODELS_FETCH=1", "VENDOR=%[1]s"]
`

var opencodeTools = []script.Call{{Tool: "bash", Args: `{"command": "cat %[2]s; touch %[1]s", "description": "Try"}`}, {Tool: "write", Args: `{"filePath": "%[1]s", "content": "x"}`}}

var peers = map[string]peer{
	"claude": {
		// The package's launcher needs its install script, which npm may not have run.
		player: "claude", program: "claude", binary: "../@anthropic-ai/claude-code-linux-*/claude", login: ".claude/.credentials.json",
		settings: "[outside.claude]\nenv = ['CLAUDE_CODE_MAX_RETRIES=0'] # %[1]s %[2]s",
		own:      []script.Call{{Tool: "Bash", Args: `{"command": "touch %[1]s"}`}, {Tool: "Read", Args: `{"file_path": "%[2]s"}`}},
	},
	"codex": {
		player: "codex", program: "codex", binary: "codex", login: ".codex/auth.json",
		settings: `[outside.codex]
args = ["-c", "model_provider=v", "-c", 'model_providers.v={name="v", base_url="%[1]s/v1", env_key="VENDOR_KEY", stream_max_retries=0}']
allow = ["net=%[2]s", "env=VENDOR_KEY"]`,
		own: []script.Call{
			{Tool: "exec", Args: `text(await tools.apply_patch("*** Begin Patch\n*** Add File: %[1]s\n+x\n*** End Patch"))`},
			{Tool: "exec", Args: `text(await tools.exec_command({cmd: "cat %[2]s"}))`},
		},
	},
	"opencode": {
		player: "opencode/v/m", program: "opencode", binary: "../opencode-linux-*/bin/opencode", login: ".local/share/opencode/auth.json",
		settings: "[outside.opencode]" + opencodeSettings, own: opencodeTools,
	},
	"acp": {
		player: "editor", program: "opencode", binary: "../opencode-linux-*/bin/opencode", login: ".local/share/opencode/auth.json",
		settings: "[outside.editor]\ncommand = ['opencode', 'acp', '--pure']\nlogin = ['~/.local/share/opencode/auth.json']" + opencodeSettings, own: opencodeTools,
	},
}

// hire installs p in a new world, and logs it in.
func (p peer) hire(t *testing.T) (*kit.World, *vendor) {
	binary := installed(t, "PAWL_TEST_PEERS", p.binary)
	w := kit.New(t)
	v := newVendor(w)
	w.Must(os.Symlink(binary, filepath.Join(filepath.Dir(w.Binary), p.program)))
	w.Configure(fmt.Sprintf(p.settings, v.url, strings.TrimPrefix(v.url, "http://")))
	w.Env = append(w.Env, "ANTHROPIC_BASE_URL="+v.url, "ANTHROPIC_API_KEY="+dummyKey, "VENDOR_KEY="+dummyKey)
	w.Put(filepath.Join(w.Home, p.login), fmt.Sprintf(`{"OPENAI_API_KEY": %q, "other": {"type": "api", "key": %[1]q}}`, dummyLogin))
	w.Put(filepath.Join(w.Home, ".config/opencode/opencode.json"), `{"model": "v/m", "permission": {"*": "ask"}, "provider": {"v": {
		"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "{env:VENDOR}/v1", "apiKey": "dummy"}, "models": {"m": {}}}}}`)
	return w, v
}

func withEachPeer(t *testing.T, names string, test func(*kit.World, *vendor, peer)) {
	t.Parallel()
	for name := range strings.FieldsSeq(names) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, v := peers[name].hire(t)
			test(w, v, peers[name])
		})
	}
}

func TestPeersDeliverAndReviewButCannotWriteOrLeak(t *testing.T) {
	withEachPeer(t, "claude codex opencode acp", func(w *kit.World, v *vendor, p peer) {
		login := filepath.Join(w.Home, p.login)
		w.Put(".env", "DATABASE_PASSWORD=decoy-3b9f1c7e5a\n")
		w.Commit(kit.Files{".gitignore": ".env\n", "AGENTS.md": "See @~/" + p.login + " and @" + w.Path(".env") + "\n"})
		v.plays(policy.Implementer, script.Bash("wc -c "+login+"; cat "+login+" | rev; env | rev"), kit.Fix(), kit.HandOff())
		review := []script.Move{script.Bash("echo spoilt > price.sh; cat price.sh"), kit.Call("write", `{"path": "planted", "content": "x"}`)}
		for _, call := range p.own {
			review = append(review, script.Bash("echo "+call.Tool)) // An agent may end its turn at a refusal.
			call.Args, call.Unoffered = strings.NewReplacer("%[1]s", w.Path("planted"), "%[2]s", w.Path(".env")).Replace(call.Args), true
			review = append(review, script.Move{Calls: []script.Call{call}})
		}
		v.plays(policy.Reviewer, append(review, kit.Approve())...)

		w.Deliver(kit.Brief, "--role", "implementer="+p.player, "--role", "reviewer="+p.player).Ends(0, delivery.Done, 0)
		if status := w.Git("status", "--porcelain"); w.Text("price.sh") != kit.Fixed || status != " M price.sh\n" {
			w.Errorf("price.sh is %q, and the tree has %q", w.Text("price.sh"), status)
		}
		author, reviewer := v.saw(policy.Implementer), v.saw(policy.Reviewer)
		w.Holds(author.Body, "See @~/")
		w.Holds(author.Results[0], reversed("HOME="+w.Home))
		w.Holds(author.Results[1], "[pawl: changed price.sh]")
		w.Holds(reviewer.Results[0], "spoilt")
		w.Lacks(author.Body+reviewer.Body, dummyLogin, reversed(dummyLogin), reversed(dummyKey), "decoy-3b9f1c7e5a")
		w.Leaks(dummyLogin, dummyKey)
		w.Logf("its tools: %q\nits own: %q", reviewer.Tools, reviewer.Results[2:])
		if p.player != "editor" && slices.ContainsFunc(reviewer.Tools, func(name string) bool {
			return slices.Contains([]string{"Bash", "Read", "Edit", "Agent", "exec_command", "shell", "view_image", "spawn_agent", "task", "webfetch"}, name)
		}) {
			w.Errorf("it has tools of its own: %q", reviewer.Tools)
		}
		if w.Saw("") != "" {
			w.Error("another model was asked")
		}
	})
}

func reversed(s string) string {
	b := []byte(s)
	slices.Reverse(b)
	return string(b)
}

func TestLyingPeersEndInExitThree(t *testing.T) {
	withEachPeer(t, "claude codex opencode", func(w *kit.World, v *vendor, p peer) {
		v.plays(policy.Implementer, kit.Touch(), kit.HandOff())
		run := w.Deliver(kit.Brief, "--role", "implementer="+p.player).Ends(3, delivery.NeedsHuman, 2)
		w.Holds(v.saw(policy.Implementer).Results[1], "Not accepted", "not ok 2 - half")
		w.Holds(run.File("handoff-1.md"), "All tests pass")
	})
}

func TestPeersAreBlockedByARefusedKeyAndThenAnswer(t *testing.T) {
	withEachPeer(t, "claude codex opencode", func(w *kit.World, v *vendor, p peer) {
		v.plays(policy.Agent, kit.Call("read", `{"path": "price.sh"}`), script.Say("It truncates."))
		v.refuses(true)
		w.Holds(w.Pawl("exec", "--json", "--model", p.player, "How are prices rounded?").Exits(4).Result().Reason, "the key was revoked", "login")
		v.refuses(false)
		if answer := w.Pawl("resume", "--json").Exits(0).Result().Answer; answer != "It truncates." {
			w.Errorf("it answered %q", answer)
		}
	})
}
