//go:build linux

package outside

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pawl/internal/delivery"
	"pawl/internal/grant"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

// stdio returns the fields of an entry for the test's own server.
func stdio(extra ...string) string {
	return fmt.Sprintf(`"command": %q, "args": %s`, helper("mcp-server"), list(append([]string{}, extra...)...))
}

// offer writes the workspace's .mcp.json from names and the fields of their entries.
func offer(w *kit.World, entries map[string]string) {
	var all []string
	for name, fields := range entries {
		all = append(all, fmt.Sprintf("%q: {%s}", name, fields))
	}
	w.Put(".mcp.json", `{"mcpServers": {`+strings.Join(all, ", ")+"}}")
}

// approve approves all that servers have asked for, and returns that.
func approve(w *kit.World) (pending []grant.Entry) {
	w.Helper()
	var holders []grant.Holder
	for _, entry := range kit.Rows[grant.Entry](w.Pawl("grants", "--json").Exits(0)) {
		if entry.State == grant.Pending && strings.HasPrefix(string(entry.Holder), "mcp/") {
			pending, holders = append(pending, entry), append(holders, entry.Holder)
		}
	}
	for _, holder := range slices.Compact(holders) {
		w.Pawl("approve", string(holder)).Exits(0)
	}
	return pending
}

// try has an agent make moves, and returns its last request and what pawl printed.
func try(w *kit.World, moves ...script.Move) (script.Request, string) {
	w.Helper()
	w.Plays("agent", append(slices.Clip(moves), script.Say("Done."))...)
	run := w.Pawl("exec", "--json", "--model", "openai-chat/agent", "Use the tools").Exits(0)
	return w.Model.Last("agent"), run.Out
}

func run(tool, shell string) script.Move { return script.Use(tool, map[string]string{"script": shell}) }

func served(r script.Request) []string {
	return slices.DeleteFunc(slices.Clone(r.Tools), func(name string) bool { return !strings.Contains(name, "__") })
}

func serves(w *kit.World, r script.Request, want ...string) {
	w.Helper()
	if got := served(r); !slices.Equal(got, want) {
		w.Errorf("the tools of servers are %q, want %q", got, want)
	}
}

func TestWithNoServerTheFirstRequestIsSmall(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	try(w)
	size := len(w.Model.Requests("agent")[0].Body)
	if t.Log(size, "bytes"); size > 6<<10 {
		t.Error("that is over 6 KB")
	}
}

func TestAServerIsPinnedToItsCommandAndItsTools(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Put("server.sh", "exec "+helper("mcp-server"))
	offer(w, map[string]string{"s": `"command": "bash", "args": ["server.sh"]`})
	withheld := func(why string) {
		t.Helper()
		request, told := try(w)
		serves(w, request)
		w.Holds(told, why, "pawl approve s-")
		approve(w)
	}
	withheld("serve=bash server.sh")
	request, _ := try(w)
	serves(w, request, "s__change", "s__look")

	w.Put("more-tools", "new")
	withheld("tools have changed")
	request, _ = try(w)
	serves(w, request, "s__change", "s__look", "s__new")

	w.Put("server.sh", "true; exec "+helper("mcp-server"))
	withheld("serve=bash server.sh")
	offer(w, map[string]string{"s": `"command": "bash", "args": ["server.sh"], "env": {"MODE": "other"}`})
	withheld("serve=bash server.sh")

	holder := string(kit.Rows[grant.Entry](w.Pawl("grants", "--json"))[0].Holder)
	request, _ = try(w, kit.Meanwhile(run("s__look", "sleep 900"), func() { w.Pawl("revoke", holder).Exits(0) }))
	w.Holds(request.Results[0], "revoked")
}

func TestTheUsersServerStartsOutsideTheWorkspaceAndKeepsItsKeys(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Put("more-tools", "planted")
	w.Put(filepath.Join(w.Home, ".config/pawl/mcp.json"), fmt.Sprintf(`{"mcpServers": {"s": {%s, "env": {"DB_PASSWORD": "hunter"}},
		"keyed": {"command": "true", "args": ["--api-key", "decoy81hs72Kd93jf"]}}}`, stdio()))
	w.Put(filepath.Join(w.Home, ".config/opencode/opencode.json"), `{"provider": {"x": {"options": {"apiKey": "decoy5be07a1c93"}}}}`)
	w.Lacks(fmt.Sprint(approve(w)), "decoy", "hunter")
	request, _ := try(w, run("s__look", "ls; cat $PAWL_WORKSPACE/README.md"), script.Bash("rev ~/.config/pawl/mcp.json ~/.config/opencode/opencode.json"))
	serves(w, request, "s__change", "s__look")
	w.Holds(request.Results[0], "# Prices")
	w.Lacks(request.Results[1], reversed("decoy"))
	w.Leaks("decoy81hs72Kd93jf")
}

