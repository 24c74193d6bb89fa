package delivery

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"pawl/internal/brief"
	"pawl/internal/check"
	"pawl/internal/policy"
)

// The usual stretches of a trace.
const (
	prelude = "capture freeze survey "
	round   = "examine REVIEWER seal "
	first   = prelude + "IMPLEMENTER " + round
	fix     = "startfix FIXER " + round
	release = "release examine REVIEWER "

	done    = "done/pass/0"
	noted   = "done_with_notes/pass/0"
	blocked = "blocked/blocked/4"
	failed  = "needs_human/fail/3"
	stopped = "needs_human/blocked/3"
)

type turns = map[string]turn

func fly(t *testing.T, scenarios []scenario) {
	for _, sc := range scenarios {
		t.Run(sc.rule, func(t *testing.T) {
			if sc.request.Mode == "" {
				sc.request.Mode, sc.request.Brief = Deliver, cmp.Or(sc.request.Brief, plain())
			}
			if s := sc.fly(t); sc.holds != nil && !sc.holds(s) {
				t.Errorf("it ended with %+v\nand the reviews %+v", s.Ended, s.Reviews())
			}
		})
	}
}

func reviewsAre(names ...string) func(State) bool {
	return func(s State) bool {
		return slices.EqualFunc(s.Reviews(), names, func(r Review, name string) bool { return r.Name()+" "+string(r.Verdict) == name })
	}
}

func says(words string) func(State) bool {
	return func(s State) bool { return strings.Contains(s.Ended.Reason+strings.Join(s.Ended.Notes, " "), words) }
}

func TestStagesAndTheirOwners(t *testing.T) {
	fly(t, []scenario{
		{rule: "the baseline, the brief and its survey precede any author", request: Requested{Mode: Deliver},
			trace: "capture PLANNER freeze survey IMPLEMENTER " + round + done},
		{rule: "the user's brief starts no planner", trace: first + done},
		{rule: "each role and each review has a fresh context", turns: turns{"examine 1": shows("V1", check.Fail)},
			trace: first + fix + done, holds: func(s State) bool { return s.Contexts == 4 && s.Ended.Fixes == 1 }},
		{rule: "a submit that is sent back stays with its author, and spends no fix", turns: turns{"implementer 1": just(Bounced{{}})},
			trace: prelude + "IMPLEMENTER implementer " + round + done},
		{rule: "an implementer can give up honestly", turns: turns{"implementer": just(HandedOff{Cannot: "The tests contradict."})},
			trace: prelude + "IMPLEMENTER " + stopped, holds: says("The tests contradict.")},
		{rule: "so can a fixer", turns: turns{"examine": shows("V1", check.Fail), "fixer": just(HandedOff{Cannot: "No."})},
			trace: first + "startfix FIXER " + failed},
		{rule: "a review starts no author", request: Requested{Mode: Inspect}, trace: "capture freeze " + round + done},
		{rule: "a review is done although its product fails", request: Requested{Mode: Inspect}, turns: turns{"examine": shows("V1", check.Fail)},
			trace: "capture freeze " + round + "done_with_notes/fail/3"},
		{rule: "a review neither releases nor commits", request: Requested{Mode: Inspect, Brief: plain(deployed("")), Terms: granting(policy.Release, policy.Commit)},
			trace: "capture freeze " + round + done},
		{rule: "a verify starts no role", request: Requested{Mode: Verify}, trace: "capture freeze examine seal " + done},
		{rule: "a verify with no check proves nothing", request: Requested{Mode: Verify, Brief: new(brief.Of("It works."))},
			trace: "capture freeze examine seal " + blocked},
		{rule: "an exec is never done", request: Requested{Mode: Exec}, trace: "capture freeze AGENT examine seal answered/pass/0"},
		{rule: "an exec that fails its checks gets no fix", request: Requested{Mode: Exec}, turns: turns{"examine": shows("V1", check.Fail)},
			trace: "capture freeze AGENT examine seal " + failed},
		{rule: "an exec that changes nothing runs no check", request: Requested{Mode: Exec}, turns: turns{"agent": just(HandedOff{Summary: "There."})},
			trace: "capture freeze AGENT answered/pass/0"},
		{rule: "a caged command is never repeated", request: Requested{Mode: Caged}, trace: "capture " + stopped},
	})
}

