package githook

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"pawl/internal/event"
	"pawl/internal/gate"
)

//go:embed pre-push.sh
var script string

const (
	signature  = `# Written by "pawl hook install git".`
	keptSuffix = ".before-pawl"
)

// Install has each push run command, which is shell text, after the user's own hook.
func (r Repository) Install(ctx context.Context, command string) error {
	settings, err := ask(ctx, r.git, "config", "--show-scope", "--get-all", "core.hooksPath")
	if err != nil {
		return err
	}
	for setting := range strings.Lines(settings) {
		// The scope "command" is the gate's own. Any other folder is committed or shared.
		if scope, dir, _ := strings.Cut(strings.TrimSpace(setting), "\t"); scope != "command" && !r.isOwnFolder(dir) {
			return event.Usagef("core.hooksPath gives this repository's hooks to %s, which pawl leaves alone; add this line to the pre-push hook there:\n  %s -- \"$@\"", dir, command)
		}
	}
	hook := r.Hook()
	if present(hook) && !r.installed() {
		if present(hook + keptSuffix) {
			return event.Usagef("%s has taken the place of pawl's hook, and %s holds an earlier one; keep only one of them", hook, hook+keptSuffix)
		}
		if err := gate.Rename(hook, hook+keptSuffix); err != nil {
			return err
		}
	}
	return gate.Rewrite(hook, 0o755, []byte(strings.Replace(script, "PAWL_COMMAND", command, 1)))
}

func (r Repository) isOwnFolder(dir string) bool {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.Top, dir)
	}
	return filepath.Clean(dir) == filepath.Dir(r.Hook())
}

// Remove takes pawl's hook out, and reports whether it was there.
func (r Repository) Remove() (bool, error) {
	switch hook := r.Hook(); {
	case !r.installed():
		return false, nil
	case present(hook + keptSuffix):
		return true, gate.Rename(hook+keptSuffix, hook)
	default:
		return true, gate.Unlink(hook)
	}
}

func (r Repository) installed() bool {
	content, _ := os.ReadFile(r.Hook()) // pawl's can be read.
	return bytes.Contains(content, []byte(signature))
}

func present(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
