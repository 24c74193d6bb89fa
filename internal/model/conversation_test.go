package model_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"pawl/internal/model"
	"pawl/internal/model/script"
)

func calls(n int) (m script.Move) {
	for i := range n {
		m.Calls = append(m.Calls, script.Bash(fmt.Sprint("echo ", i)).Calls...)
	}
	return m
}

func TestConversation(t *testing.T) {
	onEachWire(t, func(r *rig) {
		first := calls(2)
		first.Text = "Lóóking <here>."
		r.play(first, script.Say("Done."))
		c := r.start()
		turn := r.turn(c)
		equal(r, "stop", turn.Stop, model.Called)
		equal(r, "text", turn.Text, first.Text)
		equal(r, "shown", r.shown, first.Text)
		carryOn(c, turn)
		turn = r.turn(c)
		equal(r, "stop", turn.Stop, model.Finished)
		equal(r, "text", turn.Text, "Done.")

		got := r.Last("m")
		equal(r, "request", fmt.Sprint(got.System, got.Said, got.Tools, got.Results),
			opening.System+`[Go.] [bash read] [ran {"command":"echo 0"} ran {"command":"echo 1"}]`)
		equal(r, "connections", r.dials.Load(), 1)
	})
}

func TestPathsAndCredentials(t *testing.T) {
	onEachWire(t, func(r *rig) {
		r.turn(r.start())
		got := r.sent()
		path := map[model.Wire]string{model.Messages: "/v1/messages", model.Responses: "/v1/responses", model.Chat: "/v1/chat/completions"}[r.wire]
		equal(r, "request", fmt.Sprint(got.URL.Path, got.Header["X-Api-Key"], got.Header["Authorization"]), path+"[] [Bearer "+key+"]")
		equal(r, "version", got.Header.Get("Anthropic-Version"), map[model.Wire]string{model.Messages: "2026-10-21"}[r.wire])
		equal(r, "length", got.ContentLength, int64(len(got.body)))
	})
}

