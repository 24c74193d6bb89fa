package design

import (
	"pawl/internal/event"
	"pawl/internal/tree"
)

// An Approval is a human's word for one content of a document, wherever it lies.
// It is a kind of grant, and outlives every run.
type Approval struct {
	Path string    `json:"path"` // where it lay then
	Hash tree.Hash `json:"hash"`
	By   string    `json:"by"`
}

// Topic implements event.Fact.
func (Approval) Topic() event.Topic { return "fact/grant/design" }
