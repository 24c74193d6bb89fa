package workspace

import (
	"bytes"
	"sync"

	"github.com/git-pkgs/gitignore"

	"pawl/internal/tree"
)

// A RuleFile is a file of ignore rules, as the baseline had it.
type RuleFile struct {
	Dir  tree.Path `json:"dir,omitempty"` // from the repository's top
	Text []byte    `json:"text"`
}

// rules are the baseline's ignore rules. No later edit changes them, so a run
// cannot take a file out of its diff. They are safe for concurrent use.
type rules struct {
	mu      sync.RWMutex
	prefix  tree.Path
	files   []RuleFile
	matcher *gitignore.Matcher
}

func (r *rules) restore(prefix tree.Path, files []RuleFile) {
	r.prefix, r.files, r.matcher = prefix, nil, gitignore.New("")
	for _, file := range files {
		r.add(file)
	}
}

// add gives file priority over those added before.
func (r *rules) add(file RuleFile) {
	if len(file.Text) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.files = append(r.files, file)
	r.matcher.AddPatterns(bytes.TrimPrefix(file.Text, []byte("\uFEFF")), string(file.Dir))
}

func (r *rules) ignore(path tree.Path, isDir bool) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.matcher.MatchPath(string(r.fromTop(path)), isDir)
}

func (r *rules) fromTop(path tree.Path) tree.Path {
	if path == "." {
		return r.prefix
	}
	return join(r.prefix, string(path))
}
