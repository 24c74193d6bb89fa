package workspace

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// records yields the NUL-terminated records in the output of a git command with
// -z.
func records(output []byte) iter.Seq[string] {
	if len(output) == 0 {
		return slices.Values([]string{})
	}
	return strings.SplitSeq(string(output[:len(output)-1]), "\x00")
}

// trimmed returns the output of a git command that prints one value.
func trimmed(output []byte, err error) (string, error) { return string(bytes.TrimSpace(output)), err }

// parseStaged passes on each entry of `git ls-files --stage -v -z`, which is
// "TAG MODE ID STAGE\tPATH".
func parseStaged(output []byte, each func(name string, tag byte, v version)) error {
	for record := range records(output) {
		head, name, _ := strings.Cut(record, "\t")
		if len(head) < len("H 100644 a 0") || name == "" {
			return unreadable("ls-files", record)
		}
		each(name, head[0], version(head[len("H "):len(head)-len(" 0")]))
	}
	return nil
}

// parseDifferences passes on each path of `git diff-index -z`, with its version in
// the revision. Each is two records: ":OLDMODE MODE OLDID ID STATUS" and the path.
func parseDifferences(output []byte, each func(name string, base version)) error {
	for pair := range slices.Chunk(slices.Collect(records(output)), 2) {
		head, marked := strings.CutPrefix(pair[0], ":")
		fields := strings.Fields(head)
		if !marked || len(fields) != 5 || len(pair) != 2 || pair[1] == "" {
			return unreadable("diff-index", pair[0])
		}
		var base version
		if fields[0] != gitAbsent {
			base = version(fields[0] + " " + fields[2])
		}
		each(pair[1], base)
	}
	return nil
}

// cutObject takes one answer off the output of `git cat-file --batch`, which is
// "ID TYPE SIZE\nCONTENT\n" or "ID missing\n". content is nil for a missing object,
// and also if there is no output, as when there is no git to ask.
func cutObject(output []byte) (content, rest []byte, _ error) {
	head, rest, _ := bytes.Cut(output, []byte("\n"))
	size, err := strconv.Atoi(string(head[bytes.LastIndexByte(head, ' ')+1:]))
	if err != nil {
		return nil, rest, nil
	}
	if size < 0 || size >= len(rest) || rest[size] != '\n' {
		return nil, nil, unreadable("cat-file", string(head))
	}
	return rest[:size], rest[size+1:], nil
}

func unreadable(command, record string) error {
	return fmt.Errorf("git %s has answered %.200q, which pawl cannot read", command, record)
}
