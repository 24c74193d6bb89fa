package design

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"pawl/internal/brief"
	"pawl/internal/text"
)

const criteriaHeading = "## Criteria"

// A Draft is a designer's artifact.
type Draft struct {
	Title    string            `json:"title"`
	Body     string            `json:"body" jsonschema:"Markdown with level-2 headings, without the title and the criteria"`
	Criteria []brief.Criterion `json:"criteria" jsonschema:"What must be true once it is built"`
}

// Document returns d as the file that a person reads, edits and approves.
func (d Draft) Document() []byte {
	page := fmt.Appendf(nil, "# %s\n\n%s\n\n%s\n\n", text.Line(d.Title, 200), strings.TrimSpace(text.Visible(d.Body)), criteriaHeading)
	for _, c := range d.Criteria {
		page = fmt.Appendf(page, "- %s: %s\n", c.ID, text.Line(c.Text, 2000))
	}
	return page
}

// Vet says why d cannot be a design, if it cannot.
func (d Draft) Vet() error {
	if strings.TrimSpace(d.Title) == "" || strings.TrimSpace(d.Body) == "" {
		return errors.New("a design needs a title and a body")
	}
	criteria, _, err := Criteria(d.Document())
	if err == nil && len(criteria) != len(d.Criteria) {
		err = errors.New("the body must not have criteria of its own")
	}
	return err
}

// Criteria returns the list under a document's heading "## Criteria", and under
// its subheadings. An error comes with the line to blame, if there is one.
func Criteria(document []byte) (criteria []brief.Criterion, line int, _ error) {
	inside, taken := false, map[string]bool{}
	margin := 0 // of the latest item
	for row := range strings.Lines(text.Visible(string(document))) {
		line++
		words := strings.Fields(row)
		if len(words) == 0 {
			continue
		}
		switch first, indent := words[0], strings.Index(row, words[0]); {
		case first == "#" || first == "##":
			inside = strings.EqualFold(strings.Join(words, " "), criteriaHeading)
		case !inside:
		case indent > margin && len(criteria) > 0: // It goes on with the last.
			criteria[len(criteria)-1].Text += " " + strings.Join(words, " ")
		case isListMarker(first):
			id, wording, _ := strings.Cut(strings.Join(words[1:], " "), ":")
			id, wording = strings.Trim(id, " *`"), strings.TrimSpace(strings.TrimPrefix(wording, "**"))
			if wording == "" || !brief.IsID(id) || taken[strings.ToLower(id)] {
				return nil, line, errors.New(`write each criterion as "- AC1: what must be true", with an ID of its own`)
			}
			taken[strings.ToLower(id)], margin = true, indent
			criteria = append(criteria, brief.Criterion{ID: brief.CriterionID(id), Text: wording})
		}
	}
	if len(criteria) == 0 {
		return nil, 0, fmt.Errorf("a design lists its criteria under the heading %q", criteriaHeading)
	}
	return criteria, 0, nil
}

// isListMarker reports whether word starts an item of a Markdown list.
func isListMarker(word string) bool {
	if mark := strings.TrimLeft(word, "0123456789"); mark != word {
		return mark == "." || mark == ")"
	}
	return word == "-" || word == "*" || word == "+"
}

// Kept says which of a design's criteria b has dropped or reworded, if any.
func Kept(criteria []brief.Criterion, b brief.Brief) error {
	for _, c := range criteria {
		if !slices.ContainsFunc(b.Criteria, func(own brief.Criterion) bool {
			return own.ID == c.ID && strings.Join(strings.Fields(own.Text), " ") == c.Text
		}) {
			return fmt.Errorf("the brief must keep the design's criterion %s word for word: %q", c.ID, c.Text)
		}
	}
	return nil
}
