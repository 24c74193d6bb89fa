package tool_test

import (
	"bytes"
	"image/png"
	"strings"
	"testing"

	"pawl/internal/gate"
	"pawl/internal/journal/journaltest"
	"pawl/internal/model"
	"pawl/internal/testkit"
	"pawl/internal/tool"
)

func TestTheBrowserTool(t *testing.T) {
	testkit.Need(t, "chromium")
	bench := testkit.NewBench(t, map[string]string{
		"a.html": `<meta name=viewport content="width=device-width"><button onclick="this.innerText = 'Width ' + innerWidth">Go</button>`,
	}, func(*gate.Authority) {})
	desk := journaltest.Must(bench.Enter(t.Context(), bench.Thread.Fork("implementer"), nil))
	defer func() { journaltest.Check(t, desk.Close(t.Context())) }()
	call := func(seesImages bool, args string) tool.Result {
		return journaltest.Must(tool.NewKit(bench.Workspace, desk).Browser(seesImages).Run(t.Context(), model.Call{Args: args}))
	}

	r := call(true, `{"url": "a.html", "narrow": true, "steps": [{"do": "click", "target": "text=Go"}]}`)
	if r.Failed || r.Changed || r.Image == nil || !strings.Contains(r.Text, "Width 390") {
		t.Fatalf("got %+v", r)
	}
	if size := journaltest.Must(png.DecodeConfig(bytes.NewReader(r.Image.Data))); size.Width != 390 {
		t.Errorf("the screenshot is %d wide", size.Width)
	}
	if r := call(false, `{"url": "a.html"}`); r.Image != nil || !strings.Contains(r.Text, "cannot judge") {
		t.Errorf("a text-only model gets %q", r.Text)
	}
	if r := call(true, `{"url": "a.html", "steps": [{"do": "clik"}]}`); !r.Failed || !strings.Contains(r.Text, `did you mean "click"`) {
		t.Errorf("a slip gets %q", r.Text)
	}
}
