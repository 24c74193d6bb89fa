package brief

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pawl/internal/tomlfile"
	"pawl/internal/tree"
)

// A Draft is a brief as a person or a planner writes it, before defaults.
type Draft struct {
	Change    Change       `json:"change,omitempty" toml:"change" jsonschema:"feature (default), fix, refactor or docs"`
	Surfaces  []Surface    `json:"surfaces,omitempty" toml:"surfaces,omitempty" jsonschema:"All that the change affects, each with the kind of check it needs: web (url), service or cli (runtime), library (automated), mobile or desktop (runtime or visual), infrastructure (readiness)"`
	MayChange []string     `json:"may_change,omitempty" toml:"may_change" comment:"Existing tests and check configuration that are meant to change." jsonschema:"Existing tests and check configuration that are meant to change: files or folders, no globs"`
	MayRemove []string     `json:"may_remove,omitempty" toml:"may_remove" comment:"Uncommitted files that are meant to go." jsonschema:"The user's uncommitted files that are meant to go"`
	Setup     []string     `json:"setup,omitempty" toml:"setup" comment:"Commands that rebuild ignored state, such as npm ci." jsonschema:"Commands that rebuild ignored state, such as npm ci"`
	Services  []Service    `json:"services,omitempty" toml:"services,omitempty" jsonschema:"Servers that checks need, in starting order"`
	Criteria  []Criterion  `json:"criteria" toml:"criteria" jsonschema:"What must be true when the work is done"`
	Checks    []DraftCheck `json:"checks" toml:"checks" jsonschema:"Every criterion needs a required check"`
	Release   *Deployment  `json:"release,omitempty" toml:"release,omitempty" jsonschema:"Only if the task asks for a deployment; it needs a post_release check, and runs once a human authorizes it"`
}

// A DraftCheck is a Check before defaults.
type DraftCheck struct {
	ID            CheckID       `json:"id" toml:"id" jsonschema:"Such as V1"`
	Criteria      []CriterionID `json:"criteria" toml:"criteria" jsonschema:"IDs of the criteria that it proves"`
	Run           string        `json:"run,omitempty" toml:"run,omitempty,multiline" jsonschema:"Bash, run in the workspace with pipefail; passes on exit 0 and must be able to fail"`
	Kind          Kind          `json:"kind,omitempty" toml:"kind,omitempty" jsonschema:"automated (default), runtime, visual, readiness or release"`
	Required      *bool         `json:"required,omitempty" toml:"required,omitempty" jsonschema:"Default true"`
	Phase         Phase         `json:"phase,omitempty" toml:"phase,omitempty" jsonschema:"pre_release (default) or post_release"`
	KnownFailures []string      `json:"known_failures,omitempty" toml:"known_failures,omitempty" jsonschema:"Unrelated tests that already fail, by full ID or last component"`
	Expect        string        `json:"expect,omitempty" toml:"expect,omitempty,multiline" jsonschema:"What a pass shows"`
	Needs         Resource      `json:"needs,omitempty" toml:"needs,omitempty" jsonschema:"device or host: instead of run, where only a person can check"`
	Steps         string        `json:"steps,omitempty" toml:"steps,omitempty,multiline" jsonschema:"With needs: what that person does"`
	Services      []string      `json:"services,omitempty" toml:"services,omitempty" jsonschema:"Names"`
	URL           string        `json:"url,omitempty" toml:"url,omitempty" jsonschema:"Instead of run: a page or HTML file to browse in Chromium"`
	Browse        []Step        `json:"browse,omitempty" toml:"browse,omitempty,inline,multiline"`
}

// Load reads the TOML brief at path, which may be a pipe.
func Load(path string) (Brief, error) {
	text, err := tomlfile.Read(path)
	if err != nil {
		return Brief{}, err
	}
	return ParseTOML(path, text)
}

