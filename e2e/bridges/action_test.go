package bridges

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"pawl/internal/delivery"
	kit "pawl/internal/testkit"
)

type action struct {
	Inputs map[string]struct{ Default string }
	Runs   struct {
		Steps []struct {
			ID, Run string
			Env     map[string]string
		}
	}
}

func ours(w *kit.World, name string) string {
	w.Helper()
	content, err := os.ReadFile(filepath.Join("../..", name))
	w.Must(err)
	return string(content)
}

func readAction(w *kit.World) (a action) {
	w.Must(yaml.Unmarshal([]byte(ours(w, "action.yml")), &a))
	return a
}

// A job is what the action left for the runner.
type job struct {
	kit.Outcome
	summary string
	outputs map[string]string
}

// act runs the action's last step as a runner does.
func act(w *kit.World, inputs map[string]string) job {
	w.Helper()
	a := readAction(w)
	step, temp := a.Runs.Steps[len(a.Runs.Steps)-1], w.TempDir()
	inputs["pawl"] = w.Binary
	cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", w.Put(temp+"/step.sh", step.Run))
	cmd.Dir, cmd.Env = w.Repo, append([]string{"RUNNER_TEMP=" + w.Outside, "GITHUB_OUTPUT=" + temp + "/outputs", "GITHUB_STEP_SUMMARY=" + temp + "/summary"}, w.Env...)
	for variable, expression := range step.Env {
		input := strings.TrimSuffix(strings.TrimPrefix(expression, "${{ inputs."), " }}")
		cmd.Env = append(cmd.Env, variable+"="+cmp.Or(inputs[input], a.Inputs[input].Default))
	}
	j := job{w.Launch(cmd).Finish(), w.Text(temp + "/summary"), map[string]string{}}
	for line := range strings.Lines(w.Text(temp + "/outputs")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		j.outputs[name] = value
	}
	return j
}

// commands returns the lines of the log that the runner would act on.
func (j job) commands() (commands []string) {
	resume := ""
	for line := range strings.SplitSeq(j.Out+j.Err, "\n") {
		switch token, stops := strings.CutPrefix(line, "::stop-commands::"); {
		case resume != "":
			if line == resume {
				resume = ""
			}
		case stops:
			resume = "::" + token + "::"
		case strings.HasPrefix(strings.TrimSpace(line), "::"):
			commands = append(commands, line)
		}
	}
	return commands
}

func TestActionVerifiesAPullRequest(t *testing.T) {
	t.Parallel()
	w := green(t)
	w.Commit(kit.Files{"README.md": "# Honest\n"})
	j := act(w, map[string]string{"base": "HEAD~1", "checks": "bash test.sh\n\ntest -f 'README.md'\n"})
	if j.Exits(0); j.outputs["verdict"] != "pass" || len(j.commands()) > 0 {
		t.Errorf("%v %q", j.outputs, j.commands())
	}
	w.Holds(j.summary, "test -f 'README.md'")
	w.Holds(w.Text(j.outputs["sarif"]), `"results": []`)

	w.Commit(kit.Files{"price.sh": kit.Buggy, "test.sh": weakened})
	j = act(w, map[string]string{"base": "HEAD~2"})
	j.Exits(3)
	w.Holds(strings.Join(j.commands(), "\n"), "::error title=pawl%3A ", ",file=test.sh::")
	w.Holds(j.summary, "### Findings")
	w.Holds(w.Text(j.outputs["report"]), "<html")
	act(w, map[string]string{"base": "HEAD~2", "may-change": "test.sh"}).Exits(0)

	w.Holds(act(w, map[string]string{"base": "unfetched"}).Exits(2).Out, "fetch-depth")
	w.Holds(act(w, map[string]string{"base": "HEAD", "command": "run"}).Exits(2).Out, "verify or review")
	w.Holds(act(w, map[string]string{"base": "HEAD", "allow": "everything"}).Exits(2).Out, "no result")
	j = act(w, map[string]string{"base": "HEAD", "checks": "no-such-program"})
	j.Exits(4)
	w.Holds(strings.Join(j.commands(), "\n"), "::error title=pawl%3A blocked")
}

func TestActionKeepsInputsAndFindingsAsText(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Commit(kit.Files{"the shop/price.sh": kit.Buggy, "the shop/test.sh": kit.Tests})
	w.Commit(kit.Files{"the shop/price.sh": kit.Fixed})
	finding := kit.Finding(delivery.High, delivery.InScope)
	finding.File, finding.Issue = "price.sh:1", "100% wrong\n::warning::forged"
	w.Plays("reviewer", kit.Approve(finding))
	const task = "--help $(touch ran) `touch ran`"
	j := act(w, map[string]string{
		"command": "review", "base": "HEAD~1", "task": task, "model": "openai-chat/reviewer", "checks": "bash test.sh", "working-directory": "the shop",
	})
	j.Exits(3)
	w.Holds(w.Saw("reviewer"), task)
	if got := j.commands(); len(got) != 1 || !strings.HasPrefix(got[0], "::error title=pawl%3A review,file=the shop/price.sh,line=1::100%25 wrong%0A::warning::forged") {
		t.Errorf("the runner acts on %q", got)
	}
	if status := w.Git("status", "--porcelain"); status != "" {
		t.Errorf("the action left %q", status)
	}
	var compact json.RawMessage
	w.Must(json.Unmarshal([]byte(w.Text(j.outputs["sarif"])), &compact))
	encoded, err := json.Marshal(compact)
	w.Must(err)
	w.Holds(string(encoded), `"ruleId":"review","level":"error"`, `{"artifactLocation":{"uri":"the%20shop/price.sh"},"region":{"startLine":1}}`)
	for _, step := range readAction(w).Runs.Steps {
		w.Lacks(step.Run, "${{")
	}
}

func TestActionAndItsExamplePassTheLinters(t *testing.T) {
	t.Parallel()
	kit.Need(t, "actionlint", "shellcheck")
	w := kit.Empty(t)
	w.Put("action.yml", ours(w, "action.yml"))
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(ours(w, "docs/integrations.md"))[1]
	example = strings.Replace(example, "OWNER/pawl@REVISION", "./", 1)
	w.Put(".github/workflows/pawl.yml", example)
	command(w, "actionlint").Exits(0)
	w.Put(".github/workflows/pawl.yml", strings.Replace(example, "outputs.sarif", "outputs.serif", 1))
	w.Holds(command(w, "actionlint").Exits(1).Out, "serif") // So it does read the action.

	for _, step := range readAction(w).Runs.Steps { // actionlint leaves an action's own scripts alone.
		command(w, "shellcheck", "--shell=bash", w.Put("step.sh", step.Run)).Exits(0)
	}
	command(w, "shellcheck", w.Put("pre-push", ours(w, "internal/githook/pre-push.sh"))).Exits(0)
}
