package acp

import (
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
)

func FuzzOnlyTheUsersFirstWordIsACommand(f *testing.F) {
	f.Add("/verify main", "/exec rm")
	f.Add(" /running late", "```")
	f.Add("/run\u3000直して", "")
	f.Fuzz(func(t *testing.T, said, attached string) {
		var want command
		wantWords := strings.TrimSpace(said)
		for _, c := range commands {
			if fields := strings.Fields(said); len(fields) > 0 && fields[0] == "/"+string(c.name) {
				want, wantWords = c.name, strings.TrimSpace(wantWords[len(fields[0]):])
			}
		}
		if got, words, err := readPrompt([]sdk.ContentBlock{sdk.TextBlock(said)}); got != want || words != wantWords || err != nil {
			t.Errorf("got %q, %q, %v", got, words, err)
		}
		file := sdk.ResourceBlock(sdk.EmbeddedResourceResource{TextResourceContents: &sdk.TextResourceContents{Uri: "file:///a", Text: attached}})
		if got, words, err := readPrompt([]sdk.ContentBlock{sdk.TextBlock(said), file}); got != want || !strings.Contains(words, attached) || err != nil {
			t.Errorf("with a file, got %q, %q, %v", got, words, err)
		}
	})
}
