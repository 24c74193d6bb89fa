package engine

import (
	"fmt"
	"strings"

	"pawl/internal/delivery"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// A message is text for a model.
type message struct{ strings.Builder }

func (m *message) heading(title string) { fmt.Fprintf(m, "\n# %s\n", title) }

func (m *message) linef(format string, args ...any) {
	m.WriteString(text.Visible(fmt.Sprintf(format, args...)) + "\n")
}

// data sets off text that is not the runtime's own.
func (m *message) data(label, content string) {
	m.linef("%s\n%s", label, text.Fence(strings.TrimSpace(content)))
}

// list writes a section, or nothing without items.
func (m *message) list(title string, items []string) {
	if len(items) > 0 {
		m.heading(title)
	}
	for _, item := range items {
		m.linef("- %s", item)
	}
}

func describeFinding(f delivery.Finding) string {
	description := f.Issue
	if f.File != nil {
		description += "\nIn: " + *f.File
	}
	return description + "\nTrigger: " + f.Trigger + "\nSuggested fix: " + f.SuggestedFix
}

// excerpt returns the head and tail of a command's output.
func (r *Run) excerpt(output tree.Hash, room int) string {
	content, err := r.Journal().Blob(output)
	if err != nil {
		return err.Error()
	}
	return text.Clip(text.Plain(string(content)), max(room, 300))
}
