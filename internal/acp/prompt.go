package acp

import (
	"strings"
	"unicode"

	sdk "github.com/coder/acp-go-sdk"

	"pawl/internal/event"
	"pawl/internal/text"
)

// A command is the word after the slash that starts a prompt.
type command string

const (
	deliver command = "run"
	review  command = "review"
	verify  command = "verify"
	execute command = "exec"
	resume  command = "resume"
)

var commands = []struct {
	name        command
	hint, about string
}{
	{deliver, "the task", "Deliver a change, and prove it"},
	{review, "what the change is for", "Check and review the uncommitted work"},
	{verify, "a base revision", "Run the checks and the tamper analysis, with no model"},
	{execute, "a question or a small job", "Run one caged agent, with no brief or review"},
	{resume, "a run's ID", "Carry on with a run that was blocked or cancelled"},
}

func offerCommands() sdk.SessionUpdate {
	offer := &sdk.SessionAvailableCommandsUpdate{}
	for _, c := range commands {
		offer.AvailableCommands = append(offer.AvailableCommands, sdk.AvailableCommand{
			Name: string(c.name), Description: c.about, Input: &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: c.hint}},
		})
	}
	return sdk.SessionUpdate{AvailableCommandsUpdate: offer}
}

// readPrompt returns a prompt's command, if it has one, and the rest as text.
func readPrompt(blocks []sdk.ContentBlock) (command, string, error) {
	var said, attached strings.Builder
	for _, b := range blocks {
		switch {
		case b.Text != nil:
			said.WriteString(b.Text.Text)
		case b.ResourceLink != nil:
			said.WriteString(" " + b.ResourceLink.Uri + " ")
		case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
			file := b.Resource.Resource.TextResourceContents
			said.WriteString(" " + file.Uri + " ")
			attached.WriteString("\n\n" + file.Uri + ":\n" + text.Fence(file.Text))
		default:
			return "", "", event.Usagef("a prompt can hold only text; put the file in the workspace, and name it")
		}
	}
	words := strings.TrimSpace(said.String()) + attached.String()
	for _, c := range commands {
		if rest, ok := strings.CutPrefix(words, "/"+string(c.name)); ok && (rest == "" || strings.IndexFunc(rest, unicode.IsSpace) == 0) {
			return c.name, strings.TrimSpace(rest), nil
		}
	}
	return "", words, nil
}