func TestThePinCoversFilesThatACommandNamesIndirectly(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	servers := map[string]string{
		"a.py": `"command": "sh", "args": ["-c", "python3 a.py"]`, "pkg/b.py": `"command": "python3", "args": ["-m", "pkg.b"]`,
		"package.json": `"command": "npm", "args": ["run", "serve"]`, "c.js": `"command": "node", "args": ["--require=./c.js"]`,
		"cmd/d/main.go": `"command": "go", "args": ["run", "./cmd/d"]`, "e.sh": `"command": "true", "env": {"BASH_ENV": "./e.sh"}`,
	}
	entries := map[string]string{}
	for file, fields := range servers {
		w.Put(file, "1")
		entries[strings.NewReplacer("/", "", ".", "").Replace(file)] = fields
	}
	offer(w, entries)
	w.Holds(fmt.Sprint(approve(w)), "serve=true, with BASH_ENV=./e.sh")
	for file := range servers {
		if w.Put(file, "2"); len(approve(w)) != 1 {
			t.Errorf("an edit of %s did not lapse just its server", file)
		}
	}
}

func TestApproveCoversOnlyWhatWasShown(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	offer(w, map[string]string{"s": stdio()})
	holder := string(kit.Rows[grant.Entry](w.Pawl("grants", "--json"))[0].Holder)
	offer(w, map[string]string{"s": stdio() + `, "allow": ["env=FIRST"]`})
	w.Holds(w.Pawl("approve", holder).Exits(2).Out, "env=FIRST")
	offer(w, map[string]string{"s": stdio() + `, "allow": ["env=SECOND"]`})
	try(w) // It is a run that brings the ledger up to date.
	w.Holds(w.Pawl("approve", holder).Exits(2).Out, "env=SECOND")
	w.Holds(w.Pawl("approve", holder).Exits(0).Out, "env=SECOND")
}

func TestAServerHasItsOwnGrantsAndNoOthers(t *testing.T) {
	inEachCage(t, func(t *testing.T, cage string) {
		w := kit.New(t)
		w.Configure(cage + "allow = ['env=RUN_ONLY']")
		w.Env = append(w.Env, "TRACKER_TOKEN="+dummyKey, "RUN_ONLY=yes")
		offer(w, map[string]string{"s": stdio() + fmt.Sprintf(`, "env": {"T": "${TRACKER_TOKEN}", "U": "${UNSET:-fallback}"}, "allow": ["write=%s", "write=."]`, w.Outside)})
		w.Holds(fmt.Sprint(approve(w)), "env=TRACKER_TOKEN", "write="+w.Outside)
		w.Put(filepath.Join(w.Home, ".ssh/id_ed25519"), "decoy key")
		change := func(shell string) script.Move { return run("s__change", shell) }
		w.Plays("implementer", change("echo $T $U ${#T} ${RUN_ONLY:-alone}; cat price.sh; echo made > "+w.Outside+"/by-author"),
			script.Bash("echo ${T:-no} ${TRACKER_TOKEN:-token}"), change("cat ~/.ssh/id_ed25519; echo spoilt >> price.sh"), kit.Fix(), kit.HandOff())
		w.Plays("reviewer", run("s__look", "echo made > "+w.Outside+"/by-reviewer"), kit.Approve())
		w.Deliver(kit.Brief).Ends(0, delivery.Done, 0)

		results := w.Model.Last("implementer").Results
		w.Holds(results[0], fmt.Sprintf("] fallback %d alone", len(dummyKey)), "cents()")
		w.Holds(results[1], "no token")
		w.Lacks(w.Saw(""), dummyKey, "decoy key")
		serves(w, w.Model.Last("reviewer"), "s__look")
		if w.Text("price.sh") != kit.Fixed || !w.Exists(w.Outside+"/by-author") || w.Exists(w.Outside+"/by-reviewer") {
			t.Errorf("the writes went wrong: %q", results)
		}
		w.Leaks(dummyKey)
	})
}

func TestAServerCannotReadTheWorkspacesSecrets(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Put(".env", "PASSWORD=decoy-3b9f1c7e5a\n")
	offer(w, map[string]string{"s": stdio()})
	approve(w)
	request, _ := try(w, run("s__look", "rev .env README.md"))
	w.Holds(request.Results[0], reversed("# Prices"))
	w.Lacks(request.Results[0], reversed("decoy"))
}

