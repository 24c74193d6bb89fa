package grant

import (
	"path/filepath"
	"strings"
	"testing"
)

func FuzzTheRefusedPathIsTheOneThatAProgramNames(f *testing.F) {
	f.Add("srv/a b/../c")
	f.Add("x: Permission denied '/etc")
	f.Fuzz(func(t *testing.T, name string) {
		if got := refusedPath(name); got != "" && (got != filepath.Clean(got) || !strings.HasPrefix(filepath.ToSlash(got), "/")) {
			t.Errorf("it finds %q", got)
		}
		if name == "" || strings.ContainsAny(name, "'\"‘’`:\n") {
			return
		}
		for _, form := range []string{
			"/usr/bin/touch: cannot touch 'PATH': Read-only file system", "mkdir: cannot create directory ‘PATH’: Permission denied",
			"/bin/sh: line 1: PATH: Read-only file system\n", "PermissionError: [Errno 13] Permission denied: 'PATH'",
		} {
			if line := strings.Replace(form, "PATH", "/"+name, 1); refusedPath(line) != filepath.Clean("/"+name) {
				t.Errorf("in %q it finds %q", line, refusedPath(line))
			}
		}
	})
}
