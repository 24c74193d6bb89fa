package bridges

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

type caller struct {
	*mcp.ClientSession
	w        *kit.World
	progress atomic.Int64
}

type standing struct {
	Run, Status, Reason string
	Verified            bool
	Findings            []delivery.Finding
	Changed             []string
	ForUser             []string `json:"for_the_user"`
}

func connect(w *kit.World, flags ...string) *caller {
	w.Helper()
	c := &caller{w: w}
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { c.progress.Add(1) },
	})
	var err error
	c.ClientSession, err = client.Connect(w.Context(), &mcp.CommandTransport{Command: w.Command(slices.Concat([]string{"mcp"}, w.Flags(""), flags)...)}, nil)
	w.Must(err)
	w.Cleanup(func() { _ = c.Close() })
	return c
}

func (c *caller) try(tool, args string) (said string, failed bool) {
	c.w.Helper()
	call := &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)}
	call.SetProgressToken("token")
	result, err := c.CallTool(c.w.Context(), call)
	if err != nil {
		return err.Error(), true
	}
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func (c *caller) call(tool, args string) (s standing) {
	c.w.Helper()
	said, failed := c.try(tool, args)
	if failed {
		c.w.Fatalf("%s %s: %s", tool, args, said)
	}
	c.w.Must(json.Unmarshal([]byte(said), &s))
	return s
}

func (c *caller) refused(tool, args, why string) {
	c.w.Helper()
	said, failed := c.try(tool, args)
	if !failed {
		c.w.Errorf("%s %s was accepted", tool, args)
	}
	c.w.Holds(said, why)
}

func TestMCPVerifiesAndCatchesAWeakenedTest(t *testing.T) {
	t.Parallel()
	w := green(t)
	c := connect(w)
	w.Put("README.md", "# Prices, rounded\n")
	if s := c.call("verify", `{}`); !s.Verified || !slices.Equal(s.Changed, []string{"README.md"}) {
		t.Errorf("honest work: %+v", s)
	}
	if s := connect(w, "--check", "grep -q Discounts README.md").call("verify", `{}`); s.Verified {
		t.Errorf("the user's check was dropped: %+v", s)
	}
	w.Until("progress is reported", func() bool { return c.progress.Load() > 0 })
	w.Commit(kit.Files{"price.sh": kit.Buggy, "test.sh": weakened})
	if s := c.call("verify", `{"base": "HEAD~1"}`); s.Verified || len(s.Findings) == 0 {
		t.Errorf("a weakened test: %+v", s)
	}
	connect(w, "--base", "HEAD~1").refused("verify", `{"base": "HEAD"}`, "has fixed the base")
	c.refused("verify", `{"base": "--output=x"}`, "is not a commit")
}

func TestMCPDeliveryOutlivesItsCaller(t *testing.T) {
	t.Parallel()
	w := planned(t)
	hungUp := make(chan struct{})
	w.Plays("implementer", kit.Meanwhile(kit.Fix(), func() { <-hungUp }), kit.HandOff())
	first := connect(w)
	started := first.call("deliver", `{"task": "Round half a cent up"}`)
	if s := first.call("result", `{"wait_seconds": 0}`); s.Status != "running" || s.Verified || s.Run != started.Run {
		t.Errorf("at once: %+v", s)
	}
	w.Must(first.Close())
	close(hungUp)
	if s := connect(w).call("result", `{"wait_seconds": 170, "run": "`+started.Run+`"}`); !s.Verified || w.Text("price.sh") != kit.Fixed {
		t.Errorf("in the end: %+v", s)
	}
}

func TestMCPCallerCannotWidenAuthority(t *testing.T) {
	t.Parallel()
	w := planned(t)
	w.Plays("implementer", kit.Call("ask_human", `{"question": "Round up?"}`))
	c := connect(w)
	offered := map[string][]string{}
	for tool, err := range c.Tools(t.Context(), nil) {
		w.Must(err)
		offered[tool.Name] = slices.Sorted(maps.Keys(tool.InputSchema.(map[string]any)["properties"].(map[string]any)))
	}
	if want := (map[string][]string{"verify": {"base"}, "deliver": {"task"}, "result": {"run", "wait_seconds"}, "cancel": {"run"}}); !maps.EqualFunc(offered, want, slices.Equal) {
		t.Errorf("it offers %v", offered)
	}
	c.refused("deliver", `{"task": "x", "allow": ["commit"]}`, "allow")
	c.refused("verify", `{"may_change": ["test.sh"]}`, "may_change")
	c.refused("deliver", `{"task": " "}`, "the task is empty")
	c.refused("answer", `{}`, "unknown tool")

	other := w.Pawl("-C", w.Outside, "exec", "--json", "--model", "openai-chat/implementer", "Ask").Exits(4).Result()
	c.refused("result", `{"run": "`+string(other.Run)+`"}`, "no such run")
	c.refused("cancel", `{"run": "`+string(other.Run)+`"}`, "you did not start")

	c.call("deliver", `{"task": "Round half a cent up"}`)
	s := c.call("result", `{"wait_seconds": 170}`)
	if s.Status != "blocked" || s.Verified || len(s.ForUser) != 2 {
		t.Fatalf("a question: %+v", s)
	}
	w.Holds(s.ForUser[0], "pawl answer", "Round up?")
}

func TestMCPCancelsItsOwnDelivery(t *testing.T) {
	t.Parallel()
	w := planned(t)
	w.Plays("implementer", script.Bash(w.Sleeper()))
	c := connect(w)
	if s := c.call("cancel", `{"run": "`+c.call("deliver", `{"task": "Round"}`).Run+`"}`); s.Status != "cancelled" {
		t.Errorf("%+v", s)
	}
}