// ParseTOML reads a brief that a person wrote. An error is an
// *event.UsageError that blames a line of the file called name.
func ParseTOML(name string, text []byte) (Brief, error) {
	var draft Draft
	file, err := tomlfile.Decode(name, text, &draft, nil)
	if err != nil {
		return Brief{}, err
	}
	b := draft.brief()
	if err := file.Blame(b.problems()); err != nil {
		return Brief{}, err
	}
	return b, nil
}

// ParseJSON reads the Draft that a planner submitted. It also refuses what only
// a person may decide: a required check that cannot fail, and leave to change
// or remove everything. The error lists all that there is to mend.
func ParseJSON(args []byte) (Brief, error) {
	var document any
	if err := json.Unmarshal(args, &document); err != nil {
		return Brief{}, fmt.Errorf("the brief is not valid JSON: %w; submit it again", err)
	}
	var draft Draft
	problems := tomlfile.Fit(document, &draft, nil)
	err := json.Unmarshal(args, &draft)
	b := draft.brief()
	// Fit has reported each value of the wrong type; what follows from one is noise.
	if err == nil || len(problems) == 0 {
		problems = append(append(problems, b.problems()...), b.loopholes()...)
	}
	if len(problems) > 0 {
		lines := each(problems, tomlfile.Problem.String)
		return Brief{}, errors.New("mend the brief and submit it again:\n- " + strings.Join(lines, "\n- "))
	}
	return b, nil
}

func (d Draft) brief() Brief {
	return Brief{
		Change:    cmp.Or(d.Change, Feature),
		MayChange: each(d.MayChange, prefix),
		MayRemove: each(d.MayRemove, prefix),
		Setup:     each(d.Setup, strings.TrimSpace),
		Surfaces:  each(d.Surfaces, same),
		Services:  each(d.Services, Service.trimmed),
		Criteria:  d.Criteria,
		Release:   d.Release,
		Checks: each(d.Checks, func(c DraftCheck) Check {
			return Check{
				ID: c.ID, Criteria: c.Criteria, Run: strings.TrimSpace(c.Run), Kind: cmp.Or(c.Kind, defaultKind(c.URL)),
				Required: c.Required == nil || *c.Required, Phase: cmp.Or(c.Phase, PreRelease),
				KnownFailures: each(c.KnownFailures, strings.TrimSpace), Expect: c.Expect, Needs: c.Needs, Steps: c.Steps,
				Services: each(c.Services, same), URL: strings.TrimSpace(c.URL), Browse: each(c.Browse, same),
			}
		}),
	}
}

func defaultKind(url string) Kind {
	if url != "" {
		return Visual
	}
	return Automated
}

// same is for each, to make an empty list nil.
func same[T any](value T) T { return value }

// prefix cleans entry, but does not let an empty one stand for everything.
func prefix(entry string) tree.Path {
	if entry == "" {
		return ""
	}
	return tree.Path(path.Clean(entry))
}

// TOML returns b for a person to edit, without the defaults of its checks.
// ParseTOML undoes it.
func (b Brief) TOML() []byte {
	name := func(p tree.Path) string { return string(p) }
	text, _ := toml.Marshal(Draft{ // Strings, and lists and tables of them, cannot fail to encode.
		Change: b.Change, MayChange: each(b.MayChange, name), MayRemove: each(b.MayRemove, name),
		Setup: b.Setup, Criteria: b.Criteria, Checks: each(b.Checks, Check.draft), Release: b.Release, Surfaces: b.Surfaces, Services: b.Services,
	})
	return text
}

func (c Check) draft() DraftCheck {
	d := DraftCheck{
		ID: c.ID, Criteria: c.Criteria, Run: c.Run, KnownFailures: c.KnownFailures, Expect: c.Expect, Needs: c.Needs, Steps: c.Steps,
		Services: c.Services, URL: c.URL, Browse: c.Browse,
	}
	if c.Kind != defaultKind(c.URL) {
		d.Kind = c.Kind
	}
	if c.Phase != PreRelease {
		d.Phase = c.Phase
	}
	if !c.Required {
		d.Required = new(false)
	}
	return d
}
