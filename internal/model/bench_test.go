package model_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/internal/model"
	"pawl/internal/model/script"
)

// stepper grows a conversation to about size bytes. One function takes
// another step, and the other posts as many bytes as that step did.
func stepper(t testing.TB, wire model.Wire, size int) (step, bare func()) {
	t.Helper()
	reply := []byte(recorded(t, wire, script.Bash("go test ./...")))
	lengths := make(chan int64, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		lengths <- n
		_, _ = w.Write(reply)
	}))
	t.Cleanup(server.Close)
	client := server.Client()
	client.Transport.(*http.Transport).WriteBufferSize = 64 << 10 // as pawl's client has it

	c := model.NewConversation(resolve(t, providers[wire]+"/m", server.URL, model.Facts{}), client, opening)
	c.Say("Go.")
	for i := range size >> 10 {
		carryOn(c, model.Turn{Calls: []model.Call{{ID: fmt.Sprint("old_", i), Name: "bash", Args: `{"command":"` + prose(100) + `"}`}}})
	}
	var body []byte
	var length int64
	step = func() {
		turn, err := c.Next(t.Context(), model.Watch{})
		if err != nil {
			t.Fatal(err)
		}
		carryOn(c, turn)
		length = <-lengths
	}
	bare = func() {
		body = slices.Grow(body, int(length))
		res, err := client.Post(server.URL, "application/json", bytes.NewReader(body[:length]))
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, res.Body)
		res.Body.Close()
		<-lengths
	}
	return step, bare
}

// A step neither copies nor encodes the history again.
func TestStepAllocatesNoHistory(t *testing.T) {
	const history = 2 << 20
	for wire := range providers {
		step, _ := stepper(t, wire, history)
		least := uint64(history) // now and then the history's own buffer grows
		for range 5 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			step()
			runtime.ReadMemStats(&after)
			least = min(least, after.TotalAlloc-before.TotalAlloc)
		}
		if least > history/8 {
			t.Errorf("%s: a step allocates %d bytes", wire, least)
		}
	}
}

// BenchmarkStep times Next, Heard and Answer, on loopback, against a bare POST of
// as many bytes that discards the same reply. The two take turns. Each step adds
// to the history, so give it a count, such as -benchtime 100x.
func BenchmarkStep(b *testing.B) {
	for _, wire := range []model.Wire{model.Messages, model.Responses, model.Chat} {
		for _, kb := range []int{5, 200, 1000, 4000} {
			b.Run(fmt.Sprintf("%s/%dKB", wire, kb), func(b *testing.B) {
				step, bare := stepper(b, wire, kb<<10)
				var ours, floor []time.Duration
				for b.Loop() {
					ours, floor = append(ours, timed(step)), append(floor, timed(bare))
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(median(ours), "µs/step")
				b.ReportMetric(median(floor), "µs/bare")
				b.ReportMetric(median(ours)/median(floor), "ratio")
			})
		}
	}
}

// BenchmarkFragments assembles a call from pieces that each look like the start
// of a new one. "ratio" compares ten times as many pieces, so 10 is linear.
func BenchmarkFragments(b *testing.B) {
	e := resolve(b, "openai-chat/m", "http://model.test", model.Facts{})
	assembly := func(n int) func() {
		event := func(args string) string { return "data: " + fragment("", "bash", args) + "\n\n" }
		stream := event(`{"a":"`) + strings.Repeat(event("{}"), n) + event(`"}`) + "data: [DONE]\n\n"
		c := model.NewConversation(e, &http.Client{Transport: &canned{body: func() io.Reader { return strings.NewReader(stream) }}}, opening)
		c.Say("Go.")
		return func() {
			if _, err := c.Next(b.Context(), model.Watch{}); err != nil {
				b.Fatal(err)
			}
		}
	}
	small, large := assembly(2000), assembly(20_000)
	var few, many []time.Duration
	for b.Loop() {
		few, many = append(few, timed(small)), append(many, timed(large))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(many)/20_000, "µs/event")
	b.ReportMetric(median(many)/median(few), "ratio")
}

// BenchmarkScriptedContext plays a whole context of 5,000 steps.
func BenchmarkScriptedContext(b *testing.B) {
	for b.Loop() {
		scripted := script.New()
		scripted.Script("m", script.Context{script.Bash("true")})
		server := httptest.NewServer(scripted)
		c := model.NewConversation(resolve(b, "openai-chat/m", server.URL, model.Facts{}), server.Client(), opening)
		c.Say("Go.")
		for range 5000 {
			turn, err := c.Next(b.Context(), model.Watch{})
			if err != nil {
				b.Fatal(err)
			}
			carryOn(c, turn)
		}
		server.Close()
	}
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func median(times []time.Duration) (microseconds float64) {
	slices.Sort(times)
	return float64(times[len(times)/2]) / float64(time.Microsecond)
}
