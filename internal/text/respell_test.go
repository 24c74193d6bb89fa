package text

import "testing"

func TestRespell(t *testing.T) {
	names := []string{"a\u00a0b", "shot 9.41\u202fAM.png", "cafe\u0301", "\u00fc", "x\u00a0y", "x\u202fy", "p q", "p\u00a0q", "lat\xe9"}
	for name, want := range map[string]string{
		"a b":              "a\u00a0b",
		"shot 9.41 AM.png": "shot 9.41\u202fAM.png",
		"caf\u00e9":        "cafe\u0301",
		"u\u0308":          "\u00fc",
		"lat\ufffd":        "lat\xe9",
		"p q":              "p q",
		"x y":              "",
		"cafe":             "",
		"A b":              "",
	} {
		if got, ok := Respell(name, names); got != want || ok != (want != "") {
			t.Errorf("%+q: got %+q, %v; want %+q", name, got, ok, want)
		}
	}
}
