package model_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pawl/internal/model"
	"pawl/internal/model/script"
)

// BenchmarkNext times Next, on loopback, against a bare POST of the same bytes
// that discards the same reply. The two take turns, and "ratio" compares them.
func BenchmarkNext(b *testing.B) {
	for _, size := range []struct {
		name  string
		bytes int
	}{{"5KB", 5 << 10}, {"200KB", 200 << 10}, {"1MB", 1 << 20}} {
		b.Run(size.name, func(b *testing.B) {
			scripted, reply := script.New(), httptest.NewRecorder()
			scripted.Script("m", script.Context{script.Bash("go test ./...")})
			var recorded atomic.Bool
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if !recorded.Swap(true) {
					scripted.ServeHTTP(reply, r)
				}
				_, _ = io.Copy(io.Discard, r.Body)
				_, _ = w.Write(reply.Body.Bytes())
			}))
			defer server.Close()
			server.Client().Transport.(*http.Transport).WriteBufferSize = 64 << 10 // as pawl's client has it
			c := model.NewConversation(resolve(b, "openai-chat/m", server.URL, model.Facts{}), server.Client(), opening)
			c.Say(strings.Repeat("x", size.bytes))
			next := func() {
				if _, err := c.Next(b.Context(), model.Watch{}); err != nil {
					b.Fatal(err)
				}
			}
			next()
			body := []byte(scripted.Last("m").Body)
			bare := func() {
				res, err := server.Client().Post(server.URL, "application/json", bytes.NewReader(body))
				if err != nil {
					b.Fatal(err)
				}
				_, _ = io.Copy(io.Discard, res.Body)
				res.Body.Close()
			}
			var ours, floor []time.Duration
			for b.Loop() {
				ours, floor = append(ours, timed(next)), append(floor, timed(bare))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ours), "µs/next")
			b.ReportMetric(median(floor), "µs/bare")
			b.ReportMetric(median(ours)/median(floor), "ratio")
			b.ReportMetric(testing.AllocsPerRun(20, next)-testing.AllocsPerRun(20, bare), "extra-allocs")
		})
	}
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
