package toolchain

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pawl/internal/policy"
)

// A question is a command that prints a tool's registries.
type question struct {
	Argv   []string
	Unless string
}

// Registries returns, sorted, where the user's toolchains fetch packages from:
// HOST for the usual ports, or else HOST:PORT.
//
// query runs a command and returns its output, or "". It is called from several
// goroutines, and must run outside the workspace, or a repository's own settings
// could choose the hosts.
func Registries(home string, getenv func(string) string, query func(argv ...string) string) []string {
	u := readUser(home, getenv)
	answers := make([]string, len(facts().Questions))
	var asking sync.WaitGroup
	for i, q := range facts().Questions {
		if u.setting(q.Unless) == "" {
			asking.Go(func() { answers[i] = query(q.Argv...) })
		}
	}
	texts := slices.Concat(u.mavenRegistries(query("mvn", "--version")), u.cargoRegistries())
	for _, name := range facts().Mirrors {
		texts = append(texts, u.setting(name))
	}
	for _, file := range u.files {
		texts = append(texts, file.mirrors...)
	}
	asking.Wait()

	hosts := hostsIn(strings.Join(append(texts, answers...), " "))
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// hostsIn returns the hosts of the web addresses and domain names in a list.
func hostsIn(list string) (hosts []string) {
	list = userinfo().ReplaceAllString(list, "://") // First, since a password can hold a separator.
	for field := range strings.FieldsFuncSeq(list, func(r rune) bool { return strings.ContainsRune(" \t\r\n,|\"'", r) }) {
		if _, named, ok := strings.Cut(field, "="); ok && strings.HasPrefix(named, "http") { // uv's name=URL
			field = named
		}
		if !strings.Contains(field, "://") {
			name, _, _ := strings.Cut(field, "+") // Go's checksum database may come with its key.
			if strings.Index(name, ".") < 1 {
				continue
			}
			field = "https://" + name
		}
		address, err := url.Parse(strings.TrimPrefix(field, "sparse+"))
		if err != nil || !policy.IsWeb(address) {
			continue
		}
		host := address.Host
		if slices.Contains([]string{"", "80", "443"}, address.Port()) {
			host = address.Hostname()
		}
		hosts = append(hosts, strings.ToLower(host))
	}
	return hosts
}

// cargoRegistries reads the indexes that cargo has used, since no command
// prints its default. Each is in a folder named after its host, and says where
// its crates are.
func (u *user) cargoRegistries() (addresses []string) {
	root := u.path("${CARGO_HOME:-$HOME/.cargo}/registry/index")
	indexes, _ := os.ReadDir(root) // There are none before cargo's first download.
	for _, index := range indexes {
		var config struct {
			Downloads string `json:"dl"`
		}
		hash := strings.LastIndex(index.Name(), "-")
		if json.Unmarshal(readFile(filepath.Join(root, index.Name(), "config.json")), &config) == nil && hash > 0 {
			addresses = append(addresses, index.Name()[:hash], config.Downloads)
		}
	}
	return addresses
}
