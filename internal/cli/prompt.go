package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"golang.org/x/term"

	"pawl/internal/brief"
	"pawl/internal/engine"
	"pawl/internal/gate"
	"pawl/internal/ladder"
	"pawl/internal/view"
)

// interactive reports whether a person can be asked.
func (a *app) interactive() bool { return a.err.Terminal && term.IsTerminal(int(a.stdin.Fd())) }

// A keyboard reads a line for each that is wanted. It has one reader, so that a
// prompt that is given up steals no later line.
type keyboard struct {
	wanted  chan struct{}
	lines   chan string
	reading bool // a line has been asked for, and not yet taken
}

// line returns the next line of stdin, and at its end engine.ErrDeclined.
func (k *keyboard) line(ctx context.Context, stdin io.Reader) (string, error) {
	if k.lines == nil {
		k.wanted, k.lines = make(chan struct{}, 1), make(chan string)
		go k.read(bufio.NewReader(stdin))
	}
	if !k.reading {
		k.reading = true
		k.wanted <- struct{}{}
	}
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case line, ok := <-k.lines:
		if !ok {
			return "", engine.ErrDeclined
		}
		k.reading = false
		return line, nil
	}
}

func (k *keyboard) read(stdin *bufio.Reader) {
	defer close(k.lines)
	for range k.wanted {
		line, err := stdin.ReadString('\n')
		if err != nil {
			return
		}
		k.lines <- strings.TrimSpace(line)
	}
}

// prompt returns the line that the user answers with.
func (a *app) prompt(ctx context.Context, question string) (string, error) {
	fmt.Fprint(a.err, question+" ")
	return a.keyboard.line(ctx, a.stdin)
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

// asker puts a run's questions on the terminal.
func (a *app) asker(live *view.Live) func(context.Context, ladder.Ask) {
	return func(ctx context.Context, ask ladder.Ask) {
		live.Pause()
		a.err.Linef("%s asks:", ask.Sender)
		showAsk(a.err, ask)
		for {
			words, err := a.prompt(ctx, "Your answer:")
			if err != nil {
				return
			}
			if _, err = a.engine.Answer(ask.ID, words); err == nil {
				return
			}
			a.err.Linef("%v", err)
		}
	}
}
