package workspace

import (
	"os"
	"path/filepath"
	"slices"

	"pawl/internal/secret"
	"pawl/internal/tomlfile"
	"pawl/internal/tree"
)

// Masked returns the files that hold the user's secrets.
func (w *Workspace) Masked() []tree.Path {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Concat(w.Baseline.Masked, w.masked)
}

// likelySecrets guesses at what findSecrets will find.
func (s *survey) likelySecrets() (paths []string) {
	entries, _ := os.ReadDir(s.w.gate.Workspace) // The camera meets any fault.
	for _, entry := range entries {
		if entry.Type().IsRegular() && secret.IsEnvFile(entry.Name()) {
			paths = append(paths, s.w.abs(tree.Path(entry.Name())))
		}
	}
	return paths
}

// leadsToNoSecret reports whether path is a link to a folder, or to a file that
// is in the repository for anyone to read.
func (s *survey) leadsToNoSecret(path tree.Path) bool {
	target, err := filepath.EvalSymlinks(s.w.abs(path))
	info, statErr := os.Stat(target)
	return err == nil && statErr == nil && (info.IsDir() || s.tracks(relative(s.w.gate.Workspace, target)))
}

// findSecrets lists the secrets. Where one is a link, so is what it leads to.
func (s *survey) findSecrets() {
	w := s.w
	for _, it := range w.manifest {
		if it.Standing != Secret || !it.IsLink() {
			continue
		}
		target, _ := filepath.EvalSymlinks(w.abs(it.Path))
		if i, found := w.manifest.search(relative(w.gate.Workspace, target)); found {
			w.manifest[i].Standing = Secret
		}
	}
	for _, it := range w.manifest {
		if it.Standing == Secret {
			w.Baseline.Masked = append(w.Baseline.Masked, it.Path)
			w.learnSecrets(it.Path)
		}
	}
}

// learnSecrets has the values in a masked file redacted from now on, and holds
// the file in memory, for a cage that cannot keep it from harm.
func (w *Workspace) learnSecrets(path tree.Path) {
	content, _ := tomlfile.ReadOptional(w.abs(path)) // What pawl cannot read, no cage can.
	w.gate.Secrets.Add(secret.FromFile(content)...)
	w.secrets[path] = w.secretAt(path)
}

func (w *Workspace) secretAt(path tree.Path) file {
	f, _ := readFile(w.gate.Workspace, path, tomlfile.MaxSize) // One that cannot be read cannot be put back.
	return f
}

// isSecret reports whether a change leaves the user's secrets in a file that the
// baseline did not have: one that they wrote, or that a role copied from theirs.
func (w *Workspace) isSecret(by Author, c Change) bool {
	if !c.After.IsFile() || !c.Standing.isSourceOrIgnored() || !secret.IsEnvFile(c.Path.Base()) || w.manifest.find(c.Path).Exists() {
		return false
	}
	for _, f := range w.secrets {
		if f.Size > 0 && f.Hash == c.After.Hash {
			return true
		}
	}
	return by == User
}
