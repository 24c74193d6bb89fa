package cli

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"golang.org/x/term"

	"pawl/internal/brief"
	"pawl/internal/engine"
	"pawl/internal/gate"
	"pawl/internal/text"
	"pawl/internal/view"
)

// interactive reports whether a person can be asked.
func (a *app) interactive() bool { return a.err.Terminal && term.IsTerminal(int(a.stdin.Fd())) }

// prompt returns the line that the user answers with.
func (a *app) prompt(ctx context.Context, question string) (string, error) {
	fmt.Fprint(a.err, question+" ")
	lines := make(chan string, 1)
	go func() {
		defer close(lines)
		if line, err := bufio.NewReader(a.stdin).ReadString('\n'); err == nil { // A terminal gives a line at a time.
			lines <- strings.TrimSpace(line)
		}
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case line, ok := <-lines:
		if !ok {
			return "", engine.ErrDeclined
		}
		return line, nil
	}
}

// quote shows text that a model wrote, set off so that it cannot pass for pawl's.
func (a *app) quote(words string) {
	for line := range strings.Lines(strings.TrimSpace(text.Visible(words))) {
		fmt.Fprintln(a.err, "  │ "+strings.TrimSuffix(line, "\n"))
	}
}

func (a *app) confirmer(live *view.Live) func(context.Context, brief.Brief) (brief.Brief, error) {
	return func(ctx context.Context, b brief.Brief) (brief.Brief, error) {
		live.Pause()
		draft := b.TOML()
		a.quote(string(draft))
		for {
			answer, err := a.prompt(ctx, "Work to this brief? [y]es, [e]dit, [n]o:")
			if err != nil {
				return b, err
			}
			switch strings.ToLower(answer) {
			case "y", "yes":
				return b, nil
			case "n", "no":
				return b, engine.ErrDeclined
			case "e", "edit":
				if draft, err = gate.Edit(ctx, a.environ, "brief.toml", draft); err != nil {
					return b, err
				}
				edited, err := brief.ParseTOML("brief.toml", draft)
				if err == nil {
					b = edited
				} else {
					a.err.Linef("%v\nYour edit is kept for the next try. Until it is sound, the brief is:", err)
				}
				a.quote(string(b.TOML()))
			}
		}
	}
}
