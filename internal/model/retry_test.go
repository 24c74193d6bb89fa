package model_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/internal/model"
	"pawl/internal/model/script"
)

func TestSpoiltAttemptLeavesNoTrace(t *testing.T) {
	for name, fault := range map[string]script.Fault{
		"cut": script.Cut(), "stall": script.Stall(), "error event": script.ErrorEvent(),
		"408": {Status: 408}, "409": {Status: 409}, "429": {Status: 429}, "500": {Status: 500}, "529": {Status: 529},
	} {
		t.Run(name, func(t *testing.T) {
			onEachWire(t, func(r *rig) {
				move := script.Bash("echo whole")
				move.Text = "Said once."
				r.play(move.After(fault, fault))
				turn := r.turn(r.start())
				equal(r, "text", turn.Text+r.shown, "Said once.Said once.")
				equal(r, "calls", len(turn.Calls), 1)
				equal(r, "arguments", turn.Calls[0].Args, move.Calls[0].Args)
				equal(r, "retries", len(r.retries), 2)
				sent := r.Requests("m")
				equal(r, "repeated request", sent[2].Body, sent[0].Body)
				equal(r, "replayed calls", strings.Count(r.replay(turn), "echo whole"), 2) // the call and its result
			})
		})
	}
}

// Wherever a stream breaks, the turn that Next returns is the whole one.
func TestStreamCutAnywhere(t *testing.T) {
	onEachWire(t, func(r *rig) {
		move := calls(2)
		move.Text = "Twó calls."
		stream := recorded(r, r.wire, move)
		for end := 0; end < len(stream); end += 7 {
			r.reply(document(200, stream[:end]))
			r.play(move)
			turn := r.turn(r.start())
			if turn.Text != move.Text || len(turn.Calls) != 2 || turn.Calls[1].Args != move.Calls[1].Args {
				r.Fatalf("cut at %d: %+v", end, turn)
			}
		}
	})
}

func TestBackOffIsBoundedAndJittered(t *testing.T) {
	onEachWire(t, func(r *rig) {
		var waits [2]time.Duration
		for run := range waits {
			r.reply(slices.Repeat([]http.HandlerFunc{document(529, `{"error":{"message":"Overloaded"}}`)}, 9)...)
			start := time.Now()
			r.blocked(r.start(), "HTTP 529: Overloaded", "9 attempts", "try again later")
			for i, retry := range r.retries {
				if most := 250 * time.Millisecond << i; retry.Attempt != i+1 || retry.Wait < most/2 || retry.Wait > most {
					r.Errorf("retry %d: %+v", i, retry)
				}
				waits[run] += retry.Wait
			}
			equal(r, "time", time.Since(start), waits[run])
		}
		if waits[0] == waits[1] {
			r.Errorf("both runs waited %v", waits[0])
		}
	})
}

func TestShortLimitsAreWaitedFor(t *testing.T) {
	onEachWire(t, func(r *rig) {
		for want, reply := range map[time.Duration]http.HandlerFunc{
			0:                       document(429, "", "Retry-After", "0"),
			1500 * time.Millisecond: document(429, "", "Retry-After-Ms", "1500", "Retry-After", "2"),
			7 * time.Second:         document(429, `{"error":{"code":"slow_down"}}`, "Retry-After", "7"),
			13 * time.Second:        document(429, `[{"error":{"details":[{"retryDelay": "12.4s"}]}}]`),
			20 * time.Second:        document(400, "", "Retry-After", "20", "X-Should-Retry", "true"),
		} {
			r.reply(reply)
			r.turn(r.start())
			equal(r, "wait", r.retries[0].Wait, want)
		}

		at := time.Now().Add(30 * time.Second).Truncate(time.Second)
		r.reply(document(503, "", "Retry-After", at.UTC().Format(http.TimeFormat)))
		r.turn(r.start())
		equal(r, "time since the date", time.Since(at), 0)

		r.reply(slices.Repeat([]http.HandlerFunc{document(429, "", "Retry-After", "1")}, 6)...)
		r.turn(r.start())
		equal(r, "backs off beyond what is asked", r.retries[5].Wait >= 4*time.Second, true)
	})
}

