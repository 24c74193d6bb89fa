package cockpit

import "slices"

// A document is a list of blocks, each of at least one line. Only those in sight
// are ever laid out, so its length costs nothing.
type document struct {
	blocks int
	block  func(i int) []line
	// starts, unless nil, reports whether a block opens a section.
	starts func(i int) bool
	// chosen means that a cursor picks a block, and tails that the end is followed.
	chosen, tails bool
}

func documentOf(blocks ...[]line) document {
	blocks = slices.DeleteFunc(blocks, func(b []line) bool { return len(b) == 0 })
	return document{blocks: len(blocks), block: func(i int) []line { return blocks[i] }}
}

// A place is one line of a document.
type place struct{ block, line int }

func (p place) before(q place) bool {
	return p.block < q.block || p.block == q.block && p.line < q.line
}

// A bookmark is where a reader is in a document, as that changes.
type bookmark struct {
	top    place
	cursor int
	held   bool // the reader has left the end of a document that tails
}

// A pager shows a document in so many rows. It lasts for one frame or one key.
type pager struct {
	*bookmark
	document
	rows int
	laid map[int][]line
}

func newPager(b *bookmark, d document, rows int) pager {
	p := pager{b, d, max(rows, 1), map[int][]line{}}
	if d.blocks == 0 {
		return p
	}
	if end := p.end(); d.tails && !b.held {
		b.top, b.cursor = end, d.blocks-1
	} else if end.before(b.top) {
		b.top = end
	}
	b.top.line, b.cursor = min(b.top.line, len(p.lines(b.top.block))-1), min(b.cursor, d.blocks-1)
	return p
}

func (p pager) lines(block int) []line {
	if p.laid[block] == nil {
		p.laid[block] = p.block(block)
	}
	return p.laid[block]
}

// from returns the place n lines after at, or the nearest there is.
func (p pager) from(at place, n int) place {
	for at.line += n; at.line < 0 && at.block > 0; {
		at.block--
		at.line += len(p.lines(at.block))
	}
	for at.line >= len(p.lines(at.block)) && at.block < p.blocks-1 {
		at.line -= len(p.lines(at.block))
		at.block++
	}
	return place{at.block, min(max(at.line, 0), len(p.lines(at.block))-1)}
}

func (p pager) last(block int) place { return place{block, len(p.lines(block)) - 1} }

// end returns the top from which the last line is just in sight.
func (p pager) end() place { return p.from(p.last(p.blocks-1), 1-p.rows) }

func (p pager) bottom() place { return p.from(p.top, p.rows-1) }

func (p pager) atEnd() bool { return p.blocks == 0 || !p.top.before(p.end()) }

func (p pager) scrollTo(top place) {
	if end := p.end(); end.before(top) {
		top = end
	}
	p.top = top
	p.cursor = min(max(p.cursor, top.block), p.bottom().block)
}

// step moves the cursor by a block, once all of that side of its own is in sight.
func (p pager) step(by int) {
	switch {
	case !p.chosen, by > 0 && p.bottom().before(p.last(p.cursor)), by < 0 && (place{p.cursor, 0}).before(p.top):
		p.scrollTo(p.from(p.top, by))
	case p.cursor+by >= 0 && p.cursor+by < p.blocks:
		if p.choose(p.cursor + by); by < 0 && len(p.lines(p.cursor)) > p.rows { // From below, it is entered at its end.
			p.top = p.from(p.last(p.cursor), 1-p.rows)
		}
	}
}

// choose puts the cursor on a block, and brings as much of it in sight as fits.
func (p pager) choose(block int) {
	if p.cursor = block; p.bottom().before(p.last(block)) {
		p.top = p.from(p.last(block), 1-p.rows)
	}
	if start := (place{block, 0}); start.before(p.top) {
		p.top = start
	}
}

func (p pager) jump(by int) {
	at := p.top.block
	if p.chosen {
		at = p.cursor
	}
	for at += by; p.starts != nil && at >= 0 && at < p.blocks; at += by {
		if p.starts(at) {
			p.cursor = at
			p.scrollTo(place{at, 0})
			return
		}
	}
}

func (p pager) press(key string) {
	if p.blocks == 0 {
		return
	}
	switch key {
	case "down", "j":
		p.step(1)
	case "up", "k":
		p.step(-1)
	case "pgdown", "space":
		if p.atEnd() {
			p.cursor = p.blocks - 1
		}
		p.scrollTo(p.from(p.top, p.rows-1))
	case "pgup", "b":
		p.scrollTo(p.from(p.top, 1-p.rows))
	case "home", "g":
		p.top, p.cursor = place{}, 0
	case "end", "G":
		p.top, p.cursor = p.end(), p.blocks-1
	case "]":
		p.jump(1)
	case "[":
		p.jump(-1)
	default:
		return
	}
	p.held = !p.atEnd() || p.cursor < p.blocks-1
}

// view returns the rows in sight, each after a margin that marks the cursor.
func (p pager) view(showCursor bool) []line {
	rows := make([]line, 0, p.rows)
	for at := p.top; at.block < p.blocks && len(rows) < p.rows; at = (place{at.block + 1, 0}) {
		margin := plain.of(" ")
		if p.chosen && showCursor && at.block == p.cursor {
			margin = accent.of("▌")
		}
		lines := p.lines(at.block)[at.line:]
		for _, l := range lines[:min(len(lines), p.rows-len(rows))] {
			if len(l) > 0 {
				l = slices.Concat(line{margin}, l)
			}
			rows = append(rows, l)
		}
	}
	return rows[:p.rows]
}
