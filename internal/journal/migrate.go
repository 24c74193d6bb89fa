package journal

import (
	"embed"
	"fmt"
	"io/fs"

	"github.com/ncruces/go-sqlite3"
)

//go:embed migrations/*.sql
var migrations embed.FS

// migrate runs the scripts that the file has not seen, all or none.
func (j *Journal) migrate() error {
	scripts, _ := fs.Glob(migrations, "migrations/*.sql") // The pattern is well formed.
	version, err := j.db.number("PRAGMA user_version")
	if err != nil || int(version) == len(scripts) {
		return err
	}
	lock, err := j.lockSchema()
	if err != nil {
		return err
	}
	defer lock.Close()
	if version, err = j.db.number("PRAGMA user_version"); err != nil {
		return err
	}
	if int(version) > len(scripts) {
		return fmt.Errorf("the journal %s has format %d and this pawl knows %d; upgrade pawl", j.path(), version, len(scripts))
	}
	if version == 0 {
		if _, err := j.db.conn.FileControl("main", sqlite3.FCNTL_RESERVE_BYTES, checksumBytes); err != nil {
			return err
		}
		// Even an empty file needs its rollback journal for this: it grows before its first
		// page is written, and a kill between the two would leave it damaged.
		if err := j.db.conn.Exec("PRAGMA journal_mode = WAL"); err != nil {
			return err
		}
	}
	return j.db.transact(func() error {
		for _, name := range scripts[version:] {
			script, _ := migrations.ReadFile(name) // Glob has just listed it.
			if err := j.db.conn.Exec(string(script)); err != nil {
				return err
			}
		}
		return j.db.conn.Exec(fmt.Sprint("PRAGMA user_version = ", len(scripts)))
	})
}
