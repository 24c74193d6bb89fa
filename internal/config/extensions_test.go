package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pawl/internal/policy"
)

func TestKnownAgentsAreWhole(t *testing.T) {
	for _, name := range KnownOutside() {
		a, ok := Settings{}.Outside(name+"/big/one", Places{Home: "/h"}, func(string) string { return "" })
		if !ok || a.ACP || a.Arranged || a.Model != "big/one" || a.ModelFlag == "" || a.SignIn == "" || len(a.Keys) == 0 || len(a.Login) == 0 {
			t.Errorf("%s is %+v", name, a)
		}
		if slices.Contains(a.Grants, policy.Grant{}) || !strings.Contains(fmt.Sprint(a.Argv, a.Env), "{bridge}") {
			t.Errorf("%s has the grants %v, and is started as %q with %q", name, a.Grants, a.Argv, a.Env)
		}
	}
}

func TestTheUserAddsToAKnownAgent(t *testing.T) {
	s, _, err := load(t, `model = "mine"
[outside.mine]
command = ["mine"]
login = ["~/.mine/token"]
[outside.codex]
command = ["/opt/codex", "exec"]
args = ["--last"]
[providers.claude]
wire = "messages"
base_url = "http://localhost:1"
`, `roles = { reviewer = "mine", fixer = "claude" }`)
	if err != nil {
		t.Fatal(err)
	}
	find := func(name string) (Outside, bool) {
		return s.Outside(name, Places{Home: "/h"}, func(name string) string { return map[string]string{"CODEX_HOME": "/moved"}[name] })
	}
	codex, _ := find("codex")
	if codex.Argv[0] != "/opt/codex" || codex.Argv[len(codex.Argv)-1] != "--last" || !slices.Contains(codex.Argv, "read-only") ||
		!slices.Equal(codex.Login, []Copy{{"/moved/auth.json", ".codex/auth.json"}}) {
		t.Errorf("codex is %+v", codex)
	}
	if mine, _ := find("mine"); !mine.ACP || !slices.Equal(s.Masks, []string{"/h/.mine/token"}) {
		t.Errorf("mine is %+v, and the masks are %q", mine, s.Masks)
	}
	for name, want := range map[string]bool{"claude": true, "claude/opus": false, "anthropic/x": false, "../outside/codex": false, "": false} {
		if _, got := find(name); got != want {
			t.Errorf("%q is an outside agent: %t", name, got)
		}
	}
}

func TestBadAgentsAndHooksNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"[outside.new]":                                                ":1: outside.new: needs a command",
		"[outside.codex]\nprotocol = 'http'":                           ":2: outside.codex.protocol",
		"[outside.codex]\nlogin = ['~/../x']":                          ":2: outside.codex.login[0]: must be a file beneath",
		"[outside.codex]\nenv = ['X']":                                 ":2: outside.codex.env[0]: must be NAME=VALUE",
		"[outside.codex]\nkeys = ['sk-1']":                             ":2: outside.codex.keys[0]: must be the name",
		"[outside.codex]\nallow = ['net=*']":                           ":2: outside.codex.allow[0]",
		"[[hooks]]\nrun = 'true'\non = 'before'":                       ":3: hooks[0].on",
		"[[hooks]]\non = 'run_end'":                                    ":1: hooks[0].run",
		"[[hooks]]\non = 'run_end'\nrun = 'true'\ntools = ['bash']":    ":4: hooks[0].tools",
		"[[hooks]]\non = 'after_tool'\nrun = 'x'\nallow = ['port=80']": ":4: hooks[0].allow",
	} {
		if _, _, err := load(t, text, ""); !isUsage(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestServersAskForWhatTheyName(t *testing.T) {
	for entry, want := range map[string]string{
		`"command": "npx", "args": ["-y", "s", "$A", "${A}/${B:-b}${"]`: `["npx" "-y" "s" "$A" "a/b${"] [serve=npx -y s $A ${A}/${B:-b}${ env=A env=B net=registries]`,
		`"url": "https://Example.org/mcp", "headers": {"K": "${A}"}`:    `[] [serve=https://Example.org/mcp env=A net=example.org]`,
		`"url": "http://localhost/mcp", "other": "agents' field"`:       `[] [serve=http://localhost/mcp net=localhost:80]`,
		`"command": "s", "disabled": true`:                              ``,
		`"command": "${B}"`:                                             `it needs the variable B`,
		`"type": "sse", "url": "http://localhost"`:                      `obsolete`,
		`"url": "file:///x"`:                                            `must start with http`,
		`"command": "s", "allow": ["everything"]`:                       `cannot allow`,
		`"command": "s", "url": "http://localhost"`:                     `either a command or a url`,
		`"command": `: `is not JSON`,
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, ServersFile), []byte(`{"mcpServers": {"s": {`+entry+`}}}`), 0o600); err != nil {
			t.Fatal(err)
		}
		servers, faults := Servers(Places{Config: dir}, dir, func(name string) string { return map[string]string{"A": "a"}[name] })
		var got string
		for _, s := range servers {
			got += fmt.Sprintf("%q %v", s.Argv, s.Needs)
		}
		for _, fault := range faults {
			got += fault.Error()
		}
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s gives %s, want %s", entry, got, want)
		}
	}
}
