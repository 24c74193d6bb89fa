package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"pawl/internal/event"
	"pawl/internal/rundir"
)

const (
	boardRows   = 15 // fit any terminal, so that they can be drawn over
	boardRedraw = 200 * time.Millisecond

	rowQueued  = "queued"
	rowRunning = "running"
	rowFailed  = "failed"
)

// A boardRow is how one task of a batch stands.
type boardRow struct {
	task, status, stage string
	run                 event.RunID
	result              *rundir.Result
}

// A board is the progress table of a batch. It is safe for concurrent use.
type board struct {
	a *app

	mu     sync.Mutex
	rows   []boardRow
	drawn  int // lines on the terminal
	redraw *time.Timer
	closed bool
	err    error // of stdout
}

func (a *app) newBoard(tasks []string) *board {
	b := &board{a: a}
	for _, task := range tasks {
		b.rows = append(b.rows, boardRow{task: task, status: rowQueued})
	}
	return b
}

// advance notes that a task's run has reached a stage.
func (b *board) advance(i int, run event.RunID, stage string) {
	b.change(i, func(row *boardRow) { row.run, row.status, row.stage = run, rowRunning, stage })
}

// finish notes how a task's run has ended.
func (b *board) finish(i int, record *rundir.Record) {
	b.change(i, func(row *boardRow) {
		row.result = new(record.Outcome())
		row.run, row.status, row.stage = record.ID, string(row.result.Status), ""
		if b.a.json {
			b.err = cmp.Or(b.err, emit(b.a, row.result))
		}
	})
}

// fail notes that pawl itself has failed at a task.
func (b *board) fail(i int, err error) {
	b.change(i, func(row *boardRow) {
		b.erase()
		b.a.err.Linef("pawl: task %d: %v", i+1, err)
		row.status = rowFailed
	})
}

func (b *board) change(i int, do func(*boardRow)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	row, was := &b.rows[i], b.rows[i].status
	do(row)
	switch {
	case b.a.err.Terminal && b.redraw == nil:
		b.redraw = time.AfterFunc(boardRedraw, b.draw)
	case !b.a.err.Terminal && row.status != was:
		b.a.err.Linef("%d/%d %s %s", i+1, len(b.rows), row.status, row.run)
	}
}

func (b *board) erase() {
	if b.drawn > 0 {
		fmt.Fprintf(b.a.err, "\x1b[%dA\x1b[J", b.drawn)
	}
	b.drawn = 0
}

func (b *board) draw() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.redraw = nil; b.closed {
		return
	}
	table := [][]string{{"#", "STATUS", "STAGE", "TASK"}}
	for i, row := range b.rows {
		if len(table) <= boardRows && (row.status == rowRunning || len(b.rows) <= boardRows) {
			table = append(table, []string{number(i + 1), row.status, row.stage, row.task})
		}
	}
	b.erase()
	b.a.err.Table(table)
	b.a.err.Table([][]string{{b.summary()}})
	b.drawn = len(table) + 1
}

func (b *board) summary() string {
	counts := map[string]int{}
	var parts []string
	for _, row := range b.rows {
		if counts[row.status]++; counts[row.status] == 1 {
			parts = append(parts, row.status)
		}
	}
	for i, status := range parts {
		parts[i] = fmt.Sprint(counts[status], " ", status)
	}
	return strings.Join(parts, ", ")
}

// close prints the table for good, and returns the gravest exit of any task.
func (b *board) close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.erase()
	b.closed = true
	table, codes := [][]string{{"RUN", "STATUS", "VERDICT", "FIXES", "TASK"}}, []int{}
	for _, row := range b.rows {
		verdict, fixes, code := "-", "-", 130
		if r := row.result; r != nil {
			verdict, fixes, code = string(r.Verdict), number(r.Fixes), r.ExitCode()
		} else if row.status == rowFailed {
			code = 1
		}
		table, codes = append(table, []string{cmp.Or(string(row.run), "-"), row.status, verdict, fixes, row.task}), append(codes, code)
	}
	if !b.a.json {
		b.a.out.Table(table)
	}
	b.a.err.Linef("%s.", b.summary())
	for _, code := range []int{1, 130, 3, 4} {
		if slices.Contains(codes, code) {
			return cmp.Or(b.err, exitWith(code))
		}
	}
	return b.err
}
