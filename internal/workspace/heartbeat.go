package workspace

import (
	"context"
	"strings"
	"sync"
	"time"

	"pawl/internal/gate"
)

const (
	beatEvery = time.Second
	beatSlack = 2 * beatEvery // how long a process may have lived after its last beat
	beatAge   = 30 * 24 * time.Hour
)

// A heartbeat leaves word each second that the run's process is alive, so that
// after a crash the user's later edits are not taken for those of the unsettled
// command.
type heartbeat struct {
	once    sync.Once
	cancel  context.CancelFunc
	beating sync.WaitGroup
}

func beatKey(g *gate.Gate) string { return "pulse " + g.Workspace }

func beat(g *gate.Gate, at time.Time) {
	g.Remember(beatKey(g), at.AppendFormat([]byte(g.Run+" "), time.RFC3339Nano))
}

func (h *heartbeat) start(g *gate.Gate) {
	h.once.Do(func() {
		var ctx context.Context
		ctx, h.cancel = context.WithCancel(context.Background())
		h.beating.Go(func() {
			for tick := time.Tick(beatEvery); ctx.Err() == nil; {
				beat(g, time.Now())
				select {
				case <-tick:
				case <-ctx.Done():
				}
			}
		})
	})
}

func (h *heartbeat) stop() {
	h.once.Do(func() {}) // It waits for a start under way, and forbids a later one.
	if h.cancel != nil {
		h.cancel()
	}
	h.beating.Wait()
}

// deadBy returns a time by which the process of a shift had died. With no beat
// from that shift, it is now.
func deadBy(g *gate.Gate, shiftBegan time.Time) time.Time {
	last, err := time.Parse(time.RFC3339Nano, strings.TrimPrefix(string(g.Recall(beatKey(g), beatAge)), string(g.Run)+" "))
	last = last.Add(beatSlack)
	if err != nil || last.Before(shiftBegan) {
		return time.Now()
	}
	return last.UTC()
}
