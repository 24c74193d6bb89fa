package journal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/tidwall/gjson"

	"pawl/internal/event"
)

const (
	wordsFile   = "words.db"
	wordsSchema = `
		CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(payload, envelope, content = '', columnsize = 0);
		CREATE TABLE IF NOT EXISTS mark (one INTEGER PRIMARY KEY, id INTEGER NOT NULL, at INTEGER NOT NULL) STRICT`
	// startWords empties the index. With SQLite's own settings, a third of the time
	// to build it would go into writing small segments and merging them.
	startWords = `
		INSERT INTO words (words) VALUES ('delete-all'); DELETE FROM mark;
		INSERT INTO words (words, rank) VALUES ('hashsize', 8 << 20), ('automerge', 16), ('crisismerge', 32)`
	// indexBytes is about how much is indexed in one transaction.
	indexBytes = 16 << 20
)

// words is the full-text index. It is brought up to date by those who search,
// in a file of its own, so that no writer of events ever waits for it.
type words struct {
	mu sync.Mutex
	db database // zero until it is needed
}

func (w *words) close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.db.close()
}

func (j *Journal) withWords(do func(database) error) (err error) {
	w := &j.words
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.db.conn == nil {
		w.db, err = j.openWords()
	}
	if err == nil {
		err = do(w.db)
	}
	if err != nil {
		return fmt.Errorf("the index %s, which is made again if you delete it: %w", filepath.Join(j.dir, wordsFile), err)
	}
	return nil
}

func (j *Journal) openWords() (database, error) {
	db, err := j.openSideDatabase(wordsFile, "")
	if err != nil {
		return database{}, err
	}
	if err := errors.Join(fts5.Register(db.conn), db.conn.Exec(wordsSchema)); err != nil {
		return database{}, errors.Join(err, db.close())
	}
	return db, nil
}

// forgetWords empties the index, which may hold words of forgotten runs.
func (j *Journal) forgetWords() error {
	if _, err := os.Stat(filepath.Join(j.dir, wordsFile)); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return j.withWords(func(db database) error {
		if err := db.transact(func() error { return db.conn.Exec(startWords) }); err != nil {
			return err
		}
		return db.conn.Exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
	})
}

// Index brings the full-text index up to the events that there are now. A
// search does so itself; calling this earlier only saves it the time.
func (j *Journal) Index(ctx context.Context) error {
	last, err := j.Last()
	for mark := event.ID(0); err == nil && mark < last; err = errors.Join(err, ctx.Err()) {
		err = j.withWords(func(db database) error {
			return db.transact(func() (err error) {
				mark, err = j.indexSome(db, last)
				return err
			})
		})
	}
	return err
}

// indexSome adds some of the events up to last, and returns how far it has come.
func (j *Journal) indexSome(db database, last event.ID) (event.ID, error) {
	mark, err := j.indexedUpTo(db)
	if err != nil {
		return 0, err
	}
	var newest event.Event
	room := indexBytes
	for e, err := range j.Events(Query{After: mark, Before: last + 1}) {
		if err != nil {
			return 0, err
		}
		envelope := string(e.Topic) + " " + string(e.Sender) + " " + string(e.Correlation)
		if err := db.exec("INSERT INTO words (rowid, payload, envelope) VALUES (?, ?, ?)", e.ID, values(e.Payload), envelope); err != nil {
			return 0, err
		}
		newest, room = e, room-len(envelope)-len(e.Payload)
		if room < 0 {
			last = e.ID
			break
		}
	}
	if newest.ID == 0 {
		return last, nil
	}
	return last, db.exec("INSERT OR REPLACE INTO mark VALUES (1, ?, ?)", newest.ID, newest.At.UnixMicro())
}

// indexedUpTo returns the last event that the index holds. If the journal no longer
// has that very event, it may be another journal, and the index starts again.
func (j *Journal) indexedUpTo(db database) (id event.ID, err error) {
	valid := false
	err = db.each("SELECT id, at FROM mark", func(row *sqlite3.Stmt) error {
		id = event.ID(row.ColumnInt64(0))
		return j.read("SELECT 1 FROM events WHERE id = ? AND at = ?", func(*sqlite3.Stmt) error {
			valid = true
			return nil
		}, id, row.ColumnInt64(1))
	})
	if err != nil || valid {
		return id, err
	}
	return 0, db.conn.Exec(startWords)
}

// values returns the strings and numbers of a payload, without its keys, one a
// line. It builds no document, which would take longer than indexing the words.
func values(payload []byte) string {
	var text strings.Builder
	text.Grow(len(payload))
	for rest := string(payload); ; {
		start := strings.IndexAny(rest, `"-0123456789`)
		if start < 0 {
			return text.String()
		}
		token := gjson.Parse(rest[start:])
		rest = rest[start+len(token.Raw):]
		if token.Type == gjson.Number {
			token.Str = token.Raw
		}
		if isKey := strings.HasPrefix(strings.TrimLeft(rest, " \t\r\n"), ":"); !isKey && !isEncoded(token.Str) {
			text.WriteString(token.Str)
			text.WriteByte('\n')
		}
	}
}

// isEncoded reports whether s is a long run of base64, such as an image.
func isEncoded(s string) bool {
	return len(s) > 1024 && strings.Trim(s, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=") == ""
}

// findWords returns the next page of IDs whose payloads hold c's words.
func (c *cursor) findWords(j *Journal) (ids []event.ID, err error) {
	if !c.indexed {
		if err := j.Index(context.Background()); err != nil {
			return nil, err
		}
		c.indexed = true
	}
	err = j.withWords(func(db database) error {
		return db.each("SELECT rowid FROM words(?) WHERE rowid > ? AND rowid < ? ORDER BY rowid"+c.order()+" LIMIT ?", func(row *sqlite3.Stmt) error {
			ids = append(ids, event.ID(row.ColumnInt64(0)))
			return nil
		}, c.matchExpression(), c.After, c.Before, int64(c.size))
	})
	return ids, err
}

// matchExpression quotes all that q gives, so that none of it is read as syntax. The
// words of the envelope only narrow the search: each event is checked later.
func (q Query) matchExpression() string {
	var terms []string
	add := func(column, phrase string) {
		if strings.ContainsFunc(phrase, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			terms = append(terms, column+`: "`+strings.NewReplacer(`"`, " ", "\x00", " ").Replace(phrase)+`"`)
		}
	}
	for word := range strings.FieldsSeq(q.Text) {
		add("payload", word)
	}
	if terms == nil {
		return `""` // matches nothing
	}
	add("envelope", string(q.Sender))
	add("envelope", string(q.Run))
	if len(q.Topics) == 1 {
		add("envelope", string(q.Topics[0].Prefix()))
	}
	return strings.Join(terms, " AND ")
}
