package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"pawl/internal/config"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/runner"
	"pawl/internal/text"
)

func (a *app) initialize() *cobra.Command {
	return &cobra.Command{
		Use: "init", Short: "Write a pawl.toml with the checks that this project seems to have", Example: "  pawl init", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			workspace, err := engine.Workspace(a.dir)
			if err != nil {
				return err
			}
			path := filepath.Join(workspace, config.ProjectFile)
			if _, err := os.Lstat(path); err == nil {
				return event.Usagef("%s exists; edit it, or remove it first", path)
			}
			found, err := engine.Discover(workspace)
			if err != nil {
				return err
			}
			chosen := runner.Choose(found)
			if err := gate.Export(path, projectFile(found, chosen)); err != nil {
				return err
			}
			if a.json {
				return emit(a, struct {
					File   string   `json:"file"`
					Checks []string `json:"checks"`
				}{path, append([]string{}, chosen...)})
			}
			a.out.Linef("Wrote %s, with %s. pawl doctor tries them.", path, text.Count(len(chosen), "check"))
			return nil
		},
	}
}

// projectFile requires the chosen checks, and offers the others as comments.
func projectFile(found []runner.Found, chosen []string) []byte {
	file := []byte("# Every run here must pass these checks.\n")
	if len(found) == 0 {
		found = []runner.Found{{Run: "make test"}}
	}
	for _, f := range found {
		if f.Unfit {
			continue
		}
		line, _ := toml.Marshal(struct { // A string cannot fail.
			Run string `toml:"run"`
		}{f.Run})
		prefix := "# "
		if i := slices.Index(chosen, f.Run); i >= 0 {
			prefix, chosen = "", slices.Delete(slices.Clone(chosen), i, i+1)
		}
		file = fmt.Appendf(file, "\n%s[[checks]]\n%[1]s%s\n", prefix, bytes.TrimSpace(line))
	}
	return file
}
