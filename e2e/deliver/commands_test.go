package deliver

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func executable(w *kit.World, path, body string) string {
	w.Helper()
	w.Must(os.Chmod(w.Put(path, "#!/bin/sh\n"+body+"\n"), 0o755))
	return path
}

func TestReviewStartsNoAuthor(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	review := func(args ...string) kit.Outcome {
		return w.Pawl(slices.Concat([]string{"review"}, w.Flags(kit.Brief), args)...)
	}
	w.Put("price.sh", kit.Buggy+"# tidied\n")
	if verdict := review().Ends(3, delivery.DoneWithNotes, 0).Result().Verdict; verdict != delivery.Fail {
		t.Error("the verdict is", verdict)
	}
	w.Holds(w.Text("price.sh"), kit.Buggy)

	w.Git("checkout", "-q", "-b", "topic")
	w.Commit(kit.Files{"price.sh": kit.Fixed})
	changed(w, review("--base", "main").Ends(0, delivery.Done, 0), "price.sh")
	w.Holds(w.Model.Last("reviewer").Said[0], "+"+kit.Fixed)
	w.Holds(review("--base", "no-such-branch").Exits(2).Err, "no-such-branch")
	started(w, 0, 0, 2, 0)
}

func TestExecIsJudgedByItsChecksAndNeverDone(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	agent := func(move script.Move, flags ...string) kit.Outcome {
		w.Plays("agent", move, script.Say("It is in price.sh."))
		return w.Pawl(append([]string{"exec", "--model", "openai-chat/agent", "--check", "bash test.sh", "Look"}, flags...)...)
	}
	if out := agent(script.Bash("cat price.sh")).Exits(0).Out; out != "It is in price.sh.\n" {
		t.Errorf("stdout is %q", out)
	}
	agent(kit.Touch(), "--json").Ends(3, delivery.NeedsHuman, 0)
	if answer := agent(kit.Fix(), "--json").Ends(0, delivery.Answered, 0).Result().Answer; answer != "It is in price.sh." {
		t.Errorf("the answer is %q", answer)
	}
	started(w, 0, 0, 0, 0)
}

func TestCagePassesOnOutputAndExitCode(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Pawl("cage", "--", "true").Exits(0)
	if status := w.Git("status", "--porcelain", "--ignored"); status != "" {
		t.Errorf("pawl left %q", status)
	}
	cmd := w.Command("cage", "--", "bash", "-c", "cat; echo warning >&2; echo x > made.txt; echo x > $0/out; exit 7", w.Outside)
	cmd.Stdin = strings.NewReader("piped\n")
	run := w.Launch(cmd).Finish().Exits(7)
	if w.Holds(run.Err, "warning", "changed made.txt"); run.Out != "piped\n" || w.Text(filepath.Join(w.Outside, "out")) != "" {
		t.Errorf("stdout is %q, or it wrote outside", run.Out)
	}
	w.Pawl("undo").Exits(0)
	w.Lacks(w.Git("status", "--porcelain"), "made.txt")
	w.Holds(w.Pawl("cage", "--", "no-such-program").Exits(4).Err, "no-such-program")
}

func TestDemoNeedsNoKey(t *testing.T) {
	t.Parallel()
	w := kit.Empty(t)
	w.Env = append(slices.DeleteFunc(w.Env, func(v string) bool { return strings.HasPrefix(v, "OPENAI_") }), "TMPDIR="+w.Outside)
	run := w.Pawl("demo", "--json").Ends(0, delivery.Done, 1)
	w.Holds(run.Err, "scripted")
	w.Holds(run.File("handoff-1.md"), "All tests pass.")
	w.Holds(run.File("review-1.json"), `"verdict": "fail"`, "instead of satisfied")
}