// Whatever was said, each request starts with the bytes of the one before it,
// and a conversation rebuilt from JSON sends the same bytes as the live one.
func TestHistoryIsAppendOnly(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", " \n", "\xff\xc3", "<\u2028&", `"]}`}))
	onEachWire(t, func(r *rig) {
		live := r.start()
		var journal []func(*model.Conversation)
		var stem string
		for seed := range 40 {
			move, said := calls(seed%3), text.Example(seed)
			move.Text = text.Example(seed + 100)
			r.play(move)
			turn, err := r.next(live)
			if err != nil {
				r.Fatal(err)
			}
			body := r.sent().body
			if !strings.HasPrefix(body, stem) {
				r.Fatalf("step %d: %s does not extend %s", seed, body, stem)
			}
			stem = strings.TrimSuffix(body[:strings.LastIndex(body, "]")], "]}")

			resumed := r.start()
			for _, step := range journal {
				step(resumed)
			}
			equal(r, "tokens", resumed.Tokens(), live.Tokens())
			if seed > 0 { // or it would start a new context
				r.turn(resumed)
				equal(r, "resumed request", r.sent().body, body)
			}

			step := func(c *model.Conversation, turn model.Turn, said string) {
				c.Heard(turn)
				for _, call := range turn.Calls {
					c.Answer(model.Result{Call: call.ID, Text: said, Failed: seed%2 == 0})
				}
				if turn.Calls == nil || seed%4 == 0 {
					c.Say(said)
					c.Say("And more.")
				}
			}
			step(live, turn, said)
			journal = append(journal, func(c *model.Conversation) { step(c, roundTrip(r, turn), roundTrip(r, said)) })
		}
	})
}

func TestEarlyEndingsRunNoCall(t *testing.T) {
	for ending, want := range map[script.Ending]model.Stop{script.OutputLimit: model.Cut, script.Refusal: model.Refused} {
		onEachWire(t, func(r *rig) {
			r.play(script.Move{Calls: []script.Call{{Tool: "bash", Args: `{"command":"rm -r build"}`}}, Ending: ending})
			turn := r.turn(r.start())
			equal(r, "stop", turn.Stop, want)
			equal(r, "calls", len(turn.Calls), 0)
			lacks(r, r.replay(turn), "rm -r")
		})
	}
}

func TestOddArgumentsReplay(t *testing.T) {
	onEachWire(t, func(r *rig) {
		r.play(script.Move{Calls: []script.Call{{Tool: "bash", Args: `{"command": oops`}, {Tool: "bash", Args: "[1]"}, {Tool: "read"}}})
		turn := r.turn(r.start())
		equal(r, "arguments", turn.Calls[0].Args+turn.Calls[1].Args+turn.Calls[2].Args, `{"command": oops[1]{}`)
		holds(r, r.replay(turn), "invalid_json")
	})
}

func TestMissingAndRepeatedIDsAreMinted(t *testing.T) {
	onEachWire(t, func(r *rig) {
		stream := recorded(r, r.wire, calls(3))
		for _, prefix := range []string{"call", "toolu"} {
			stream = strings.NewReplacer(prefix+"_1_0_0", "", prefix+"_1_0_1", "same", prefix+"_1_0_2", "same").Replace(stream)
		}
		r.reply(document(200, stream), document(200, stream))
		c, ids := r.start(), map[string]bool{"": true}
		for range 2 {
			turn := r.turn(c)
			for _, call := range turn.Calls {
				ids[call.ID] = true
			}
			carryOn(c, turn)
		}
		equal(r, "distinct IDs", len(ids)-1, 6)
		r.turn(c)
	})
}

func TestAnotherModelsTurn(t *testing.T) {
	onEachWire(t, func(r *rig) {
		long := strings.Repeat("x", 100)
		body := r.replay(model.Turn{
			Model: "other/model", Raw: []byte(`[{"type":"thinking","signature":"theirs"}]`), Text: "Mine.", Stop: model.Called,
			Calls: []model.Call{{ID: "functions.bash:0", Name: "bash", Args: "{}"}, {ID: long, Name: "read", Args: "{}"}, {ID: "call_ok", Name: "read", Args: "{}"}},
		})
		holds(r, body, "Mine.", "call_ok")
		lacks(r, body, "theirs", "functions.bash:0", long, "thought_signature")
	})
}

func TestImagesInResults(t *testing.T) {
	onEachWire(t, func(r *rig) {
		r.play(calls(3))
		c := r.start()
		turn := r.turn(c)
		c.Heard(turn)
		before := c.Tokens()
		image := &model.Image{MediaType: "image/png", Data: slices.Repeat([]byte("png"), 100_000)}
		for i, image := range []*model.Image{image, image, nil} {
			c.Answer(roundTrip(r, model.Result{Call: turn.Calls[i].ID, Image: image}))
		}
		if added := c.Tokens() - before; added < 2000 || added > 6000 {
			r.Errorf("two images count as %d tokens", added)
		}
		r.turn(c)
		equal(r, "images", r.Last("m").Images, 2)
		holds(r, r.sent().body, "image/png", "cG5ncG5n")
	})
}

func TestNoToolsAndEffort(t *testing.T) {
	onEachWire(t, func(r *rig) {
		r.facts.Effort = "high"
		c := model.NewConversation(r.endpoint(), r.client, model.Opening{CacheKey: strings.Repeat("k", 99)})
		c.Say("Go.")
		r.turn(c)
		body := r.sent().body
		path := map[model.Wire]string{model.Messages: "output_config.effort", model.Responses: "reasoning.effort", model.Chat: "reasoning_effort"}[r.wire]
		equal(r, "effort", gjson.Get(body, path).Str, "high")
		equal(r, "cache key", len(gjson.Get(body, "prompt_cache_key").Str), map[model.Wire]int{model.Responses: 64}[r.wire])
		lacks(r, body, `"tools"`, `"system"`, `"instructions"`)
	})
}

func TestUnknownEndingIsNoSuccess(t *testing.T) {
	onEachWire(t, func(r *rig) {
		stream := recorded(r, r.wire, script.Move{Calls: calls(1).Calls, Ending: script.OutputLimit})
		r.reply(document(200, strings.NewReplacer(`"max_tokens"`, `"novel"`, `"max_output_tokens"`, `"novel"`, `"length"`, `"novel"`).Replace(stream)))
		turn := r.turn(r.start())
		equal(r, "stop", turn.Stop, model.Unknown)
		lacks(r, r.replay(turn), "echo")
	})
}

// A process dies during the second of three calls. The next one answers for all three.
func TestResumeAmidCalls(t *testing.T) {
	onEachWire(t, func(r *rig) {
		r.play(calls(3), script.Say("Done."))
		turn := r.turn(r.start())
		c := r.start()
		c.Heard(turn)
		for i, text := range []string{"done", "outcome unknown", "not run"} {
			if _, err := r.next(c); err == nil {
				r.Fatalf("a request went out with %d results", i)
			}
			c.Answer(model.Result{Call: turn.Calls[i].ID, Text: text, Failed: i > 0})
		}
		c.Say("You were interrupted.")
		equal(r, "text", r.turn(c).Text, "Done.")
		equal(r, "results", strings.Join(r.Last("m").Results, ", "), "done, outcome unknown, not run")
		equal(r, "failures", strings.Count(r.sent().body, `"is_error":true`), map[model.Wire]int{model.Messages: 2}[r.wire])
		equal(r, "sealed reasoning", strings.Count(r.sent().body, "seal+0/=="), 1)
	})
}

func TestLongLines(t *testing.T) {
	onEachWire(t, func(r *rig) {
		move := script.Bash(prose(50_000))
		r.play(move, script.Say("Done."))
		r.replay(r.turn(r.start()))
		equal(r, "result is whole", r.Last("m").Results[0] == "ran "+move.Calls[0].Args, true)
	})
}
