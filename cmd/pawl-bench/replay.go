package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/rundir"
)

// A replay takes real commits through pawl verify.
type replay struct {
	commits    int
	undeclared bool
	json       bool
	keep       string

	scratch, pawl string
}

func replayCommand() *cobra.Command {
	var r replay
	cmd := &cobra.Command{
		Use:   "replay REPO[=CHECK]...",
		Short: "Count how much of a repository's history pawl verify accepts, and at what cost",
		Long: "Verifies each commit against its first parent, in a copy of REPO with its ignored files. CHECK is the test command;\n" +
			"without one, pawl finds it. Where the check fails under pawl it is run again OUTSIDE any cage, and a commit that\n" +
			"fails there too is left out.",
		Example: "  pawl-bench replay ../pflag '../cobra=go test -skip TestFailGen ./...'",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return r.all(cmd.Context(), args, cmd.OutOrStdout())
		},
	}
	cmd.Flags().IntVarP(&r.commits, "commits", "n", 20, "replay the latest `N` commits that change code")
	cmd.Flags().BoolVar(&r.undeclared, "undeclared", false, "give no --may-change at all")
	cmd.Flags().BoolVar(&r.json, "json", false, "print one JSON object for each commit, and no table")
	cmd.Flags().StringVar(&r.keep, "keep", "", "work in the new folder `DIR`, and leave the copies and the runs there")
	return cmd
}

func (r *replay) all(ctx context.Context, projects []string, out io.Writer) (err error) {
	if r.commits < 1 {
		return errors.New("--commits must be at least 1")
	}
	if r.keep == "" {
		r.scratch, err = os.MkdirTemp("", "pawl-replay-")
		defer func() { err = errors.Join(err, os.RemoveAll(r.scratch)) }()
	} else if r.scratch, err = filepath.Abs(r.keep); err == nil {
		err = os.Mkdir(r.scratch, 0o700)
	}
	if err != nil {
		return err
	}
	if r.pawl, err = linkSelf(r.scratch, "pawl"); err != nil {
		return err
	}
	var rows []row
	for _, project := range projects {
		err := r.project(ctx, project, func(next row) error {
			if rows = append(rows, next); r.json {
				return json.NewEncoder(out).Encode(next)
			}
			_, err := fmt.Fprintln(out, next)
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", project, err)
		}
	}
	if r.json {
		return nil
	}
	return summarize(out, rows)
}

func (r *replay) project(ctx context.Context, project string, report func(row) error) error {
	source, command, _ := strings.Cut(project, "=")
	source, err := filepath.Abs(source)
	if err != nil {
		return err
	}
	// In the copy of a linked work tree, git would move the original's HEAD.
	if info, err := os.Stat(filepath.Join(source, ".git")); err != nil || !info.IsDir() {
		return errors.New("this is not the top of a git repository; name a clone")
	}
	commits, err := repository(source).history(ctx, r.commits)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(r.scratch, filepath.Base(source)+"-")
	if err != nil {
		return err
	}
	if output, err := exec.CommandContext(ctx, "cp", "-a", source+"/.", dir).CombinedOutput(); err != nil {
		return fmt.Errorf("copy it: %w: %s", err, output)
	}
	for _, c := range commits {
		if _, err := repository(dir).git(ctx, "checkout", "--quiet", "--force", "--detach", c.id); err != nil {
			return err
		}
		next, err := r.verify(ctx, dir, c, command)
		if next.Project = filepath.Base(source); err == nil {
			err = report(next)
		}
		if err != nil {
			return fmt.Errorf("commit %s: %w", c.id, err)
		}
	}
	return nil
}

// call runs pawl in dir. A verdict other than a pass is no error.
func (r *replay) call(ctx context.Context, dir string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, r.pawl, append(args, "--json")...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "PAWL_HOME="+filepath.Join(r.scratch, "state"))
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if code := cmd.ProcessState.ExitCode(); err != nil && code != 3 && code != 4 {
		return nil, fmt.Errorf("pawl %s: %w: %s", args[0], err, complaint.Bytes())
	}
	return output, nil
}

func (r *replay) verify(ctx context.Context, dir string, c commit, command string) (row, error) {
	next := row{Commit: c.id, Subject: c.subject, Outcome: accepted}
	args := []string{"verify", "--base", c.parent}
	if command != "" {
		args = append(args, "--check", command)
	}
	if !r.undeclared {
		next.MayChange = c.edited
	}
	for _, path := range next.MayChange {
		args = append(args, "--may-change="+string(path))
	}
	began := time.Now()
	output, err := r.call(ctx, dir, args...)
	if next.Took = time.Since(began); err != nil {
		return next, err
	}
	var result struct{ Dir string }
	output = bytes.TrimSpace(output)
	if err := json.Unmarshal(output[bytes.LastIndexByte(output, '\n')+1:], &result); err != nil {
		return next, err
	}
	content, err := os.ReadFile(filepath.Join(result.Dir, rundir.ReceiptName))
	if err != nil {
		return next, err
	}
	receipt, err := rundir.ParseReceipt(rundir.ReceiptName, content)
	if err != nil {
		return next, err
	}
	runs, err := r.runs(ctx, dir, receipt.Run)
	if next.count(runs); err != nil || receipt.Verdict == delivery.Pass {
		return next, err
	}
	next.Outcome, next.Reason = refused, receipt.Reason
	for _, run := range runs {
		if run.Tree == check.Final && run.Failed() && !passesUncaged(ctx, dir, run.Command) {
			next.Outcome = failing
		}
	}
	return next, ctx.Err()
}

// runs returns the receipts of the commands that a run really ran.
func (r *replay) runs(ctx context.Context, dir string, run event.RunID) (runs []check.Receipt, err error) {
	log, err := r.call(ctx, dir, "log", string(run))
	for line := range bytes.Lines(log) {
		var e struct {
			Topic   event.Topic
			Payload json.RawMessage
		}
		var receipt check.Receipt
		if err = cmp.Or(err, json.Unmarshal(line, &e)); e.Topic == receipt.Topic() {
			err = cmp.Or(err, json.Unmarshal(e.Payload, &receipt))
			runs = append(runs, receipt)
		}
	}
	return slices.DeleteFunc(runs, func(r check.Receipt) bool { return r.Recalled }), err
}

// passesUncaged tells a commit whose own tests fail from one that pawl made fail.
func passesUncaged(ctx context.Context, dir, command string) bool {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-c", command)
	cmd.Dir = dir
	return cmd.Run() == nil
}
