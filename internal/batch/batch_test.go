package batch

import (
	"bytes"
	"errors"
	"io/fs"
	"reflect"
	"strings"
	"testing"

	"pawl/internal/event"
)

func FuzzTasksOnLinesComeBackAmongComments(f *testing.F) {
	f.Add("\ufeffRound up\r\n\n # not this\n\tSay # so ")
	f.Fuzz(func(t *testing.T, source string) {
		tasks, written := parseLines(source), "\ufeff"
		for _, task := range tasks {
			if task.Text == "" || strings.Contains(task.Text, "\n") || !strings.Contains(source, task.Text) {
				t.Errorf("it has the task %q", task.Text)
			}
			written += "# next\r\n\r\n " + task.Text + "\r\n"
		}
		if again := parseLines(written); !reflect.DeepEqual(again, tasks) {
			t.Errorf("%+v came back as %+v", tasks, again)
		}
	})
}

func FuzzTasksInTOMLAreSoundOrRefusedAtALine(f *testing.F) {
	f.Add([]byte("[[tasks]]\ntask = 'Round'\nchecks = ['make']\nmay_change = ['a/../b']\nlabels = ['x']\n"))
	f.Add([]byte("tasks = [{task = ' '}, {task = 'a', may_change = ['..']}]"))
	f.Fuzz(func(t *testing.T, source []byte) {
		if bytes.Contains(source, []byte("brief")) { // That would read any file.
			return
		}
		tasks, err := parseTOML("tasks.toml", source)
		if refusal, ok := errors.AsType[*event.UsageError](err); err != nil && (!ok || refusal.File != "tasks.toml" || refusal.Line > bytes.Count(source, []byte("\n"))+1) {
			t.Fatalf("got %#v", err)
		}
		for _, task := range tasks {
			if strings.TrimSpace(task.Text) == "" {
				t.Error("a task is empty")
			}
			for _, path := range task.MayChange {
				if !fs.ValidPath(string(path)) {
					t.Errorf("it may change %q", path)
				}
			}
		}
	})
}
