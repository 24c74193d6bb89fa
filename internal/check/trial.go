package check

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"
	"time"

	"pawl/internal/gate"
	"pawl/internal/runner"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// maxOutput is how much of a check's output is kept, as head and tail.
const maxOutput = 4 << 20

// kitLink leads from a view's temporary folder to the runners' kit, whose own path
// may hold a space or a colon.
const kitLink = "pawl-kit"

// A trial is a receipt with what it names.
type trial struct {
	Receipt
	report runner.Report
	output []byte
	canary runner.Canary
	tests  map[string]runner.Test
}

func newTrial(r Receipt, report runner.Report, output []byte) *trial {
	t := &trial{Receipt: r, report: report, output: output, tests: make(map[string]runner.Test, len(report.Tests))}
	for _, test := range report.Tests {
		t.tests[test.ID] = test
	}
	return t
}

// read reports whether a known runner took part.
func (t *trial) read() bool { return len(t.Runners) > 0 }

// whole reports whether the command ran to its own end.
func (t *trial) whole() bool { return t.Setup == "" && t.Stopped == "" && !t.report.Unfinished }

// passes reports whether nothing failed but the known failures.
func (t *trial) passes(known []string) bool {
	return t.whole() && len(t.report.Unexcused(known)) == 0 && (t.Code == 0 || t.Tally.Failed > 0)
}

// built reports whether the tests could be loaded and run, except those that
// cannot on the final source either.
func (t *trial) built(final *trial) bool {
	return t.Setup == "" && t.Tally.Passed+t.Tally.Failed > 0 &&
		!slices.ContainsFunc(t.report.Tests, func(test runner.Test) bool { return test.Broken && !final.tests[test.ID].Broken })
}

// sound reports whether the result is owed to the source alone. Any other
// failure may be the machine's, and may have been mended since.
func (t *trial) sound() bool {
	return t.whole() && len(t.Denied) == 0 && t.Missing == "" && t.Blocker == "" &&
		(t.Code == 0 || slices.ContainsFunc(t.report.Unexcused(nil), func(test runner.Test) bool { return !test.Broken }))
}

// A bench runs commands on trees. Trees that need setting up are kept until it
// closes; any other serves one command.
type bench struct {
	*Checker
	setup  []string
	hidden func() workspace.Patch
	ready  map[tree.Hash]*view
	ahead  map[Tree]opening
	crew   crew
	use    use // of the check in hand
	// meanwhile, unless nil, is called as the next command starts.
	meanwhile func()
}

// A view is a cage on one tree, with the runners' kit in it.
type view struct {
	*gate.Cage
	tree Tree
	used int
}

func (c *Checker) bench(setup []string) *bench {
	return &bench{Checker: c, setup: setup, hidden: sync.OnceValue(c.workspace.Hidden), ready: map[tree.Hash]*view{}, ahead: map[Tree]opening{}}
}

func (b *bench) close() (err error) {
	b.crew.dismiss()
	for _, v := range b.ready {
		err = errors.Join(err, v.close())
	}
	return errors.Join(err, b.abandon())
}

func (v *view) close() error {
	if v.tree == Baseline { // Only the user's own code has run in it.
		return v.CloseWarm()
	}
	return v.Close()
}

// A planter adds canaries to a tree, and reports whether it found a place.
type planter func(fs.FS) (runner.Canary, bool)

// run tries command on the workspace with patch laid over it. It returns nil if
// plant finds no place.
func (b *bench) run(ctx context.Context, r Receipt, patch workspace.Patch, plant planter) (_ *trial, err error) {
	v := b.ready[r.Source]
	if v == nil || plant != nil {
		if v, err = b.take(ctx, r, patch); err != nil {
			return nil, err
		}
		defer func() {
			if b.ready[r.Source] != v {
				err = errors.Join(err, v.close())
			}
		}()
		for _, step := range b.setup {
			if t, err := b.execute(ctx, v, r, step, nil); err != nil || t.Failed() {
				t.Setup = b.gate.Secrets.String(step)
				return t, err
			}
		}
		if len(b.setup) > 0 && plant == nil {
			b.ready[r.Source] = v
		}
	}
	var canary runner.Canary
	if plant != nil {
		var found bool
		if canary, found = plant(v.View().FS()); !found {
			return nil, nil
		}
		for _, f := range files(canary.Files) {
			if err := v.View().Put(f.Path, f.Mode, f.Content); err != nil {
				return nil, fmt.Errorf("plant a canary: %w", err)
			}
		}
	}
	t, err := b.observe(ctx, v, r)
	t.canary = canary
	return t, err
}

