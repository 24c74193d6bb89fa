package engine

import (
	"context"
	"slices"
)

// A warmUp runs likely checks on the baseline while the planner thinks.
type warmUp struct {
	cancels map[string]context.CancelFunc
	done    chan struct{}
}

// warm has the checker to itself until finish.
func (r *Run) warm(ctx context.Context, commands []string) *warmUp {
	w := &warmUp{map[string]context.CancelFunc{}, make(chan struct{})}
	commands = slices.Compact(slices.Sorted(slices.Values(commands)))
	contexts := make([]context.Context, len(commands))
	for i, command := range commands {
		contexts[i], w.cancels[command] = context.WithCancel(ctx)
	}
	go func() {
		defer close(w.done)
		for i, command := range commands {
			if contexts[i].Err() == nil {
				_, _ = r.checker.Survey(contexts[i], nil, []string{command}) // The survey proper meets any fault again.
			}
		}
	}()
	return w
}

// finish waits for the commands that turned out to be wanted, and stops the rest.
func (w *warmUp) finish(wanted []string) {
	if w == nil {
		return
	}
	for command, cancel := range w.cancels {
		if !slices.Contains(wanted, command) {
			cancel()
		}
	}
	<-w.done
}
