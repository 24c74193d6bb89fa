package delivery

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pawl/internal/brief"
	"pawl/internal/check"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/policy"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

type facts = []event.Fact

func automated(id brief.CheckID, criterion brief.CriterionID, phase brief.Phase) brief.Check {
	return brief.Check{ID: id, Criteria: []brief.CriterionID{criterion}, Run: "make test", Kind: brief.Automated, Required: true, Phase: phase}
}

// plain returns a brief whose AC1 has the check V1, after each addition.
func plain(additions ...func(*brief.Brief)) *brief.Brief {
	b := &brief.Brief{Change: brief.Fix, Criteria: []brief.Criterion{{ID: "AC1", Text: "It rounds."}}, Checks: []brief.Check{automated("V1", "AC1", brief.PreRelease)}}
	for _, add := range additions {
		add(b)
	}
	return b
}

func device(b *brief.Brief) {
	c := automated("phone", "AC1", brief.PreRelease)
	c.Run, c.Kind, c.Needs, c.Steps = "", brief.Runtime, brief.Device, "Pay half a cent."
	b.Checks = append(b.Checks, c)
}

func visual(required bool) func(*brief.Brief) {
	return func(b *brief.Brief) {
		c := automated("V2", "AC1", brief.PreRelease)
		c.Kind, c.Required = brief.Visual, required
		b.Checks = append(b.Checks, c)
	}
}

func deployed(rollback string) func(*brief.Brief) {
	return func(b *brief.Brief) {
		b.Release = &brief.Deployment{Run: "deploy", Rollback: rollback}
		b.Criteria = append(b.Criteria, brief.Criterion{ID: "AC2", Text: "It is live."})
		b.Checks = append(b.Checks, automated("live", "AC2", brief.PostRelease))
	}
}

func granting(kinds ...policy.GrantKind) (terms Terms) {
	for _, kind := range kinds {
		terms.Grants = append(terms.Grants, policy.Grant{Kind: kind})
	}
	return terms
}

// A pilot stands in for the engine: it answers each step with facts.
type pilot struct {
	State
	edits int // to the source, by anyone
}

func (p *pilot) source() tree.Hash { return tree.Sum(fmt.Append(nil, p.edits)) }

func (p *pilot) take(all ...event.Fact) {
	for _, fact := range all {
		p.State = Apply(p.State, fact)
	}
}

// honest returns what comes of a step when all goes well.
func (p *pilot) honest(step Step) facts {
	switch step.Action {
	case Capture:
		return facts{workspace.Baseline{Source: p.source()}}
	case Begin:
		return facts{step.Began}
	case Play:
		return facts{p.artifact(step.Began.Role)}
	case Freeze:
		b := *plain()
		if p.Brief != nil {
			b = *p.Brief
		} else if p.Proposed != nil {
			b = *p.Proposed
		}
		return facts{Frozen{b, p.Confirm}}
	case Survey:
		return facts{Surveyed{}}
	case Examine:
		return facts{p.matrix(nil)}
	case Seal:
		return facts{Sealed{p.source()}}
	case StartFix:
		return facts{FixStarted{}}
	case Release:
		return facts{Releasing{}, Released{}}
	case RollBack:
		return facts{RollingBack{}, RolledBack{}}
	case Carry:
		return facts{Applied{}}
	case Commit:
		return facts{Committed{"abc"}}
	default:
		return facts{step.Ended}
	}
}

func (p *pilot) artifact(role policy.Role) event.Fact {
	switch role {
	case policy.Planner:
		return Proposed(*plain())
	case policy.Reviewer:
		return p.opinion(check.Pass)
	default:
		p.edits++
		return p.handoff()
	}
}

func (p *pilot) handoff() HandedOff {
	return HandedOff{Summary: "All tests pass.", Source: p.source(), Changes: []tree.Change{{Path: "price.sh"}}}
}

// matrix passes each check that pawl can run, but for the given statuses.
func (p *pilot) matrix(statuses map[brief.CheckID]check.Status) check.Matrix {
	m := check.Matrix{Source: p.source()}
	for _, c := range p.Frozen.Checks {
		if c.Phase != p.Round().Phase() {
			continue
		}
		result := check.Result{Check: c.ID, Status: check.Pass, Receipts: []check.Receipt{{Command: c.Run, Tree: check.Final, Source: m.Source}}}
		switch status := statuses[c.ID]; {
		case c.Needs != "", status == check.Blocked:
			result = check.Result{Check: c.ID, Status: check.Blocked, Blocker: "Something is missing."}
		case status == check.Fail:
			if result.Status, result.Receipts[0].Code = check.Fail, 1; c.Required {
				m.Defects = append(m.Defects, check.Defect{Rule: check.Failed, Check: c.ID, Issue: string(c.ID) + " failed.", Evidence: &result.Receipts[0]})
			}
		}
		m.Results = append(m.Results, result)
	}
	return m
}

