package model_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"pawl/internal/event"
	"pawl/internal/model"
)

// catalog has the given NAME=VALUE variables and a few settings.
func catalog(variables ...string) model.Catalog {
	env := map[string]string{}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	return model.Catalog{
		Getenv: func(name string) string { return env[name] },
		Models: map[string]model.Facts{"anthropic/claude-opus-5-5": {Window: 50_000}},
		Providers: map[string]model.Provider{
			"lab":    {Wire: model.Responses, BaseURL: "http://lab.test/v1/"},
			"locked": {Wire: model.Chat, BaseURL: "http://lab.test", KeyEnv: "LAB_KEY"},
			"odd":    {Wire: "soap", BaseURL: "http://lab.test"},
		},
	}
}

func TestResolve(t *testing.T) {
	for _, test := range [][3]string{
		{"anthropic/x", "ANTHROPIC_API_KEY=k", "messages https://api.anthropic.com"},
		{"openai/x", "OPENAI_API_KEY=k\n", "responses https://api.openai.com/v1"},
		{"openai-chat/a/b:c", "OPENAI_BASE_URL=http://lab.test/v1/", "chat http://lab.test/v1"},
		{"gemini/x", "GOOGLE_API_KEY=k", "chat https://generativelanguage.googleapis.com/v1beta/openai"},
		{"lab/x", "", "responses http://lab.test/v1"},
		{"ollama/x", "", "chat http://127.0.0.1:11434/v1"},
		{"ollama/x", "OLLAMA_HOST=:99", "chat http://127.0.0.1:99/v1"},
		{"ollama/x", "OLLAMA_HOST=::1", "chat http://[::1]:11434/v1"},
		{"ollama/x", "OLLAMA_HOST=lab.test/llm", "chat http://lab.test:11434/llm/v1"},
		{"ollama/x", "OLLAMA_HOST=https://lab.test/v1/", "chat https://lab.test/v1"},
		{"x", "", "usage: PROVIDER/ID"},
		{"openai/", "", "usage: PROVIDER/ID"},
		{"nobody/x", "", "usage: lab, locked, odd, anthropic"},
		{"odd/x", "", "usage: soap"},
		{"openai/x", "OPENAI_BASE_URL=lab.test:80", "usage: OPENAI_BASE_URL"},
		{"openai/x", "", "blocked: OPENAI_API_KEY is not set"},
		{"gemini/x", "", "blocked: GEMINI_API_KEY is not set"},
		{"locked/x", "", "blocked: LAB_KEY is not set"},
		{"locked/x", "LAB_KEY=a\nb", "blocked: line break"},
	} {
		e, err := catalog(test[1]).Resolve(test[0])
		kind, phrase, _ := strings.Cut(test[2], ": ")
		if _, ok := errors.AsType[*event.UsageError](err); ok && kind == "usage" {
			holds(t, err.Error(), phrase)
		} else if _, ok := errors.AsType[*event.BlockedError](err); ok && kind == "blocked" {
			holds(t, err.Error(), phrase)
		} else {
			equal(t, test[0], fmt.Sprint(e.Wire, " ", e.BaseURL, " ", err), test[2]+" <nil>")
		}
	}
}

func TestSettingsLieOverTheCatalog(t *testing.T) {
	e, err := catalog("ANTHROPIC_API_KEY="+key, "ANTHROPIC_BASE_URL=http://me:decoy@lab.test").Resolve("anthropic/claude-opus-5-5")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "facts", fmt.Sprint(e.Facts.Window, e.Facts.MaxOutput, e.Facts.Price.Output), "50000 128000 20")
	lacks(t, fmt.Sprintf("%#v", e), key)
	stored, _ := json.Marshal(e)
	lacks(t, string(stored), "decoy")
}

func TestKeysChooseTheDefault(t *testing.T) {
	c := catalog("OPENROUTER_API_KEY=r", "OPENAI_API_KEY=o", "LAB_KEY=l")
	name, err := c.Default()
	equal(t, "default", fmt.Sprint(name, err), "openai/gpt-6.1-sol<nil>")
	equal(t, "keys", fmt.Sprint(c.Keys()), "[l o r]")

	_, err = catalog().Default()
	if _, ok := errors.AsType[*event.UsageError](err); !ok {
		t.Fatalf("got %v, want a usage error", err)
	}
	holds(t, err.Error(), "ANTHROPIC_API_KEY", "--model")
}
