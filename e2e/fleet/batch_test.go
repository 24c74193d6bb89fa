//go:build linux

package fleet

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	"pawl/internal/rundir"
	kit "pawl/internal/testkit"
)

func TestLocalBatchRunsInParallelAndAppliesWhatPasses(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	var together sync.WaitGroup
	together.Add(3)
	w.Plays("implementer", script.Move{Then: func(r script.Request) script.Move {
		together.Done()
		together.Wait()
		if name := regexp.MustCompile(`Write (\w+\.txt)`).FindStringSubmatch(r.Said[0]); name != nil {
			return script.Bash("echo made > " + name[1])
		}
		return kit.Call("submit", `{"summary": "No.", "cannot": "It cannot be done."}`)
	}}, kit.HandOff())
	var list strings.Builder
	for _, name := range []string{"a", "b"} {
		w.Put(filepath.Join(w.Outside, name+".toml"), strings.NewReplacer("bash test.sh", "test -f "+name+".txt", `"fix"`, `"docs"`).Replace(kit.Brief))
		fmt.Fprintf(&list, "[[tasks]]\ntask = 'Write %s.txt'\nbrief = '%[1]s.toml'\n", name)
	}
	file := w.Put(filepath.Join(w.Outside, "list.toml"), list.String()+"[[tasks]]\ntask = 'Square the circle'\n")

	batch := w.Pawl(append([]string{"batch", file}, w.Flags(kit.Brief)...)...).Exits(3)
	statuses := map[string]delivery.Status{}
	for _, result := range kit.Rows[rundir.Result](batch) {
		statuses[string(result.Run[:7])] = result.Status
	}
	if got := fmt.Sprint(statuses); got != "map[square-:needs_human write-a:done write-b:done]" {
		t.Errorf("the tasks ended %s\n%s", got, batch.Out)
	}
	if status := w.Git("status", "--porcelain"); status != "?? a.txt\n?? b.txt\n" {
		t.Errorf("the tree has %q", status)
	}
	w.Holds(batch.Err, "2 done, 1 needs_human")
}

func TestBadBatchStartsNothing(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	for _, c := range []struct{ name, content, want string }{
		{"empty.txt", "# nothing\n\n", "there is no task"},
		{"typo.toml", "[[tasks]]\ntask = 'One'\n[[tasks]]\ntsak = 'Two'\n", "typo.toml:4"},
		{"blank.toml", "[[tasks]]\ntask = 'One'\n[[tasks]]\ntask = ' '\n", "blank.toml:4"},
		{"outside.toml", "[[tasks]]\ntask = 'One'\nmay_change = ['../x']\n", "outside.toml:3"},
		{"long.txt", "One\n" + strings.Repeat("x", 300<<10), "task 2"},
	} {
		w.Holds(w.Pawl(append([]string{"batch", w.Put(filepath.Join(w.Outside, c.name), c.content)}, w.Flags("")...)...).Exits(2).Err, c.want)
	}
	if runs := w.Pawl("ls", "--json").Out; runs != "" {
		t.Errorf("it began %s", runs)
	}
}
