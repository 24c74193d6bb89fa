package journal

import (
	"errors"
	"testing"

	"pawl/internal/event"
)

func TestEventsOlderThanTheirLaneAreFoundInIt(t *testing.T) {
	dir := t.TempDir()
	old, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	const format2 = `DROP TABLE spans; PRAGMA user_version = 2;
		INSERT INTO events VALUES (1, 'fact/hook/turn', 'hook/a', 0, 0, '', '', '', '{}')`
	if err := errors.Join(old.db.conn.Exec(format2), old.Close()); err != nil {
		t.Fatal(err)
	}
	j, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	if e, err := j.First(Query{Topics: []event.Filter{"fact/hook/turn"}}); e.ID != 1 || err != nil {
		t.Errorf("found %v, %v", e, err)
	}
}
