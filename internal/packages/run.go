package packages

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"time"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/grant"
	"pawl/internal/policy"
	"pawl/internal/secret"
	"pawl/internal/text"
)

const maxStderr = 1500

// A job is one start of one of a package's programs.
type job struct {
	pack
	account grant.Account
	program string
	// place names the scratch space, so that the next job in the same place
	// clears up after a crash. Two jobs at once have different places.
	place  string
	recurs bool // in this place
	stdin  []byte
	stdout io.Writer
	limit  time.Duration
}

// A failure is a program that did not exit 0.
type failure struct {
	program string
	exit    gate.Exit
	stderr  string
	lacking policy.Grants // as far as can be told
}

func (f *failure) Error() string {
	return strings.TrimSuffix(f.program+" "+f.exit.Ending()+": "+strings.TrimSpace(text.Plain(f.stderr)), ": ")
}

// run runs j in a cage of its own. An error is a *failure, the cause of an
// early end such as grant.ErrLapsed, or the cage's.
func (s *Shelf) run(ctx context.Context, j job) (err error) {
	ctx, stop := s.ledger.Guard(ctx, j.account)
	defer stop()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	a := s.authority
	a.Run, a.Workspace, a.RunDir, a.Grants = event.RunID(string(j.account.Holder)+" "+j.place), j.dir, "", j.account.In(grant.Approved)
	for _, name := range a.Grants.Values(policy.Env) {
		s.secrets.Add(secret.FromEnviron([]string{name + "=" + gate.Getenv(a.Environ)(name)})...)
	}
	g, err := s.gates.take(a, s.secrets)
	if err != nil {
		return err
	}
	if j.recurs {
		defer s.gates.keep(g)
	} else {
		defer g.Close()
	}
	thread := s.journal.Thread("", event.Sender(j.account.Holder))
	cage, err := g.Cage(ctx, thread, gate.Fence{ReadOnly: []string{j.dir}})
	if err != nil {
		return err
	}
	defer cage.Close()
	stdin, err := gate.Feed(j.stdin)
	if err != nil {
		return err
	}
	defer stdin.Close()
	stderr := gate.NewOutput(maxStderr)
	exit, err := cage.Run(ctx, gate.Command{
		Argv: []string{filepath.Join(cage.Dir(), j.program)}, Stdin: stdin, Stdout: j.stdout, Stderr: stderr, Timeout: j.limit,
		Env: []string{"PYTHONDONTWRITEBYTECODE=1"}, // A file that it left in its folder would change its hash.
	})
	if err == nil && exit.Failed() {
		said := string(stderr.Take())
		err = &failure{j.program, exit, said, grant.Denied(a, exit, said)}
	}
	return errors.Join(err, thread.Record())
}
