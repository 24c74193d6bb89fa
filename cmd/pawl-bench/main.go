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
	switch filepath.Base(args[0]) {
	case "pawl":
		return cli.Main(args[1:], os.Environ(), os.Stdin, os.Stdout, os.Stderr)
	case meterName:
		return meter(args[1:])
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	root := &cobra.Command{Use: "pawl-bench", Short: "Measure pawl", SilenceUsage: true}
	root.AddCommand(replayCommand(), speedCommand())
	root.SetArgs(args[1:])
	if root.ExecuteContext(ctx) != nil {
		return 1
	}
	return 0
}

// linkSelf returns a path in dir that starts this program under another name.
func linkSelf(dir, name string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	link := filepath.Join(dir, name)
	return link, os.Symlink(self, link)
}
