package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pawl/internal/text"
)

// FromEnviron returns, sorted, the secrets in NAME=value pairs that are
// distinctive enough to redact without garbling ordinary output.
func FromEnviron(environ []string) []string {
	var found []string
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		found = append(found, inVariable(name, value)...)
	}
	return distinctive(found)
}

// FromArgs is FromEnviron for a command, in which a flag names the word after it.
func FromArgs(argv []string) []string {
	var found []string
	flag := ""
	for _, word := range argv {
		if strings.HasPrefix(word, "-") {
			found, flag = append(found, inText(word)...), word
		} else {
			found, flag = append(found, inVariable(flag, word)...), ""
		}
		if strings.Contains(flag, "=") {
			flag = ""
		}
	}
	return distinctive(found)
}

// FromFile is FromEnviron for a settings file: dotenv, shell, INI, properties,
// netrc, or flat TOML, YAML, JSON or XML.
func FromFile(content []byte) []string { return distinctive(inFile(content)) }

// Sensitive reports whether a variable carries a credential, however weak.
func Sensitive(name, value string) bool { return len(inVariable(name, value)) > 0 }

// Holds reports whether a settings file carries a credential, however weak.
func Holds(content []byte) bool { return len(inFile(content)) > 0 }

func inVariable(name, value string) []string {
	return append(inText(value), named(name, value)...)
}

func inFile(content []byte) []string {
	settings := strings.ReplaceAll(string(text.UTF8(content)), "\r\n", "\n")
	// A line behind # is often last month's key. An XML comment is an example.
	return inText(syntax().xmlComment.ReplaceAllString(settings, ""))
}

var syntax = sync.OnceValue(func() (s struct{ assignment, quoted, userinfo, jwt, xmlComment *regexp.Regexp }) {
	s.assignment = regexp.MustCompile(
		`([\w.-]+)(?:</name>\s*<value>\s*|" +value=|>\s*|["']?[ \t]*[=:][ \t]*)` +
			`|(?m:^[ \t]*|\b(?:login|machine)[ \t]+\S+[ \t]+|\bset[ \t]+-\w+[ \t]+)(password|[A-Z_]+)[ \t]+\b`)
	s.quoted = regexp.MustCompile(`^(?s:"(?:\\.|[^"\\])*"|'[^']*'|` + "`[^`]*`)")
	s.userinfo = regexp.MustCompile(`://([^\s/"'<>]+)@`)
	s.jwt = regexp.MustCompile(`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}`)
	s.xmlComment = regexp.MustCompile(`(?s)<!--.*?-->`)
	return s
})

// inText returns the credentials that text gives away by a name, by their place
// in a URL, or by their shape.
func inText(text string) []string {
	found := assigned(text)
	for _, match := range syntax().userinfo.FindAllStringSubmatch(text, -1) {
		user, password, _ := strings.Cut(match[1], ":")
		if len(user) >= 20 && !strings.Contains(user, ".") { // A token in the user's place.
			found = append(found, user)
		}
		if decoded, err := url.PathUnescape(password); err == nil {
			found = append(found, decoded)
		}
		found = append(found, password)
	}
	found = append(found, syntax().jwt.FindAllString(text, -1)...)
	for s := range (&scanner{table: shapesOnly(), text: []byte(text)}).spans {
		if !s.redacted {
			found = append(found, text[s.start:s.end])
		}
	}
	return slices.DeleteFunc(found, placeholder)
}

// assigned returns the values that text gives to secret names, also inside
// other values, as in a connection string or a list of flags.
func assigned(text string) (found []string) {
	previous, resume := -1, 0
	for _, at := range syntax().assignment.FindAllStringSubmatchIndex(text, -1) {
		first := previous < 0 || strings.Contains(text[previous:at[0]], "\n")
		previous = at[0]
		name := text[max(at[2], at[4]):max(at[3], at[5])]
		if at[0] < resume || secrecyOf(name) == open {
			continue
		}
		tagged := strings.Contains(text[at[0]:at[1]], ">")
		values, done := readings(text[at[1]:], tagged, first)
		for _, value := range values {
			found = append(found, named(name, value)...)
		}
		resume = at[1] + done
	}
	return found
}

// readings returns what the value at the start of text may be, since formats
// disagree on escapes and on where a value ends, and how much of text needs no
// second search.
func readings(text string, tagged, firstOnLine bool) (values []string, done int) {
	if quoted := syntax().quoted.FindString(text); quoted != "" {
		value := quoted[1 : len(quoted)-1]
		unescaped := strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`, `\$`, "$").Replace(value)
		return []string{value, unescaped}, 0
	}
	if tagged {
		value := upTo(text, "<\n")
		return []string{value}, len(value)
	}
	bare := withoutScheme(text)
	field := upTo(bare, " \t\n;&,\"'")
	values = []string{field}
	if firstOnLine {
		line, _, _ := strings.Cut(upTo(text, "\n"), " #")
		values = append(values, line)
	}
	return values, len(text) - len(bare) + len(field)
}

func upTo(text, stops string) string {
	if i := strings.IndexAny(text, stops); i >= 0 {
		return text[:i]
	}
	return text
}

// withoutScheme drops the word that comes before the token in an HTTP header.
func withoutScheme(value string) string {
	for _, scheme := range []string{"bearer ", "basic ", "token "} {
		if len(value) > len(scheme) && strings.EqualFold(value[:len(scheme)], scheme) {
			return value[len(scheme):]
		}
	}
	return value
}
