//go:build linux

package gate

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/internal/event"
)

// A writerFunc lets a test act on output as it comes.
type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

// recorded returns the facts of one kind that are on disk.
func recorded[F event.Fact](w *world) (facts []F) {
	var kind F
	query := w.thread.Past()
	query.Topics = []event.Filter{event.Filter(kind.Topic())}
	for e, err := range w.thread.Journal().Events(query) {
		must(w, err)
		fact, err := event.Decode[F](e)
		must(w, err)
		facts = append(facts, fact)
	}
	return facts
}

func (d desk) isEmpty() {
	d.Helper()
	if live, _ := d.Survivors(); live {
		d.Error("a process survives")
	}
}

func TestIntentPrecedesEffect(t *testing.T) {
	each(t, func(w *world) {
		d := w.open(Fence{})
		unsettled := func(want bool) {
			w.Helper()
			if got, err := Unsettled(w.thread.Journal(), w.thread.Past()); got != want || err != nil {
				w.Errorf("unsettled = %v, %v", got, err)
			}
		}
		_, err := d.Run(w.Context(), Command{Argv: Bash("echo; exit 3"), Stdout: writerFunc(func([]byte) { unsettled(true) })})
		must(w, err)
		must(w, w.thread.Record())
		unsettled(false)
		if err := d.Write("../outside/file", nil); !errors.As(err, new(*fs.PathError)) {
			w.Error(err)
		}
		d.prints("sleep 100 &>/dev/null &", "")
		must(w, w.thread.Record())
		unsettled(true)
		if got := recorded[Intent](w); !slices.Equal(got[:2], []Intent{{Execute, "bash -c echo; exit 3"}, {Write, "../outside/file"}}) {
			w.Errorf("%+v", got)
		}
		if got := recorded[Outcome](w); got[0] != (Outcome{Exit: 3}) || got[1].Error == "" || !got[2].Lingering {
			w.Errorf("%+v", got)
		}
	})
}

type unrecordable struct{ Pipe chan int }

func (unrecordable) Topic() event.Topic { return "fact/test" }

func TestNoEffectWithoutARecord(t *testing.T) {
	each(t, func(w *world) {
		d := w.open(Fence{})
		w.thread.Stage(unrecordable{})
		if _, err := d.Run(w.Context(), Command{Argv: Bash("echo >file")}); err == nil || d.Write("file", nil) == nil {
			w.Error("an effect went unrecorded")
		}
		w.holds("work/file", "old")
	})
}

func TestStreams(t *testing.T) {
	each(t, func(w *world) {
		w.secrets.Add("decoy-value")
		d := w.open(Fence{})
		var out, errs bytes.Buffer
		script := ": decoy-value; printf decoy-; sleep 0.01; echo value $A; printf decoy- >&2"
		_, err := d.Run(w.Context(), Command{Argv: Bash(script), Env: []string{"A=1"}, Stdout: &out, Stderr: &errs})
		must(w, err)
		if out.String() != w.secrets.String("decoy-value 1\n") || errs.String() != "decoy-" || strings.Contains(recorded[Intent](w)[0].Target, "decoy-value") {
			w.Errorf("stdout %q, stderr %q, %+v", &out, &errs, recorded[Intent](w))
		}
		if exit, err := d.Run(w.Context(), Command{Argv: Bash("echo discarded")}); err != nil || exit.Code != 0 {
			w.Error(exit, err)
		}
		if _, err := d.Run(w.Context(), Command{Argv: []string{"missing"}}); !errors.As(err, new(*event.BlockedError)) {
			w.Error(err)
		}
	})
}

func TestSlowReaderLosesNothing(t *testing.T) {
	each(t, func(w *world) {
		w.secrets.Add("decoy-value")
		d := w.open(Fence{})
		for script, want := range map[string]string{
			"sleep 100 & echo a; sleep 0.01; echo b":                 "a\nb\n",
			"sleep 100 &>/dev/null & echo a; sleep 0.01; printf dec": "a\ndec",
		} {
			var got []byte
			_, err := d.Run(w.Context(), Command{Argv: Bash(script), Stdout: writerFunc(func(p []byte) {
				time.Sleep(3 * linger)
				got = append(got, p...)
			})})
			if err != nil || string(got) != want {
				w.Errorf("%s: %q, %v", script, got, err)
			}
		}
	})
}

