package workspace

import (
	"context"
	"strings"
	"sync"
	"time"

	"pawl/internal/gate"
)

const (
	pulseEvery = time.Second
	pulseSlack = 2 * pulseEvery // how long a process may have lived after its last beat
	pulseAge   = 30 * 24 * time.Hour
)

// A pulse leaves word that the run's process is alive, so that after a crash
// the user's later edits are not taken for those of the unsettled command.
type pulse struct {
	once    sync.Once
	cancel  context.CancelFunc
	beating sync.WaitGroup
}

func pulseKey(g *gate.Gate) string { return "pulse " + g.Workspace }

func beat(g *gate.Gate, at time.Time) {
	g.Remember(pulseKey(g), at.AppendFormat([]byte(g.Run+" "), time.RFC3339Nano))
}

func (p *pulse) start(g *gate.Gate) {
	p.once.Do(func() {
		var ctx context.Context
		ctx, p.cancel = context.WithCancel(context.Background())
		p.beating.Go(func() {
			for tick := time.Tick(pulseEvery); ctx.Err() == nil; {
				beat(g, time.Now())
				select {
				case <-tick:
				case <-ctx.Done():
				}
			}
		})
	})
}

func (p *pulse) stop() {
	if p.once.Do(func() {}); p.cancel != nil {
		p.cancel()
	}
	p.beating.Wait()
}

// lastPulse returns a time by which the process of a shift had died.
func lastPulse(g *gate.Gate, shiftBegan time.Time) time.Time {
	last, err := time.Parse(time.RFC3339Nano, strings.TrimPrefix(string(g.Recall(pulseKey(g), pulseAge)), string(g.Run)+" "))
	if last = last.Add(pulseSlack); err != nil || last.Before(shiftBegan) {
		return time.Now()
	}
	return last.UTC()
}