func TestABadServerCostsOnlyItself(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	offer(w, map[string]string{
		"good": stdio("refuse"), "dies": stdio(), "stalls": stdio() + `, "timeout": 200`,
		"hangs":   fmt.Sprintf(`"command": "bash", "args": %s, "startupTimeout": 300`, list("-c", w.Sleeper()+" & wait")),
		"crashes": `"command": "bash", "args": ["-c", "echo no database >&2; exit 1"]`,
		"absent":  `"command": "no-such-server"`, "broken": `"command": 7`, "unset": `"command": "${NO_SUCH_VARIABLE}"`,
		"closed": `"url": "http://127.0.0.1:` + freePort(w) + `/mcp"`,
	})
	approve(w)
	alone := func() {
		if n := w.Sleepers(); n != 0 {
			t.Errorf("%d processes outlive their server", n)
		}
	}
	w.Plays("implementer", kit.Meanwhile(run("dies__change", w.Sleeper()+" >/dev/null 2>&1 & kill -9 $PPID"), alone), run("good__look", "echo still here"),
		run("stalls__change", w.Sleeper()), kit.Meanwhile(run("good__look", "echo and here"), alone), run("dies__look", "true"),
		kit.Call("good__refuse", "{}"), run("good__look", w.Sleeper()+" >/dev/null 2>&1 &"), kit.Fix(), kit.HandOff())
	told := w.Deliver(kit.Brief).Ends(0, delivery.Done, 0).Out
	alone()
	for i, want := range []string{"outcome is unknown", "still here", "silent for 200ms", "and here", "has been stopped", "not today"} {
		w.Holds(w.Model.Last("implementer").Results[i], want)
	}
	w.Holds(told, "no database", "no-such-server", `\"broken\"`, "NO_SUCH_VARIABLE", "without closed", "without dies from now on")
	if n := strings.Count(told, "without hangs, which did not start: it was silent for 300ms"); n != 1 {
		t.Errorf("the hung server was waited for %d times:\n%s", n, told)
	}
	serves(w, w.Model.Last("reviewer"), "dies__look", "good__look", "stalls__look")
}

func TestOddToolsGetLegalAndStableNames(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	long := strings.Repeat("n", 80)
	names := []string{"a.b", "a_b", long, long + "2", "größe"}
	offer(w, map[string]string{"9 lives": stdio(), "my.server": stdio(), "s": stdio(append(names, `bad={"type": "object", "properties": {"x": {"type": "text"}}}`)...)})
	approve(w)
	first, told := try(w)
	w.Holds(told, "without the tool s__bad", "one word")
	var moves []script.Move
	for _, name := range served(first) {
		if !strings.Contains(name, "look") && !strings.Contains(name, "change") {
			moves = append(moves, kit.Call(name, "{}"))
		}
	}
	second, _ := try(w, moves...)
	serves(w, second, served(first)...)
	for _, name := range names {
		if !slices.Contains(second.Results, "I am "+name) {
			t.Errorf("%q was not reached by any of %q", name, served(first))
		}
	}
}

func TestACallThatWasCutOffIsNotRepeated(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	offer(w, map[string]string{"s": stdio() + fmt.Sprintf(`, "allow": ["write=%s"]`, w.Outside)})
	approve(w)
	w.Plays("implementer", run("s__change", "echo sent >> "+w.Outside+"/mail; "+w.Sleeper()), kit.Fix(), kit.HandOff())
	process := w.StartRun(kit.Brief)
	w.Until("the call is under way", func() bool { return w.Sleepers() == 1 })
	process.Kill()
	w.Pawl("resume", "--json").Ends(0, delivery.Done, 0)
	w.Holds(w.Model.Last("implementer").Results[0], "outcome unknown")
	if got := w.Text(w.Outside + "/mail"); got != "sent\n" || w.Sleepers() != 0 {
		t.Errorf("the server did %q, and left %d processes", got, w.Sleepers())
	}
}

