package config

import (
	"encoding"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pawl/internal/policy"
)

// What pawl config shows can be written back.
func FuzzUnits(f *testing.F) {
	for _, seed := range []string{"1.5 GiB", "1025B", "1h 30m", "10m0.5s", "20h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		readsBack[size](t, text)
		readsBack[duration](t, text)
	})
}

func readsBack[T ~int64, P interface {
	*T
	encoding.TextUnmarshaler
}](t *testing.T, text string) {
	t.Helper()
	var first, second T
	if P(&first).UnmarshalText([]byte(text)) != nil {
		return
	}
	if err := P(&second).UnmarshalText(fmt.Append(nil, first)); err != nil || first <= 0 || second != first {
		t.Errorf("%d is shown as %v, which reads as %d, %v", first, first, second, err)
	}
}

// Whatever a project's file says, it is refused by its line, or it raises no cap
// and changes nothing that only the user may set.
func FuzzProject(f *testing.F) {
	f.Add("model = 'a/b'\nrequest = ['write=out']\n[limits]\nmax_cost = 2.5\nspill = '1MB'\n[[checks]]\nrun = 'make'")
	f.Add("limits = {max_cost = nan, jobs = 9}\nALLOW = ['commit']")
	places := Places{Home: "/h", State: "/s", Config: f.TempDir()}
	if err := os.WriteFile(filepath.Join(places.Config, "config.toml"), []byte("allow = ['port=80']\nlimits.max_cost = 5"), 0o600); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		user, _ := User(places)
		got, err := With(places, "/w", []byte(text))
		if err != nil {
			if !isUsage(err) {
				t.Errorf("%v is no UsageError", err)
			}
			return
		}
		caps := bind(&user.Limits).list()
		for i, m := range bind(&got.Limits).list() {
			if within := m.amount() > 0 && m.amount() <= caps[i].amount(); m.isCap && !within && m.amount() != caps[i].amount() {
				t.Errorf("%s went from %s to %s", m.key, caps[i], m)
			}
		}
		user.Model, user.Roles, user.Limits, user.Checks, user.Requests = got.Model, got.Roles, got.Limits, got.Checks, got.Requests
		equal(t, got, user)
	})
}

// A server asks for each variable that it reads, and what a human is shown of it
// holds the value of none.
func FuzzServer(f *testing.F) {
	f.Add("npx", "${A}/${B:-b}${", "")
	f.Add("", "Bearer ${KEY}", "https://mcp.test/${A:-${B}}")
	f.Fuzz(func(t *testing.T, command, word, address string) {
		const decoy = "decoy-value"
		s := Server{Name: "s"}
		var read []string
		entry := serverEntry{Command: command, URL: address, Args: []string{word}, Headers: map[string]string{"K": word}}
		if s.read(entry, "/h", "/w", func(name string) string { read = append(read, name); return decoy }) != nil {
			return
		}
		for _, name := range read {
			if !slices.Contains(s.Needs.Values(policy.Env), name) {
				t.Errorf("it reads %q, and needs only %v", name, s.Needs)
			}
		}
		if shown := fmt.Sprint(string(s.Written), s.Needs.Values(policy.Serve)); strings.Contains(shown, decoy) && !strings.Contains(command+address+" "+word, decoy) {
			t.Errorf("%s shows a variable's value", shown)
		}
	})
}
