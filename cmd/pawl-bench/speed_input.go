package main

import (
	"bufio"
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
