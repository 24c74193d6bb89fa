package skill

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"pawl/internal/text"
)

// A frontMatter is what pawl reads of the YAML at the top of a SKILL.md.
type frontMatter struct{ Name, Description string }

// parse reads a SKILL.md. One that gives no name is named after its folder.
func parse(folder string, content []byte) Skill {
	page := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text.UTF8(content)))
	page = strings.TrimSpace(text.Visible(page))
	var head frontMatter
	if front, body, ok := split(page); ok {
		if head, ok = readFrontMatter(front); ok {
			page = strings.TrimSpace(body)
		}
	}
	return Skill{
		Name:        cmp.Or(text.Line(head.Name, maxName), text.Line(folder, maxName)),
		Description: text.Line(head.Description, maxDescription),
		Body:        page,
	}
}

// split parts a page that opens with a line of three dashes at the next such line.
func split(page string) (front, body string, ok bool) {
	isFence := func(line string) bool { return strings.TrimRightFunc(line, unicode.IsSpace) == "---" }
	first, rest, _ := strings.Cut(page, "\n")
	if !isFence(first) {
		return "", "", false
	}
	at := 0
	for line := range strings.Lines(rest) {
		if isFence(line) {
			return rest[:at], rest[at+len(line):], true
		}
		at += len(line)
	}
	return "", "", false
}

// readFrontMatter reports whether front is front matter, as against prose between
// two rules. People write much that is not quite YAML, such as "description: Use
// when: asked"; then each key takes the rest of its line, and the indented lines below.
func readFrontMatter(front string) (head frontMatter, ok bool) {
	front = strings.ReplaceAll(front, "\u00a0", " ")
	if yaml.Unmarshal([]byte(front), &head) == nil {
		return head, true
	}
	lines := slices.Collect(strings.Lines(front))
	value := func(key string) string {
		start := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, key+":") })
		if start < 0 {
			return ""
		}
		end := start + 1
		for end < len(lines) && strings.ContainsAny(lines[end][:1], " \t\n") {
			end++
		}
		entry := strings.Join(lines[start:end], "")
		var alone map[string]string
		if yaml.Unmarshal([]byte(entry), &alone) == nil { // The fault lies elsewhere.
			return alone[key]
		}
		return entry[len(key+":"):]
	}
	head = frontMatter{Name: value("name"), Description: value("description")}
	return head, head != frontMatter{}
}
