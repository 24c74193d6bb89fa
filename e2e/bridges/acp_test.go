package bridges

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

// An editor is the official client, with all that it has been shown.
type editor struct {
	w      *kit.World
	in     io.Writer
	out    *json.Decoder
	hangUp func()

	said     string
	plans    []string
	diffs    []diff
	calls    map[string]string // the status of each
	commands int
}

type diff struct{ Type, Path, OldText, NewText string }

type update struct {
	Kind               string `json:"sessionUpdate"`
	ToolCallID, Status string
	Content            json.RawMessage
	Entries            []struct{ Content, Status string }
	AvailableCommands  []struct{}
}

func edit(t *testing.T, w *kit.World, flags ...string) *editor {
	t.Helper()
	kit.Need(t, "node")
	sdk := installed(t, "PAWL_TEST_NODE_MODULES", "@agentclientprotocol/sdk/dist/v1/stable/acp.js")
	driver, err := filepath.Abs("testdata/editor.mjs")
	w.Must(err)
	var complaints bytes.Buffer
	cmd := exec.Command("node", slices.Concat([]string{driver, sdk, w.Binary, "acp"}, w.Flags(""), flags)...)
	cmd.Dir, cmd.Env, cmd.Stderr = w.Repo, w.Env, &complaints
	in, err := cmd.StdinPipe()
	w.Must(err)
	out, err := cmd.StdoutPipe()
	w.Must(err)
	w.Must(cmd.Start())
	e := &editor{w: w, in: in, out: json.NewDecoder(out), calls: map[string]string{}, hangUp: sync.OnceFunc(func() {
		_ = in.Close()
		_, _ = io.Copy(io.Discard, out)
		// The client complains on stderr of a message that breaks its schema.
		if err := cmd.Wait(); err != nil || strings.Contains(complaints.String(), "Error") {
			t.Errorf("%v\n%s", err, &complaints)
		}
	})}
	t.Cleanup(e.hangUp)
	return e
}

func (e *editor) do(gesture, value string) *editor {
	e.w.Must(json.NewEncoder(e.in).Encode(map[string]string{gesture: value}))
	return e
}

// gets reads up to the next permission request or end of a turn, which must start with want.
func (e *editor) gets(want string) *editor {
	e.w.Helper()
	for {
		var seen struct {
			Update           *update
			Permission, Stop string
		}
		if e.w.Must(e.out.Decode(&seen)); seen.Update != nil {
			e.take(*seen.Update)
		} else if got := seen.Permission + seen.Stop; strings.HasPrefix(got, want) {
			return e
		} else {
			e.w.Fatalf("got %q, want %q, after:\n%s", got, want, e.said)
		}
	}
}

func (e *editor) take(u update) {
	switch u.Kind {
	case "agent_message_chunk":
		var block struct{ Text string }
		e.w.Must(json.Unmarshal(u.Content, &block))
		e.said += block.Text
	case "plan":
		e.plans = append(e.plans, fmt.Sprint(u.Entries))
	case "available_commands_update":
		e.commands = len(u.AvailableCommands)
	case "tool_call", "tool_call_update":
		var content []diff
		if e.calls[u.ToolCallID] = u.Status; u.Content != nil {
			e.w.Must(json.Unmarshal(u.Content, &content))
		}
		e.diffs = append(e.diffs, slices.DeleteFunc(content, func(d diff) bool { return d.Type != "diff" })...)
	}
}

// settled fails the test if a tool call would be left spinning.
func (e *editor) settled() {
	e.w.Helper()
	for id, status := range e.calls {
		if status != "completed" && status != "failed" {
			e.w.Errorf("the call %s is left %s", id, status)
		}
	}
}

func TestACPShowsADeliveryAsPlanAndDiffs(t *testing.T) {
	t.Parallel()
	w := planned(t)
	e := edit(t, w).do("prompt", kit.Task).gets("Work to this brief?")
	if w.Model.Started("implementer") != 0 {
		t.Error("work began before the brief was approved")
	}
	e.do("choose", "Start work").gets("end_turn").settled()
	w.Holds(strings.Join(e.plans, "\n"), "{Write the brief completed} {Implement in_progress} {Run the checks pending}", "{Review in_progress}")
	w.Lacks(e.plans[len(e.plans)-1], "pending", "in_progress")
	if want := (diff{"diff", w.Path("price.sh"), kit.Buggy, kit.Fixed}); !slices.Equal(e.diffs, []diff{want, want}) || e.commands == 0 {
		t.Errorf("%d commands, and the diffs of the call and of the whole are %q", e.commands, e.diffs)
	}
	w.Holds(e.said, "Done", "Half a cent rounds up.")

	e.said = ""
	e.do("prompt", "/verify no-such-revision").gets("error: --base no-such-revision is not a commit")
	w.Plays("agent", script.Say("In price.sh."))
	e.do("prompt", "/exec Where are prices rounded?").gets("end_turn")
	w.Holds(e.said, "In price.sh.")
	w.Holds(w.Saw("agent"), "The user asked: "+kit.Task)
}

