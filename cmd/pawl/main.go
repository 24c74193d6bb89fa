// Pawl is a coding agent whose exit 0 means verified.
package main

import (
	"os"

	"pawl/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Environ(), os.Stdin, os.Stdout, os.Stderr))
}
