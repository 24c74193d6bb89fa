package fleet

import (
	"slices"

	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/tree"
)

// A history is the fold of a whole line: all that a worker needs to take a run up.
type history struct {
	standing
	order   *order
	choices engine.Choices // of every wish
	words   []note
	rows    []journal.Row
	blobs   []tree.Hash

	last      uint64 // the log's last entry
	holder    entry  // as of that entry
	takes     int    // since a wish was last served
	begun     uint64 // the latest wish under which the run was begun or resumed
	ended     uint64 // and under which it ended, unless it has been resumed since
	released  uint64 // the latest wish that authorizes a release
	cancelled uint64 // the latest word that cancels
}

func (h *history) add(n note) {
	if h.standing = h.after(n); n.entry == nil {
		h.hear(n)
		return
	}
	e := *n.entry
	h.last, h.holder, h.rows, h.blobs = n.seq, e, append(h.rows, e.Rows...), append(h.blobs, e.Blobs...)
	if e.Left {
		h.takes = 0
	} else if len(e.Rows)+len(e.Blobs) == 0 {
		h.takes++
	}
	for _, row := range e.Rows {
		switch row.Topic {
		case delivery.Requested{}.Topic(), delivery.Resumed{}.Topic():
			h.begun, h.ended = e.Wish, 0
		case delivery.Ended{}.Topic():
			h.ended = e.Wish
		}
	}
}

func (h *history) hear(n note) {
	if h.words = append(h.words, n); h.order == nil {
		h.order = n.word.Order
	}
	if wish := n.word.Wish; wish != nil {
		if h.choices = h.choices.Then(*wish); slices.Contains(wish.Grants, policy.Grant{Kind: policy.Release}) {
			h.released = n.seq
		}
	}
	if n.word.cancels() {
		h.cancelled = n.seq
	}
}
