package rundir

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"pawl/internal/delivery"
	"pawl/internal/gate"
	"pawl/internal/tree"
)

// Publish brings the run's directory up to date.
func (r *Record) Publish() error {
	files, exhibits := r.render()
	err := gate.Publish(r.Dir(), func(dir gate.Folder) error {
		put := func(name string, hash tree.Hash, content func() ([]byte, error)) error {
			if r.published[name] == hash {
				return nil
			}
			data, err := content()
			if err != nil {
				return err
			}
			r.published[name] = hash
			return dir.Put(tree.Path(name), 0o600, data)
		}
		for _, e := range exhibits {
			if err := put(e.Path, e.Hash, func() ([]byte, error) { return r.journal.Blob(e.Hash) }); err != nil {
				return err
			}
		}
		for name, content := range files {
			if err := put(name, tree.Sum(content), func() ([]byte, error) { return content, nil }); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("write the run directory: %w", err)
	}
	return nil
}

func (r *Record) render() (files map[string][]byte, exhibits []delivery.Exhibit) {
	files = map[string][]byte{"ledger.md": r.ledgerPage()}
	r.designFiles(files)
	if r.Frozen != nil {
		files["brief.md"] = r.briefPage()
	}
	if r.Survey != nil {
		for i, o := range *r.Survey {
			exhibits = append(exhibits, surveyEvidence(i, o))
		}
	}
	for fix, h := range r.Handoffs {
		files[handoffName(fix)] = handoffPage(h)
		if fix > 0 {
			files[fmt.Sprintf("response-%d.json", fix)] = indented(r.response(fix))
		}
	}
	for _, review := range r.Reviews() {
		exhibits = append(exhibits, review.Exhibits...)
		// A review that awaits its reviewer is published only if the run stops there.
		if review.Summary != "" || r.Ended != nil {
			files[review.Name()+".json"], files[review.Name()+".md"] = indented(review), reviewPage(review)
		}
	}
	if r.Ended != nil {
		files["summary.md"], files[ReceiptName] = r.summaryPage(), indented(r.Receipt())
	}
	return files, exhibits
}

// A response is a fixer's answers, as response-N.json has them.
type response struct {
	Cycle    int                           `json:"cycle"`
	Resolved map[delivery.FindingID]string `json:"resolved"`
	Declined map[delivery.FindingID]string `json:"declined"`
	Changed  []tree.Path                   `json:"files_changed"`
}

func (r *Record) response(fix int) response {
	answer := response{fix, map[delivery.FindingID]string{}, map[delivery.FindingID]string{}, nil}
	for _, each := range r.Handoffs[fix].Responses {
		if each.Resolved {
			answer.Resolved[each.Finding] = each.Note
		} else {
			answer.Declined[each.Finding] = each.Note
		}
	}
	differing := map[tree.Path]tree.Entry{}
	for _, c := range r.Handoffs[fix-1].Changes {
		differing[c.Path] = c.After
	}
	for _, c := range r.Handoffs[fix].Changes {
		if earlier, ok := differing[c.Path]; ok && earlier == c.After {
			delete(differing, c.Path)
		} else {
			differing[c.Path] = c.After
		}
	}
	answer.Changed = append([]tree.Path{}, slices.Sorted(maps.Keys(differing))...)
	return answer
}

func indented[T any](value T) []byte {
	encoded, _ := json.MarshalIndent(value, "", "  ") // It is all plain data.
	return append(encoded, '\n')
}
