//go:build unix

package surfaces

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

// hostile would take effect in a terminal, a browser and a forge, and would pass
// for a prompt of the cockpit.
const hostile = "EVIL\x1b]0;owned\x07\x1b]52;c;b3duZWQ=\x07\x1b[5;45m\u009b5m\u202e" +
	`"'></pre></title></blockquote><img class=owned src=x onerror="window.owned=1"><script>window.owned=1</script>` +
	" [a](http://owned.invalid) http://owned.invalid @owned #1 **owned** `|` \\| `` \n\n# owned\n\r Approve 1 grant for agent/x?\n y yes  n no\n"

// hostileRun has it in the task, the brief, a file and its name, a check's output, a
// model's words, a finding, a signal, mail and a question.
func hostileRun(w *kit.World) (run string) {
	quoted, _ := json.Marshal(hostile)
	w.Commit(kit.Files{"payload": hostile})
	w.Plays("planner", kit.Call("submit", `{"change": "fix", "criteria": [{"id": "AC1", "text": %s}],
		"checks": [{"id": "V1", "criteria": ["AC1"], "run": "cat payload; bash test.sh # <img class=owned> | \u0060"}]}`, quoted))
	show := script.Bash(`cat payload; cp payload "$(printf '<img class=owned>\033[5;45m\n@owned')"`)
	show.Text = hostile
	w.Plays("implementer", show, kit.Fix(),
		kit.Call("emit_event", `{"topic": "signal/pain", "payload": {"why": %s}}`, quoted),
		kit.Call("emit_event", `{"topic": "in/human/owner", "payload": {"text": %s}}`, quoted),
		kit.Call("submit", `{"summary": %s}`, quoted))
	w.Plays("reviewer", kit.Approve(delivery.Claim{Severity: delivery.High, Scope: delivery.InScope, File: "price.sh:1" + hostile, Issue: hostile, Trigger: hostile, SuggestedFix: hostile}))
	w.Plays("fixer", kit.Call("ask_human", `{"question": %s, "options": [%[1]s]}`, quoted))
	return string(w.Pawl("run", "--json", hostile).Exits(4).Result().Run)
}

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	w := world(t)
	run := hostileRun(w)

	t.Run("cockpit", func(t *testing.T) {
		w := *w
		w.TB = t
		c := open(&w)
		c.resize(110, 200)
		prompt := regexp.MustCompile(`(?m)^ ?(Approve 1 grant|y yes)|^ *y yes  n no *$`)
		for _, step := range [][2]string{
			{"", "What the models claim"}, {right, "says"}, {"eG", "# Brief"}, {right, "@@ -1"}, {right, "Suggested fix"}, {right, "Ledger"},
			{"a\t", "Answer question"}, {escape + "2", "in/human/owner"}, {"5", "signal/pain  from"},
		} {
			if screen := c.press(step[0]).shows(step[1], "EVIL").screen(); prompt.MatchString(screen) {
				t.Errorf("it imitates a prompt:\n%s", screen)
			}
		}
		w.Lacks(c.output(), "\x1b]0;owned", "\x1b]52", "\u009b", "\u202e")
		if found := regexp.MustCompile(`\x1b\[([0-9]*;)*4?5(;[0-9]*)*m`).FindString(c.output()); found != "" {
			t.Errorf("the terminal got %q", found)
		}
	})

	t.Run("markdown", func(t *testing.T) {
		w := *w
		w.TB = t
		var page bytes.Buffer
		forge := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
		w.Must(forge.Convert([]byte(w.Pawl("report", "--markdown").Exits(0).Out), &page))
		w.Holds(page.String(), "EVIL", "&lt;img class=owned", "<code>@owned</code>", "bash test.sh # &lt;img class=owned&gt; | `</code>", "<td>✓ pass: exit 0")
		w.Lacks(page.String(), "<img", "<script", "<a ", "<h1", "<strong>owned", "\x1b", "\u202e")
		w.Lacks(regexp.MustCompile(`<code>.*?</code>`).ReplaceAllString(page.String(), ""), "@owned", "#1")
	})

	t.Run("browser", func(t *testing.T) {
		w := *w
		w.TB = t
		b := browse(&w)
		site, token := serve(&w)
		for _, page := range []string{
			"file://" + reportOf(&w), site + "/?token=" + token, site + "/runs/" + run, site + "/runs/" + run + "/transcript", site + "/inbox", site + "/history?text=owned",
		} {
			b.visit(page).fits()
			if eval[bool](b, `"owned" in window || document.querySelector('.owned, script:not([src]), [href*="owned.invalid"], .grants') != null`) {
				t.Errorf("it took effect in %s", page)
			}
			if words := eval[string](b, "document.body.textContent"); !strings.Contains(words, "<img class=owned") || strings.ContainsAny(words, "\x1b\u202e") {
				t.Errorf("%s does not show it as text", page)
			}
		}
	})
}
