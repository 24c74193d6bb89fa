package grant

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"pawl/internal/policy"
)

// absolutePath finds a path in quotes, or a bare one that ends at a colon.
var absolutePath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("['\"‘`](/[^'\"’`]+)['\"’`]|(?:^|\\s)(/[^:'\"]+)(?::|$)")
})

// Denied returns the grants that a failed command seems to have lacked: the
// hosts that its proxy refused, and the paths that its output says it could not
// write. The output is the command's own word, so this is fit only for a request.
func Denied(hosts []string, output string) (grants policy.Grants) {
	add := func(kind policy.GrantKind, value string) {
		if g, err := policy.ParseGrant(string(kind)+"="+value, "", ""); err == nil && value != policy.Registries && !slices.Contains(grants, g) {
			grants = append(grants, g)
		}
	}
	for _, host := range hosts {
		add(policy.Net, host)
	}
	for line := range strings.Lines(output) {
		if lower := strings.ToLower(line); !strings.Contains(lower, "read-only file system") && !strings.Contains(lower, "permission denied") {
			continue
		}
		// The program names itself first.
		if paths := absolutePath().FindAllStringSubmatch(strings.TrimSpace(line), -1); paths != nil {
			last := paths[len(paths)-1]
			add(policy.Write, last[1]+last[2])
		}
	}
	return grants
}