func (b *bench) open(ctx context.Context, name Tree, patch workspace.Patch) (*view, error) {
	if err := b.thread.Record(); err != nil { // A graft's content is only staged.
		return nil, err
	}
	kit, err := b.kit()
	if err != nil {
		return nil, fmt.Errorf("prepare a check: %w", err)
	}
	cage, err := b.workspace.View(ctx, b.thread, b.hidden(), patch)
	if err != nil {
		return nil, err
	}
	temp, _ := cage.Temp()
	if err := temp.Put(kitLink, fs.ModeSymlink, []byte(kit)); err != nil {
		return nil, errors.Join(err, cage.Close())
	}
	return &view{Cage: cage, tree: name}, nil
}

func files(from []runner.File) (to []gate.File) {
	for _, f := range from {
		mode := fs.FileMode(0o644)
		if f.Executable {
			mode = 0o755
		}
		to = append(to, gate.File{Path: f.Path, Mode: mode, Content: f.Content})
	}
	return to
}

// observe runs r's command with the runners reporting, and reads their reports.
func (b *bench) observe(ctx context.Context, v *view, r Receipt) (*trial, error) {
	v.used++
	temp, inside := v.Temp()
	reports := fmt.Sprintf("pawl-reports-%x-%d", time.Now().UnixNano(), v.used)
	if err := temp.Put(tree.Path(reports), fs.ModeDir|0o755, nil); err != nil {
		return &trial{}, err
	}
	if len(b.use.Visit) == 0 {
		r.Route = runner.Follow(r.Command, v.View().FS())
	}
	for i, program := range r.Programs {
		r.Programs[i] = b.gate.Secrets.String(program)
	}
	if b.meanwhile != nil {
		b.meanwhile()
		b.meanwhile = nil
	}
	began := time.Now()
	t, err := b.serve(ctx, v, r, runner.Env(path.Join(inside, kitLink), path.Join(inside, reports), v.Env()))
	if err != nil {
		return t, err
	}
	v.StopAll() // Nothing may write while the reports are read, or serve the next check.
	folder, _ := fs.Sub(temp.FS(), reports)
	report := runner.Read(runner.Sources{Output: bytes.NewReader(t.output), Reports: folder, Workspace: v.View().FS(), Dir: v.Dir(), Since: began})
	for i, test := range report.Tests {
		report.Tests[i].ID, report.Tests[i].Message = b.gate.Secrets.String(test.ID), b.gate.Secrets.String(test.Message)
	}
	t.Runners, t.Tally = report.Runners, tally(report)
	return newTrial(t.Receipt, report, t.output), nil
}

func (b *bench) execute(ctx context.Context, v *view, r Receipt, command string, env []string) (*trial, error) {
	output := gate.NewOutput(maxOutput)
	exit, err := v.Run(ctx, gate.Command{Argv: shell(command), Env: env, Stdout: output, Timeout: b.gate.Limits.CheckTimeout})
	r.Exit, r.Elsewhere = exit, v.Dir() != b.gate.Workspace
	t := &trial{Receipt: r, output: output.Take()}
	t.Missing, _ = runner.Missing(command, exit.Code, string(t.output))
	return t, err
}

// keep puts a trial in the journal.
func (c *Checker) keep(t *trial) error {
	report, err := json.Marshal(t.report)
	if err != nil {
		return err
	}
	t.Command, t.Output, t.Report = c.gate.Secrets.String(t.Command), c.thread.Keep(t.output), c.thread.Keep(report)
	return c.thread.Record(t.Receipt)
}

func (c *Checker) load(r Receipt) (*trial, error) {
	output, err := c.thread.Journal().Blob(r.Output)
	if err != nil {
		return nil, err
	}
	report, err := Tests(c.thread.Journal(), r)
	return newTrial(r, report, output), err
}
