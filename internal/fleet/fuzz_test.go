package fleet

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pawl/internal/event"
)

func FuzzAnAddressIsStableAndHoldsNoUser(f *testing.F) {
	for _, seed := range []string{"localhost", "tls://ann:secret@a:1, token@b", "nats://to/ken@a", "ann:12#3@a", "wss://[::1]:2/path"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, urls string) {
		address, err := ParseAddress(urls)
		if err != nil {
			return
		}
		if again, err := ParseAddress(address); again != address || err != nil || strings.Contains(address, "@") {
			t.Errorf("it is %q, and then %q, %v", address, again, err)
		}
	})
}

func FuzzAWorkerServesTheQueuesWhoseLabelsItHas(f *testing.F) {
	f.Add("python gpu", "gpu gpu")
	f.Add("a b", "a+b")
	f.Add("", "_")
	f.Fuzz(func(t *testing.T, has, needs string) {
		worker, err1 := ParseLabels(strings.Fields(has)...)
		run, err2 := ParseLabels(strings.Fields(needs)...)
		if err1 != nil || err2 != nil {
			return
		}
		want := !slices.ContainsFunc(strings.Fields(needs), func(need string) bool { return !slices.Contains(strings.Fields(has), need) })
		if queue := run.queue(); worker.serve(queue) != want || strings.ContainsAny(queue, ".*> ") {
			t.Errorf("%q serves %q: %t", worker, queue, !want)
		}
	})
}

func FuzzRenumberChangesOnlyTheLastAdvice(f *testing.F) {
	f.Add(`the run asks "pawl answer 7 TEXT?"; reply with `, uint32(7))
	f.Fuzz(func(t *testing.T, question string, ask uint32) {
		reason := func(id event.ID) string { return fmt.Sprintf("%spawl answer %d TEXT, then resume", question, id) }
		if got := renumber(reason(event.ID(ask)), func(id event.ID) event.ID { return id + 100 }); got != reason(event.ID(ask)+100) {
			t.Errorf("got %q", got)
		}
		if got := renumber(question, func(event.ID) event.ID { return 0 }); got != question {
			t.Errorf("an ask that is not here gives %q", got)
		}
	})
}
