package secret

import (
	"slices"
	"strings"
	"unicode"
)

// A secrecy is what a setting's name says of its value.
type secrecy int

const (
	open     secrecy = iota
	doubtful         // SORT_KEY and STRIPE_KEY: the value has to decide
	certain
)

func secrecyOf(name string) secrecy {
	words := wordsOf(name)
	describes := oneOf("file", "path", "dir", "sock", "id", "name", "user", "username", "email", "host", "domain",
		"port", "type", "mode", "method", "provider", "providers", "helper", "command", "backend", "store",
		"prefix", "length", "limit", "ttl", "timeout", "expiry", "url", "uri", "endpoint")
	switch {
	case slices.Contains(words, "webhook"): // Its URL is all that it takes to post.
		return doubtful
	case len(words) == 0 || describes(words[len(words)-1]) || slices.ContainsFunc(words, oneOf("public", "publishable")):
		return open
	case slices.ContainsFunc(words, namesSecret):
		return certain
	case slices.ContainsFunc(words, oneOf("key", "pat", "pw", "pwd", "salt", "cookie")):
		return doubtful
	}
	return open
}

func namesSecret(word string) bool {
	endings := []string{"secret", "token", "password", "passwd", "passphrase", "apikey", "accesskey", "secretkey", "privatekey"}
	return oneOf("pass", "auth", "authorization", "credential", "credentials", "secrets")(word) ||
		slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

// wordsOf splits a name in any of the usual cases into lower-case words.
func wordsOf(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if !unicode.IsLetter(r) {
			r = ' '
		} else if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.Fields(spaced.String())
}

// named returns value if its name makes it a credential.
func named(name, value string) []string {
	value = withoutScheme(strings.TrimSpace(value))
	switch secrecy := secrecyOf(name); {
	case secrecy == open, placeholder(value), isPath(value):
		return nil
	case secrecy == doubtful && (len(value) < 12 || !strings.ContainsFunc(value, unicode.IsDigit)):
		return nil
	}
	return []string{value}
}

// placeholder reports whether value is a switch, or refers to a secret that is
// somewhere else.
func placeholder(value string) bool {
	if rest, ok := strings.CutPrefix(value, "$"); ok {
		return strings.IndexAny(rest, "{(") == 0 || strings.Trim(rest, upper+digits+"_") == ""
	}
	return oneOf("", "0", "1", "true", "false", "yes", "no", "on", "off", "none", "null", "{", "[")(strings.ToLower(value)) ||
		value[0] == '<' && value[len(value)-1] == '>'
}

// isPath tells a path from the base64 key that happens to start with a slash.
func isPath(value string) bool {
	if strings.HasPrefix(value, "/") {
		random := len(value) >= 32 && strings.Trim(value, base64Digits) == "" &&
			strings.ContainsAny(value, upper) && strings.ContainsAny(value, digits) && strings.Count(value, "/") < 5
		return !random
	}
	return strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../")
}

// distinctive sorts values, and drops those that ordinary output may hold by chance.
func distinctive(values []string) []string {
	values = slices.DeleteFunc(values, func(value string) bool {
		if len(value) < minLength {
			return true
		}
		word := len(value) < 16 && (strings.Trim(value[1:], lower) == "" || strings.Trim(value, upper) == "")
		number := strings.Trim(value, digits+".:-") == ""
		filler := strings.Trim(value, value[:1]) == ""
		words := wordsOf(value)
		local := slices.Contains(words, "localhost")
		advice := !strings.ContainsAny(value, digits) &&
			slices.ContainsFunc(words, oneOf("your", "change", "changeme", "example", "dummy", "placeholder"))
		return word || number || filler || local || advice
	})
	slices.Sort(values)
	return slices.Compact(values)
}
