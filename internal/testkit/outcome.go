package testkit

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"pawl/internal/delivery"
	"pawl/internal/rundir"
)

// An Outcome is how pawl ended.
type Outcome struct {
	Code     int
	Out, Err string
	w        *World
}

// Exits ends the test unless pawl exited with code.
func (o Outcome) Exits(code int) Outcome {
	o.w.Helper()
	if o.Code != code {
		o.w.Fatalf("exit %d, want %d\nstdout:\n%s\nstderr:\n%s", o.Code, code, o.Out, o.Err)
	}
	return o
}

// Ends is Exits for a run with --json, which must also have this status and so
// many fixes.
func (o Outcome) Ends(code int, status delivery.Status, fixes int) Outcome {
	o.w.Helper()
	if r := o.Exits(code).Result(); r.Status != status || r.Fixes != fixes {
		o.w.Fatalf("%s after %d fixes, want %s after %d: %s %q", r.Status, r.Fixes, status, fixes, r.Reason, r.Notes)
	}
	return o
}

// Rows decodes each line that pawl printed with --json.
func Rows[T any](o Outcome) (rows []T) {
	o.w.Helper()
	for line := range strings.Lines(o.Out) {
		var row T
		o.w.Must(json.Unmarshal([]byte(line), &row))
		rows = append(rows, row)
	}
	return rows
}

// Result returns the last line of a run with --json.
func (o Outcome) Result() rundir.Result {
	o.w.Helper()
	rows := Rows[rundir.Result](o)
	if len(rows) == 0 || rows[len(rows)-1].Type != "result" {
		o.w.Fatalf("no result\nstdout:\n%s\nstderr:\n%s", o.Out, o.Err)
	}
	return rows[len(rows)-1]
}

// File returns the content of a file in the run's directory.
func (o Outcome) File(name string) string {
	o.w.Helper()
	return o.w.Text(filepath.Join(o.Result().Dir, name))
}

// Review returns a review in the run's directory, such as "review-1".
func (o Outcome) Review(name string) (review delivery.Review) {
	o.w.Helper()
	o.w.Must(json.Unmarshal([]byte(o.File(name+".json")), &review))
	return review
}

// Holds fails the test unless text holds each of parts.
func (w *World) Holds(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// Lacks fails the test if text holds any of parts.
func (w *World) Lacks(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			w.Errorf("%q must not be in:\n%s", part, text)
		}
	}
}
