// Pawl-man writes pawl's man pages and shell completions into a folder.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"pawl/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: pawl-man DIR")
	}
	dir, root := os.Args[1], cli.Commands()
	root.DisableAutoGenTag = true
	if err := errors.Join(
		os.MkdirAll(dir, 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "pawl"}, dir),
		root.GenBashCompletionFileV2(filepath.Join(dir, "pawl.bash"), true),
		root.GenZshCompletionFile(filepath.Join(dir, "pawl.zsh")),
		root.GenFishCompletionFile(filepath.Join(dir, "pawl.fish"), true),
	); err != nil {
		log.Fatal(err)
	}
}
