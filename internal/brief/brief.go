// Package brief defines what a change must achieve and how that is checked. A
// parsed Brief has its defaults filled in, and every criterion in it has a
// required check. Methods never alter their receiver: a brief is frozen.
package brief

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/policy"
	"pawl/internal/tree"
)

// A Change is the sort of work that a brief asks for.
type Change string

// The sorts of change.
const (
	Feature  Change = "feature"
	Fix      Change = "fix"
	Refactor Change = "refactor"
	Docs     Change = "docs"
)

// A Kind is the sort of evidence that a check gives.
type Kind string

// The kinds of check.
const (
	Automated Kind = "automated"
	Runtime   Kind = "runtime"
	Visual    Kind = "visual"
	Readiness Kind = "readiness"
	Release   Kind = "release"
)

// A Phase says whether a check runs before or after a release.
type Phase string

// The phases.
const (
	PreRelease  Phase = "pre_release"
	PostRelease Phase = "post_release"
)

// A Resource is something beyond pawl's reach that a check needs. Only such a
// check can be waived.
type Resource string

// The resources.
const (
	Device Resource = "device"
	Host   Resource = "host"
)

// A CriterionID names a criterion within its brief. It is safe as a file name.
type CriterionID string

// A CheckID names a check within its brief. It is safe as a file name.
type CheckID string

// A Brief is the contract of one run. Its JSON form is a stored format.
type Brief struct {
	Change Change `json:"change"`
	// Surfaces are where users meet the change. Each has its kind of check.
	Surfaces []Surface `json:"surfaces,omitempty"`
	// MayChange holds the existing tests and check configuration that are
	// meant to change, as prefixes.
	MayChange []tree.Path `json:"may_change,omitempty"`
	// MayRemove holds the user's uncommitted files that are meant to go, as
	// prefixes.
	MayRemove []tree.Path `json:"may_remove,omitempty"`
	// Setup holds the commands that rebuild ignored state.
	Setup    []string    `json:"setup,omitempty"`
	Services []Service   `json:"services,omitempty"`
	Criteria []Criterion `json:"criteria"`
	Checks   []Check     `json:"checks"`
	// Release runs only with a human's authorization.
	Release *Deployment `json:"release,omitempty"`
}

// A Deployment is how the change is released, and all the access that takes.
type Deployment struct {
	Run      string   `json:"run" toml:"run,multiline"`
	Rollback string   `json:"rollback,omitempty" toml:"rollback,omitempty,multiline" jsonschema:"Runs if the release or its review fails"`
	Write    []string `json:"write,omitempty" toml:"write,omitempty" jsonschema:"Absolute paths"`
	Read     []string `json:"read,omitempty" toml:"read,omitempty" jsonschema:"Absolute paths of masked credentials"`
	Net      []string `json:"net,omitempty" toml:"net,omitempty" jsonschema:"Hosts"`
	Env      []string `json:"env,omitempty" toml:"env,omitempty" jsonschema:"Names of variables"`
}

// Access returns the grants that d's commands run with.
func (d Deployment) Access() (grants policy.Grants, err error) {
	kinds := []policy.GrantKind{policy.Write, policy.Read, policy.Net, policy.Env}
	for i, values := range [][]string{d.Write, d.Read, d.Net, d.Env} {
		for _, value := range values {
			grant, err := policy.ParseGrant(string(kinds[i])+"="+value, "", "")
			if err != nil {
				return nil, err
			}
			grants = append(grants, grant)
		}
	}
	return grants, nil
}

// A Criterion is one thing that must be true of the finished work.
type Criterion struct {
	ID   CriterionID `json:"id" toml:"id" jsonschema:"Such as AC1"`
	Text string      `json:"text" toml:"text,multiline" jsonschema:"One observable behaviour"`
}

