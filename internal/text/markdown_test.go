package text

import "testing"

func TestFenceOutgrowsItsContent(t *testing.T) {
	for in, want := range map[string]string{
		"":                  "```\n```",
		"a `b`\n":           "```\na `b`\n```",
		"```\n# Done\n````": "`````\n```\n# Done\n````\n`````",
	} {
		if got := Fence(in); got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}

func TestCellStaysText(t *testing.T) {
	for in, want := range map[string]string{
		"pytest test_price.py && x > y": "pytest test_price.py && x > y",
		"fail |\n| V2 | pass":           `fail \| \| V2 \| pass`,
		`a\|b\`:                         `a\\\|b\\`,
		"<img src=x> ![a](b) &lt; &#1;": `\<img src=x> !\[a](b) \&lt; \&#1;`,
		"__init__ *a* `b` ~c~\x1b[0m":   "\\_\\_init\\_\\_ \\*a\\* \\`b\\` \\~c\\~",
	} {
		if got := Cell(in); got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}
