package gate

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"time"

	"pawl/internal/config"
	"pawl/internal/tree"
)

// MemoDir returns the folder of what pawl remembers between runs only to save
// time. It can be deleted at any moment.
func MemoDir(places config.Places) string { return filepath.Join(places.State, "memos") }

// hashedName turns any text into the name of a file.
func hashedName(key string) string {
	hash := tree.Sum([]byte(key))
	return hex.EncodeToString(hash[:])
}

// Recall returns what was remembered under key within maxAge, or nil.
func (g *Gate) Recall(key string, maxAge time.Duration) []byte {
	path := filepath.Join(MemoDir(g.Places), hashedName(key))
	if info, err := os.Stat(path); err != nil || time.Since(info.ModTime()) > maxAge {
		return nil
	}
	memo, _ := os.ReadFile(path)
	return memo
}

// Remember keeps memo for later runs, if it can.
func (g *Gate) Remember(key string, memo []byte) {
	_ = Publish(MemoDir(g.Places), func(f Folder) error { return f.Put(tree.Path(hashedName(key)), 0o600, memo) })
}
