package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"pawl/internal/event"
	"pawl/internal/journal"
	kit "pawl/internal/testkit"
	"pawl/internal/text"
)

// sourcePath spreads files over three levels of folders, twenty to a folder.
func sourcePath(top string, i int) string {
	return fmt.Sprintf("%s/p%d/m%d/f%d.js", top, i/1000, i/20%50, i)
}

// source returns lines that no other file or version has.
func source(file, version, lines int) string {
	var content strings.Builder
	for line := range lines {
		fmt.Fprintf(&content, "export const value%d_%d = scale(%d, %d);\n", file, line, line, version)
	}
	return content.String()
}

// plant makes the present tree: the project of testkit and so many more files,
// committed and packed as in a fresh clone.
func (r *rig) plant(input string, files, lines int) (err error) {
	if r.repo, err = os.MkdirTemp(r.root, "repo-"); err != nil {
		return err
	}
	r.input = input
	cmd := exec.CommandContext(r.ctx, "bash", "-c", "git init -q -b main && git fast-import --quiet && git reset -q --hard")
	cmd.Dir, cmd.Env = r.repo, r.env
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		defer pipe.Close()
		stream := bufio.NewWriter(pipe)
		add := func(name, content string) {
			fmt.Fprintf(stream, "M 100644 inline %s\ndata %d\n%s\n", name, len(content), content)
		}
		fmt.Fprint(stream, "commit refs/heads/main\ncommitter Bench <bench@example.invalid> 1700000000 +0000\ndata 5\nInput\n")
		add("price.sh", kit.Buggy)
		add("test.sh", kit.Tests)
		add(".gitignore", "node_modules/\n")
		for i := range files {
			add(sourcePath("src", i), source(i, 0, lines))
		}
		_ = stream.Flush() // git says why it stopped reading.
	}()
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("make the tree: %w: %s", err, output)
	}
	return nil
}

// transplant makes the present tree: a copy of the repository in dir, with the
// project of testkit committed at its top.
func (r *rig) transplant(dir string) (err error) {
	if info, err := os.Lstat(filepath.Join(dir, ".git")); err != nil || !info.IsDir() {
		return fmt.Errorf("--repo %s has no .git folder of its own; name the top of a clone", dir)
	}
	if r.repo, err = os.MkdirTemp(r.root, "repo-"); err != nil {
		return err
	}
	const script = `cp -a -- "$1/." "$0"; cd "$0"; rm -f price.sh test.sh; printf %s "$2" >price.sh; printf %s "$3" >test.sh
		git() { command git -c core.hooksPath=/dev/null -c gc.auto=0 -c user.name=Bench -c user.email=bench@example.invalid "$@"; }
		git add -f price.sh test.sh; git commit -qm Input; git ls-files -z`
	cmd := exec.CommandContext(r.ctx, "bash", "-ec", script, r.repo, dir, kit.Buggy, kit.Tests)
	var complaint strings.Builder
	cmd.Env, cmd.Stderr = r.env, &complaint
	files, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("copy %s: %w: %s", dir, err, &complaint)
	}
	r.input = filepath.Base(dir) + ", " + text.Count(bytes.Count(files, []byte{0}), "file")
	return nil
}

// relapse puts the bug back, in a form that no receipt has been made for.
func (r *rig) relapse() error {
	r.edits++
	return put(filepath.Join(r.repo, "price.sh"), fmt.Sprintf("%s# %d\n", kit.Buggy, r.edits))
}

// A copied is an event of one run as the first fact of another.
type copied struct{ of event.Event }

func (c copied) Topic() event.Topic           { return c.of.Topic }
func (c copied) MarshalJSON() ([]byte, error) { return json.Marshal(c.of.Payload) }

// multiply copies the journal's only run until there are at least so many
// events, and returns the number of runs.
func (r *rig) multiply(events int) (runs int, err error) {
	j, err := journal.OpenTransient(r.state)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, j.Close()) }()
	originals, err := j.Runs()
	if err != nil {
		return 0, err
	}
	var original []event.Event
	for e, err := range j.Events(journal.Query{Run: originals[0].ID}) {
		if err != nil {
			return 0, err
		}
		original = append(original, e)
	}
	for runs = 1; runs*len(original) < events; runs++ {
		run := journal.Run{ID: event.RunID(fmt.Sprint(originals[0].ID, "-copy", runs)), Workspace: originals[0].Workspace}
		if err := errors.Join(r.ctx.Err(), copyRun(j, run, original)); err != nil {
			return 0, err
		}
	}
	return runs, nil
}

func copyRun(j *journal.Journal, run journal.Run, events []event.Event) error {
	claim, err := j.Begin(run, copied{events[0]})
	if err != nil {
		return err
	}
	defer claim.Release()
	var batch []event.Message
	for i := 1; i < len(events); i++ {
		e := events[i]
		if batch = append(batch, event.Message{Topic: e.Topic, Payload: e.Payload}); i+1 < len(events) && events[i+1].Sender == e.Sender {
			continue
		}
		if _, err := claim.Thread(e.Sender).Send(batch[0], batch[1:]...); err != nil {
			return err
		}
		batch = nil
	}
	return nil
}
