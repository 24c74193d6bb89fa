package brief

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// MaxCommand is the length of the longest command: half of what Linux allows in one argument.
const MaxCommand = 64 << 10

// ValidateCommand says why command cannot be a check or a setup step, if it
// cannot.
func ValidateCommand(command string) error {
	_, err := parse(command)
	return err
}

func parse(command string) (*syntax.File, error) {
	if len(command) > MaxCommand {
		return nil, errors.New("the command is longer than 64 KB; put it in a script")
	}
	if strings.ContainsRune(command, 0) {
		return nil, errors.New("the command holds a NUL byte; remove it")
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil, fmt.Errorf("the command is not valid bash: %w", err)
	}
	if len(script.Stmts) == 0 {
		return nil, errors.New("the command is empty")
	}
	return script, nil
}

// cannotFail reports whether command plainly exits 0 under pipefail, whatever
// the programs in it do. It is a lint: in doubt it says no.
func cannotFail(command string) bool {
	script, err := parse(command)
	if err != nil {
		return false
	}
	stmts := script.Stmts
	if i := slices.IndexFunc(stmts, func(s *syntax.Stmt) bool { return exitsZero(words(s.Cmd)) }); i >= 0 {
		stmts = stmts[:i+1]
	}
	var s shell
	for _, stmt := range stmts {
		syntax.Walk(stmt, s.inspect)
	}
	return !s.mayAbort && s.listSucceeds(stmts)
}

// A shell is what a script does to the way that its shell exits.
type shell struct {
	errexit  bool // any statement that fails ends it
	mayAbort bool // something can end it early, with a status that is not zero
}

func (s *shell) inspect(node syntax.Node) bool {
	if param, ok := node.(*syntax.ParamExp); ok && param.Exp != nil {
		s.mayAbort = s.mayAbort || param.Exp.Op == syntax.ErrorUnset || param.Exp.Op == syntax.ErrorUnsetOrNull
	}
	call := words(node)
	if len(call) == 0 {
		return true
	}
	switch call[0] {
	case "set":
		s.errexit = s.errexit || slices.ContainsFunc(call[1:], func(option string) bool {
			return option == "errexit" || strings.HasPrefix(option, "-") && strings.Contains(option, "e")
		})
	case "exit", "exec", "eval", "source", ".", "trap":
		s.mayAbort = s.mayAbort || !exitsZero(call)
	}
	return true
}

func (s *shell) listSucceeds(stmts []*syntax.Stmt) bool {
	if !s.errexit && len(stmts) > 0 {
		stmts = stmts[len(stmts)-1:]
	}
	return !slices.ContainsFunc(stmts, func(stmt *syntax.Stmt) bool { return !s.succeeds(stmt) })
}

func (s *shell) succeeds(stmt *syntax.Stmt) bool {
	if stmt.Background || stmt.Negated {
		return stmt.Background
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		call := words(cmd)
		return exitsZero(call) || len(call) > 0 && slices.Contains([]string{"true", ":", "echo", "printf", "set"}, path.Base(call[0]))
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.OrStmt {
			return s.succeeds(cmd.X) || s.succeeds(cmd.Y)
		}
		return s.succeeds(cmd.X) && s.succeeds(cmd.Y)
	case *syntax.Block:
		return s.listSucceeds(cmd.Stmts)
	case *syntax.Subshell:
		return s.listSucceeds(cmd.Stmts)
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			if !s.listSucceeds(cmd.Then) {
				return false
			}
		}
		return true
	}
	return false
}

// words returns the words of a simple command, with "" for each that is not
// a literal, or nil if node is something else.
func words(node syntax.Node) []string {
	call, ok := node.(*syntax.CallExpr)
	if !ok {
		return nil
	}
	return each(call.Args, (*syntax.Word).Lit)
}

func exitsZero(call []string) bool { return slices.Equal(call, []string{"exit", "0"}) }
