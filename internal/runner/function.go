package runner

import (
	"regexp"
	"strings"
)

var lastWord = lazy(`([\pL\pN_]+)(?:[\[(/].*)?$`)

// function returns the name of the function that is test t, and that as a pattern.
func function(t Test) (name, expr string) {
	whole, _, _ := strings.Cut(t.name(), "[")
	if m := lastWord.groups(whole[strings.LastIndex(whole, "::")+1:]); m != nil {
		return m[1], regexp.QuoteMeta(m[1])
	}
	return "", `[^\s\S]`
}

// keywords start the definition of a function.
var keywords = []string{"func ", "def ", "fn "}

func countDefinitions(code, name string) (n int) {
	for _, keyword := range keywords {
		n += strings.Count(code, keyword+name+"(")
	}
	return n
}

// Defines reports whether code holds the function that is t, or that t is a part of.
func Defines(code []byte, t Test) bool {
	name, _ := function(Test{ID: t.Family(), File: t.File})
	return name != "" && countDefinitions(string(code), name) > 0
}
