package journal

import "pawl/internal/event"

// A Loss records that the end of the journal went missing.
type Loss struct {
	Events event.ID `json:"events"`
}

// Topic implements event.Fact.
func (Loss) Topic() event.Topic { return "fact/journal/loss" }

// noticeLoss finds the one damage that SQLite passes over: it reads a write-ahead
// log that was cut or spoilt as if it had ended there. The bell's file names an
// event that was committed, so a journal that ends before that one has lost its
// end.
func (j *Journal) noticeLoss() error {
	rung := j.bells.all.last()
	last, err := j.Last()
	if err != nil || rung <= last {
		return err
	}
	j.lost = rung - last
	return j.Thread("", event.Runtime).Record(Loss{j.lost})
}

// Lost returns how many of the newest events Open found to be missing.
func (j *Journal) Lost() int { return int(j.lost) }
