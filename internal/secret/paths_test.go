//go:build unix

package secret

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestPaths(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	for name, content := range map[string]string{
		"home/.ssh/id": "", "home/.aws/credentials": "", "home/.config/gh/hosts.yml": "", "home/.config/gh/config.yml": "",
		"home/.cargo/credentials.toml": "", "home/.cargo/config.toml": "[build]\njobs = 2",
		"home/.npmrc": "//mirror.test/:_authToken=x", "home/.m2/settings.xml": "<settings/>",
		"xdg/gh/hosts.yml": "", "kube/a": "", "kube/b": "", "dotfiles/netrc": "",
	} {
		path := filepath.Join(root, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	}
	home := root + "/home"
	if err = errors.Join(err, os.Symlink("../dotfiles/netrc", home+"/.netrc"), os.Symlink(os.DevNull, home+"/.bash_history")); err != nil {
		t.Fatal(err)
	}
	env := map[string]string{
		"XDG_CONFIG_HOME": root + "/xdg", "KUBECONFIG": root + "/kube/a:" + root + "/kube/b",
		"AWS_SHARED_CREDENTIALS_FILE": home + "/.aws/credentials", "GNUPGHOME": home, "AZURE_CONFIG_DIR": "/", "PGPASSFILE": "paths.go",
	}
	var got []string
	for _, path := range Paths(home, func(name string) string { return env[name] }) {
		if !strings.HasPrefix(path, "/etc/") && !strings.HasPrefix(path, "/run/") && !strings.HasPrefix(path, "/private/etc/") {
			got = append(got, strings.TrimPrefix(path, root+"/"))
		}
	}
	want := []string{
		"dotfiles/netrc", "home/.aws", "home/.cargo/credentials.toml", "home/.config/gh/hosts.yml",
		"home/.npmrc", "home/.ssh", "kube/a", "kube/b", "xdg/gh/hosts.yml",
	}
	if !slices.Equal(got, want) {
		t.Errorf("paths = %q\nwant %q", got, want)
	}
}

func TestIsEnvFile(t *testing.T) {
	for want, names := range map[bool]string{
		true:  ".env .env.local .env.production.local prod.env .envrc .envrc.local .ENV .env-ci .env~ app/.env .dev.vars",
		false: ".env.example .env.sample .env.local.template example.env .env.dist env env.go .environment test.env.ts .venv .",
	} {
		for name := range strings.FieldsSeq(names) {
			if IsEnvFile(name) != want {
				t.Errorf("IsEnvFile(%q) = %v", name, !want)
			}
		}
	}
}

func BenchmarkPaths(b *testing.B) {
	home := b.TempDir()
	for b.Loop() {
		Paths(home, func(string) string { return "" })
	}
}
