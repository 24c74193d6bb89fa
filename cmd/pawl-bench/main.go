// Command pawl-bench measures pawl from the outside, one benchmark a subcommand.
// Started under the name pawl it is pawl, so it measures the source that it was
// built from.
package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/spf13/cobra"

	"pawl/internal/cli"
)

func main() { os.Exit(run(os.Args)) }

func run(args []string) int {
	if filepath.Base(args[0]) == "pawl" {
		return cli.Main(args[1:], os.Environ(), os.Stdin, os.Stdout, os.Stderr)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	root := &cobra.Command{Use: "pawl-bench", Short: "Measure pawl", SilenceUsage: true}
	root.AddCommand(replayCommand())
	root.SetArgs(args[1:])
	if root.ExecuteContext(ctx) != nil {
		return 1
	}
	return 0
}

// linkPawl returns the path, in dir, under which this program is pawl.
func linkPawl(dir string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	pawl := filepath.Join(dir, "pawl")
	return pawl, os.Symlink(self, pawl)
}
