package workspace

import (
	"bytes"
	"path/filepath"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"

	"pawl/internal/tomlfile"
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

// fromTop turns a path of the workspace into one from the repository's top.
func (r *rules) fromTop(path tree.Path) tree.Path {
	if path == "." {
		return r.prefix
	}
	return join(r.prefix, string(path))
}

// ruleText is empty for a file that git would not read either.
func ruleText(path string) []byte {
	text, _ := tomlfile.ReadOptional(path)
	return text
}

// readOuterRules reads the rules that come from outside the workspace.
func (s *survey) readOuterRules() {
	var files []RuleFile
	for _, path := range s.excludes {
		files = append(files, RuleFile{Text: ruleText(path)})
	}
	var prefix tree.Path
	if rel, err := filepath.Rel(s.top, s.w.origin.Workspace); err == nil && rel != "." {
		for name := range strings.SplitSeq(filepath.ToSlash(rel), "/") {
			files = append(files, RuleFile{prefix, ruleText(filepath.Join(s.top, string(prefix), ".gitignore"))})
			prefix = join(prefix, name)
		}
	}
	rules := &s.w.classifier.rules
	rules.restore(prefix, files)
	if prefix != "" && len(s.files) == 0 && rules.ignore(".", true) {
		rules.restore("", nil) // The repository around it, such as one of dotfiles, disowns the workspace.
	}
}

// readRules reads the .gitignore in dir, as the revision to judge against had it.
func (s *survey) readRules(dir tree.Path) {
	path := join(dir, ".gitignore")
	text := ruleText(s.w.abs(path))
	if id := s.files[path].base.id(); s.against && s.revision != "" && !namesBlob(id, text) {
		text = nil
		if id != "" {
			// Without the old rules more files count as changed, never fewer.
			text, _ = s.w.git(dir).Run(s.ctx, nil, "cat-file", "blob", id)
		}
	}
	s.w.classifier.rules.add(RuleFile{s.w.classifier.rules.fromTop(dir), text})
}
