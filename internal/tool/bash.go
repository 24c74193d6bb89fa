package tool

import (
	"context"
	"fmt"
	"strings"
	"time"

	"pawl/internal/brief"
	"pawl/internal/gate"
	"pawl/internal/text"
	"pawl/internal/tree"
)

type bashArgs struct {
	Command    string  `json:"command"`
	Timeout    float64 `json:"timeout,omitempty" jsonschema:"Seconds"`
	Background bool    `json:"background,omitempty" jsonschema:"Return at once with a job id, as for a server"`
}

func (k *Kit) bash(ctx context.Context, args bashArgs) (Result, error) {
	if len(args.Command) > brief.MaxCommand || strings.ContainsRune(args.Command, 0) {
		return Refusef("The command is over %s or holds a NUL byte. Write it to a file, and run that.", text.Bytes(brief.MaxCommand)), nil
	}
	output := k.desk.Output(k.room())
	cmd := gate.Command{Argv: gate.Bash(args.Command), Stdout: output, Timeout: k.timeout(args)}
	if args.Background {
		return k.act(ctx, func() (Result, error) { return k.start(args.Command, cmd, output) })
	}
	return k.act(ctx, func() (Result, error) {
		exit, err := k.desk.Run(ctx, cmd)
		if err != nil && exit.Took == 0 { // It never started.
			return Result{}, err
		}
		return Result{Text: k.ending(output, exit), Marks: k.marks(args.Command, exit)}, err
	})
}

func (k *Kit) timeout(args bashArgs) time.Duration {
	switch limits := k.gate.Limits; {
	case args.Timeout > 0:
		return max(time.Duration(min(args.Timeout, limits.MaxCommandTimeout.Seconds())*float64(time.Second)), time.Millisecond)
	case args.Background:
		return limits.StintTime * time.Duration(limits.Stints)
	default:
		return limits.CommandTimeout
	}
}

func (k *Kit) shownOutput(output *gate.Output) string {
	shown := text.Clip(text.Plain(string(output.Take())), k.room()+300)
	if shown != "" && !strings.HasSuffix(shown, "\n") {
		shown += "\n"
	}
	return shown
}

// ending returns a command's output, how it ended and what the cage refused.
func (k *Kit) ending(output *gate.Output, exit gate.Exit) string {
	shown := k.shownOutput(output)
	ending := fmt.Sprintf("[exit %d]", exit.Code)
	if exit.Stopped != "" {
		ending = fmt.Sprintf("[stopped because %s]", exit.Stopped)
	}
	for _, host := range exit.Denied {
		ending += fmt.Sprintf("\n[pawl: the network is closed, and refused %s. Only the user can open it, with --allow net=%[1]s]", text.Line(host, 100))
	}
	if exit.Code != 0 && strings.Contains(shown, "Read-only file system") {
		ending += "\n[pawl: only the workspace, without .git, and $TMPDIR are writable. The user can add a path with --allow write=PATH]"
	}
	return shown + ending
}

// marks names the files that a command mentions, and its result if that differs
// from the last: both show a role that reads by shell to be getting somewhere.
func (k *Kit) marks(command string, exit gate.Exit) (marks []string) {
	id := tree.Sum([]byte(command))
	if last, ran := k.exits[id]; ran && last != exit.Code {
		marks = append(marks, fmt.Sprint("exit ", exit.Code, " ", id.Short()))
	}
	k.exits[id] = exit.Code
	for word := range strings.FieldsFuncSeq(command[:min(len(command), 1024)], func(r rune) bool { return strings.ContainsRune(" \t\n;|&<>()'\"=:", r) }) {
		if path, ok := k.inside(k.locate(word)); ok && k.workspace.Holds(path) {
			marks = append(marks, "file "+string(path))
		}
	}
	return marks
}
