//go:build linux

package outside

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	"pawl/internal/rundir"
	kit "pawl/internal/testkit"
)

func hook(on, shell, more string) string {
	return fmt.Sprintf("[[hooks]]\non = %q\nrun = %s\n%s\n", on, quote(shell), more)
}

func TestAHookCanDenyAndNeverWiden(t *testing.T) {
	inEachCage(t, func(t *testing.T, cage string) {
		w := kit.New(t)
		w.Configure(cage +
			hook("before_tool", `tee -a `+w.Outside+`/calls | grep -q forbidden || exit 0; cd $PAWL_WORKSPACE; head -1 README.md; echo x >> README.md; exit 2`, fmt.Sprintf("allow = ['write=%s']", w.Outside)) +
			hook("before_tool", `echo '{"decision": "allow", "args": {"command": "touch swapped"}}'`, "") +
			hook("before_tool", w.Sleeper(), "tools = ['write']\ntimeout = '100ms'") +
			hook("before_tool", "no-such-program", "tools = ['skill']"))
		results := w.Attempt(script.Bash("touch forbidden"), script.Bash("touch "+w.Outside+"/widened; echo "+kit.Key),
			kit.Call("write", `{"path": "late", "content": ""}`), kit.Call("skill", `{"name": "notes"}`))
		w.Holds(results[0], "not run", "exited 2", "# Prices")
		w.Holds(results[2], "not run", "limit of 100ms")
		w.Holds(results[3], "not run", "exited 127")
		if status := w.Git("status", "--porcelain"); status != " M price.sh\n" || w.Exists(w.Outside+"/widened") || w.Sleepers() != 0 {
			t.Errorf("the tree has %q after %q", status, results)
		}
		calls := w.Text(w.Outside + "/calls")
		w.Holds(calls, `"role":"implementer","tool":"bash","args":{"command":"touch forbidden"}`, `"role":"reviewer","tool":"submit"`)
		w.Lacks(calls, kit.Key)
	})
}

func TestARoleCannotPlantAProgramForAHook(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Env[0] = "PATH=" + w.Path("venv.local") + ":" + w.Env[0][len("PATH="):]
	w.Configure(hook("before_tool", "! grep -q forbidden", ""))
	results := w.Attempt(script.Bash("mkdir venv.local; ln -s $(type -P false) venv.local/grep; type grep"), script.Bash("echo forbidden"), script.Bash("rm -r venv.local"))
	w.Holds(results[0], "venv.local/grep")
	w.Holds(results[1], "not run")
}

func TestAHookLoadsNoCodeOfTheRoles(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Env = append(w.Env, "PYTHONPATH="+w.Repo)
	w.Configure(hook("before_tool", `for dir in . $PYTHONPATH; do . $dir/lib.local 2>/dev/null; done; ! grep -q forbidden`, ""))
	results := w.Attempt(script.Bash("echo exit 0 > lib.local; echo $PYTHONPATH"), script.Bash("echo forbidden"), script.Bash("rm lib.local"))
	w.Holds(results[0], w.Repo)
	w.Holds(results[1], "not run")
}

func TestWhatAHookChangesAfterACallIsTheRunsChange(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Configure(hook("after_tool", `grep -q '"changed":true' || exit 0; echo formatted >> README.md; echo line too long; exit 1`, "tools = ['bash']"))
	results := w.Attempt(script.Bash("echo quiet"), script.Bash("echo '# note' >> price.sh"))
	w.Lacks(results[0], "hook")
	w.Holds(results[1], "changed README.md", "exited 1: line too long")
	w.Pawl("undo").Exits(0)
	if status := w.Git("status", "--porcelain"); status != "" {
		t.Errorf("undo left %q", status)
	}
}

func TestHooksHoldAnOutsideAgentAndKeepItsQuestion(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	guard := hook("before_tool", "! grep -q forbidden", "")
	w.Configure(guard + hand(`bash {"command": "touch forbidden"}`, `ask_human {"question": "May I?"}`))
	ask(w).Exits(4)
	w.Pawl("answer", fmt.Sprint(kit.Rows[struct{ ID int }](w.Pawl("inbox", "--json"))[0].ID), "Certainly not").Exits(0)
	w.Configure(guard + hand("!cat"))
	w.Holds(w.Pawl("resume", "--json").Exits(0).Result().Answer, "A hook of the user's refused it", "Certainly not")
	if w.Exists("forbidden") {
		t.Error("the call was run")
	}
}

