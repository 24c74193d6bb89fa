package config

import (
	"strings"
	"testing"
)

func environment(assignments string) func(string) string {
	return func(name string) string {
		_, rest, _ := strings.Cut(" "+assignments, " "+name+"=")
		value, _, _ := strings.Cut(rest, " ")
		return value
	}
}

func TestLocate(t *testing.T) {
	for env, want := range map[string]Places{
		"HOME=/h/": {"/h", "/h/.local/state/pawl", "/h/.config/pawl"},
		"HOME=/h XDG_STATE_HOME=/s XDG_CONFIG_HOME=/c": {"/h", "/s/pawl", "/c/pawl"},
		"HOME=/h XDG_STATE_HOME=s XDG_CONFIG_HOME=.":   {"/h", "/h/.local/state/pawl", "/h/.config/pawl"},
		"HOME=/h XDG_STATE_HOME=/s PAWL_HOME=/p/":      {"/h", "/p", "/h/.config/pawl"},
		"HOME=/h PAWL_HOME=~/p":                        {"/h", "/h/p", "/h/.config/pawl"},
	} {
		if got, err := Locate(environment(env)); got != want {
			t.Errorf("%s: got %v, %v; want %v", env, got, err, want)
		}
	}
	for env, want := range map[string]string{"": `HOME is ""`, "HOME=h": `HOME is "h"`, "HOME=/h PAWL_HOME=p": `PAWL_HOME is "p": the path is relative`} {
		if _, err := Locate(environment(env)); !isUsage(err) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", env, err, want)
		}
	}
}
