package rundir

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"slices"

	"pawl/internal/brief"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/tree"
)

// ReceiptName is the receipt's name in a run directory.
const ReceiptName = "receipt.json"

const receiptFormat = 1

// A Receipt is what a run hands back. Its JSON form is a stored format.
type Receipt struct {
	Format   int                `json:"format"`
	Run      event.RunID        `json:"run"`
	Mode     delivery.Mode      `json:"mode"`
	Task     string             `json:"task"`
	Status   delivery.Status    `json:"status"`
	Verdict  delivery.Verdict   `json:"verdict"`
	Reason   string             `json:"reason"`
	Fixes    int                `json:"fixes"`
	Revision string             `json:"base_revision,omitempty"`
	Source   tree.Hash          `json:"source_state"`
	Changed  []tree.Path        `json:"changed"`
	Brief    *brief.Brief       `json:"brief"`
	Reviews  []delivery.Review  `json:"reviews"`
	Evidence []delivery.Exhibit `json:"evidence"`
	// Digest is the SHA-256 of the receipt's compact JSON without it. It is no
	// signature: it shows damage, and names the receipt in a commit.
	Digest tree.Hash `json:"digest,omitzero"`
}

// Receipt returns the receipt of a run that has ended.
func (r *Record) Receipt() Receipt { return r.ReceiptOf(*r.Ended) }

// ReceiptOf returns the receipt that the run has if it ends with e.
func (r *Record) ReceiptOf(e delivery.Ended) Receipt {
	receipt := Receipt{
		Format: receiptFormat, Run: r.ID, Mode: r.Mode, Task: r.Task, Status: e.Status, Verdict: e.Verdict, Reason: e.Reason,
		Fixes: e.Fixes, Source: e.Source, Changed: e.Changed, Brief: r.Frozen, Reviews: r.Standing(),
	}
	if r.Baseline != nil {
		receipt.Revision = r.Baseline.Revision
	}
	for _, review := range receipt.Reviews {
		receipt.Evidence = append(receipt.Evidence, review.Exhibits...)
	}
	receipt.Digest = receipt.digest()
	return receipt
}

func (r Receipt) digest() tree.Hash {
	r.Digest = tree.Hash{}
	encoded, _ := json.Marshal(r) // It is all plain data.
	return tree.Sum(encoded)
}

// ParseReceipt reads the receipt in the file called name.
func ParseReceipt(name string, content []byte) (r Receipt, err error) {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(content, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return r, &event.UsageError{File: name, Cause: "this is no receipt of pawl: " + err.Error()}
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return r, &event.UsageError{File: name, Cause: "this is no receipt of pawl: something follows its end"}
	}
	if r.Format != receiptFormat {
		return r, &event.UsageError{File: name, Cause: "this is no receipt in a format that this version of pawl knows"}
	}
	return r, nil
}

// Sealed reports whether the receipt still has the content that its digest names.
func (r Receipt) Sealed() bool { return r.Digest == r.digest() }

// WasRed reports whether the receipt shows a check to fail without the change.
func (r Receipt) WasRed() bool {
	return slices.ContainsFunc(r.Reviews, func(review delivery.Review) bool {
		return slices.ContainsFunc(review.Verification, func(v delivery.Verification) bool { return v.Red != nil })
	})
}

// Audit returns the evidence that dir lacks, and that which it holds altered.
func (r Receipt) Audit(dir fs.FS) (absent, altered []string) {
	for _, e := range r.Evidence {
		if content, err := fs.ReadFile(dir, e.Path); err != nil {
			absent = append(absent, e.Path)
		} else if tree.Sum(content) != e.Hash {
			altered = append(altered, e.Path)
		}
	}
	return slices.Compact(absent), slices.Compact(altered)
}
