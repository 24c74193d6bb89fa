package journal

import (
	"runtime"
	"sync"
)

// A write is a change that waits to be committed.
type write struct {
	do   func(database) error
	lead chan bool // true tells the writer to commit all that waits; false, that its write is done
	err  error
}

// A queue holds the writes that came while a commit was under way. No goroutine
// serves it: one of the waiting writers, the leader, commits for all.
type queue struct {
	mu      sync.Mutex
	waiting []*write
	led     bool // a writer is committing, or has been told to
	crowded bool // the last commit was shared
}

// write commits do and returns once that is on disk. Writers that arrive
// together share one commit, so do may be called again after a rollback.
func (j *Journal) write(do func(database) error) error {
	mine := &write{do: do, lead: make(chan bool, 1)}
	if j.queue.join(mine) || <-mine.lead {
		j.mu.Lock()
		batch := j.queue.take()
		j.commit(batch)
		j.mu.Unlock()
		j.queue.release(batch)
	}
	return j.explain(mine.err)
}

// join reports whether w is to lead at once.
func (q *queue) join(w *write) bool {
	q.mu.Lock()
	q.waiting = append(q.waiting, w)
	lead, crowded := !q.led, q.crowded
	q.led = true
	q.mu.Unlock()
	if lead && crowded {
		runtime.Gosched() // The others of the last commit may be on their way back.
	}
	return lead
}

func (q *queue) take() (batch []*write) {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch, q.waiting, q.crowded = q.waiting, nil, len(q.waiting) > 1
	return batch
}

// release wakes the writers of batch, and then the next leader.
func (q *queue) release(batch []*write) {
	for _, w := range batch {
		w.lead <- false
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.led = len(q.waiting) > 0
	if q.led {
		q.waiting[0].lead <- true
	}
}

// commit runs a batch in one transaction. If that fails, each write is tried
// alone.
func (j *Journal) commit(batch []*write) {
	*j.db.news = news{}
	err := j.db.transact(func() error {
		for _, w := range batch {
			if err := w.do(j.db); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		j.bells.ring(*j.db.news)
	}
	for i, w := range batch {
		w.err = err
		if err != nil && len(batch) > 1 {
			j.commit(batch[i : i+1]) // One writer's fault is not the others'.
		}
	}
}