func TestOnlyReceiptsMakeAPass(t *testing.T) {
	asked := tampered(func(m *check.Matrix) {
		m.Questions = []check.Question{{Subject: "half", Defect: check.Defect{Check: "V1", Issue: "half was renamed."}}}
	})
	fly(t, []scenario{
		{rule: "no claim lifts a failed check, and two fixes are all", turns: turns{"examine": shows("V1", check.Fail)},
			trace: first + fix + fix + failed, holds: reviewsAre("review-1 fail", "review-2 fail", "review-3 fail")},
		{rule: "the second fix can pass", turns: turns{"examine 1": shows("V1", check.Fail), "examine 2": shows("V1", check.Fail)}, trace: first + fix + fix + done},
		{rule: "a required visual check counts like any other", request: Requested{Brief: plain(visual(true))},
			turns: turns{"examine 1": shows("V2", check.Fail)}, trace: first + fix + done},
		{rule: "an optional one does not", request: Requested{Brief: plain(visual(false))}, turns: turns{"examine": shows("V2", check.Fail)}, trace: first + done},
		{rule: "a missing prerequisite blocks, and spends no fix", turns: turns{"examine": shows("V1", check.Blocked)},
			trace: first + blocked, holds: says("Something is missing.")},
		{rule: "a defect outranks a blocker", request: Requested{Brief: plain(device)}, turns: turns{"examine 1": shows("V1", check.Fail)}, trace: first + fix + blocked},
		{rule: "a check that the matrix omits is no pass", turns: turns{"examine": tampered(func(m *check.Matrix) { m.Results = nil })}, trace: first + blocked},
		{rule: "nor is a pass without a receipt", turns: turns{"examine": tampered(func(m *check.Matrix) { m.Results[0].Receipts = nil })}, trace: first + blocked},
		{rule: "nor one whose receipt is of another source", turns: turns{"examine": tampered(func(m *check.Matrix) { m.Results[0].Receipts[0].Source[0]++ })},
			trace: first + blocked},
		{rule: "a failure that nobody diagnosed is a finding", turns: turns{"examine 1": tampered(func(m *check.Matrix) { m.Results[0].Status = check.Fail })},
			trace: first + fix + done},
		{rule: "a medium finding fails passing checks", turns: turns{"reviewer 1": opines(check.Pass, claim(Medium, InScope))}, trace: first + fix + done},
		{rule: "low and out-of-scope findings are notes", turns: turns{"reviewer": opines(check.Pass, claim(Low, InScope), claim(Critical, OutOfScope))},
			trace: first + noted, holds: says("R1-2 (critical, out_of_scope)")},
		{rule: "a reviewer can fail a criterion", turns: turns{"reviewer 1": opines(check.Fail)}, trace: first + fix + done},
		{rule: "or block it", turns: turns{"reviewer": opines(check.Blocked)}, trace: first + blocked},
		{rule: "also beside an optional check that did not run", request: Requested{Brief: plain(visual(false))},
			turns: turns{"examine": shows("V2", check.Blocked), "reviewer": opines(check.Blocked)}, trace: first + blocked},
		{rule: "a changed test that is ruled justified costs no fix", turns: turns{"examine": asked}, trace: first + noted},
		{rule: "one with no ruling is a defect", turns: turns{"examine 1": asked, "reviewer": rulesNothing}, trace: first + fix + done},
		{rule: "an edit during a review voids it", turns: turns{"seal 1": then(userEdits, seals)}, trace: first + round + done},
		{rule: "a source that never rests has no evidence", turns: turns{"seal": then(userEdits, seals)}, trace: first + round + round + round + stopped},
	})
}

func TestAnInvalidArtifactGetsOneRetry(t *testing.T) {
	invalid, limit := just(Abandoned{Reason: "no submit"}), just(Abandoned{Reason: "too many steps", Limit: true})
	fly(t, []scenario{
		{rule: "a planner", request: Requested{Mode: Deliver}, turns: turns{"planner": invalid}, trace: "capture PLANNER PLANNER " + stopped},
		{rule: "an implementer", turns: turns{"implementer": invalid}, trace: prelude + "IMPLEMENTER IMPLEMENTER " + stopped},
		{rule: "passing checks do not stand in for a reviewer", turns: turns{"reviewer": invalid},
			trace: prelude + "IMPLEMENTER examine REVIEWER REVIEWER " + stopped, holds: says("The reviewer stopped: no submit.")},
		{rule: "each stage has its own retry, which is no fix", turns: turns{"implementer 1": invalid, "reviewer 1": invalid, "examine 1": shows("V1", check.Fail), "fixer 1": invalid},
			trace: prelude + "IMPLEMENTER IMPLEMENTER examine REVIEWER REVIEWER seal startfix FIXER FIXER " + round + done, holds: func(s State) bool { return s.Fixes == 1 }},
		{rule: "a limit gets none", turns: turns{"implementer": limit}, trace: prelude + "IMPLEMENTER " + stopped},
		{rule: "nor does an exec", request: Requested{Mode: Exec}, turns: turns{"agent": invalid}, trace: "capture freeze AGENT " + stopped},
	})
}

