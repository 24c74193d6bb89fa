// Package report writes a run's evidence for someone who was not there: as one
// self-contained HTML page, or as Markdown for a pull request.
//
// Whatever came from a repository, a tool or a model stays text. A page has no
// script, and its policy lets it load nothing.
package report

import (
	"bytes"
	"cmp"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/report/digest"
	"pawl/internal/rundir"
	"pawl/internal/secret"
)

// Name is the report's name in a run directory.
const Name = "report.html"

// Policy is the content security policy of a report.
const Policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"

// A Report is all that is told of one run.
type Report struct {
	*digest.Run
	stages digest.Stages
	diff   digest.Diff

	journal *journal.Journal
}

// Read gathers the report of a run, which need not have ended. The journal keeps
// a file's bytes as they are, so the diff goes through secrets.
func Read(record *rundir.Record, secrets *secret.Redactor) (*Report, error) {
	r := &Report{Run: digest.Of(record), journal: record.Journal()}
	var err1, err2 error
	r.stages, err1 = digest.ReadStages(r.journal, r.ID)
	r.diff, err2 = digest.ReadDiff(r.journal, r.Run, secrets)
	return r, cmp.Or(err1, err2)
}

// HTML returns the report of a run as one file.
func HTML(record *rundir.Record, secrets *secret.Redactor) ([]byte, error) {
	r, err := Read(record, secrets)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	policy := h.Meta(g.Attr("http-equiv", "Content-Security-Policy"), h.Content(Policy))
	err = Page(r.Status.Words+": "+digest.Title(r.Task), policy, h.Main(r.Body())).Render(&out)
	return out.Bytes(), err
}

// Publish writes the report in the run's directory.
func Publish(record *rundir.Record, secrets *secret.Redactor) error {
	document, err := HTML(record, secrets)
	if err != nil {
		return err
	}
	return gate.Publish(record.Dir(), func(dir gate.Folder) error { return dir.Put(Name, 0o600, document) })
}