func TestACPShowsNoSecretOfTheWorkspace(t *testing.T) {
	t.Parallel()
	const password = "correct-horse-battery-staple-9"
	w := planned(t)
	w.Commit(kit.Files{"old.conf": "password = " + password + "\n"})
	w.Put(".env", "DB_PASSWORD="+password+"\n")
	w.Plays("agent", script.Bash("rm old.conf"), script.Say("It is gone."))
	diffs := fmt.Sprint(edit(t, w).do("prompt", "/exec Remove old.conf").gets("end_turn").diffs)
	w.Holds(diffs, "password = [redacted")
	w.Lacks(diffs, password)
}

func TestACPShowsAFalseClaimAsFixesAndAFailure(t *testing.T) {
	t.Parallel()
	w := planned(t)
	w.Plays("implementer", kit.Touch(), kit.HandOff())
	e := edit(t, w, "--confirm=false").do("prompt", kit.Task).gets("end_turn")
	e.settled()
	w.Holds(e.plans[len(e.plans)-1], "{Fix 2 of 2 completed}")
	w.Holds(e.said, "Defects remain")
}

func TestACPStartsNoWorkWithoutApproval(t *testing.T) {
	t.Parallel()
	w := planned(t)
	e := edit(t, w).do("prompt", kit.Task).gets("Work to this brief?").do("choose", "Cancel the run").gets("end_turn")
	e.do("prompt", "/resume").gets("Work to this brief?").do("cancel", "yes").do("choose", "").gets("cancelled").settled()
	if w.Model.Started("implementer") != 0 || w.Text("price.sh") != kit.Buggy {
		t.Error("it worked all the same")
	}
}

func TestACPPutsQuestionsToTheUser(t *testing.T) {
	t.Parallel()
	w := planned(t)
	w.Plays("implementer", kit.Call("ask_human", `{"question": "Which way?", "options": ["up", "down"]}`),
		kit.Call("ask_human", `{"question": "And why?"}`), kit.Fix(), kit.HandOff())
	e := edit(t, w, "--confirm=false").do("prompt", kit.Task).gets("Which way?").do("choose", "up").gets("end_turn")
	w.Holds(e.said, "And why?")
	e.do("prompt", "The law says so.").gets("end_turn").settled()
	w.Holds(strings.Join(w.Model.Last("implementer").Results, "|"), "up|The law says so.")
	w.Pawl("resume").Exits(0)
}

func TestACPGrantsOnlyWhatTheUserAllows(t *testing.T) {
	t.Parallel()
	for choice, want := range map[string]string{"Allow for this run": "written\n", "Refuse": ""} {
		t.Run(choice, func(t *testing.T) {
			t.Parallel()
			w := planned(t)
			target := w.Put(filepath.Join(w.Outside, "log"), "")
			write := script.Bash("echo written > " + target)
			ask := script.Move{Then: func(r script.Request) script.Move {
				_, advice, _ := strings.Cut(r.Results[0], "ask_human to run: ")
				return kit.Call("ask_human", `{"question": %q}`, "Please run "+advice)
			}}
			w.Plays("implementer", write, ask, write, kit.Fix(), kit.HandOff())
			edit(t, w, "--confirm=false").do("prompt", kit.Task).gets("Allow write="+w.Outside).do("choose", choice).gets("end_turn").settled()
			if got := w.Text(target); got != want || w.Text("price.sh") != kit.Fixed {
				t.Errorf("the file outside holds %q, and the source %q", got, w.Text("price.sh"))
			}
		})
	}
}

func TestACPCancelAndHangingUpStopTheRun(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*editor){
		"cancel":  func(e *editor) { e.do("cancel", "yes").gets("cancelled").settled() },
		"hang up": func(e *editor) { e.hangUp() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := planned(t)
			w.Plays("implementer", script.Bash(w.Sleeper()))
			e := edit(t, w, "--confirm=false").do("prompt", kit.Task)
			w.Until("the command runs", func() bool { return w.Sleepers() > 0 })
			stop(e)
			if status := w.Pawl("show", "--json").Result().Status; status != "cancelled" || w.Sleepers() > 0 {
				t.Errorf("the run is %s, with %d commands alive", status, w.Sleepers())
			}
		})
	}
}
