//go:build unix

package toolchain

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// newHome returns a folder that holds files, saved with a BOM and CRLF if they are XML.
func newHome(t testing.TB, files map[string]string) string {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	for name, content := range files {
		if filepath.Ext(name) == ".xml" {
			content = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
		}
		path := filepath.Join(home, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
	return home
}

func getenv(pairs ...string) func(string) string {
	env := map[string]string{}
	assign(env, pairs)
	return func(name string) string { return env[name] }
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// beyond returns what Env gives in addition to what it gives everybody.
func beyond(env []string) []string {
	always := Env(nil, nil)
	return slices.DeleteFunc(env, func(pair string) bool { return slices.Contains(always, pair) || strings.HasPrefix(pair, "HOME=") })
}

func TestEnv(t *testing.T) {
	environ := []string{
		"PATH=/bin", "LC_ALL=C", "GOFLAGS=-mod=mod", "npm_config_registry=https://js.test/", "PAGER=less", "TERM=xterm",
		"GOPROXY=https://me:p@ss@go.test,https://token@more.test|direct",
		"ANTHROPIC_API_KEY=decoy", "GOOGLE_CLOUD_PROJECT=mine", "SSH_AUTH_SOCK=/run/agent", "TMPDIR=/var/tmp", "UNKNOWN=1",
		"CARGO_REGISTRY_TOKEN=decoy", "UV_INDEX_CORP_PASSWORD=pw", "MAVEN_OPTS=-Dproxy.password=pw", "PIP_FIND_LINKS=https://py.test/?token=decoy",
		"https_proxy=http://proxy.test", "NO_PROXY=*", "PIP_PROXY=http://proxy.test", "DB_PASSWORD=granted",
	}
	granted := []string{"DB_PASSWORD", "TERM", "https_proxy", "UNSET"}
	env := Env(environ, granted)
	if !slices.Contains(env, "PAGER=cat") || !slices.Contains(env, "GIT_OPTIONAL_LOCKS=0") {
		t.Errorf("not fit for unattended work: %q", env)
	}
	slices.Reverse(environ)
	equal(t, env, Env(environ, granted))
	equal(t, []string{
		"DB_PASSWORD=granted", "GOFLAGS=-mod=mod", "GOPROXY=https://go.test,https://more.test|direct", "LC_ALL=C",
		"PATH=/bin", "TERM=xterm", "npm_config_registry=https://js.test/",
	}, beyond(env))
}

func TestEnvStandsInForMaskedFiles(t *testing.T) {
	home := newHome(t, map[string]string{
		".npmrc":                    "\ufeffregistry=https://js.test/\r\n@my-org:registry=https://org.test/\r\n;cache=/old\r\n//js.test/:_authToken=decoy\r\n",
		".config/pip/pip.conf":      "[global]\nindex_url = https://me:decoy@py.test/simple\nextra-index-url =\n  https://a.test\n  https://b.test\ncert = /a.pem\n",
		".config/go/env":            "GOPROXY=https://go.test\n",
		".m2/settings.xml":          "<settings>\n<localRepository>${user.home}/jars</localRepository><server><password>decoy</password></server></settings>",
		".gradle/gradle.properties": "repoPassword=decoy",
	})
	environ := []string{"HOME=" + home, "PIP_CERT=/mine.pem", "MAVEN_OPTS=-Xmx1g"}
	equal(t, []string{
		"GRADLE_RO_DEP_CACHE=~/.gradle/caches", "GRADLE_USER_HOME=~/.gradle/caged",
		"MAVEN_OPTS=-Duser.home=~/.m2 -Dmaven.repo.local=~/jars -Daether.enhancedLocalRepository.trackingFilename=_caged.repositories -Xmx1g",
		"MAVEN_REPOSITORY=~/jars", "MAVEN_USER_HOME=~/.m2",
		"NPM_CONFIG_REGISTRY=https://js.test/", "NPM_CONFIG_USERCONFIG=/dev/null",
		"PIP_CERT=/mine.pem", "PIP_EXTRA_INDEX_URL=https://a.test https://b.test", "PIP_INDEX_URL=https://py.test/simple",
		"npm_config_@my-org:registry=https://org.test/",
	}, strings.Split(strings.ReplaceAll(strings.Join(beyond(Env(environ, nil)), "\n"), home, "~"), "\n"))

	readable := []string{home + "/.npmrc", home + "/.config/pip/pip.conf", home + "/.m2/settings.xml", home + "/.gradle/gradle.properties"}
	equal(t, []string{"MAVEN_OPTS=-Xmx1g", "PIP_CERT=/mine.pem"}, beyond(Env(environ, nil, readable...)))
}

func TestProxyEnvSharesNoNameWithEnv(t *testing.T) {
	equal(t, []string{}, beyond(Env(ProxyEnv("127.0.0.1:3128"), nil)))
}

func TestCaches(t *testing.T) {
	home := newHome(t, map[string]string{".m2/repository/a": "", ".npmrc": "cache=~/.cache/npm", ".config/go/env": "GOMODCACHE=/big/mod\nGOCACHE=off"})
	redirects := func(downloads bool) (all []string) {
		for _, c := range Caches(home, getenv("GOPATH=/first:/second", "CARGO_HOME=/big/", "PIP_CACHE_DIR="+home, "UV_CACHE_DIR=/"), downloads) {
			all = append(all, strings.TrimSpace(strings.Replace(c.Path, home, "~", 1)+" "+c.Redirect))
		}
		return all
	}
	equal(t, []string{
		"~/.cache XDG_CACHE_HOME", "/first/pkg GOPATH", "~/.local/share/pnpm PNPM_HOME", "~/.yarn/berry YARN_GLOBAL_FOLDER",
		"/big CARGO_HOME", "~/.m2 MAVEN_OPTS=-Dmaven.repo.local=", "~/.gradle GRADLE_USER_HOME",
	}, redirects(true))
	equal(t, []string{"/big CARGO_HOME", "~/.m2", "~/.gradle GRADLE_USER_HOME"}, redirects(false)[4:])
}

func TestRegistries(t *testing.T) {
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	pom, _ := archive.Create("org/apache/maven/model/pom-4.0.0.xml")
	_, _ = pom.Write([]byte("<project><repositories><repository><url>https://maven.default.test/m2</url></repository></repositories></project>"))
	_ = archive.Close()
	maven := newHome(t, map[string]string{
		"lib/maven-model-builder-3.x.jar": jar.String(),
		"conf/settings.xml":               "<settings><mirrors><mirror><mirrorOf>*</mirrorOf><url>http://0.0.0.0/</url><blocked>true</blocked></mirror></mirrors></settings>",
	})
	query := func(argv ...string) string {
		return map[string]string{
			"go":      "https://go.default.test,direct\nsum.default.test+0a1b+A/key\n",
			"yarn":    "undefined\n",
			"python3": "https://py.default.test/ files.default.test\n",
			"mvn":     "Apache Maven 3.9.0\nMaven home: " + maven + "\nJava version: 17.0.1\n",
		}[argv[0]]
	}
	// The machine's own pip settings are outranked, so that they cannot show.
	pip := []string{"PIP_EXTRA_INDEX_URL=off", "PIP_FIND_LINKS=/wheels"}
	if readUser("", getenv()).setting("PIP_INDEX_URL") == "" {
		want := []string{"files.default.test", "go.default.test", "maven.default.test", "py.default.test", "sum.default.test"}
		equal(t, want, Registries(t.TempDir(), getenv(pip...), query))
	}

	home := newHome(t, map[string]string{
		".npmrc":             "registry=https://JS.test:443/\n@org:registry=http://[::1]:4873/\n#registry=https://old.test",
		".pip/pip.conf":      "[global]\nindex-url = https://me:d%zz@py.test:8443/simple",
		".config/uv/uv.toml": "extra-index-url = [\n  \"https://uv.test/a\",\n]",
		".cargo/config.toml": "[source.corp]\nregistry = \"sparse+https://rust.test/index/\" # ours\n[registries.a]\nindex = \"ssh://git@git.test/a\"",
		".cargo/registry/index/my-index.test-0a1b/config.json": `{"dl": "https://crates.test/{crate}"}`,
		".m2/settings.xml": `<?xml version="1.0" encoding="ISO-8859-1"?><settings><!-- <url>https://example.test</url> -->
			<mirrors><mirror><mirrorOf>*, !other</mirrorOf><url> https://java.test/all </url></mirror></mirrors></settings>`,
	})
	equal(t, []string{
		"[::1]:4873", "crates.test", "go.default.test", "java.test", "js.test", "my-index.test", "named.test",
		"py.test:8443", "rust.test", "sum.default.test", "uv.test",
	}, Registries(home, getenv(append(pip, "UV_INDEX=corp=https://named.test/simple")...), query))
}

func TestRegenerable(t *testing.T) {
	for _, c := range []struct {
		name, sibling             string
		regenerable, dependencies bool
	}{
		{"node_modules", "", true, true},
		{"__pycache__", "", true, false},
		{"app.egg-info", "", true, false},
		{"target", "Cargo.toml", true, false},
		{"target", "package.json", false, false},
		{"build", "Makefile", false, false},
		{"vendor", "go.mod", true, true},
		{"venv", "", false, true},
		{"src", "go.mod", false, false},
	} {
		got := Regenerable(c.name, func(name string) bool { return name == c.sibling })
		if got != c.regenerable || Dependencies(c.name) != c.dependencies {
			t.Errorf("%s beside %q: regenerable %v, dependencies %v", c.name, c.sibling, got, Dependencies(c.name))
		}
	}
	for name, want := range map[string]bool{"a.pyc": true, ".coverage": true, "main.o": true, ".coveragerc": false, "main.go": false} {
		if Litter(name) != want {
			t.Errorf("Litter(%q) = %v", name, !want)
		}
	}
}

func BenchmarkEnvAndCaches(b *testing.B) {
	home := newHome(b, map[string]string{".npmrc": "registry=https://js.test/\n//js.test/:_authToken=decoy"})
	for b.Loop() {
		Env([]string{"HOME=" + home, "PATH=/bin", "LANG=C", "UNKNOWN=1"}, nil)
		Caches(home, getenv(), false)
	}
}

func BenchmarkLitter(b *testing.B) {
	for b.Loop() {
		Litter("conversation_test.go")
	}
}
