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

// A crew runs the later checks of a matrix on the final source, while the first
// is at work. Their results are taken in the brief's order all the same.
type crew struct {
	runs    map[tree.Hash]func() (*trial, error) // by key
	stop    context.CancelFunc
	working sync.WaitGroup
}

// independent reports whether no check can meet another: each has its own files
// and ports, and none has a way out of its cage or shares a set-up.
func (x *exam) independent() bool {
	grants := x.gate.Grants
	return len(x.setup) == 0 && x.Phase == brief.PreRelease && x.gate.Isolates() &&
		!grants.Has(policy.Write) && !grants.Has(policy.Net) && !grants.Has(policy.Port) && !grants.Has(policy.Read)
}

// muster starts the crew on the commands that follow first's, if that is safe.
func (x *exam) muster(ctx context.Context, first brief.Check) {
	if x.crew.runs != nil || !x.independent() {
		return
	}
	x.crew.runs = map[tree.Hash]func() (*trial, error){}
	ctx, x.crew.stop = context.WithCancel(ctx)
	queue := make(chan func() (*trial, error), len(x.Brief.Checks))
	for _, c := range x.Brief.Checks[slices.IndexFunc(x.Brief.Checks, func(c brief.Check) bool { return c.ID == first.ID })+1:] {
		own := x.Checker.bench(nil)
		own.hidden = x.hidden
		if r := own.receipt(Final, c.Run, nil); c.Run != "" && c.Run != first.Run && len(c.Services) == 0 && c.Phase == x.Phase && x.crew.runs[r.Key] == nil {
			x.crew.runs[r.Key] = sync.OnceValues(func() (*trial, error) {
				t, err := own.run(ctx, r, nil, nil)
				return t, errors.Join(err, own.close())
			})
			queue <- x.crew.runs[r.Key]
		}
	}
	close(queue)
	for range runtime.GOMAXPROCS(0) / 2 { // A check often uses more than one core.
		x.crew.working.Go(func() {
			for run := range queue {
				_, _ = run() // Whoever takes the result gets the error.
			}
		})
	}
}

// dismiss stops what nobody has waited for.
func (c *crew) dismiss() {
	if c.stop != nil {
		c.stop()
		c.working.Wait()
	}
}
