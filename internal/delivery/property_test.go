package delivery

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pawl/internal/brief"
	"pawl/internal/check"
	"pawl/internal/event"
	"pawl/internal/policy"
)

// A flight is a run in which anything may happen, and a record of it that owes
// nothing to the State.
type flight struct {
	pilot
	*testing.T
	dice *rand.Rand
	log  facts

	fixes, authors int
	authorized     bool
	matrices       map[brief.Phase]check.Matrix // the last since the last handoff
	released       bool                         // since the last handoff, and not rolled back
}

func pick[T any](f *flight, from ...T) T { return from[f.dice.IntN(len(from))] }

func (f *flight) oneIn(n int) bool { return f.dice.IntN(n) == 0 }

func (f *flight) request() Requested {
	r := Requested{Mode: pick(f, Deliver, Deliver, Deliver, Deliver, Inspect, Verify, Exec), Confirm: f.oneIn(3), Terms: pick(f, granting(), granting(policy.Release, policy.Commit))}
	if r.Worktree = r.Mode == Deliver && f.oneIn(3); r.Mode != Exec && !f.oneIn(3) {
		r.Brief = f.brief()
	}
	return r
}

func (f *flight) brief() *brief.Brief {
	return plain(slices.DeleteFunc([]func(*brief.Brief){device, visual(f.oneIn(2)), deployed(pick(f, "", "undeploy"))}, func(func(*brief.Brief)) bool { return f.oneIn(2) })...)
}

// outcome returns what comes of a step, of which a kill may leave only a part.
func (f *flight) outcome(step Step) facts {
	switch role := step.Began.Role; {
	case step.Action == Play && f.oneIn(8):
		return facts{Abandoned{Limit: f.oneIn(2)}}
	case step.Action == Play && role == policy.Planner:
		return facts{Proposed(*f.brief())}
	case step.Action == Play && role == policy.Reviewer && f.oneIn(3):
		return pick(f, opines(check.Fail), opines(check.Blocked), rulesNothing, opines(check.Pass, claim(pick(f, High, Low), pick(f, InScope, OutOfScope))))(&f.pilot)
	case step.Action == Play && role.Writes() && f.oneIn(6):
		return pick(f, changesNone, changesNone, just(HandedOff{Cannot: "No."}))(&f.pilot)
	case step.Action == Examine && f.oneIn(3):
		return pick(f, shows(pick[brief.CheckID](f, "V1", "V2", "live"), pick(f, check.Fail, check.Fail, check.Blocked)),
			shows("V1", check.Fail), tampered(func(m *check.Matrix) { m.Results = m.Results[1:] }))(&f.pilot)
	case step.Action == Release && f.oneIn(3):
		return pick(f, facts{Releasing{}, Released{Exit: failure}}, facts{Releasing{}, Resumed{Terms: f.Terms}})
	case step.Action == RollBack && f.oneIn(3):
		return pick(f, facts{RollingBack{}, RolledBack{Exit: failure}}, facts{RollingBack{}, Resumed{Terms: f.Terms}})
	default:
		return f.honest(step)
	}
}

// intrusion returns what a person can do at any moment.
func (f *flight) intrusion() facts {
	raised := f.Terms
	raised.Limits.MaxSteps++
	choices := []turn{resumes, resumes, authorizes, just(Resumed{Terms: raised}), attests(f.oneIn(3)), just(Waiver{Check: pick[brief.CheckID](f, "phone", "V1")}), then(userEdits)}
	if f.Ended == nil {
		choices = append(choices, cancels)
	}
	return pick(f, choices...)(&f.pilot)
}

// record takes facts in, and holds each to the rules.
func (f *flight) record(all facts) {
	for _, fact := range all {
		final := f.Final(f.Terms)
		switch fact := fact.(type) {
		case Requested:
			f.authorized = fact.Brief != nil && fact.Grants.Has(policy.Release)
		case Resumed:
			f.authorized = f.authorized || fact.Release && (f.Frozen != nil || f.Brief != nil)
		case Frozen:
			f.authorized = f.authorized || fact.Confirmed && f.Grants.Has(policy.Release)
		case HandedOff:
			f.authors, f.matrices, f.released = f.authors+1, map[brief.Phase]check.Matrix{}, false
			f.demand(f.authors == f.fixes+1, "an author had no fix to spend")
		case FixStarted:
			f.fixes++
			f.demand(f.fixes <= 2 && f.Mode == Deliver, "a fix too many")
		case check.Matrix:
			f.matrices[f.Round().Phase()] = fact
		case Releasing:
			f.demand(f.authorized && f.Mode == Deliver, "a release without authorization")
			f.proven(brief.PreRelease)
		case Released:
			f.released = fact.Code == 0
		case RollingBack:
			f.released = false
		case Applied, Committed:
			f.proven(brief.PreRelease)
		case Ended:
			f.ended(fact)
		}
		before, kept := f.State, fmt.Sprintf("%v", f.Rounds)
		f.log, f.State = append(f.log, fact), Apply(f.State, fact)
		f.demand(fmt.Sprintf("%v", before.Rounds) == kept, "Apply changed its argument")
		if _, resumed := fact.(Resumed); final && !resumed {
			f.demand(reflect.DeepEqual(before, f.State), "a finished run moved")
		}
	}
}

