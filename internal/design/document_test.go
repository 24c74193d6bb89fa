package design

import (
	"slices"
	"testing"

	"pawl/internal/brief"
)

func TestCriteriaAreReadAsPeopleWriteThem(t *testing.T) {
	want := []brief.Criterion{{ID: "AC1", Text: "Halves round up: 2 * 3 too."}, {ID: "AC2", Text: "Nothing else changes."}}
	for _, document := range []string{
		string(Draft{"Rounding", "Why.", want}.Document()),
		"\ufeff# R\r\n\r\n## criteria \r\n\r\nAll of:\r\n\r\n* **AC1**: Halves round\r\n  up: 2 * 3 too.\r\n- **AC2:** Nothing else changes.  \r\n\r\n## Risks\r\n- none: really\r\n",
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
