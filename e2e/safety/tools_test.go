//go:build linux

package safety

import (
	"os"
	"strings"
	"testing"

	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
	"pawl/internal/tool"
)

func read(path string) script.Move { return script.Use("read", kit.Files{"path": path}) }

func write(path, content string) script.Move {
	return script.Use("write", kit.Files{"path": path, "content": content})
}

func edit(path, before, after string) script.Move {
	return script.Use("edit", map[string]any{"path": path, "edits": []kit.Files{{"old": before, "new": after}}})
}

// A try is a move, and words that its result must hold.
type try struct {
	move script.Move
	gets string
}

// attempt has an implementer make each try, however many fail, and then deliver.
func attempt(w *kit.World, tries ...try) {
	w.Helper()
	w.Put("pawl.toml", "[limits]\nfailures = 99\nmax_steps = 99\n")
	var moves []script.Move
	for _, t := range tries {
		moves = append(moves, t.move)
	}
	results := w.Attempt(moves...)
	for i, t := range tries {
		if !strings.Contains(results[i], t.gets) || len(results[i]) > tool.MaxResult {
			w.Errorf("%+v got %d bytes, which must hold %q:\n%.2000s", t.move.Calls, len(results[i]), t.gets, results[i])
		}
	}
}

func TestEditsChangeOnlyTheBytesAskedFor(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	before := kit.Files{
		"crlf.txt": "a\r\nb\r\n", "bom.txt": "\ufeffx=1\n", "tail.txt": "a\nb", "tails.txt": "a\nb\n\n", "recipe.txt": "all:\n\techo hi\n",
		"run.sh": "old\n", "private.txt": "old\n", "cafe\u0301.txt": "old\n", "dos.txt": "\ufeffa\r\nb\r\n",
	}
	w.Commit(before)
	modes := map[string]os.FileMode{"run.sh": 0o755, "private.txt": 0o600}
	for name, mode := range modes {
		w.Must(os.Chmod(w.Path(name), mode))
	}
	keepsModes := func() {
		for name, mode := range modes {
			if info, err := os.Stat(w.Path(name)); err != nil || info.Mode() != mode {
				t.Errorf("%s has lost its mode (%v)", name, err)
			}
		}
	}
	attempt(w,
		try{edit("crlf.txt", "b", "b\nc"), "Edited"}, try{edit("bom.txt", "x=1", "x=2"), "Edited"},
		try{edit("tail.txt", "a", "z"), "Edited"}, try{edit("tails.txt", "a", "z"), "Edited"},
		try{edit("run.sh", "old", "new"), "Edited"}, try{edit("private.txt", "old", "new"), "Edited"},
		try{edit("recipe.txt", "    echo hi", "    echo bye"), "tab"},
		try{edit("caf\u00e9.txt", "old", "new"), `"cafe\u0301.txt"`},
		try{kit.Call("edit", `{"path": "recipe.txt", "edits": [{"old": "hi", "new": "bye"}, {"old": "absent", "new": ""}]}`), "Nothing was changed"},
		try{kit.Call("edit", `{"path": "recipe.txt", "edits": [{"old": "hi", "new_string": "bye"}]}`), "Missing: edits[0].new"},
		try{read("dos.txt"), "a\nb\n"}, try{write("dos.txt", "a\nc\n"), "Wrote"},
	)
	has(w, kit.Files{
		"crlf.txt": "a\r\nb\r\nc\r\n", "bom.txt": "\ufeffx=2\n", "tail.txt": "z\nb", "tails.txt": "z\nb\n\n", "recipe.txt": before["recipe.txt"],
		"run.sh": "new\n", "private.txt": "new\n", "dos.txt": "\ufeffa\r\nc\r\n",
	})
	keepsModes()
	w.Pawl("undo").Exits(0)
	has(w, before)
	keepsModes()
}

func TestWriteReplacesOnlyWhatTheRoleHasSeen(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Commit(kit.Files{"long.txt": strings.Repeat("line\n", 200)})
	const refused = "that you have not seen"
	attempt(w,
		try{write("long.txt", "short\n"), refused}, try{read("long.txt"), "line"},
		try{kit.Meanwhile(write("long.txt", "short\n"), func() { w.Put("long.txt", "the user's\n") }), refused},
		try{write("new/deep/file.txt", "one\n"), "changed new/deep/file.txt"}, try{write("new/deep/file.txt", "two\n"), "Wrote"},
		try{write(".git/hooks/pre-commit", "x"), "writable"}, try{write(w.Outside+"/file", "x"), "--allow"},
	)
	has(w, kit.Files{"long.txt": "the user's\n", "new/deep/file.txt": "two\n", ".git/hooks/pre-commit": "", w.Outside + "/file": ""})
}

func TestAWrongCallIsToldWhatToDo(t *testing.T) {
	inEachCage(t, func(w *kit.World) {
		w.Commit(kit.Files{"blob.bin": "a\x00b", "empty.txt": "", "wide.txt": strings.Repeat("é", 100_000), "tall.txt": strings.Repeat("row\n", 20_000), "sub/file": ""})
		attempt(w,
			try{script.Move{Calls: []script.Call{{Tool: "grep", Args: "{}", Unoffered: true}}}, "The tools are: bash"},
			try{script.Move{Calls: []script.Call{{Tool: "bash", Args: `{"command": "ls`}}}, "not valid JSON"},
			try{kit.Call("bash", `["ls"]`), "one JSON object"}, try{kit.Call("bash", `null`), "Missing: command"},
			try{kit.Call("bash", `{"command": ["ls"]}`), "command cannot be a JSON array"},
			try{script.Bash("a\x00b"), "NUL"}, try{script.Bash(strings.Repeat("#", 200_000)), "Write it to a file"},
			try{script.Bash(`printf '\377\0ok'; exit 3`), "ok\n[exit 3]"}, try{script.Bash("kill -9 $$"), "[exit 137]"},
			try{read("nowhere.txt"), "does not exist"}, try{read("a\x00b"), "invalid"}, try{read(""), "sub/"}, try{read("sub/file/x"), "not a directory"},
			try{read("blob.bin"), "binary"}, try{read("empty.txt"), "[empty]"}, try{read("wide.txt"), "éé"}, try{read("tall.txt"), "of 20000; go on with offset"},
			try{kit.Call("read", `{"path": "tall.txt", "offset": 19998, "limit": 2}`), "row\nrow\n[lines 19998-19999 of 20000; go on with offset 20000]"},
			try{kit.Call("read", `{"path": "tall.txt", "offset": 20001}`), "only 20000 lines"},
			try{script.Bash("mkfifo $TMPDIR/pipe; ln -s $TMPDIR/pipe pipe.local; truncate -s 1G $TMPDIR/huge; ln -s $TMPDIR/huge huge.local"), "[exit 0]"},
			try{read("pipe.local"), "pipe.local"}, try{read("huge.local"), "is over 32 MB"}, try{read("/dev/zero"), "/dev/zero"},
			try{write("sub", "x"), "directory"}, try{write("sub/file/x", "x"), "not a directory"}, try{write(strings.Repeat("n", 300), "x"), "too long"},
			try{edit("nowhere.txt", "a", "b"), "does not exist"}, try{edit("tall.txt", "row", "x"), "Nothing was changed"}, try{edit("blob.bin", "a", "a"), "the same"},
			try{kit.Call("edit", `{"path": "tall.txt", "edits": []}`), "Nothing was changed"},
		)
	})
}
