package workspace

import (
	"encoding/json"
	"io/fs"
	"testing"
)

func TestAPackHoldsNothingButSource(t *testing.T) {
	parse := func(file packed) error {
		file.Where = inTree
		head, _ := json.Marshal([]packed{file})
		_, err := parsePack(append(head, "\nab"[:1+min(max(file.Size, 0), 2)]...))
		return err
	}
	if err := parse(packed{Path: "a/.github/b", Mode: 0o755, Size: 2}); err != nil {
		t.Error(err)
	}
	for _, file := range []packed{
		{Path: "../a"}, {Path: "/a"}, {Path: "."}, {Path: ""}, {Path: "a/../.git/config"}, {Path: ".git/hooks/pre-commit"}, {Path: "a/.GIT"},
		{Path: "a", Mode: fs.ModeSetuid | 0o755}, {Path: "a", Mode: fs.ModeDevice}, {Path: "a", Size: 3}, {Path: "a", Size: -1},
	} {
		if parse(file) == nil {
			t.Errorf("%+v was taken", file)
		}
	}
}