// opinion gives every criterion one status, and rules all that is asked justified.
func (p *pilot) opinion(status check.Status, findings ...Claim) Opinion {
	o := Opinion{Summary: "Read it.", Findings: findings}
	for _, c := range p.Frozen.CriteriaOf(p.Round().Phase()) {
		o.Criteria = append(o.Criteria, Appraisal{ID: c.ID, Status: status})
	}
	for _, subject := range slices.Compact(p.Round().Subjects()) {
		o.Rulings = append(o.Rulings, Ruling{subject, true, "It is right."})
	}
	return o
}

func claim(severity Severity, scope Scope) Claim {
	return Claim{Severity: severity, Scope: scope, Issue: "It rounds -5 wrongly.", Trigger: "cents -5"}
}

// A turn takes the place of what honestly comes of a step.
type turn func(*pilot) facts

func just(all ...event.Fact) turn { return func(*pilot) facts { return all } }

func then(turns ...turn) turn {
	return func(p *pilot) facts {
		for _, t := range turns {
			p.take(t(p)...)
		}
		return nil
	}
}

func shows(id brief.CheckID, status check.Status) turn {
	return func(p *pilot) facts { return facts{p.matrix(map[brief.CheckID]check.Status{id: status})} }
}

func tampered(change func(*check.Matrix)) turn {
	return func(p *pilot) facts {
		m := p.matrix(nil)
		change(&m)
		return facts{m}
	}
}

func opines(status check.Status, findings ...Claim) turn {
	return func(p *pilot) facts { return facts{p.opinion(status, findings...)} }
}

func rulesNothing(p *pilot) facts {
	o := p.opinion(check.Pass)
	o.Rulings = nil
	return facts{o}
}

func attests(failed bool) turn {
	return func(p *pilot) facts {
		return facts{Attestation{Check: "phone", By: "Ada", Source: p.source(), Observed: "The receipt.", Failed: failed}}
	}
}

func userEdits(p *pilot) facts   { p.edits++; return nil }
func seals(p *pilot) facts       { return facts{Sealed{p.source()}} }
func changesNone(p *pilot) facts { return facts{p.handoff()} }
func resumes(p *pilot) facts     { return facts{Resumed{Terms: p.Terms}} }
func authorizes(p *pilot) facts  { return facts{Resumed{p.Terms, true}} }
func cancels(p *pilot) facts     { return facts{p.Ending(Cancelled, "Cancelled.")} }

// A scenario is a run in which some steps go otherwise.
type scenario struct {
	rule    string
	request Requested
	// turns are by a step's word in the trace: "seal" for each, "seal 2" for the second.
	turns map[string]turn
	// pauses happen in turn, each time that the run has ended.
	pauses []turn
	// trace names each step. A role in capitals has a fresh context, and an
	// ending is its status, verdict and exit code.
	trace string
	holds func(State) bool
}

func (sc scenario) fly(t *testing.T) State {
	p, counts := new(pilot), map[string]int{}
	p.take(sc.request)
	var trace []string
	for fresh := false; len(trace) < 100; {
		step := Next(p.State)
		word := strings.ReplaceAll(string(step.Action), " ", "")
		switch step.Action {
		case Rest:
			if len(sc.pauses) == 0 {
				if got := strings.Join(trace, " "); got != sc.trace {
					t.Errorf("the run went\n%s\nand not\n%s", got, sc.trace)
				}
				return p.State
			}
			p.take(sc.pauses[0](p)...)
			sc.pauses, trace = sc.pauses[1:], append(trace, "|")
			continue
		case Begin:
			p.take(step.Began)
			fresh = true
			continue
		case Play:
			word = string(step.Began.Role)
		case End:
			word = fmt.Sprintf("%s/%s/%d", step.Ended.Status, step.Ended.Verdict, step.Ended.ExitCode())
		}
		if trace = append(trace, word); fresh {
			trace[len(trace)-1], fresh = strings.ToUpper(word), false
		}
		counts[word]++
		if instead, ok := sc.turns[fmt.Sprint(word, " ", counts[word])]; ok {
			p.take(instead(p)...)
		} else if instead, ok := sc.turns[word]; ok {
			p.take(instead(p)...)
		} else {
			p.take(p.honest(step)...)
		}
	}
	t.Fatalf("the run does not end: %s", trace)
	return State{}
}

var failure = gate.Exit{Code: 1}