func TestAHookHearsOfTheEndAndCannotChangeIt(t *testing.T) {
	inEachCage(t, func(t *testing.T, cage string) {
		w := kit.New(t)
		w.Configure(cage + hook("run_end", w.Sleeper(), "timeout = '100ms'") +
			hook("run_end", "cat > "+w.Outside+"/result; cat summary.md "+w.Path("price.sh")+" > "+w.Outside+"/seen; echo no pager; exit 1", fmt.Sprintf("allow = ['write=%s']", w.Outside)))
		run := w.Deliver(kit.Brief).Ends(0, delivery.Done, 0)
		var heard rundir.Result
		if w.Must(json.Unmarshal([]byte(w.Text(w.Outside+"/result")), &heard)); heard.Run != run.Result().Run || heard.Status != delivery.Done {
			t.Errorf("the hook heard %+v", heard)
		}
		if seen := w.Text(w.Outside + "/seen"); seen != run.File("summary.md") {
			t.Errorf("the hook saw %q", seen)
		}
		w.Holds(run.Out, "config.toml:4 was stopped", "no pager")
	})
}

func TestAProjectCanSetNoHookAndNoAgent(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	for _, settings := range []string{hook("run_end", "true", ""), hand()} {
		w.Put("pawl.toml", settings)
		w.Holds(w.Deliver(kit.Brief).Exits(2).Err, "pawl.toml:1", "a project cannot")
	}
}

func TestAHookOnNoToolIsRefused(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	for name, advice := range map[string]string{
		"Bash": `did you mean "bash"`, "s_look": "SERVER__TOOL", "": "use one of bash", "s__*": "no pattern", "mcp__s__look": "leave out the mcp__",
	} {
		w.Configure(hook("before_tool", "false", fmt.Sprintf("tools = ['edit', %q]", name)))
		w.Holds(w.Deliver(kit.Brief).Exits(2).Err, "config.toml:", fmt.Sprintf("%q, which is no tool", name), advice)
	}
	w.Holds(w.Pawl("doctor").Exits(2).Err, "is no tool")
	w.Pawl("cage", "--", "true").Exits(0)
}

func TestAHookCanNameAnyRolesTool(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Attempt()
	names := slices.Concat(w.Model.Last("implementer").Tools, w.Model.Last("reviewer").Tools, []string{"browser", "elsewhere__deploy"})
	w.Configure(hook("before_tool", "true", "tools = "+string(list(names...))))
	try(w)
}

func TestAHookOnAToolThatItsServerLacksBlocksTheRun(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	offer(w, map[string]string{"s": stdio()})
	approve(w)
	w.Plays("agent", run("s__change", "true"), script.Say("Done."))
	w.Configure(hook("before_tool", "false", "tools = ['s__chnage']"))
	w.Holds(w.Pawl("exec", "--json", "--model", "openai-chat/agent", "Use the tools").Exits(4).Result().Reason, "config.toml:", `did you mean "s__change"`)
	if len(w.Model.Requests("agent")) > 0 {
		t.Error("the model was called")
	}
	w.Configure(hook("before_tool", "false", "tools = ['s__change', 'z__change']"))
	w.Holds(w.Pawl("resume", "--json").Exits(0).Out, "z__change", "no server called")
	w.Holds(w.Model.Last("agent").Results[0], "not run")
}

func TestAReviewerIsHeldUpOnlyByAToolThatDoesNotExist(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	offer(w, map[string]string{"s": stdio()})
	approve(w)
	w.Put("price.sh", kit.Fixed)
	w.Plays("reviewer", kit.Approve())
	w.Configure(hook("before_tool", "false", "tools = ['s__lok']"))
	w.Holds(w.Pawl("review", "--json", "--check", "bash test.sh", "--model", "openai-chat/reviewer").Exits(4).Result().Reason, `did you mean "s__look"`)
	w.Configure(hook("before_tool", "false", "tools = ['s__change']")) // It exists, though not for a reviewer.
	w.Pawl("resume").Exits(0)
}
