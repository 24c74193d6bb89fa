package toolchain

import (
	"fmt"
	"maps"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pawl/internal/secret"
)

// Env returns, sorted, the environment of a caged command: the part of environ
// that toolchains need, without credentials; settings for unattended work; and
// the granted variables as they are. The host's proxy variables never pass.
//
// A settings file that holds a credential is taken to be masked, unless its
// resolved path is among readable. Variables then say what else it said.
func Env(environ, granted []string, readable ...string) []string {
	host := map[string]string{}
	assign(host, environ)
	u := readUser(host["HOME"], func(name string) string { return host[name] })

	env := map[string]string{}
	for name, value := range host {
		if upper := strings.ToUpper(name); facts().Pass.match(upper) && !facts().Except.match(upper) {
			env[name] = value
		}
	}
	for _, file := range u.files {
		if path, _ := filepath.EvalSymlinks(file.path); !slices.Contains(readable, path) && secret.Holds(file.content) {
			u.standIn(env, file)
		}
	}
	for name, value := range env {
		if env[name] = userinfo().ReplaceAllString(value, "://"); secret.Sensitive(name, env[name]) {
			delete(env, name)
		}
	}
	assign(env, facts().Unattended)
	for _, name := range granted {
		if value, ok := host[name]; ok {
			env[name] = value
		}
	}

	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if !facts().Proxies.match(strings.ToUpper(name)) {
			pairs = append(pairs, name+"="+env[name])
		}
	}
	return pairs
}

var userinfo = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^/\s]*@`) })

// standIn sets the variables that let a tool do without a masked file.
func (u *user) standIn(env map[string]string, file settingsFile) {
	for name := range file.variables {
		if u.variable(name) == "" {
			env[name] = u.setting(name)
		}
	}
	for _, template := range file.Masked {
		assign(env, []string{u.expand(template)})
	}
}

func assign(env map[string]string, pairs []string) {
	for _, pair := range pairs {
		if name, value, ok := strings.Cut(pair, "="); ok {
			env[name] = value
		}
	}
}

// OfflineEnv returns what to add to Env when the registries are closed.
func OfflineEnv() []string { return facts().Offline }

// TempEnv returns what to add to env for the tools that take no notice of
// TMPDIR, if that is dir.
func TempEnv(dir string, env []string) []string {
	if dir == "/tmp" {
		return nil
	}
	const name = "JAVA_TOOL_OPTIONS"
	given := map[string]string{}
	assign(given, env)
	return []string{strings.TrimSpace(fmt.Sprintf(`%s="-Djava.io.tmpdir=%s" %s`, name, dir, given[name]))}
}

// ProxyEnv returns the variables that send toolchains through the HTTP proxy at
// address, a host and port, for all but the loopback. Env sets none of them
// unless it is granted, so the two can be joined.
func ProxyEnv(address string) []string {
	const direct = "localhost,127.0.0.1,::1,0.0.0.0"
	url := "http://" + address
	host, port, _ := net.SplitHostPort(address)
	java := fmt.Sprintf("-Dhttp.proxyHost=%[1]s -Dhttp.proxyPort=%[2]s -Dhttps.proxyHost=%[1]s -Dhttps.proxyPort=%[2]s", host, port)
	return []string{
		"HTTP_PROXY=" + url, "HTTPS_PROXY=" + url, "NO_PROXY=" + direct,
		"http_proxy=" + url, "https_proxy=" + url, "no_proxy=" + direct,
		// For these tools a proxy in a settings file would outrank the above.
		"NPM_CONFIG_PROXY=" + url, "NPM_CONFIG_HTTPS_PROXY=" + url, "NPM_CONFIG_NOPROXY=" + direct, "CARGO_HTTP_PROXY=" + url,
		// Java exempts the loopback itself. JAVA_TOOL_OPTIONS would make every JVM
		// print a line, and MAVEN_OPTS is the user's.
		"GRADLE_OPTS=" + java,
		"MAVEN_DEBUG_OPTS=" + java + " -Daether.connector.http.useSystemProperties=true",
	}
}
