package tomlfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestOptionalFileIsAbsentOrRegular(t *testing.T) {
	t.Chdir(t.TempDir())
	err := errors.Join(syscall.Mkfifo("fifo", 0o600), os.Mkdir("folder", 0o700), os.Symlink("gone", "dangling"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"fifo", "folder", "dangling"} {
		if _, err := ReadOptional(name); err == nil {
			t.Errorf("%s was read", name)
		}
	}
	if text, err := ReadOptional(filepath.Join("no", "file")); text != nil || err != nil {
		t.Errorf("an absent file gives %q, %v", text, err)
	}
	if text, err := Read("fifo"); len(text) != 0 || err != nil {
		t.Errorf("a pipe without a writer gives %q, %v", text, err)
	}
}

func TestReadTakesAPipe(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	const size = 200_000 // more than a pipe holds, so Read has to wait
	go func() {
		defer w.Close()
		fmt.Fprintf(w, "%*s", size, "")
	}()
	if text, err := Read(fmt.Sprint("/dev/fd/", r.Fd())); len(text) != size || err != nil {
		t.Errorf("got %d bytes, %v", len(text), err)
	}
}
