package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"

	"pawl/internal/event"
	"pawl/internal/tree"
)

// A database is one connection and the statements prepared on it.
type database struct {
	conn     *sqlite3.Conn
	prepared map[string]*sqlite3.Stmt
	news     *news // of the transaction under way
}

// connect opens the database at path, and creates it if need be.
func connect(path, pragmas string) (database, error) {
	// Made here, it is private even in a folder that is not. SQLite gives the
	// log the same mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return database{}, err
	}
	file.Close()
	conn, err := sqlite3.OpenFlags(uri(path), sqlite3.OPEN_READWRITE|sqlite3.OPEN_URI)
	if err != nil {
		return database{}, err
	}
	if err := errors.Join(conn.BusyTimeout(busyTimeout), conn.Exec(pragmas)); err != nil {
		return database{}, errors.Join(err, conn.Close())
	}
	return database{conn, map[string]*sqlite3.Stmt{}, &news{}}, nil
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
	case event.Sender:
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

// read runs a query outside any write.
func (j *Journal) read(sql string, row func(*sqlite3.Stmt) error, args ...any) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.explain(j.db.each(sql, row, args...))
}

// number is read for a query that yields at most one value.
func (j *Journal) number(sql string, args ...any) (int64, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	n, err := j.db.number(sql, args...)
	return n, j.explain(err)
}

// openSideDatabase opens a database beside the journal, for what can be lost or made again.
func (j *Journal) openSideDatabase(name, pragmas string) (database, error) {
	lock, err := j.lockSchema()
	if err != nil {
		return database{}, err
	}
	defer lock.Close()
	return connect(filepath.Join(j.dir, name), "PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16777216; "+pragmas)
}
