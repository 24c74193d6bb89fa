package digest

import (
	"time"

	"pawl/internal/agent"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/rundir"
)

// A Row is a run in a list. It costs the same to read however long the run is.
type Row struct {
	journal.Run
	Mode   delivery.Mode
	Agent  string // the named agent that it is of, if any
	Title  string
	Began  time.Time
	Status Point
	Ended  *delivery.Ended
}

// ReadRow reads a run's first fact, and the last few.
func ReadRow(j *journal.Journal, run journal.Run) (Row, error) {
	first, err := j.First(journal.Query{Run: run.ID})
	if err != nil || first.ID == 0 { // Then it has just been deleted.
		return Row{Run: run, Status: Point{Neutral, "Deleted"}}, err
	}
	request, err := event.Decode[rundir.Request](first)
	if err != nil {
		return Row{}, err
	}
	row := Row{Run: run, Mode: request.Mode, Agent: request.Origin.Agent, Title: Title(request.Task), Began: first.At}
	if row.Ended, err = ending(j, run.ID); err != nil {
		return Row{}, err
	}
	switch {
	case rundir.Queued(j, run.ID):
		row.Status, row.Ended = queued, nil
	case row.Ended != nil:
		row.Status = StatusOf(*row.Ended)
	case j.Claimed(run.ID) || time.Since(row.Began) < startup:
		row.Status = running
	default:
		row.Status = interrupted
	}
	return row, nil
}

// ending returns how a run has ended, or nil if it has work under way.
func ending(j *journal.Journal, run event.RunID) (*delivery.Ended, error) {
	topics := []event.Filter{"fact/check/#"}
	for _, fact := range []event.Fact{delivery.Ended{}, delivery.Resumed{}, delivery.Began{}, agent.Heard{}} {
		topics = append(topics, event.Filter(fact.Topic()))
	}
	resumed := false
	for e, err := range j.Events(journal.Query{Run: run, Topics: topics, Newest: true}) {
		switch e.Topic {
		case delivery.Resumed{}.Topic():
			resumed = true
		case delivery.Ended{}.Topic():
			ended, err := event.Decode[delivery.Ended](e)
			if resumed && !(delivery.State{Ended: &ended}).Final(delivery.Terms{}) {
				return nil, err
			}
			return &ended, err
		default:
			return nil, err
		}
	}
	return nil, nil
}
