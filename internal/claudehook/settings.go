package claudehook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"pawl/internal/event"
	"pawl/internal/gate"
)

const (
	// signature is in the command of each hook of pawl's.
	signature = " hook run claude"
	timeout   = 3600 // seconds; pawl bounds each check itself
	// exclusion keeps the settings, which name a path of this machine, out of git.
	exclusion = "\n# Added by pawl hook install claude\n**/.claude/settings.local.json\n"
)

// Settings returns the path of the user's own settings for a workspace.
func Settings(workspace string) string {
	return filepath.Join(workspace, ".claude", "settings.local.json")
}

// Install has Claude Code run command, which is shell text, at the start and the
// end of each turn. excludes is git's file of private ignore rules.
func Install(workspace, excludes, command string) error {
	path := Settings(workspace)
	settings, _, err := without(path)
	if err != nil {
		return err
	}
	type handler struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int    `json:"timeout"`
	}
	group := struct {
		Hooks []handler `json:"hooks"`
	}{[]handler{{"command", command, timeout}}}
	for _, name := range []occasion{prompted, stopping} {
		if settings, err = sjson.SetBytes(settings, "hooks."+string(name)+".-1", group); err != nil {
			return err
		}
	}
	if err := save(path, settings); err != nil {
		return err
	}
	return exclude(excludes, exclusion)
}

// Remove takes pawl's hooks out, and reports whether there were any.
func Remove(workspace, excludes string) (bool, error) {
	path := Settings(workspace)
	settings, found, err := without(path)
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

// without returns the settings at path in their own order, less pawl's hooks and
// whatever held only those.
func without(path string) (settings []byte, found bool, err error) {
	settings, err = os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(settings)) == 0 {
		return []byte("{}"), false, nil
	} else if err != nil {
		return nil, false, err
	}
	var shape struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	if err := json.Unmarshal(settings, &shape); err != nil || !gjson.ParseBytes(settings).IsObject() {
		return nil, false, event.Usagef("%s does not hold Claude Code's settings, so pawl has left it alone; mend it first (%v)", path, err)
	}
	for name, groups := range shape.Hooks {
		for i, group := range slices.Backward(groups) {
			for j, handler := range slices.Backward(group.Hooks) {
				if !strings.Contains(handler.Command, signature) {
					continue
				}
				// The widest part that holds nothing else.
				part := fmt.Sprintf("hooks.%s.%d.hooks.%d", gjson.Escape(name), i, j)
				size := func(path string) int { return len(gjson.GetBytes(settings, path).Array()) }
				if list := "hooks." + gjson.Escape(name); size(fmt.Sprint(list, ".", i, ".hooks")) == 1 {
					if part = fmt.Sprint(list, ".", i); size(list) == 1 {
						if part = list; size("hooks.@keys") == 1 {
							part = "hooks"
						}
					}
				}
				if settings, err = sjson.DeleteBytes(settings, part); err != nil {
					return nil, false, err
				}
				found = true
			}
		}
	}
	return settings, found, nil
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
