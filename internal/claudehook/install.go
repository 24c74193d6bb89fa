package claudehook

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"pawl/internal/event"
	"pawl/internal/gate"
)

// exclusion keeps the settings, which name a path of this machine, out of git.
const exclusion = "\n# Added by pawl hook install claude\n**/.claude/settings.local.json\n"

// Settings returns the path of the user's own settings for a workspace.
func Settings(workspace string) string {
	return filepath.Join(workspace, ".claude", "settings.local.json")
}

// Install has Claude Code run command, which is shell text, at the start and the
// end of each turn. excludes is git's file of private ignore rules.
func Install(workspace, excludes, command string) error {
	path := Settings(workspace)
	settings, err := load(path)
	if err == nil {
		settings, err = with(settings, command)
	}
	if err != nil {
		return err
	}
	if err := save(path, settings); err != nil {
		return err
	}
	return exclude(excludes, exclusion)
}

// Remove takes pawl's hooks out, and reports whether there were any.
func Remove(workspace, excludes string) (bool, error) {
	path := Settings(workspace)
	settings, err := load(path)
	if err != nil {
		return false, err
	}
	settings, found, err := without(settings)
	if !found || err != nil {
		return false, err
	}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || len(gjson.ParseBytes(settings).Map()) > 0 {
		return true, save(path, settings)
	}
	if err := gate.Unlink(path); err != nil {
		return true, err
	}
	if info, err := os.Lstat(filepath.Dir(path)); err == nil && info.IsDir() {
		_ = gate.Unlink(filepath.Dir(path)) // It stays if it holds anything.
	}
	return true, exclude(excludes, "")
}

func load(path string) ([]byte, error) {
	settings, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(bytes.TrimSpace(settings)) == 0:
		return []byte("{}"), nil
	case err != nil:
		return nil, err
	}
	if err := checkShape(settings); err != nil {
		return nil, event.Usagef("%s does not hold Claude Code's settings, so pawl has left it alone; mend it first (%v)", path, err)
	}
	return settings, nil
}

func save(path string, settings []byte) error {
	var indented bytes.Buffer
	if err := json.Indent(&indented, bytes.TrimSpace(settings), "", "  "); err != nil {
		return err
	}
	return gate.Rewrite(path, 0o644, append(indented.Bytes(), '\n'))
}

// exclude makes lines pawl's part of a file of ignore rules.
func exclude(path, lines string) error {
	rules, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return gate.Rewrite(path, 0o644, []byte(strings.ReplaceAll(string(rules), exclusion, "")+lines))
}