func TestFailuresThatNoRetryMends(t *testing.T) {
	for name, test := range map[string]struct {
		reply http.HandlerFunc
		want  string
	}{
		"quota":           {document(429, `{"error":{"type":"insufficient_quota","message":"Spent."}}`, "Retry-After", "259200"), "HTTP 429: Spent.; add credit"},
		"spend cap":       {document(429, `{"error":{"code":"enforced_spend_limit_reached"}}`), "add credit"},
		"no balance":      {document(429, `{"error":{"code":"credit_balance_exhausted"}}`), "add credit"},
		"quota in stream": {events(`{"type":"error","error":{"type":"insufficient_quota","message":"Spent."}}`), "add credit"},
		"three days":      {document(429, "", "Retry-After", "259200"), "try again in 72h0m0s"},
		"for ever":        {document(429, "", "Retry-After", "1e300"), "try again in 8760h"},
		"told not to":     {document(503, "", "X-Should-Retry", "false"), "HTTP 503"},
		"bad request":     {document(400, `{"error":{"message":"No such\n\u001b[2Jeffort."}}`), "HTTP 400: No such [2Jeffort."},
		"bad in stream":   {events(`{"error":{"type":"invalid_request_error","message":"No."}}`), "HTTP 400: No."},
		"upstream's":      {document(400, `{"error":{"message":"Provider returned error","metadata":{"raw":"The cause."}}}`), "The cause."},
		"bad key":         {document(401, `{"error":{"message":"Not a key: `+key+`"}}`), "Not a key: [key]; set "},
		"no model":        {document(404, ""), "check the model's ID and the provider's base URL"},
		"redirect":        {document(307, "", "Location", "/elsewhere"), "check the provider's base URL"},
		"web page":        {document(200, "<html>"+strings.Repeat("Welcome ", 500)), "…; the reply is no event stream"},
	} {
		t.Run(name, func(t *testing.T) {
			onEachWire(t, func(r *rig) {
				r.reply(test.reply)
				lacks(r, r.blocked(r.start(), r.name, test.want), key)
				equal(r, "requests", len(r.requests), 1)
			})
		})
	}
}

func TestRepeatableFailureIsGivenUp(t *testing.T) {
	onEachWire(t, func(r *rig) {
		const cause = "System message must be at the beginning."
		failures := slices.Repeat([]http.HandlerFunc{document(500, `{"error":{"code":500,"message":"`+cause+`"}}`)}, 4)
		r.reply(failures...)
		r.blocked(r.start(), cause, "4 attempts")

		r.official = true // where the same words mean an outage
		r.reply(failures...)
		r.turn(r.start())
	})
}

func TestUnreachableServer(t *testing.T) {
	onEachWire(t, func(r *rig) {
		e := r.endpoint()
		start := func() *model.Conversation {
			c := model.NewConversation(e, r.client, opening)
			c.Say("Go.")
			return c
		}
		r.down.Store(true)
		r.blocked(start(), "connection refused", "4 attempts", "check the address")

		r.down.Store(false)
		r.turn(start())
		r.down.Store(true)
		r.client.CloseIdleConnections()
		time.AfterFunc(20*time.Second, func() { r.down.Store(false) })
		r.turn(start()) // it has answered another role, so it is waited for
	})
}

func TestStallDoubles(t *testing.T) {
	onEachWire(t, func(r *rig) {
		silent := func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() }
		r.reply(silent, silent, silent, silent)
		r.blocked(r.start(), "silent for 12m0s")
		for i, want := range []string{"1m30s", "3m0s", "6m0s"} {
			holds(r, r.retries[i].Cause, want)
		}
	})
}

func TestCommentsAreSignsOfLife(t *testing.T) {
	onEachWire(t, func(r *rig) {
		stream := recorded(r, r.wire, script.Say("At last."))
		r.reply(func(w http.ResponseWriter, _ *http.Request) {
			for range 10 {
				_, _ = io.WriteString(w, ": ping\n\n")
				_ = http.NewResponseController(w).Flush()
				time.Sleep(time.Minute)
			}
			_, _ = io.WriteString(w, strings.ReplaceAll(`data: {"type":"novel"}`+"\n\n"+stream, "\n", "\r\n"))
		})
		equal(r, "text", r.turn(r.start()).Text, "At last.")
	})
}

func TestCallerEndsNext(t *testing.T) {
	onEachWire(t, func(r *rig) {
		for _, fault := range []script.Fault{script.Stall(), {Status: 429, RetryAfter: "30"}} {
			r.play(script.Say("Late.").After(fault, fault))
			ctx, cancel := context.WithTimeout(r.Context(), time.Second)
			start := time.Now()
			_, err := r.start().Next(ctx, model.Watch{})
			cancel()
			equal(r, "end", fmt.Sprint(err, time.Since(start)), fmt.Sprint(context.DeadlineExceeded, time.Second))
		}

		enough := errors.New("enough")
		r.reply(document(529, ""))
		_, err := r.start().Next(r.Context(), model.Watch{Retry: func(model.Retry) error { return enough }})
		equal(r, "error", err, enough)
	})
}

func TestEndlessReplyIsRefused(t *testing.T) {
	for _, piece := range []string{strings.Repeat("x", 1<<20), ":" + strings.Repeat("x", 1<<20) + "\n"} {
		on(t, model.Chat, func(r *rig) {
			r.reply(func(w http.ResponseWriter, _ *http.Request) {
				for err := error(nil); err == nil; {
					_, err = io.WriteString(w, piece)
				}
			})
			r.blocked(r.start(), "exceeds 64 MiB")
			equal(r, "retries", len(r.retries), 0)
		})
	}
}
