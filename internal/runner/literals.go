package runner

import (
	"slices"
	"strings"
	"unicode"
)

const (
	maxLiterals = 5000
	maxLiteral  = 200
)

var (
	// literal matches what can be one, and the words that can hide a digit.
	literal    = lazy(`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\x60[^\x60]*\x60|//.*|\pL\w*(?:'\pL\b)?|0x[0-9a-fA-F_]+|\d[\d_]*(?:\.\d+)?`)
	notAnInput = lazy(`^\s*(import\b|from \S+ import\b|use\b|#|\} from |(\w+ )?"[\w./-]+"\s*$)|\brequire\(['"]|^\s*(describe|it|test|t\.Run)\(['"][^'"]*['"], *(async |func|\()`)
	usual      = lazy(`^(?i:true|false|null|none|name|value|error|test|string|utf-?8|__main__|use strict|127|128|255|256|404|512|1024|2048|4096|8080|3600|65535|65536)$|%[vdsqw]`)
)

// Literals returns the strings, without their quotes, and the numbers in a test
// file that would be unlikely to turn up in other code by chance. Each comes
// once, in order of appearance.
func Literals(tests []byte) []string {
	var found []string
	seen := map[string]bool{}
	for line := range strings.Lines(string(tests)) {
		if line = line[:min(len(line), maxWord)]; notAnInput.matches(line) {
			continue
		}
		for _, token := range literal().FindAllString(line, -1) {
			if text, ok := distinctive(token); ok && !seen[text] && len(found) < maxLiterals {
				seen[text], found = true, append(found, text)
			}
		}
	}
	return found
}

func distinctive(token string) (text string, ok bool) {
	switch first := token[0]; {
	case first == '"' || first == '\'' || first == '`':
		text = token[1 : len(token)-1]
		ok = len(text) >= 4 && strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	case '0' <= first && first <= '9':
		text = token
		ok = len(strings.Trim(strings.NewReplacer("0x", "", "_", "", ".", "").Replace(token), "0")) >= 3
	}
	return text, ok && len(text) <= maxLiteral && !usual.matches(text)
}

// Senses returns the words with which code can tell that it is being tested.
func Senses(code []byte) []string {
	words := facts().Files.Senses().FindAllString(string(code), maxLiterals)
	slices.Sort(words)
	return slices.Compact(words)
}
