package rundir

import "fmt"

// designFiles adds a design's drafts and reviews, in a folder of their own.
func (r *Record) designFiles(files map[string][]byte) {
	for i, draft := range r.Design.Drafts {
		files[draftName(i+1)] = draft.Document()
	}
	for i, review := range r.Design.Reviews {
		files[critiqueName(i+1)] = indented(review)
	}
}

func draftName(n int) string { return fmt.Sprintf("design/draft-%d.md", n) }

func critiqueName(n int) string { return fmt.Sprintf("design/review-%d.json", n) }
