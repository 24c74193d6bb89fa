package brief

import (
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"pawl/internal/tomlfile"
	"pawl/internal/tree"
)

const (
	maxItems   = 200    // criteria, checks and setup commands, each
	maxEntries = 10_000 // paths in one list, or known failures of one check
	maxID      = 64
)

type audit struct{ tomlfile.Problems }

// problems lists what makes b no brief at all, whoever wrote it.
func (b Brief) problems() tomlfile.Problems {
	var a audit
	a.AtMost("criteria", len(b.Criteria), maxItems)
	a.AtMost("checks", len(b.Checks), maxItems)
	a.AtMost("setup", len(b.Setup), maxItems)
	a.AtMost("surfaces", len(b.Surfaces), maxItems)
	a.AtMost("services", len(b.Services), maxServices)
	if len(a.Problems) > 0 {
		return a.Problems
	}
	a.Check("change", tomlfile.OneOf(b.Change, Feature, Fix, Refactor, Docs))
	a.prefixes("may_change", b.MayChange)
	a.prefixes("may_remove", b.MayRemove)
	for i, command := range b.Setup {
		a.command(tomlfile.Key("setup").Index(i), command)
	}
	if len(b.Criteria) == 0 {
		a.Addf("criteria", "a brief needs at least one criterion, with an id and a text")
		return a.Problems
	}

	known, taken := b.criterionIDs(), map[string]bool{}
	linked := true // A wrong link also leaves a criterion bare; the link is the one to blame.
	for i, check := range b.Checks {
		at := tomlfile.Key("checks").Index(i)
		a.id(at.Field("id"), string(check.ID), taken)
		linked = a.links(at.Field("criteria"), check.Criteria, known) && linked
		a.procedure(at, check)
	}
	clear(taken)
	for i, criterion := range b.Criteria {
		at := tomlfile.Key("criteria").Index(i)
		a.id(at.Field("id"), string(criterion.ID), taken)
		if strings.TrimSpace(criterion.Text) == "" {
			a.Addf(at.Field("text"), "say what must be true")
		}
		if linked && !b.proves(criterion.ID) {
			a.Addf(at, "%q has no required check; list it in the criteria of one", criterion.ID)
		}
	}
	a.release(b)
	a.services(b)
	a.surfaces(b)
	return a.Problems
}

// release holds that a release has a required check on either side of it.
func (a *audit) release(b Brief) {
	if b.Release == nil {
		if i := slices.IndexFunc(b.Checks, func(c Check) bool { return c.Phase == PostRelease }); i >= 0 {
			a.Addf(tomlfile.Key("checks").Index(i).Field("phase"), "there is no release to check; add one, or make this a %s check", PreRelease)
		}
		return
	}
	const at tomlfile.Key = "release"
	if a.command(at.Field("run"), b.Release.Run); b.Release.Rollback != "" {
		a.command(at.Field("rollback"), b.Release.Rollback)
	}
	_, err := b.Release.Access()
	a.Check(at, err)
	for _, phase := range []Phase{PreRelease, PostRelease} {
		if !slices.ContainsFunc(b.Checks, func(c Check) bool { return c.Required && c.Phase == phase }) {
			a.Addf(at, "a release needs a required %s check", phase)
		}
	}
}

func (b Brief) proves(id CriterionID) bool {
	return slices.ContainsFunc(b.Checks, func(c Check) bool { return c.Required && slices.Contains(c.Criteria, id) })
}

// loopholes lists what would let a planner's brief pass any work.
func (b Brief) loopholes() tomlfile.Problems {
	var problems tomlfile.Problems
	const everything = "covers the whole workspace; name the files or folders"
	if b.MayChangePath(".") {
		problems.Addf("may_change", everything)
	}
	if b.MayRemovePath(".") {
		problems.Addf("may_remove", everything)
	}
	for i, check := range b.Checks {
		if check.Required && check.Run != "" && cannotFail(check.Run) {
			problems.Addf(tomlfile.Key("checks").Index(i).Field("run"),
				"exits 0 whatever happens, so it proves nothing; let the exit status be that of a real test")
		}
		if page, err := url.Parse(check.URL); err == nil && isLoopback(page) && len(check.Services) == 0 && check.Phase == PreRelease {
			problems.Addf(tomlfile.Key("checks").Index(i).Field("services"), "nothing serves %.70q; declare a service, and name it here", check.URL)
		}
	}
	return problems
}

// procedure holds that a check says in exactly one way how it is run.
func (a *audit) procedure(at tomlfile.Key, c Check) {
	a.Check(at.Field("kind"), tomlfile.OneOf(c.Kind, Automated, Runtime, Visual, Readiness, Release))
	a.Check(at.Field("phase"), tomlfile.OneOf(c.Phase, PreRelease, PostRelease))
	switch {
	case c.URL != "" || len(c.Browse) > 0:
		a.visual(at, c)
	case c.Run != "" && (c.Needs != "" || c.Steps != ""):
		a.Addf(at.Field("run"), "a check has either run, or needs and steps; to describe a command, use expect")
	case c.Run != "":
		a.command(at.Field("run"), c.Run)
	case c.Needs == "" || strings.TrimSpace(c.Steps) == "":
		a.Addf(at, "give run, a command; or url and browse; or, where only a person can check, both needs and steps")
	default:
		a.Check(at.Field("needs"), tomlfile.OneOf(c.Needs, Device, Host))
	}
	failures := at.Field("known_failures")
	a.AtMost(failures, len(c.KnownFailures), maxEntries)
	if i := slices.Index(c.KnownFailures, ""); i >= 0 {
		a.Addf(failures.Index(i), "is empty; name a test")
	}
}

func (a *audit) links(at tomlfile.Key, links, known []CriterionID) (sound bool) {
	if len(links) == 0 {
		a.Addf(at, "list the criteria that this check proves")
	}
	for i, id := range links {
		if !slices.Contains(known, id) {
			a.Addf(at.Index(i), "there is no criterion %.70q; %s", id, tomlfile.Suggest(id, known))
			return false
		}
	}
	return len(links) > 0
}

// IsID reports whether id can name a criterion or a check.
func IsID(id string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return id != "" && len(id) <= maxID && strings.Contains(alphanumeric, id[:1]) && strings.Trim(id, alphanumeric+"._-") == ""
}

// id holds IDs unique regardless of case, as some file systems do.
func (a *audit) id(at tomlfile.Key, id string, taken map[string]bool) {
	folded := strings.ToLower(id)
	switch {
	case !IsID(id):
		a.Addf(at, "%.70q is no ID; use up to %d letters, digits, '.', '_' and '-', starting with a letter or digit", id, maxID)
	case taken[folded]:
		a.Addf(at, "%q is used twice", id)
	}
	taken[folded] = true
}

func (a *audit) prefixes(at tomlfile.Key, entries []tree.Path) {
	a.AtMost(at, len(entries), maxEntries)
	for i, entry := range entries {
		switch name := string(entry); {
		case strings.ContainsAny(name, "*?"): // Brackets are common in real names.
			a.Addf(at.Index(i), "%q is a glob; name a file, or a folder for all that it holds", name)
		case !fs.ValidPath(name) || strings.HasPrefix(name, "~/"):
			a.Addf(at.Index(i), "%q must be a path inside the workspace, relative to it", name)
		default:
			a.Check(at.Index(i), tomlfile.Unpadded(name))
		}
	}
}

func (a *audit) command(at tomlfile.Key, command string) { a.Check(at, ValidateCommand(command)) }
