package check

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"pawl/internal/brief"
	"pawl/internal/policy"
	"pawl/internal/tree"
)

// background runs the later checks of a matrix on the final source, while the
// first is at work. Their results are taken in the brief's order all the same.
type background struct {
	runs    map[tree.Hash]func() (*trial, error) // by key
	cancel  context.CancelFunc
	working sync.WaitGroup
}

// independent reports whether no check can meet another: each has its own files
// and ports, and none has a way out of its cage or shares a set-up.
func (x *exam) independent() bool {
	grants := x.gate.Grants
	return len(x.setup) == 0 && x.Phase == brief.PreRelease && x.gate.Isolates() &&
		!grants.Has(policy.Write) && !grants.Has(policy.Net) && !grants.Has(policy.Port) && !grants.Has(policy.Read)
}

// startLaterChecks starts the commands that follow first's in the background, if
// that is safe. Only its first call does anything.
func (x *exam) startLaterChecks(ctx context.Context, first brief.Check) {
	if x.background.runs != nil || !x.independent() {
		return
	}
	x.background.runs = map[tree.Hash]func() (*trial, error){}
	ctx, x.background.cancel = context.WithCancel(ctx)
	queue := make(chan func() (*trial, error), len(x.Brief.Checks))
	for _, c := range x.Brief.Checks[slices.IndexFunc(x.Brief.Checks, func(c brief.Check) bool { return c.ID == first.ID })+1:] {
		own := x.newExecutor(nil)
		own.hidden = x.hidden
		r := own.receipt(Final, c.Run, nil)
		plainCommand := c.Run != "" && len(c.Services) == 0
		if plainCommand && c.Phase == x.Phase && c.Run != first.Run && x.background.runs[r.Key] == nil {
			x.background.runs[r.Key] = sync.OnceValues(func() (*trial, error) {
				t, err := own.run(ctx, r, nil, nil)
				return t, errors.Join(err, own.close())
			})
			queue <- x.background.runs[r.Key]
		}
	}
	close(queue)
	for range runtime.GOMAXPROCS(0) / 2 { // A check often uses more than one core.
		x.background.working.Go(func() {
			for run := range queue {
				_, _ = run() // Whoever takes the result gets the error.
			}
		})
	}
}

// stop cancels the runs that nobody has waited for.
func (c *background) stop() {
	if c.cancel != nil {
		c.cancel()
		c.working.Wait()
	}
}
