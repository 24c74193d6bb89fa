package config

import (
	"cmp"
	"path/filepath"

	"pawl/internal/event"
	"pawl/internal/policy"
)

// Places are the folders that pawl knows outside a workspace. All are absolute
// and clean; none need exist.
type Places struct {
	Home   string // the user's
	State  string // the journal, snapshots and run directories
	Config string // config.toml
}

// Locate finds the places from the environment. An error is an
// *event.UsageError.
func Locate(getenv func(string) string) (Places, error) {
	// Even where no place depends on it, the cage must know whose credentials to hide.
	home := cmp.Or(getenv("HOME"), getenv("USERPROFILE"))
	if !filepath.IsAbs(home) {
		return Places{}, event.Usagef("HOME is %q; set it to the absolute path of your home folder", home)
	}
	xdg := func(variable, fallback string) string {
		if base := getenv(variable); filepath.IsAbs(base) { // The XDG specification has relative ones ignored.
			return filepath.Join(base, "pawl")
		}
		return filepath.Join(home, fallback, "pawl")
	}
	places := Places{
		Home:   filepath.Clean(home),
		State:  xdg("XDG_STATE_HOME", ".local/state"),
		Config: xdg("XDG_CONFIG_HOME", ".config"),
	}
	if state := getenv("PAWL_HOME"); state != "" {
		var err error
		if places.State, err = policy.ParsePath(state, "", home); err != nil {
			return Places{}, event.Usagef("PAWL_HOME is %q: %v", state, err)
		}
	}
	return places, nil
}
