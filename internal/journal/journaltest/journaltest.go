// Package journaltest holds what the tests of the journal's users share.
// Nothing but tests imports it.
package journaltest

import (
	"testing"

	"pawl/internal/event"
	"pawl/internal/journal"
)

// Must returns value, and panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Check ends a test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Open opens the journal in dir until the test ends.
func Open(t testing.TB, dir string) *journal.Journal {
	t.Helper()
	j, err := journal.Open(dir)
	Check(t, err)
	t.Cleanup(func() { j.Close() })
	return j
}

// On returns the events that filter selects.
func On(j *journal.Journal, filter event.Filter) (events []event.Event) {
	for e, err := range j.Events(journal.Query{Topics: []event.Filter{filter}}) {
		events = append(events, Must(e, err))
	}
	return events
}

// Fill sends n messages, many to a commit.
func Fill(thread *journal.Thread, n int, message func(i int) event.Message) {
	var batch []event.Message
	for i := range n {
		if batch = append(batch, message(i)); len(batch) == 10_000 || i == n-1 {
			Must(thread.Send(batch[0], batch[1:]...))
			batch = nil
		}
	}
}