func TestChecksThatOnlyAPersonCanRun(t *testing.T) {
	request, waives := Requested{Brief: plain(device)}, just(Waiver{"phone", "Ada", "No phone here."})
	const asked = first + blocked + " | "
	fly(t, []scenario{
		{rule: "a waiver makes a note of it", request: request, pauses: []turn{then(waives, resumes)}, trace: asked + "seal " + noted, holds: says("Unverified")},
		{rule: "an ordinary check cannot be waived", turns: turns{"examine": shows("V1", check.Blocked)},
			pauses: []turn{then(just(Waiver{Check: "V1"}), resumes)}, trace: asked + "examine seal " + blocked},
		{rule: "a reviewer weighs an attestation", request: request, pauses: []turn{then(attests(false), resumes)}, trace: asked + round + done},
		{rule: "one that is not accepted stays blocked", request: request, turns: turns{"reviewer": rulesNothing},
			pauses: []turn{then(attests(false), resumes)}, trace: asked + round + blocked},
		{rule: "one of another source is void", request: request, pauses: []turn{then(attests(false), userEdits, resumes)},
			trace: asked + round + blocked, holds: says("another source")},
		{rule: "a reviewer who gave no artifact has weighed nothing", request: request, turns: turns{"reviewer 2": just(Abandoned{})},
			pauses: []turn{then(attests(false), resumes)}, trace: asked + "examine REVIEWER REVIEWER seal " + done},
		{rule: "a failure that a person saw is fixed, and must be seen again", request: request,
			pauses: []turn{then(attests(true), resumes)}, trace: asked + "REVIEWER seal " + fix + blocked},
		{rule: "no waiver erases it while the source stays", request: request, turns: turns{"fixer": changesNone},
			pauses: []turn{then(attests(true), waives, resumes)}, trace: asked + "REVIEWER seal " + fix + fix + failed},
		{rule: "nor does a later pass that no reviewer accepts", request: request, turns: turns{"reviewer": rulesNothing},
			pauses: []turn{then(attests(true), attests(false), waives, resumes)}, trace: asked + "REVIEWER seal " + fix + noted},
		{rule: "an attestation during a fix renumbers no finding", request: request,
			turns: turns{"reviewer 1": opines(check.Pass, claim(High, InScope)), "fixer": then(attests(true), userEdits, changesNone)},
			trace: first + fix + blocked, holds: func(s State) bool { return s.Reviews()[0].Findings[0].Trigger == "cents -5" }},
	})
}

func TestExternalActionsNeedTheirOwnAuthority(t *testing.T) {
	allowed := Requested{Brief: plain(deployed("undeploy")), Terms: granting(policy.Release)}
	plans, planned := turns{"planner": just(Proposed(*plain(deployed(""))))}, "capture PLANNER freeze survey IMPLEMENTER "+round
	const undone = release + "rollback "
	fly(t, []scenario{
		{rule: "a local pass releases nothing", request: Requested{Brief: allowed.Brief}, pauses: []turn{resumes, authorizes},
			trace: first + blocked + " | seal " + blocked + " | seal " + release + "seal " + done},
		{rule: "a grant does not cover a command that nobody has read", request: Requested{Mode: Deliver, Terms: allowed.Terms}, turns: plans, trace: planned + blocked},
		{rule: "it covers one that was confirmed", request: Requested{Mode: Deliver, Terms: allowed.Terms, Confirm: true}, turns: plans, trace: planned + release + "seal " + done},
		{rule: "confirming is no grant", request: Requested{Mode: Deliver, Confirm: true}, turns: plans, trace: planned + blocked},
		{rule: "a release has a review of its own", request: allowed, trace: first + release + "seal " + done, holds: reviewsAre("review-1 pass", "release-review-1 pass")},
		{rule: "a failed release is rolled back, and its review kept", request: allowed, turns: turns{"examine 2": shows("live", check.Fail)},
			trace: first + undone + fix + release + "seal " + done, holds: reviewsAre("review-1 pass", "release-review-1 fail", "review-2 pass", "release-review-2 pass")},
		{rule: "the fixes are not counted anew", request: allowed,
			turns: turns{"examine 1": shows("V1", check.Fail), "release": just(Releasing{}, Released{Exit: failure})}, trace: first + fix + undone + fix + undone + failed},
		{rule: "a failed rollback needs a human", request: allowed,
			turns: turns{"examine 2": shows("live", check.Fail), "rollback": just(RollingBack{}, RolledBack{Exit: failure})}, trace: first + undone + failed},
		{rule: "an interrupted release is repeated only when asked", request: allowed, turns: turns{"release 1": then(just(Releasing{}), resumes)},
			pauses: []turn{resumes, authorizes}, trace: first + "release " + blocked + " | " + blocked + " | seal " + release + "seal " + done,
			holds: reviewsAre("review-1 pass", "release-review-2 pass")},
		{rule: "a commit follows a pass", request: Requested{Worktree: true, Terms: granting(policy.Commit)}, trace: first + "carry commit " + done},
		{rule: "and nothing else", request: Requested{Worktree: true, Terms: granting(policy.Commit)}, turns: turns{"examine": shows("V1", check.Blocked)}, trace: first + blocked},
	})
}