func TestTimeoutKeepsPartialOutput(t *testing.T) {
	each(t, func(w *world) {
		d := w.open(Fence{})
		got, exit := d.runFor(time.Second, "echo partial; setsid sleep 300 & sleep 300 | cat")
		if got != "partial" || exit.Code == 0 || exit.Stopped != "it ran past its limit of 1s" {
			w.Errorf("%q, %+v", got, exit)
		}
		d.isEmpty()
	})
}

func TestCancelEndsAStubbornTree(t *testing.T) {
	each(t, func(w *world) {
		d := w.open(Fence{})
		ctx, cancel := context.WithCancel(w.Context())
		defer cancel()
		exit, err := d.Run(ctx, Command{Argv: Bash("trap '' INT TERM; setsid sleep 300 & echo; sleep 300"), Stdout: writerFunc(func([]byte) { cancel() })})
		if !errors.Is(err, context.Canceled) || exit.Code != 137 || exit.Stopped == "" {
			w.Errorf("%+v, %v", exit, err)
		}
		d.isEmpty()
	})
}

func TestBackgroundJob(t *testing.T) {
	each(t, func(w *world) {
		d := w.open(Fence{})
		d.prints("mkfifo fifo", "")
		heard := make(chan string, 1)
		job, err := d.Start(Command{Argv: Bash("cat fifo; exec sleep 300"), Stdout: writerFunc(func(p []byte) { heard <- string(p) })})
		must(w, err)
		d.prints("echo hello >fifo", "")
		if got := <-heard; got != "hello\n" {
			w.Error(got)
		}
		if job.Stop("it was told to"); job.Exit().Stopped != "it was told to" {
			w.Errorf("%+v", job.Exit())
		}
		d.isEmpty()
	})
}

func TestLimitsReachTheCage(t *testing.T) {
	each(t, func(w *world) {
		w.Limits.Processes, w.Limits.Memory = 10, 32<<20
		d := w.open(Fence{})
		for script, want := range map[string]string{
			"for i in {1..20}; do sleep 300 & done; wait": "10 processes",
			"dd if=/dev/zero bs=48M count=1 | sleep 300":  "32 MiB",
		} {
			if _, exit := d.run(script); !strings.Contains(exit.Stopped, want) {
				w.Errorf("%s: %+v", script, exit)
			}
		}
	})
}

func TestNothingWaitsForAKeyboard(t *testing.T) {
	each(t, func(w *world) {
		w.Environ = append(w.Environ, "PAGER=less", "EDITOR=vi")
		w.put("home/.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n[core]\npager = less\neditor = vi")
		d := w.open(Fence{})
		d.fails("git init -q; git add .; git commit", "empty commit message")
		d.prints("git commit -qm first; git -p log --format=%s; read line || echo none", "first\nnone")
	})
}

func TestLongOutputSpills(t *testing.T) {
	each(t, func(w *world) {
		w.Limits.Spill, w.Limits.SpillTotal = 1000, 2000
		d := w.open(Fence{})
		output := d.Cage.Output(12)
		var files []string
		for _, c := range []struct{ last, want string }{
			{"6", `^1\n2\n3\n4\n5\n6\n()$`},
			{"99", `^1\n2\n3\n\n\[pawl: 276 B left out; the whole output is in (.*)\]\n98\n99\n$`},
			{"99999", `^1\n2\n3\n\n\[pawl: .* left out; the first .* are in (.*)\]\n99999\n$`},
			{"7", `the whole output is in (.*)\]`},
		} {
			_, err := d.Run(w.Context(), Command{Argv: []string{"seq", c.last}, Stdout: output})
			must(w, err)
			got := string(output.Take())
			match := regexp.MustCompile(c.want).FindStringSubmatch(got)
			if match == nil {
				w.Fatalf("seq %s: %q", c.last, got)
			}
			files = append(files, match[1])
		}
		d.prints("test ! -e "+files[1]+"; wc -c <"+files[2]+"; xargs <"+files[3], "1000\n1 2 3 4 5 6 7")
	})
}
