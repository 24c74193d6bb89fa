package grant

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pawl/internal/gate"
	"pawl/internal/policy"
	"pawl/internal/secret"
)

// absolutePath finds a path in quotes, or a bare one that ends at a colon.
var absolutePath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("['\"‘`](/[^'\"’`]+)['\"’`]|(?:^|\\s)(/[^:'\"]+)(?::|$)")
})

// Denied returns the grants that a command under a seems to have lacked: the
// hosts that its proxy refused, and the paths that its output says it was
// refused. The output is the command's own word, so this is fit only for a request.
func Denied(a gate.Authority, exit gate.Exit, output string) (grants policy.Grants) {
	add := func(kind policy.GrantKind, value string) {
		g, err := policy.ParseGrant(string(kind)+"="+value, "", "")
		if err == nil && value != policy.Registries && !slices.Contains(grants, g) {
			grants = append(grants, g)
		}
	}
	for _, host := range exit.Denied {
		add(policy.Net, host)
	}
	if exit.Code == 0 {
		return grants
	}
	masks := sync.OnceValue(func() []string { return append(secret.Paths(a.Places.Home, gate.Getenv(a.Environ)), a.Masks...) })
	for line := range strings.Lines(output) {
		path := refusedPath(line)
		if path == "" || policy.Within(path, a.Workspace) || policy.Within(path, a.Places.State) { // No grant opens these.
			continue
		}
		if slices.ContainsFunc(masks(), func(mask string) bool { return policy.Within(path, mask) }) {
			add(policy.Read, path)
		} else if path = existing(path); filepath.Dir(path) != path {
			add(policy.Write, path)
		}
	}
	return grants
}

// refusedPath takes the last path of a line, since a program names itself first.
func refusedPath(line string) string {
	if lower := strings.ToLower(line); !strings.Contains(lower, "read-only file system") && !strings.Contains(lower, "permission denied") {
		return ""
	}
	paths := absolutePath().FindAllStringSubmatch(strings.TrimSpace(line), -1)
	if paths == nil {
		return ""
	}
	last := paths[len(paths)-1]
	return filepath.Clean(last[1] + last[2])
}

// existing returns the nearest folder for a path that is not there yet, since a
// cage can open only what is.
func existing(path string) string {
	for ; filepath.Dir(path) != path; path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return path
}
