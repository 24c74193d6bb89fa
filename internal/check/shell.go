package check

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pawl/internal/gate"
)

// A pipeline under pipefail has two traps. `producer | head -1` fails although
// nothing went wrong, and `tests | head -1` would end the tests before they
// could fail. So a stage that has read enough lets its producer run on for a
// while, and a producer that still meets a closed pipe is forgiven.
const (
	forgive = `[ $s = 141 ] && s=0; ` // 141 is death by SIGPIPE
	drain   = `timeout 2 head -c 67108864 >/dev/null 2>&1; `
)

// shell returns the arguments that run a check's command.
func shell(command string) []string {
	return gate.Pipefail(guardPipes(command))
}

// guardPipes rewrites each pipeline in command with forgive and drain.
func guardPipes(command string) string {
	if !strings.Contains(command, "|") {
		return command
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return command // Bash will say what is wrong.
	}
	epilogues := map[*syntax.Stmt]string{}
	syntax.Walk(script, func(node syntax.Node) bool {
		if pipe := asPipe(node); pipe != nil {
			epilogues[stage(pipe.X, func(p *syntax.BinaryCmd) *syntax.Stmt { return p.Y })] += forgive
			epilogues[stage(pipe.Y, func(p *syntax.BinaryCmd) *syntax.Stmt { return p.X })] += drain
		}
		return true
	})
	if len(epilogues) == 0 {
		return command
	}
	for stmt, epilogue := range epilogues {
		wrap(stmt, epilogue)
	}
	var relaxed strings.Builder
	if err := syntax.NewPrinter().Print(&relaxed, script); err != nil {
		return command
	}
	return relaxed.String()
}

func asPipe(node syntax.Node) *syntax.BinaryCmd {
	if cmd, ok := node.(*syntax.BinaryCmd); ok && (cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll) {
		return cmd
	}
	return nil
}

// stage returns the stage at one end of a pipeline.
func stage(stmt *syntax.Stmt, end func(*syntax.BinaryCmd) *syntax.Stmt) *syntax.Stmt {
	for asPipe(stmt.Cmd) != nil {
		stmt = end(asPipe(stmt.Cmd))
	}
	return stmt
}

// wrap has epilogue run after stmt, with its status in s. A trap does that
// without suspending `set -e` inside stmt, as || would.
func wrap(stmt *syntax.Stmt, epilogue string) {
	inner := *stmt
	trap := &syntax.CallExpr{Args: []*syntax.Word{
		{Parts: []syntax.WordPart{&syntax.Lit{Value: "trap"}}},
		{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: "s=$?; set +e; " + epilogue + "exit $s"}}},
		{Parts: []syntax.WordPart{&syntax.Lit{Value: "EXIT"}}},
	}}
	*stmt = syntax.Stmt{Cmd: &syntax.Subshell{Stmts: []*syntax.Stmt{
		{Cmd: trap}, {Cmd: &syntax.Subshell{Stmts: []*syntax.Stmt{&inner}}},
	}}}
}
