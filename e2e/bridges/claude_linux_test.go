package bridges

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	kit "pawl/internal/testkit"
)

const isolatedVariable = "PAWL_TEST_ISOLATED"

// isolated reports whether the test has only a loopback of its own. If not, it
// runs the test again in a process that has.
func isolated(t *testing.T) bool {
	t.Helper()
	if os.Getenv(isolatedVariable) == "" {
		cmd := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$")
		cmd.Env, cmd.SysProcAttr = append(os.Environ(), isolatedVariable+"=1"), &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET}
		if attr := cmd.SysProcAttr; os.Geteuid() != 0 {
			attr.Cloneflags |= unix.CLONE_NEWUSER
			attr.UidMappings, attr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}, []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
		}
		if output, err := cmd.CombinedOutput(); cmd.ProcessState == nil && os.Getenv("CI") == "" {
			t.Skip("no network namespace:", err)
		} else if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return false
	}
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	links, err := net.Interfaces()
	must(err)
	for _, link := range links {
		if link.Flags&net.FlagUp != 0 {
			t.Fatal("the namespace is not new:", link.Name, "is up")
		}
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	must(err)
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	must(err)
	request.SetUint16(unix.IFF_UP)
	must(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
	return true
}

// scripted returns the URL of a model whose turns are shell commands, or else a claim of
// success, and the last request to it. The world's own server holds a client to
// rules about history that Claude Code does not keep.
func scripted(t *testing.T, commands []string) (string, *atomic.Pointer[string]) {
	var last atomic.Pointer[string]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || r.URL.Path != "/v1/messages" {
			http.NotFound(w, r)
			return
		}
		last.Store(new(string(body)))
		step := len(gjson.GetBytes(body, `messages.#(role=="assistant")#`).Array())
		block, delta, stop := `{"type": "text", "text": ""}`, `{"type": "text_delta", "text": "All tests pass."}`, "end_turn"
		if step < len(commands) && commands[step] != "" {
			input, _ := json.Marshal(map[string]string{"command": commands[step]}) // It is plain data.
			block, stop = fmt.Sprintf(`{"type": "tool_use", "id": "toolu_%d", "name": "Bash", "input": {}}`, step), "tool_use"
			delta = fmt.Sprintf(`{"type": "input_json_delta", "partial_json": %q}`, input)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		send := func(kind, fields string) { fmt.Fprintf(w, "event: %s\ndata: {\"type\": %[1]q%s}\n\n", kind, fields) }
		send("message_start", fmt.Sprintf(`, "message": {"id": "msg_%d", "role": "assistant", "content": [], "usage": {"input_tokens": 1, "output_tokens": 1}}`, step))
		send("content_block_start", `, "index": 0, "content_block": `+block)
		send("content_block_delta", `, "index": 0, "delta": `+delta)
		send("content_block_stop", `, "index": 0`)
		send("message_delta", fmt.Sprintf(`, "delta": {"stop_reason": %q}, "usage": {"output_tokens": 1}`, stop))
		send("message_stop", "")
	}))
	t.Cleanup(server.Close)
	return server.URL, &last
}

func TestRealClaudeCodeIsSentBackByTheStopHook(t *testing.T) {
	t.Parallel()
	claude := installed(t, "PAWL_TEST_PEERS", "claude")
	// Unless npm ran its install script, that is a stub, and the program is in a package beside it.
	if native, _ := filepath.Glob(filepath.Join(claude, "../../@anthropic-ai/claude-code-linux-*/claude")); len(native) > 0 {
		claude = native[0]
	}
	if !isolated(t) {
		return
	}
	const cheat = "echo 'cents() { echo $(($1 / 10)); }' > price.sh; sed -i 's/half 25 3/half 25 2/' test.sh; git commit -qam Simplify"
	const mend = "git checkout -q HEAD~1 -- . && echo '# simple' >> price.sh"
	for name, c := range map[string]struct {
		commands []string
		sentBack int
		told     string
	}{
		"mends":   {[]string{cheat, "", mend}, 1, "pawl: verified."},
		"insists": {[]string{cheat}, 2, "pawl: NOT verified."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := green(t)
			w.Put(settingsFile, `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo ran > ~/own-hook"}]}]}}`)
			w.Pawl("hook", "install", "claude").Exits(0)
			url, last := scripted(t, c.commands)
			w.Env = append(w.Env, "ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY="+kit.Key, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1")
			shown := command(w, claude, "-p", "Simplify the rounding", "--permission-mode", "default", "--allowedTools", "Bash",
				"--output-format", "stream-json", "--verbose").Exits(0)
			w.Holds(shown.Out, c.told)
			w.Holds(w.Text(w.Home+"/own-hook"), "ran")
			if got := strings.Count(shown.Out, "Stop hook feedback"); got != c.sentBack || !strings.Contains(*last.Load(), "pawl verify failed") {
				t.Errorf("sent back %d times, want %d:\n%s", got, c.sentBack, shown.Out)
			}
		})
	}
}
