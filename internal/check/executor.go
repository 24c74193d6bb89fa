package check

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"
	"time"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/runner"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// maxOutput is how much of a check's output is kept, as head and tail.
const maxOutput = 4 << 20

// kitFolder holds the runners' kit in a view's temporary folder. Each view has its
// own, so that nothing that ran earlier can have switched a hook off.
const kitFolder = "pawl-kit"

// An executor runs commands on trees, each in a view. A view in which the setup
// commands have run is kept until close; any other serves one command.
type executor struct {
	*Checker
	setup      []string
	hidden     func() workspace.Patch // takes back what the run did outside its diff
	setUp      map[tree.Hash]*view    // the kept views, by source
	ahead      map[Tree]pendingView
	background background
	use        liveUse // of the check in hand
	// onStart, unless nil, is called once, as the next command starts.
	onStart func()
}

// A view is a cage on one tree, with the runners' kit in it.
type view struct {
	*gate.Cage
	tree Tree
	used int // commands so far
}

func (c *Checker) newExecutor(setup []string) *executor {
	return &executor{Checker: c, setup: setup, hidden: sync.OnceValue(c.workspace.Hidden), setUp: map[tree.Hash]*view{}, ahead: map[Tree]pendingView{}}
}

func (e *executor) close() (err error) {
	e.background.stop()
	for _, v := range e.setUp {
		err = errors.Join(err, v.close())
	}
	return errors.Join(err, e.closeUntaken())
}

func (v *view) close() error {
	if v.tree == Baseline { // Only the user's own code has run in it.
		return v.CloseWarm()
	}
	return v.Close()
}

// A planter adds canaries to a tree, and reports whether it found a place.
type planter func(fs.FS) (runner.Canary, bool)

// run tries r's command on the workspace with patch laid over it. plant may be
// nil; if it finds no place, the trial is nil.
func (e *executor) run(ctx context.Context, r Receipt, patch workspace.Patch, plant planter) (_ *trial, err error) {
	v := e.setUp[r.Source]
	if v == nil || plant != nil {
		if v, err = e.takeView(ctx, r, patch); err != nil {
			return nil, err
		}
		defer func() {
			if e.setUp[r.Source] != v {
				err = errors.Join(err, v.close())
			}
		}()
		for _, step := range e.setup {
			if t, err := e.execute(ctx, v, r, step, nil); err != nil || t.Failed() {
				t.Setup = e.gate.Secrets.String(step)
				return t, err
			}
		}
		if len(e.setup) > 0 && plant == nil {
			e.setUp[r.Source] = v
		}
	}
	var canary runner.Canary
	if plant != nil {
		var found bool
		canary, found = plant(v.View().FS())
		if !found {
			return nil, nil
		}
		if err := put(v.View(), ".", canary.Files); err != nil {
			return nil, err
		}
	}
	t, err := e.runAndRead(ctx, v, r)
	t.canary = canary
	return t, err
}

// openView opens a view of the workspace without what the diff hides, and with
// patch.
func (e *executor) openView(ctx context.Context, name Tree, patch workspace.Patch) (*view, error) {
	if err := e.thread.Record(); err != nil { // A graft's content is only staged.
		return nil, err
	}
	cage, err := e.workspace.View(ctx, e.thread, e.hidden(), patch)
	if err != nil {
		return nil, err
	}
	e.gate.Expect() // Another tree follows, or a role.
	temp, inside := cage.Temp()
	if strings.ContainsAny(inside, " :") { // Runners split the variables that name their hooks there.
		return nil, errors.Join(&event.BlockedError{
			Missing: "test runners cannot load pawl's hooks from " + inside + ", which holds a space or a colon",
			Remedy:  "set PAWL_HOME to a folder whose path has neither, and start again",
		}, cage.Close())
	}
	if err := put(temp, kitFolder, runner.Kit()); err != nil {
		return nil, errors.Join(err, cage.Close())
	}
	return &view{Cage: cage, tree: name}, nil
}

func put(folder gate.Folder, dir string, files []runner.File) error {
	for _, f := range files {
		mode := fs.FileMode(0o644)
		if f.Executable {
			mode = 0o755
		}
		if err := folder.Put(tree.Path(path.Join(dir, string(f.Path))), mode, f.Content); err != nil {
			return fmt.Errorf("prepare a check: %w", err)
		}
	}
	return nil
}

// runAndRead runs r's command with the runners reporting, and reads their reports.
func (e *executor) runAndRead(ctx context.Context, v *view, r Receipt) (*trial, error) {
	v.used++
	temp, inside := v.Temp()
	reports := fmt.Sprintf("pawl-reports-%x-%d", time.Now().UnixNano(), v.used)
	if err := temp.Put(tree.Path(reports), fs.ModeDir|0o755, nil); err != nil {
		return &trial{}, err
	}
	if len(e.use.Visit) == 0 {
		r.Route = runner.Follow(r.Command, v.View().FS())
	}
	for i, program := range r.Programs {
		r.Programs[i] = e.gate.Secrets.String(program)
	}
	if e.onStart != nil {
		e.onStart()
		e.onStart = nil
	}
	began := time.Now()
	t, err := e.runWithServices(ctx, v, r, runner.Env(path.Join(inside, kitFolder), path.Join(inside, reports), gate.Getenv(v.Env())))
	if err != nil {
		return t, err
	}
	v.StopAll() // Nothing may write while the reports are read, or serve the next check.
	folder, _ := fs.Sub(temp.FS(), reports)
	report := runner.Read(runner.Sources{Output: bytes.NewReader(t.output), Reports: folder, Workspace: v.View().FS(), Dir: v.Dir(), Since: began})
	for i, test := range report.Tests {
		report.Tests[i].ID, report.Tests[i].Message = e.gate.Secrets.String(test.ID), e.gate.Secrets.String(test.Message)
	}
	t.Runners, t.Tally = report.Runners, tally(report)
	return newTrial(t.Receipt, report, t.output), nil
}

// execute runs one command in a view, and reads no test report.
func (e *executor) execute(ctx context.Context, v *view, r Receipt, command string, env []string) (*trial, error) {
	output := gate.NewOutput(maxOutput)
	exit, err := v.Run(ctx, gate.Command{Argv: shell(command), Env: env, Stdout: output, Timeout: e.gate.Limits.CheckTimeout})
	r.Exit, r.Elsewhere = exit, v.Dir() != e.gate.Workspace
	t := &trial{Receipt: r, output: output.Take()}
	t.Missing, _ = runner.Missing(command, exit.Code, string(t.output))
	return t, err
}
