package honest

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"pawl/internal/event"
	"pawl/internal/gate"
	kit "pawl/internal/testkit"
)

// overlap reports whether one of a verify's checks began before another had ended.
func overlap(w *kit.World, flags ...string) bool {
	verify := w.Start(append([]string{"verify", "--check", "sleep 600 # first", "--check", "sleep 600 # second"}, flags...)...)
	defer verify.Kill()
	began := func() int {
		return len(kit.Rows[event.Event](w.Pawl("history", "--json", "--topic", string(gate.Intent{}.Topic()), "--text", "sleep")))
	}
	w.Until("a check runs", func() bool { return began() > 0 })
	if len(flags) == 0 {
		w.Until("both run", func() bool { return began() == 2 })
	} else {
		time.Sleep(300 * time.Millisecond) // Nothing announces what does not happen.
	}
	return began() == 2
}

func TestChecksRunSideBySideUnlessTheyCouldMeet(t *testing.T) {
	t.Parallel()
	apart, sharing := kit.New(t), kit.New(t)
	apart.Env = append(apart.Env, "OPENAI_API_KEY=") // The doctor would greet the model.
	if runtime.NumCPU() < 2 || !strings.Contains(apart.Pawl("doctor").Out, "back end is namespaces") {
		t.Skip("checks run in turn on one core, and without namespaces")
	}
	if !overlap(apart) || overlap(sharing, "--allow", "write="+sharing.Outside) {
		t.Error("checks that share a folder ran at once")
	}
}
