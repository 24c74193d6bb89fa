//go:build linux

package packages_test

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/journal/journaltest"
)

var (
	kills   = flag.Int("kills", 3, "how often TestNoKillLosesMail kills the dispatcher")
	mails   = flag.Int("mails", 30, "how many messages it sends")
	serveIn = flag.String("serve-in", "", "be the dispatcher that it kills, in this folder")
)

func TestNoKillLosesMail(t *testing.T) {
	if *serveIn != "" {
		t.Fatal(enter(t, *serveIn).Serve(t.Context()))
	}
	w := newWorld(t)
	w.write("a", `read -r mail; echo "$mail" >> ROOT/out/seen; echo '{"topic": "in/done"}'`, "publish = ['in/done']")
	w.approve("a")
	journaltest.Fill(w.Journal.Thread("", event.Human), *mails, func(i int) event.Message { return event.NewMessage("in/a", "", i) })

	random := rand.New(rand.NewPCG(1, 2))
	for range *kills {
		q := journal.Query{After: journaltest.Must(w.Journal.Last()), Topics: []event.Filter{"in/done"}}
		server := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestNoKillLosesMail$", "-serve-in", w.root)
		server.Stdout, server.Stderr = t.Output(), t.Output()
		server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		journaltest.Check(t, server.Start())
		ctx, ended := context.WithCancel(t.Context())
		go func() {
			defer ended()
			_ = server.Wait() // Its state is looked at below.
		}()
		// It is killed some way into its share, at any point of a delivery.
		left := 1 + random.IntN(*mails / *kills / 2)
		for _, err := range w.Journal.Follow(ctx, q) {
			journaltest.Check(t, err)
			if left--; left == 0 {
				break
			}
		}
		time.Sleep(time.Duration(random.Int64N(int64(15 * time.Millisecond))))
		_ = server.Process.Kill()
		if <-ctx.Done(); server.ProcessState.Exited() {
			t.Fatal("the dispatcher ended by itself")
		}
	}

	parked, fate := w.drain(), map[event.ID]int{}
	for line := range strings.Lines(w.seen()) {
		var e event.Event
		journaltest.Check(t, json.Unmarshal([]byte(line), &e))
		fate[e.ID]++
	}
	t.Logf("%d messages, %d kills: %d handlings, %d parked", *mails, *kills, strings.Count(w.seen(), "\n"), len(parked))
	for _, d := range parked {
		fate[d.Mail.ID]++
	}
	if replies := len(journaltest.On(w.Journal, "in/done")); len(fate) != *mails || replies != *mails-len(parked) {
		t.Errorf("%d were handled or parked, with %d replies", len(fate), replies)
	}
}

// BenchmarkMailToCagedHandler times mail from before its commit to the first
// line of a shell script, with the hash, the cage and the intent between them.
func BenchmarkMailToCagedHandler(b *testing.B) {
	w := newWorld(b)
	w.fifo()
	fifo := journaltest.Must(os.OpenFile(w.root+"/out/fifo", os.O_RDWR, 0))
	defer fifo.Close()
	w.write("a", "echo > ROOT/out/fifo")
	w.approve("a")
	w.serve()
	sender, began := enter(b, w.root), bufio.NewScanner(fifo)
	var took []time.Duration
	for b.Loop() {
		time.Sleep(50 * time.Millisecond) // The last delivery is over, so this one is not timed in a queue.
		sent := time.Now()
		sender.send("in/a", "")
		began.Scan()
		took = append(took, time.Since(sent))
	}
	slices.Sort(took)
	b.ReportMetric(took[len(took)/2].Seconds()*1e3, "median-ms")
}