func TestRunsCanBeLookedAt(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Holds(w.Pawl("show").Exits(2).Err, "no such run")
	w.Put("README.md", "# The user's edit\n")
	run := w.Deliver(kit.Brief).Exits(0)
	result := run.Result()

	w.Holds(w.Pawl("ls").Exits(0).Out, string(result.Run), "done", kit.Task)
	if elsewhere := w.Pawl("ls", "--json", "-C", w.Outside).Exits(0); elsewhere.Out != "" {
		t.Error("another workspace lists", elsewhere.Out)
	}
	w.Must(os.RemoveAll(result.Dir))
	if shown := w.Pawl("show", "--json", "round-half").Exits(0); !strings.HasSuffix(run.Out, shown.Out) || shown.File("summary.md") == "" {
		t.Errorf("show gives %s, and must write the directory again", shown.Out)
	}
	w.Holds(w.Pawl("show").Exits(0).Out, "AC1", "V1", "Done")
	w.Holds(w.Pawl("log").Exits(0).Out, "calls bash sed -i", "reviewer/2")
	w.Holds(w.Pawl("version").Exits(0).Out, "pawl ")
	for i, e := range kit.Rows[event.Event](w.Pawl("log", "--json", "-f").Exits(0)) {
		if e.Topic == "" || e.Sender == "" || e.Correlation != result.Run || e.Cause >= e.ID {
			t.Errorf("event %d is %+v", i, e)
		}
	}

	revert := exec.Command("git", "apply", "-R")
	revert.Dir, revert.Stdin = w.Repo, strings.NewReader(w.Pawl("diff").Exits(0).Out)
	w.Must(revert.Run())
	if status := w.Git("status", "--porcelain"); status != " M README.md\n" {
		t.Errorf("without the run's diff, %q is left", status)
	}
}

func TestTheTaskCanComeFromStdinOrAFile(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("agent", script.Say("Yes."))
	cmd := w.Command("exec", "--model", "openai-chat/agent", "-")
	cmd.Stdin = strings.NewReader("From the pipe")
	w.Launch(cmd).Finish().Exits(0)
	w.Pawl("exec", "--model", "openai-chat/agent", "--file", w.Put(filepath.Join(w.Outside, "task.md"), "From the file")).Exits(0)
	w.Holds(w.Saw("agent"), "From the pipe", "From the file")
}

func TestBadInputIsRefusedBeforeAnyModelCall(t *testing.T) {
	t.Parallel()
	const config = "../home/.config/pawl/config.toml"
	for name, c := range map[string]struct {
		files       kit.Files
		brief, says string
		flags       []string
	}{
		"a misspelt setting":         {files: kit.Files{"pawl.toml": "[limits]\nstpes = 3\n"}, says: "pawl.toml:2"},
		"broken TOML":                {files: kit.Files{config: "\nmodel = \"a/b\",\n"}, says: "config.toml:2"},
		"a project's own grant":      {files: kit.Files{"pawl.toml": "allow = [\"net=example.com\"]\n"}, says: "pawl.toml:1"},
		"an unknown key of a brief":  {brief: kit.Brief + "requierd = false\n", says: "brief.toml:11"},
		"a criterion with no check":  {brief: kit.Brief + "[[criteria]]\nid = \"AC2\"\ntext = \"More.\"\n", says: "AC2"},
		"a brief that is not there":  {flags: []string{"--brief", "nowhere.toml"}, says: "nowhere.toml"},
		"an unknown flag":            {flags: []string{"--fast"}, says: "--fast"},
		"an unknown role":            {flags: []string{"--role", "boss=openai/x"}, says: "boss"},
		"an unknown provider":        {flags: []string{"--role", "fixer=acme/x"}, says: "acme"},
		"an unknown grant":           {flags: []string{"--allow", "everything"}, says: "everything"},
		"a grant of a missing path":  {flags: []string{"--allow", "write=../nowhere"}, says: "nowhere"},
		"no steps":                   {flags: []string{"--max-steps", "0"}, says: "--max-steps"},
		"a budget without a price":   {flags: []string{"--max-cost", "1"}, says: "no known price"},
		"a blank check":              {flags: []string{"--check", " "}, says: "--check"},
		"a secret in a check":        {flags: []string{"--check", "probe " + kit.Key}, says: "holds a secret"},
		"two tasks":                  {flags: []string{"--file", "README.md"}, says: "not both"},
		"a workspace that is a file": {flags: []string{"-C", "README.md"}, says: "no folder"},
		"the home folder":            {flags: []string{"-C", "../home"}, says: "no role may write"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := kit.Empty(t)
			w.Put("README.md", "")
			for name, content := range c.files {
				w.Put(name, content)
			}
			run := w.Deliver(c.brief, c.flags...).Exits(2)
			w.Holds(run.Err, c.says)
			if w.Lacks(run.Err, kit.Key); w.Saw("") != "" || w.Pawl("ls", "--all", "--json").Exits(0).Out != "" {
				t.Error("a model was called, or a run was left behind")
			}
		})
	}
}

func TestWithoutAKeyPawlSaysWhatToSet(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Env = slices.DeleteFunc(w.Env, func(v string) bool { return strings.HasPrefix(v, "OPENAI_") })
	w.Holds(w.Pawl("run", kit.Task).Exits(2).Err, "ANTHROPIC_API_KEY")
}
