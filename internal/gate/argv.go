package gate

// Bash returns the arguments that run script in a fresh shell.
func Bash(script string) []string { return []string{"bash", "-c", script} }

// Pipefail is Bash for a script in which any stage of a pipeline can fail it.
func Pipefail(script string) []string { return []string{"bash", "-o", "pipefail", "-c", script} }

// In returns the arguments that run argv in the folder dir.
func In(dir string, argv ...string) []string {
	return append(Bash(`cd -- "$0" && exec "$@"`), append([]string{dir}, argv...)...)
}

// Duplex returns the arguments that run argv for Converse, with its output on
// the socket of its input. What it prints on stderr goes to the command's Stdout.
func Duplex(argv ...string) []string {
	return append(Bash(`exec "$0" "$@" >&0`), argv...)
}
