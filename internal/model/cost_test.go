package model_test

import (
	"math"
	"strings"
	"testing"

	"pawl/internal/model"
	"pawl/internal/model/script"
)

var price = model.Price{Input: 4, Output: 20, CacheRead: 0.2, CacheWrite: 5, LongAbove: 200_000, Long: &model.Price{Input: 8, Output: 30}}

func microUSD(c model.Cost) int { return int(math.Round(c.USD * 1e6)) }

func TestUsageIsPriced(t *testing.T) {
	onEachWire(t, func(r *rig) {
		r.facts.Price = &price
		for u, want := range map[script.Usage]int{
			{Input: 100, CacheRead: 10_000, CacheWrite: 1000, Output: 50}: 400 + 2000 + 5000 + 1000,
			{Input: 100_000, CacheRead: 100_001, Output: 10}:              200_001*8 + 300,
		} {
			r.play(script.Move{Text: "Paid.", Usage: u})
			turn := r.turn(r.start())
			equal(r, "usage", turn.Usage, model.Usage{Input: u.Input, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output})
			equal(r, "cost", microUSD(turn.Cost), want)
		}
	})
}

func TestReasoningIsOutput(t *testing.T) {
	on(t, model.Chat, func(r *rig) {
		for _, usage := range []string{`"completion_tokens":90,"completion_tokens_details":{"reasoning_tokens":80}`, `"completion_tokens":10`} {
			r.reply(events(chatStop, `{"choices":[],"usage":{"prompt_tokens":10,"total_tokens":100,`+usage+`}}`))
			equal(r, "usage", r.turn(r.start()).Usage, model.Usage{Input: 10, Output: 90})
		}
	})
}

func TestMissingUsageIsEstimated(t *testing.T) {
	onEachWire(t, func(r *rig) {
		r.facts.Price = &price
		r.reply(document(200, strings.ReplaceAll(recorded(r, r.wire, script.Say(prose(300))), `"usage"`, `"other"`)))
		c := r.start()
		turn := r.turn(c)
		equal(r, "usage", turn.Usage, model.Usage{Input: c.Tokens(), Output: 400, Estimated: true})
		equal(r, "cost", microUSD(turn.Cost), c.Tokens()*4+400*20)
	})
}

func TestUnknownPriceIsNeverZero(t *testing.T) {
	onEachWire(t, func(r *rig) {
		c := r.start()
		cost := r.turn(c).Cost
		equal(r, "cost", cost.String(), "unknown")
		equal(r, "ceiling", c.Ceiling().String(), "unknown")
		equal(r, "sum", model.Cost{USD: 1.5}.Add(cost).String(), "$1.50 + unknown")
		equal(r, "afforded", c.Afford(0.01), true)
		equal(r, "afforded when others spent it all", c.Afford(0), false)
	})
	equal(t, "free", model.Cost{}.String(), "$0.00")
	equal(t, "tiny", model.Cost{USD: 1e-9}.String(), "$0.0001")
}

// A model that uses all the output it is given, and misses the cache, stays within the budget.
func TestBudgetHolds(t *testing.T) {
	onEachWire(t, func(r *rig) {
		r.facts.Price = &price
		c := r.start()
		c.Say(prose(2000))
		r.play(script.Move{Then: func(req script.Request) script.Move {
			return script.Move{Text: "More.", Usage: script.Usage{CacheWrite: c.Tokens(), Output: min(r.limit(), 1500+req.Step*9000)}}
		}})
		var spent model.Cost
		for c.Afford(0.10 - spent.USD) {
			turn := r.turn(c)
			spent = spent.Add(turn.Cost)
			carryOn(c, turn)
		}
		if spent.USD > 0.10 || spent.USD < 0.099 || len(r.requests) != 2 {
			r.Errorf("spent %v in %d requests", spent.USD, len(r.requests))
		}
	})
}

func TestBilledCostHoldsTheBudget(t *testing.T) {
	on(t, model.Chat, func(r *rig) {
		r.name = "openrouter/m"
		r.reply(events(chatStop, `{"usage":{"prompt_tokens":10,"completion_tokens":1,"cost":0.06}}`))
		c := r.start()
		turn := r.turn(c)
		equal(r, "cost", turn.Cost, model.Cost{USD: 0.06})
		carryOn(c, turn)
		equal(r, "affords $0.07", c.Afford(0.07), true)
		equal(r, "affords $0.04", c.Afford(0.04), false)
	})
}

func TestBrokenReplyHasACost(t *testing.T) {
	onEachWire(t, func(r *rig) {
		r.facts.Price = &price
		r.play(script.Say(prose(600)).After(script.Status(529), script.Cut()))
		r.turn(r.start())
		equal(r, "a rejection's cost", r.retries[0].Cost, model.Cost{})
		if got := microUSD(r.retries[1].Cost); got <= 400*20 || got > 500*20 {
			r.Errorf("a short prompt and 400 tokens cost %d millionths", got)
		}
	})
}
