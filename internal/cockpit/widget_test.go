package cockpit

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

// TestMain seeds the property tests; -rapid.seed=0 draws other cases.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

var awkward = rapid.Custom(func(t *rapid.T) string {
	pieces := []string{"a", "word", " ", "\n", "\t", "\r", "半", "e\u0301", "🎉", "\x1b[31m", "\x1b]0;x\a", "\u202e", "\xff", "a-very-long-word-that-cannot-fit"}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30).Draw(t, "pieces"), "")
})

func TestPaintFillsExactlyItsWidthAndControlsNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var row strings.Builder
		width := rapid.IntRange(0, 90).Draw(t, "width")
		line{plain.of(awkward.Draw(t, "first")), plain.of(" " + awkward.Draw(t, "second"))}.paint(&row, width)
		if got := row.String(); ansi.StringWidth(got) != width || strings.ContainsAny(got, "\x1b\a\r\n\t\u202e") {
			t.Fatalf("%q is not %d plain columns", got, width)
		}
	})
}

func TestQuoteBarsEveryRowAndLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words, width := awkward.Draw(t, "words"), rapid.IntRange(20, 90).Draw(t, "width")
		var kept strings.Builder
		for _, row := range quote("", plain, words, width) {
			if kept.WriteString(row[1].words); row[0].words != "│ " || row.width() > width {
				t.Fatalf("the row %v has no bar, or passes %d columns", row, width)
			}
		}
		if got, want := strings.Fields(kept.String()), strings.Fields(shown(strings.Trim(words, "\n"))); strings.Join(got, "") != strings.Join(want, "") {
			t.Fatalf("%q became %q", want, got)
		}
	})
}

func numbered(heights []int, laid *int) document {
	return document{blocks: len(heights), chosen: true, tails: true, starts: func(i int) bool { return i%5 == 0 }, block: func(i int) (lines []line) {
		*laid++
		for n := range heights[i] {
			lines = append(lines, line{plain.of(fmt.Sprint(i, ".", n))})
		}
		return lines
	}}
}

func TestPagerKeepsItsCursorInSightAndReachesEveryLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		heights, rows := rapid.SliceOfN(rapid.IntRange(1, 12), 1, 20).Draw(t, "heights"), rapid.IntRange(1, 10).Draw(t, "rows")
		var at bookmark
		d, seen, total := numbered(heights, new(int)), map[string]bool{}, 0
		press := func(key string) {
			newPager(&at, d, rows).press(key)
			view := newPager(&at, d, rows).view(true)
			if !slices.ContainsFunc(view, func(l line) bool { return len(l) > 0 && l[0].words == "▌" }) {
				t.Fatalf("after %s, the cursor of %+v is out of sight", key, at)
			}
			for _, row := range slices.DeleteFunc(view, func(l line) bool { return len(l) == 0 }) {
				seen[row[1].words] = true
			}
		}
		for _, key := range rapid.SliceOf(rapid.SampledFrom([]string{"up", "down", "pgup", "pgdown", "g", "G", "[", "]"})).Draw(t, "keys") {
			press(key)
		}
		clear(seen)
		press("g")
		for _, height := range heights {
			for total += height; height > 0; height-- {
				press("down")
			}
		}
		if len(seen) != total || at.held {
			t.Fatalf("going down showed %d of %d lines, and ended at %+v", len(seen), total, at)
		}
	})
}

func TestPagerFollowsTheEndUntilTheReaderLeavesIt(t *testing.T) {
	var at bookmark
	laid := 0
	top := func(blocks int) string {
		return newPager(&at, numbered(slices.Repeat([]int{1}, blocks), &laid), 10).view(true)[0][1].words
	}
	following := top(5000)
	newPager(&at, numbered(slices.Repeat([]int{1}, 5000), &laid), 10).press("pgup")
	if left := top(6000); following != "4990.0" || left != "4981.0" || laid > 100 {
		t.Errorf("it showed %s and then %s, and laid out %d blocks", following, left, laid)
	}
}

func TestEditor(t *testing.T) {
	var e editor
	e.set("one two\r\n半分 e\u0301\x1b")
	for _, step := range []struct {
		key  tea.Key
		want string
	}{
		{tea.Key{Code: 'w', Mod: tea.ModCtrl}, "one two\n半分 |"},
		{tea.Key{Text: "e\u0301"}, "one two\n半分 e\u0301|"},
		{tea.Key{Code: tea.KeyBackspace}, "one two\n半分 |"},
		{tea.Key{Code: tea.KeyUp}, "one| two\n半分 "},
		{tea.Key{Code: 'k', Mod: tea.ModCtrl}, "one|\n半分 "},
		{tea.Key{Code: tea.KeyUp}, "|one\n半分 "},
		{tea.Key{Code: tea.KeyBackspace}, "|one\n半分 "},
		{tea.Key{Code: tea.KeyDown}, "one\n|半分 "},
		{tea.Key{Code: tea.KeyDown}, "one\n半分 |"},
		{tea.Key{Code: tea.KeyDelete}, "one\n半分 |"},
		{tea.Key{Code: tea.KeyLeft}, "one\n半分| "},
	} {
		e.press(tea.KeyPressMsg(step.key))
		if got := string(e.runes[:e.at]) + "|" + string(e.runes[e.at:]); got != step.want {
			t.Fatalf("after %v: %q, want %q", step.key, got, step.want)
		}
	}
	if rows, x, y := e.layout(3, 2); !slices.Equal(rows, []string{"半", "分 "}) || x != 2 || y != 1 {
		t.Errorf("it is laid out as %q, with the cursor at %d, %d", rows, x, y)
	}
}
