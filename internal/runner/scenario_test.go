package runner_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"pawl/internal/runner"
	"pawl/internal/tree"
)

// TestRunners runs real test runners on the projects in testdata. Each archive
// opens with paragraphs: commands, and then what each of them must give.
//
//	needs PROBE    a command that fails where the runner is not installed
//	$ COMMAND      gives the report that follows
//	= COMMAND      likewise, and prints and exits just as it does without hooks
//	! COMMAND      passes, and gives the outcome that follows once a canary is planted
//
// In a report, "ID | TEXT" wants TEXT in the failure's message.
func TestRunners(t *testing.T) {
	kit := t.TempDir()
	write(t, kit, runner.Kit())
	names, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			t.Parallel()
			for paragraph := range strings.SplitSeq(strings.TrimSpace(string(archive.Comment)), "\n\n") {
				var commands, want []string
				for line := range strings.SplitSeq(paragraph, "\n") {
					switch word, rest, _ := strings.Cut(line, " "); word {
					case "#":
					case "needs":
						if output, err := exec.Command("bash", "-c", rest).CombinedOutput(); err != nil {
							lack(t, "%s: %v\n%s", rest, err, output)
						}
					case "$", "=", "!":
						commands = append(commands, line)
					default:
						want = append(want, line)
					}
				}
				for _, command := range commands {
					// The name is part of the project's path, which a runner's filters match.
					t.Run(tree.Sum([]byte(command)).Short(), func(t *testing.T) {
						t.Parallel()
						t.Log(command)
						newProject(t, kit, archive).try(command[0], command[2:], want)
					})
				}
			}
		})
	}
}

func lack(t *testing.T, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("a runner is missing: "+format, args...)
	}
	t.Skipf("a runner is missing: "+format, args...)
}

func write(t *testing.T, dir string, files []runner.File) {
	t.Helper()
	for _, file := range files {
		name, mode := filepath.Join(dir, string(file.Path)), os.FileMode(0o644)
		if file.Executable {
			mode = 0o755
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, file.Content, mode)); err != nil {
			t.Fatal(err)
		}
	}
}

type project struct {
	*testing.T
	kit, dir string
}

func newProject(t *testing.T, kit string, archive *txtar.Archive) project {
	parent, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	p := project{t, kit, filepath.Join(parent, "my project")}
	for _, file := range archive.Files {
		write(t, p.dir, []runner.File{{Path: tree.Path(file.Name), Content: file.Data}})
	}
	if strings.Contains(string(archive.Comment), "PAWL_TEST_NODE_MODULES") {
		// A folder of links, since the runners keep their caches in node_modules.
		installed, _ := filepath.Glob(filepath.Join(os.Getenv("PAWL_TEST_NODE_MODULES"), "*"))
		err := os.Mkdir(filepath.Join(p.dir, "node_modules"), 0o755)
		for _, name := range installed {
			if base := filepath.Base(name); slices.Contains([]string{".bin", "jest", "vitest", "mocha"}, base) {
				err = errors.Join(err, os.Symlink(name, filepath.Join(p.dir, "node_modules", base)))
			}
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func (p project) try(kind byte, command string, want []string) {
	report, exit, output := p.check(command)
	got := render(report, exit, want)
	switch kind {
	case '=':
		bareExit, bare := p.shell(command, nil)
		varying := regexp.MustCompile(`\d+(\.\d+)? ?m?s\b|\(\d+\)|0x\w+|duration_ms.*`)
		if diff := cmp.Diff(varying.ReplaceAllString(bare, ""), varying.ReplaceAllString(output, "")); diff != "" || exit != bareExit {
			p.Errorf("exit %d without hooks and %d with; output (-without +with):\n%s", bareExit, exit, diff)
		}
	case '!':
		canary, ok := runner.Plant(report, os.DirFS(p.dir), nil, command)
		if exit != 0 || !ok {
			p.Fatalf("no canary was planted after %q\n%s", got, output)
		}
		write(p.T, p.dir, canary.Files)
		report, exit, output = p.check(command)
		got = []string{canary.Judge(report, exit).String()}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		p.Errorf("(-want +got):\n%s\n%s", diff, output)
	}
}

// check runs a command as a check is run.
func (p project) check(command string) (report runner.Report, exit int, output string) {
	reports, since := p.TempDir(), time.Now()
	exit, output = p.shell(command, runner.Env(p.kit, reports, os.Getenv))
	if strings.Contains(output, "Could not transfer artifact") {
		lack(p.T, "Maven cannot download its plugins\n%s", output)
	}
	return runner.Read(runner.Sources{
		Output: strings.NewReader(output), Reports: os.DirFS(reports), Workspace: os.DirFS(p.dir), Dir: p.dir, Since: since,
	}), exit, output
}

func (p project) shell(command string, env []string) (exit int, output string) {
	cmd := exec.CommandContext(p.Context(), "bash", "-o", "pipefail", "-c", command)
	cmd.Dir = p.dir
	cmd.Env = slices.Concat(cmd.Environ(), env)
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		p.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), string(printed)
}

// render writes a report as the archives do. It shows a message as want does, if that is part of it.
func render(report runner.Report, exit int, want []string) []string {
	lines := []string{strings.Join(append([]string{fmt.Sprint("exit ", exit)}, report.Runners...), " ")}
	if report.Unfinished {
		lines[0] += " unfinished"
	}
	for _, test := range report.Tests {
		line := string(test.Status) + " " + test.ID
		if test.Broken {
			line = "broken " + test.ID
		}
		if file := string(test.File); test.ID != file && !strings.HasPrefix(test.ID, file+"::") && file != "" {
			line += " @ " + file
		}
		if test.Message != "" {
			line += " | "
			shown := line + test.Message
			for _, wanted := range want {
				if text, ok := strings.CutPrefix(wanted, line); ok && strings.Contains(test.Message, text) {
					shown = wanted
				}
			}
			line = shown
		}
		lines = append(lines, line)
	}
	return lines
}
