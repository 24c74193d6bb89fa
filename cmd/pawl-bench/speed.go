package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/gate"
)

// A speed times one pawl on inputs of its own making.
type speed struct {
	only, skip, repos      []string
	steps, files           []int
	ignored, lines, events int
	repeats                int
	dir                    string

	pawl string
	out  io.Writer
}

// A section is a group of figures that share their inputs.
type section struct {
	name    string
	measure func(*rig) error
}

var sections = []section{
	{"small", (*rig).small}, {"steps", (*rig).longRoles}, {"files", (*rig).largeTrees},
	{"ignored", (*rig).nodeModules}, {"repos", (*rig).realTrees}, {"diff", (*rig).largeDiff}, {"journal", (*rig).largeJournal},
}

func sectionNames() (names []string) {
	for _, s := range sections {
		names = append(names, s.name)
	}
	return names
}

func speedCommand() *cobra.Command {
	var s speed
	cmd := &cobra.Command{
		Use:   "speed PAWL_BINARY",
		Short: "Time pawl's commands on small and large inputs, and print one table",
		Long: "Generates each input but those of --repo, and scripts the model. A time is the median of the repeats, from the start\n" +
			"of the process to its end. A step lasts from the model's reply to the last byte of the next request. Memory is the\n" +
			"peak resident size of the largest process that pawl waited for, itself included. A command that fails gives no figure.",
		Example: "  pawl-bench speed ./pawl\n  pawl-bench speed ./pawl --only files --files 500000\n  pawl-bench speed ./pawl --only repos --repo ~/src/linux",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if s.pawl, err = filepath.Abs(args[0]); err != nil {
				return err
			}
			s.out = cmd.OutOrStdout()
			return s.all(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&s.only, "only", sectionNames(), "run only these `SECTIONS`")
	flags.StringSliceVar(&s.skip, "skip", nil, "leave out these `SECTIONS`")
	flags.IntSliceVar(&s.steps, "steps", []int{500, 5000}, "a role of `N` steps, for each N")
	flags.IntSliceVar(&s.files, "files", []int{100_000}, "a tree of `N` tracked files, for each N")
	flags.StringArrayVar(&s.repos, "repo", nil, "a copy of the git repository in `DIR`, with all that it ignores (repeatable)")
	flags.IntVar(&s.ignored, "ignored", 50_000, "a node_modules of `N` files")
	flags.IntVar(&s.lines, "lines", 50_000, "a diff of `N` lines")
	flags.IntVar(&s.events, "events", 1_000_000, "a journal of `N` events")
	flags.IntVar(&s.repeats, "repeats", 3, "time each command `N` times")
	flags.StringVar(&s.dir, "dir", "", "work in the new folder `DIR`, and leave the inputs there (default: a temporary one in your cache)")
	return cmd
}

func (s *speed) all(ctx context.Context) (err error) {
	for _, name := range slices.Concat(s.only, s.skip) {
		if !slices.Contains(sectionNames(), name) {
			return fmt.Errorf("there is no section %q; choose from %s", name, strings.Join(sectionNames(), ", "))
		}
	}
	if slices.Min(slices.Concat(s.steps, s.files, []int{s.ignored, s.lines, s.events, s.repeats})) < 1 {
		return errors.New("every size, and --repeats, must be at least 1")
	}
	if _, err := os.Stat(s.pawl); err != nil {
		return fmt.Errorf("%w; build pawl with go build ./cmd/pawl", err)
	}
	if s.dir == "" {
		s.dir, err = tempDirOnDisk()
		defer func() { err = errors.Join(err, gate.Discard(s.dir)) }()
	} else if s.dir, err = filepath.Abs(s.dir); err == nil {
		err = os.Mkdir(s.dir, 0o700)
	}
	if err != nil {
		return err
	}
	fmt.Fprintln(s.out, "| input | what | time | peak memory | note |\n|---|---|--:|--:|---|")
	for _, next := range sections {
		if slices.Contains(s.only, next.name) && !slices.Contains(s.skip, next.name) && ctx.Err() == nil {
			if failure := s.inRig(ctx, next); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", next.name, failure))
			}
		}
	}
	return errors.Join(err, ctx.Err())
}

// tempDirOnDisk avoids /tmp, which may be in memory, where a sync costs nothing.
func tempDirOnDisk() (string, error) {
	cache, err := os.UserCacheDir()
	if err == nil {
		err = os.MkdirAll(cache, 0o700)
	}
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(cache, "pawl-speed-")
}

// row prints the median time and the highest peak of samples.
func (s *speed) row(input, what, note string, samples ...sample) {
	var highest int64
	for _, next := range samples {
		highest = max(highest, next.Peak)
	}
	memory := ""
	if highest > 0 {
		memory = fmt.Sprintf("%d MiB", highest>>20)
	}
	fmt.Fprintf(s.out, "| %s | %s | %s | %s | %s |\n", input, what, milliseconds(typical(samples)), memory, note)
}

func typical(samples []sample) time.Duration {
	var times []time.Duration
	for _, next := range samples {
		times = append(times, next.Took)
	}
	return median(times)
}

func milliseconds(d time.Duration) string {
	if d < 20*time.Millisecond {
		return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%d ms", d.Milliseconds())
}
