package journal

import (
	"errors"
	"fmt"

	"github.com/ncruces/go-sqlite3"

	"pawl/internal/event"
	"pawl/internal/tree"
)

// A database is one connection and the statements prepared on it.
type database struct {
	conn     *sqlite3.Conn
	prepared map[string]*sqlite3.Stmt
}

// each calls row for each result of a query, until row returns an error.
func (d database) each(sql string, row func(*sqlite3.Stmt) error, args ...any) (err error) {
	stmt := d.prepared[sql]
	if stmt == nil {
		if stmt, _, err = d.conn.PrepareFlags(sql, sqlite3.PREPARE_PERSISTENT); err != nil {
			return err
		}
		d.prepared[sql] = stmt
	}
	for i := 0; i < len(args) && err == nil; i++ {
		err = bind(stmt, i+1, args[i])
	}
	for err == nil && stmt.Step() {
		err = row(stmt)
	}
	if failure := errors.Join(stmt.Reset(), stmt.ClearBindings()); failure != nil {
		return failure
	}
	return err
}

func (d database) exec(sql string, args ...any) error {
	return d.each(sql, func(*sqlite3.Stmt) error { return nil }, args...)
}

// number returns the one value that a query yields, or zero if it yields none.
func (d database) number(sql string, args ...any) (n int64, err error) {
	err = d.each(sql, func(row *sqlite3.Stmt) error {
		n = row.ColumnInt64(0)
		return nil
	}, args...)
	return n, err
}

// jsonText is JSON that is stored as text without being copied into a string.
type jsonText []byte

func bind(stmt *sqlite3.Stmt, i int, arg any) error {
	switch arg := arg.(type) {
	case int64:
		return stmt.BindInt64(i, arg)
	case event.ID:
		return stmt.BindInt64(i, int64(arg))
	case string:
		return stmt.BindText(i, arg)
	case event.RunID:
		return stmt.BindText(i, string(arg))
	case jsonText:
		return stmt.BindRawText(i, arg)
	case []byte:
		return stmt.BindBlob(i, arg)
	case tree.Hash:
		return stmt.BindBlob(i, arg[:])
	}
	panic(fmt.Sprintf("journal: cannot bind a %T", arg))
}

func (d database) transact(do func() error) error {
	if err := d.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	err := do()
	if err == nil {
		err = d.exec("COMMIT")
	}
	if err != nil && !d.conn.GetAutocommit() { // After some errors SQLite has already rolled back.
		return errors.Join(err, d.exec("ROLLBACK"))
	}
	return err
}

func (d database) close() error {
	for _, stmt := range d.prepared {
		stmt.Close()
	}
	return d.conn.Close()
}

// A write is a change that waits to be committed.
type write struct {
	do   func(database) error
	done bool
	err  error
}

// write commits do and returns once that is on disk. Writers that arrive
// together share one commit, so do may be called again after a rollback.
func (j *Journal) write(do func(database) error) error {
	mine := &write{do: do}
	j.queue.Lock()
	j.waiting = append(j.waiting, mine)
	j.queue.Unlock()

	j.mu.Lock()
	defer j.mu.Unlock()
	if !mine.done {
		j.queue.Lock()
		batch := j.waiting
		j.waiting = nil
		j.queue.Unlock()
		j.commit(batch)
	}
	return j.explain(mine.err)
}

func (j *Journal) commit(batch []*write) {
	err := j.db.transact(func() error {
		for _, w := range batch {
			if err := w.do(j.db); err != nil {
				return err
			}
		}
		return nil
	})
	for i, w := range batch {
		if w.done, w.err = true, err; err != nil && len(batch) > 1 {
			j.commit(batch[i : i+1]) // One writer's fault is not the others'.
		}
	}
}

// read runs a query outside any write.
func (j *Journal) read(sql string, row func(*sqlite3.Stmt) error, args ...any) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.explain(j.db.each(sql, row, args...))
}