// A Check is evidence for criteria. It has Run, or URL and Browse, or Needs and
// Steps.
type Check struct {
	ID       CheckID       `json:"id"`
	Criteria []CriterionID `json:"criteria"`
	Run      string        `json:"run,omitempty"`
	Kind     Kind          `json:"kind"`
	Required bool          `json:"required"`
	Phase    Phase         `json:"phase"`
	// KnownFailures are unrelated tests that fail on the baseline too.
	KnownFailures []string `json:"known_failures,omitempty"`
	// Expect says what a pass shows. It is prose and decides nothing.
	Expect string   `json:"expect,omitempty"`
	Needs  Resource `json:"needs,omitempty"`
	Steps  string   `json:"steps,omitempty"`
	// Services names what runs while the check does.
	Services []string `json:"services,omitempty"`
	// URL is the page that a browser opens, or the path of a file in the workspace.
	URL    string `json:"url,omitempty"`
	Browse []Step `json:"browse,omitempty"`
}

// Procedure returns what is done to run c, for a reader.
func (c Check) Procedure() string {
	if c.URL == "" {
		return cmp.Or(c.Run, c.Steps)
	}
	return strings.Join(each(c.Visit(), Step.String), "\n")
}

// Of returns the brief of a run that was given none: text is its one
// criterion, and commands, of which there may be none, are its checks.
func Of(text string, commands ...string) Brief {
	return Brief{Change: Feature, Criteria: []Criterion{{ID: "AC1", Text: text}}}.Require(commands...)
}

// Require returns b with each command as a required check of every criterion
// that is judged before a release.
// A check that already runs the command becomes required and loses its known
// failures instead. Blank commands are passed over: they could only pass.
func (b Brief) Require(commands ...string) Brief {
	b.Checks = slices.Clone(b.Checks)
	for _, command := range commands {
		if command = strings.TrimSpace(command); command == "" {
			continue
		}
		if i := slices.IndexFunc(b.Checks, func(c Check) bool { return c.Run == command && c.Phase == PreRelease }); i >= 0 {
			b.Checks[i].Required, b.Checks[i].KnownFailures = true, nil
			continue
		}
		b.Checks = append(b.Checks, Check{
			ID: b.freshID(), Criteria: each(b.CriteriaOf(PreRelease), Criterion.id), Run: command, Kind: Automated, Required: true, Phase: PreRelease,
		})
	}
	return b
}

func (b Brief) freshID() CheckID {
	for n := len(b.Checks) + 1; ; n++ {
		id := "V" + strconv.Itoa(n)
		if !slices.ContainsFunc(b.Checks, func(c Check) bool { return strings.EqualFold(string(c.ID), id) }) {
			return CheckID(id)
		}
	}
}

func (b Brief) criterionIDs() []CriterionID {
	return each(b.Criteria, Criterion.id)
}

func (c Criterion) id() CriterionID { return c.ID }

// Check returns the check with the given ID.
func (b Brief) Check(id CheckID) (Check, bool) {
	i := slices.IndexFunc(b.Checks, func(c Check) bool { return c.ID == id })
	if i < 0 {
		return Check{}, false
	}
	return b.Checks[i], true
}

// CriteriaOf returns the criteria that have a check in phase.
func (b Brief) CriteriaOf(phase Phase) []Criterion {
	return slices.DeleteFunc(slices.Clone(b.Criteria), func(c Criterion) bool { return len(b.ChecksOf(c.ID, phase)) == 0 && len(b.Checks) > 0 })
}

// ChecksOf returns the checks of one criterion in phase.
func (b Brief) ChecksOf(id CriterionID, phase Phase) []Check {
	return slices.DeleteFunc(slices.Clone(b.Checks), func(c Check) bool { return c.Phase != phase || !slices.Contains(c.Criteria, id) })
}

// MayChangePath reports whether path is or lies beneath an entry of MayChange.
func (b Brief) MayChangePath(path tree.Path) bool {
	return slices.ContainsFunc(b.MayChange, path.Within)
}

// MayRemovePath reports whether path is or lies beneath an entry of MayRemove.
func (b Brief) MayRemovePath(path tree.Path) bool {
	return slices.ContainsFunc(b.MayRemove, path.Within)
}

// each converts a list. An empty one becomes nil, as it would in the journal.
func each[From, To any](list []From, convert func(From) To) []To {
	var converted []To
	for _, element := range list {
		converted = append(converted, convert(element))
	}
	return converted
}
