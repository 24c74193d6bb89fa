package check

import (
	"os/exec"
	"runtime"
	"testing"
)

func TestShellFailsOnlyWhereAStageDoes(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("checks run only on Linux")
	}
	for _, c := range []struct {
		command string
		code    int
		output  string
	}{
		{"echo a || echo b", 0, "a\n"},
		{"echo 'a | b'", 0, "a | b\n"},
		{"(exit 3) | cat", 3, ""},
		{"echo a | (exit 4) | cat", 4, ""},
		{"echo a | grep b", 1, ""},
		{"! echo a | grep b", 0, ""},
		{"yes | head -1", 0, "y\n"},
		{"yes | cat | head -1", 0, "y\n"},
		{"seq 200000 | grep -q 1 && echo found", 0, "found\n"},
		{`test "$(yes | head -1)" = y`, 0, ""},
		{"f() { yes | head -1; }; f", 0, "y\n"},
		// The producer outlives its reader, and its failure counts.
		{"{ seq 200000; exit 5; } | head -1", 5, "1\n"},
		{"echo a | (exit 141)", 141, ""},
		{"{ echo a >&2; exit 2; } |& cat", 2, "a\n"},
		{`(exit 3) | true; echo "${PIPESTATUS[*]}"`, 0, "3 0\n"},
		{`s=mine; echo "$s" | cat; echo "$s"`, 0, "mine\nmine\n"},
		{"trap 'echo bye' EXIT; echo a | cat", 0, "a\nbye\n"},
		{"echo a | cat & wait", 0, "a\n"},
		{"echo a | # why\ncat # and why", 0, "a\n"},
		{"case b in a | b) echo yes | cat;; esac", 0, "yes\n"},
		{"set +o pipefail; false | true", 0, ""},

		{"set -e; false | cat; echo after", 1, ""},
		{"set -e; { false; echo after; } | cat", 1, ""},
		{"set -e; echo a | { false; echo after; }", 1, ""},
		{"set -eu; yes | head -1; echo after", 0, "y\nafter\n"},
		{"set -e; false | cat || echo handled", 0, "handled\n"},

		{"cat <<EOF | tr a b\na $((1 + 1)) | c\nEOF\necho after", 0, "b 2 | c\nafter\n"},
		{"cat <<'EOF' | cat\n$HOME \\n\nEOF", 0, "$HOME \\n\n"},
		{"cat <<-EOF | cat\n\ta\n\t  b\n\tEOF", 0, "a\n  b\n"},
		{"cat <<A | cat - /dev/fd/3 3<<B\na\nA\nb\nB", 0, "a\nb\n"},
		{"cat <<EOF |\na\nEOF\ntr a b", 0, "b\n"},
		{"bash <<'EOF' | cat && echo after\necho a\nexit 6\nEOF", 6, "a\n"},
		{"if cat <<EOF | grep -q a; then echo yes; fi\na\nEOF", 0, "yes\n"},

		{"echo a | (", 2, ""},
	} {
		argv := shell(c.command)
		cmd := exec.Command(argv[0], argv[1:]...)
		output, _ := cmd.Output() // The status says it.
		if code := cmd.ProcessState.ExitCode(); code != c.code || string(output) != c.output {
			t.Errorf("%q gave %d and %q, want %d and %q; it ran as\n%s", c.command, code, output, c.code, c.output, argv[len(argv)-1])
		}
	}
}