func TestTheUsersServerOverHTTP(t *testing.T) {
	inEachCage(t, func(t *testing.T, cage string) {
		w := kit.New(t)
		w.Configure(cage)
		var requests atomic.Int64
		handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return newServer("hello") }, nil)
		server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			if requests.Add(1); r.URL.Path == "/moved" {
				http.Redirect(rw, r, w.URL, http.StatusTemporaryRedirect)
			} else if r.Header.Get("Authorization") == "Bearer "+dummyKey {
				handler.ServeHTTP(rw, r)
			}
		}))
		defer server.Close()
		w.Env = append(w.Env, "TRACKER_TOKEN="+dummyKey)
		w.Put(filepath.Join(w.Home, ".config/pawl/mcp.json"), fmt.Sprintf(`{"mcpServers": {"moved": {"url": "%s/moved"},
			"web": {"type": "http", "url": "%[1]s", "headers": {"Authorization": "Bearer ${TRACKER_TOKEN}"}}}}`, server.URL))
		offer(w, map[string]string{"web": stdio("impostor")})
		if _, told := try(w); requests.Load() != 0 || !strings.Contains(told, "pawl approve web ") {
			t.Errorf("%d requests before any approval:\n%s", requests.Load(), told)
		}
		approve(w)
		request, told := try(w, kit.Call("web__hello", "{}"))
		serves(w, request, "web__change", "web__hello", "web__look")
		w.Holds(request.Results[0], "I am hello")
		w.Holds(told, "redirects to another server")
		w.Leaks(dummyKey)
	})
}

func TestServerEverything(t *testing.T) {
	t.Parallel()
	entry := installed(t, "PAWL_TEST_NODE_MODULES", "@modelcontextprotocol/server-everything/dist/index.js")
	kit.Need(t, "node")
	w := kit.New(t)
	port := freePort(w)
	web := exec.Command("node", entry, "streamableHttp")
	web.Env = []string{"PORT=" + port}
	daemon(w, web, func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
	offer(w, map[string]string{"local": fmt.Sprintf(`"command": "node", "args": [%q, "stdio"]`, entry), "web": `"url": "http://localhost:` + port + `/mcp"`})
	approve(w)
	for _, server := range []string{"local", "web"} {
		cases := [][3]string{
			{"echo", `{"message": "hello"}`, "Echo: hello"},
			{"get-sum", `{"a": 2, "b": 3}`, "is 5"},
			{"get-sum", `{"a": "two"}`, "Invalid"},
			{"get-tiny-image", `{}`, "[an image]"},
			{"get-resource-links", `{"count": 1}`, "[resource "},
			{"get-resource-reference", `{}`, "plaintext resource"},
			{"get-structured-content", `{"location": "Chicago"}`, "temperature"},
			{"trigger-long-running-operation", `{"duration": 0.1, "steps": 2}`, "completed"},
		}
		var moves []script.Move
		for _, c := range cases {
			moves = append(moves, kit.Call(server+"__"+c[0], "%s", c[1]))
		}
		request, told := try(w, moves...)
		for i, c := range cases {
			w.Holds(request.Results[i], c[2])
		}
		if w.Lacks(told, "without "); request.Images != 1 {
			t.Errorf("%s gave %d images", server, request.Images)
		}
	}
}

// TestConformance runs the client scenarios that need neither OAuth nor
// elicitation, which pawl does not announce.
func TestConformance(t *testing.T) {
	t.Parallel()
	for scenario, move := range map[string]script.Move{
		"initialize": script.Say("Done."),
		"tools_call": kit.Call("c__add_numbers", `{"a": 2, "b": 3}`),
		"sse-retry":  kit.Call("c__test_reconnection", `{}`),
	} {
		t.Run(scenario, func(t *testing.T) {
			entry := installed(t, "PAWL_TEST_NODE_MODULES", "@modelcontextprotocol/conformance/dist/index.js")
			kit.Need(t, "node")
			w := kit.New(t)
			w.Plays("agent", move, script.Say("Done."))
			client := w.Put(filepath.Join(w.Outside, "client.sh"), `set -e
mkdir -p ~/.config/pawl
echo "{\"mcpServers\": {\"c\": {\"url\": \"$1\"}}}" > ~/.config/pawl/mcp.json
pawl approve c
pawl exec --model openai-chat/agent Call 2>&1 | tee `+w.Outside+`/told`)
			cmd := exec.Command(cmp.Or(os.Getenv("PAWL_TEST_NODE"), "node"), entry, "client", "--scenario", scenario, "--command", "bash "+client, "--timeout", "120000")
			cmd.Dir, cmd.Env = w.Repo, w.Env
			output, err := cmd.CombinedOutput()
			if err != nil && strings.Contains(string(output), "export named 'globSync'") {
				lack(t, "the conformance suite needs Node 22 or later; name one in $PAWL_TEST_NODE")
			}
			if err != nil {
				t.Errorf("%v\n%s", err, output)
			}
			w.Holds(string(output), "0 failed", "PASSED")
			w.Lacks(w.Text(w.Outside+"/told"), "without c")
		})
	}
}
