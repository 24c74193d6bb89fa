package worker

import (
	"fmt"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/secret"
)

// minToken is the length from which a word of a login file may be a secret.
const minToken = 24

// Ready returns an *event.BlockedError unless a is installed and seems logged
// in. It starts nothing, and makes the login known to secrets.
func Ready(a config.Outside, environ []string, secrets *secret.Redactor) error {
	if !gate.Installed(environ, a.Argv[0]) {
		return &event.BlockedError{Missing: fmt.Sprintf("%s is not installed: there is no %s on PATH", a.Title, a.Argv[0]), Remedy: "install it, or choose another model"}
	}
	in := a.Arranged
	for _, key := range a.Keys {
		value := gate.Getenv(environ)(key)
		in = in || value != ""
		secrets.Add(value)
	}
	for _, file := range a.Login {
		content, _ := os.ReadFile(file.From) // Then it logs nobody in.
		in = in || len(content) > 0
		secrets.Add(tokens(content)...)
	}
	for _, file := range a.Settings {
		content, _ := os.ReadFile(file.From) // The same.
		if key := field(content, a.KeyField); key != "" {
			in = true
			secrets.Add(key)
		}
	}
	if !in {
		return &event.BlockedError{Missing: a.Title + " is not logged in", Remedy: fmt.Sprintf("run %s or set %s, then resume", a.SignIn, a.Keys[0])}
	}
	return nil
}

// tokens returns what may be secret in a login file: in JSON, every long word.
func tokens(content []byte) []string {
	found := secret.FromFile(content)
	var walk func(_, value gjson.Result) bool
	walk = func(_, value gjson.Result) bool {
		if value.Type == gjson.JSON {
			value.ForEach(walk)
		} else if len(value.Str) >= minToken && !strings.Contains(value.Str, " ") {
			found = append(found, value.Str)
		}
		return true
	}
	walk(gjson.Result{}, gjson.ParseBytes(content))
	return found
}
