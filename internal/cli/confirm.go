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
	"pawl/internal/view"
)

// interactive reports whether a person can be asked.
func (a *app) interactive() bool { return a.err.Terminal && term.IsTerminal(int(a.stdin.Fd())) }

// prompt returns the line that the user answers with.
func (a *app) prompt(ctx context.Context, question string) (string, error) {
	fmt.Fprint(a.err, question+" ")
	a.reading.Do(func() { // One reader, so that a prompt that is given up steals no later line.
		a.wanted, a.lines = make(chan struct{}, 1), make(chan string)
		go func() {
			defer close(a.lines)
			for reader := bufio.NewReader(a.stdin); ; {
				<-a.wanted
				line, err := reader.ReadString('\n')
				if err != nil {
					return
				}
				a.lines <- strings.TrimSpace(line)
			}
		}()
	})
	if !a.awaited {
		a.wanted <- struct{}{}
	}
	a.awaited = true
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case line, ok := <-a.lines:
		a.awaited = !ok
		if !ok {
			return "", engine.ErrDeclined
		}
		return line, nil
	}
}

func (a *app) confirmer(live *view.Live) func(context.Context, brief.Brief) (brief.Brief, error) {
	return func(ctx context.Context, b brief.Brief) (brief.Brief, error) {
		live.Pause()
		draft := b.TOML()
		a.err.Quote(string(draft))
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
				a.err.Quote(string(b.TOML()))
			}
		}
	}
}
