package design

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pawl/internal/brief"
)

func TestCriteriaAreReadAsPeopleWriteThem(t *testing.T) {
	want := []brief.Criterion{{ID: "AC1", Text: "Halves round up: 2 * 3 too."}, {ID: "AC2", Text: "Nothing else changes."}}
	for _, document := range []string{
		string(Draft{"Rounding", "Why.", want}.Document()),
		"\ufeff# R\r\n\r\n## criteria \r\n\r\nAll of:\r\n\r\n* **AC1**: Halves round\r\n  up: 2 * 3 too.\r\n- **AC2:** Nothing else changes.  \r\n\r\n## Risks\r\n- none: really\r\n",
		"## Criteria\n- AC1: Halves round up: 2 * 3 too.\n\n### The rest\n\n+ AC2: Nothing else changes.\n# Risks\n- none: really\n",
		"##  Criteria\n 1. AC1: Halves round up:\n    2 * 3 too.\n 2)\tAC2:\u00a0Nothing else changes.\n",
	} {
		if got, _, err := Criteria([]byte(document)); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v from %q", got, err, document)
		}
	}
}

func TestBadCriteriaAreBlamedByLine(t *testing.T) {
	for document, want := range map[string]int{"# R\n": 0, "## Criteria\n- AC1: a\n- no ID\n": 3, "## Criteria\n- AC1: a\n- ac1: b\n": 3} {
		if _, line, err := Criteria([]byte(document)); err == nil || line != want {
			t.Errorf("got line %d, %v from %q", line, err, document)
		}
	}
}

// What is read from any document is kept by a brief that repeats it, and is read
// again from a document that lists it.
func FuzzCriteria(f *testing.F) {
	f.Add("# R\n\n## Criteria\n\n* **AC1**: a\n  #12 b\n2. `AC2`: c: d\n## Risks\n- none")
	f.Fuzz(func(t *testing.T, document string) {
		criteria, line, err := Criteria([]byte(document))
		if err != nil {
			if line > 1+strings.Count(document, "\n") {
				t.Errorf("line %d is blamed for %v", line, err)
			}
			return
		}
		if err := Kept(criteria, brief.Brief{Criteria: criteria}); err != nil {
			t.Error(err)
		}
		listed := criteriaHeading
		for _, c := range criteria {
			listed += fmt.Sprintf("\n- %s: %s", c.ID, c.Text)
		}
		if again, _, err := Criteria([]byte(listed)); err != nil || !slices.Equal(again, criteria) {
			t.Errorf("%q comes back as %q, %v", criteria, again, err)
		}
	})
}