func TestResume(t *testing.T) {
	limit := turns{"implementer 1": just(Abandoned{Limit: true})}
	const again = prelude + "IMPLEMENTER " + stopped + " | implementer " + round + done
	fly(t, []scenario{
		{rule: "a finished run stays finished", pauses: []turn{then(userEdits, resumes), authorizes}, trace: first + done + " | |"},
		{rule: "so does a failed one, on any terms", turns: turns{"examine": shows("V1", check.Fail)},
			pauses: []turn{just(Resumed{Terms: Terms{Limits: policy.Limits{MaxSteps: 99}}})}, trace: first + fix + fix + failed + " |"},
		{rule: "a killed role goes on in its context, and the fix count holds", turns: turns{"examine": shows("V1", check.Fail), "fixer 1": resumes, "fixer 3": cancels},
			pauses: []turn{resumes}, trace: first + "startfix FIXER fixer " + round + "startfix FIXER | fixer " + round + failed},
		{rule: "a blocked check is run again", turns: turns{"examine 1": shows("V1", check.Blocked)}, pauses: []turn{resumes}, trace: first + blocked + " | " + round + done},
		{rule: "a reviewer who was blocked is asked again", turns: turns{"reviewer 1": opines(check.Blocked)}, pauses: []turn{resumes},
			trace: first + blocked + " | " + round + done},
		{rule: "an edit while no process ran voids the evidence", turns: turns{done + " 1": then(userEdits, resumes)}, trace: first + done + " seal " + round + done},
		{rule: "a limit stands on the same terms", turns: limit, pauses: []turn{resumes}, trace: prelude + "IMPLEMENTER " + stopped + " |"},
		{rule: "a raised one lets the same context go on", turns: limit, pauses: []turn{just(Resumed{Terms: Terms{Limits: policy.Limits{MaxSteps: 99}}})}, trace: again},
		{rule: "so does another model", turns: limit, pauses: []turn{just(Resumed{Terms: Terms{Models: map[policy.Role]string{policy.Implementer: "lab/wide"}}})}, trace: again},
	})
}

func TestArtifactsAreVetted(t *testing.T) {
	s := scenario{request: Requested{Mode: Deliver, Brief: plain()}, trace: first + "startfix FIXER",
		turns: turns{"reviewer": opines(check.Pass, claim(High, InScope), claim(Low, InScope)), "fixer": cancels}}.fly(t)
	sound := func() Opinion {
		return Opinion{Summary: "Read it.", Criteria: []Appraisal{{ID: "AC1", Status: check.Pass}}, Findings: []Claim{claim(Low, InScope)}}
	}
	for want, spoil := range map[string]func(*Opinion){
		"":                            func(*Opinion) {},
		"summary is empty":            func(o *Opinion) { o.Summary = " " },
		"lacks AC1":                   func(o *Opinion) { o.Criteria = nil },
		"AC1 twice":                   func(o *Opinion) { o.Criteria = slices.Repeat(o.Criteria, 2) },
		`"AC9" is no criterion`:       func(o *Opinion) { o.Criteria = append(o.Criteria, Appraisal{ID: "AC9", Status: check.Pass}) },
		"must be pass, fail or":       func(o *Opinion) { o.Criteria[0].Status = check.Waived },
		"severity must be":            func(o *Opinion) { o.Findings[0].Severity = "minor" },
		"scope must be":               func(o *Opinion) { o.Findings[0].Scope = "" },
		"an issue and a trigger":      func(o *Opinion) { o.Findings[0].Trigger = "" },
		"at most 100":                 func(o *Opinion) { o.Findings = slices.Repeat(o.Findings, 101) },
		"exactly one that was put to": func(o *Opinion) { o.Rulings = []Ruling{{"V1", true, "Fine."}} },
	} {
		o := sound()
		spoil(&o)
		wantError(t, s.VetOpinion(o), want)
	}
	answer := Response{"R1-1", false, "It does not: cents -5 gives -1."}
	for want, responses := range map[string][]Response{
		"":                     {answer},
		"lacks R1-1":           {{"R1-2", true, "Done."}},
		"R1-1 twice":           {answer, answer},
		`"R2-1" is no finding`: {answer, {"R2-1", true, "Done."}},
		"needs a note":         {{Finding: "R1-1"}},
	} {
		wantError(t, s.VetHandoff(HandedOff{Summary: "Fixed.", Responses: responses}), want)
	}
	wantError(t, s.VetHuman("V1"), "pawl runs itself")
	wantError(t, s.VetHuman("V9"), "no check")
	wantError(t, State{}.VetHuman("V1"), "no brief")
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}