func (f *flight) ended(e Ended) {
	f.demand(e.Fixes == f.fixes, "the fixes were miscounted")
	f.demand((e.ExitCode() == 0) == (e.Verdict == Pass), "the exit code and the verdict differ")
	if e.ExitCode() != 0 {
		return
	}
	if f.proven(brief.PreRelease); f.Mode == Deliver && f.Frozen.Release != nil {
		f.demand(f.released, "done without its release")
		f.proven(brief.PostRelease)
	}
	f.demand(f.Mode != Exec || e.Status == Answered, "an exec is done")
}

// proven demands a receipt, an attestation or a waiver for each required check.
func (f *flight) proven(phase brief.Phase) {
	m, ok := f.matrices[phase]
	f.demand(ok && len(m.Defects) == 0, "no sound matrix")
	if phase == brief.PreRelease {
		f.demand(last[Sealed](f.log).Source == m.Source, "the evidence is of an older source")
	}
	f.demand(!f.Reviewed() || last[Opinion](f.log).Summary != "", "nobody reviewed it")
	for _, c := range f.Frozen.Checks {
		switch result := m.Result(c.ID); {
		case !c.Required || c.Phase != phase:
		case c.Needs == "":
			f.demand(result.Status == check.Pass && result.Receipts[0].Source == m.Source, "no passing receipt for "+string(c.ID))
		default:
			f.demand(slices.ContainsFunc(f.log, func(fact event.Fact) bool {
				w, _ := fact.(Waiver)
				a, _ := fact.(Attestation)
				return w.Check == c.ID || a.Check == c.ID && a.Source == m.Source && !a.Failed
			}), "neither an attestation nor a waiver")
		}
	}
}

func last[F event.Fact](log facts) (found F) {
	for _, fact := range log {
		if f, ok := fact.(F); ok {
			found = f
		}
	}
	return found
}

func (f *flight) demand(holds bool, otherwise string) {
	if !holds {
		for _, fact := range f.log {
			f.Logf("%T %+v", fact, fact)
		}
		f.Fatal(otherwise)
	}
}

// replayed folds the log again, from its stored form.
func (f *flight) replayed() (s State) {
	reader := Facts()
	for _, fact := range f.log {
		payload, err := json.Marshal(fact)
		if err == nil {
			fact, err = reader.Read(event.Event{Topic: fact.Topic(), Payload: payload})
		}
		f.demand(err == nil && fact != nil, fmt.Sprint("a fact cannot be read back: ", err))
		s = Apply(s, fact)
	}
	return s
}

func TestAnyOrderOfEventsKeepsTheRules(t *testing.T) {
	const longest = 100 // steps between two intrusions
	endings := map[Status]int{}
	for seed := range uint64(3000) {
		f := &flight{T: t, dice: rand.New(rand.NewPCG(seed, 0)), matrices: map[brief.Phase]check.Matrix{}}
		f.record(facts{f.request()})
		for intrusions, steps := f.dice.IntN(12), 0; intrusions > 0 || f.Ended == nil; steps++ {
			f.demand(steps < longest, "the run does not end")
			if step := Next(f.State); intrusions > 0 && (step.Action == Rest || f.oneIn(6)) {
				intrusions, steps = intrusions-1, 0
				f.record(f.intrusion())
			} else {
				f.record(f.outcome(step))
			}
		}
		again := f.replayed()
		f.demand(reflect.DeepEqual(again.Ending(Done, ""), f.Ending(Done, "")) && len(again.Rounds) == len(f.Rounds), "the journal tells another story")
		endings[f.Ended.Status]++
	}
	for _, status := range []Status{Done, DoneWithNotes, Blocked, NeedsHuman, Cancelled, Answered} {
		if endings[status] < 30 {
			t.Errorf("too few runs end as %s to show anything: %v", status, endings)
		}
	}
}
