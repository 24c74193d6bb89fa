//go:build linux

package gate

import (
	"os"
	"testing"
)

func TestKitIsReadOnlyAndMendedByTheNextRun(t *testing.T) {
	each(t, func(w *world) {
		files := []File{{"bin/greet", 0o755, []byte("echo hello")}, {"data", 0o644, []byte("whole")}}
		d := w.open(Fence{View: true}) // A view can be older than its kit.
		dir, err := w.gate.Kit(files)
		must(w, err)
		d.prints(dir+"/bin/greet; cat "+dir+"/data", "hello\nwhole")
		d.fails("echo forged >"+dir+"/data", denied, readOnly)

		must(w, os.Truncate(dir+"/data", 0))
		must(w, os.Chmod(dir+"/bin/greet", 0o600))
		_, err = w.gate.Kit(files)
		must(w, err)
		d.prints(dir+"/bin/greet; cat "+dir+"/data", "hello\nwhole")

		if other, err := w.gate.Kit(files[:1]); err != nil || other == dir {
			w.Errorf("another kit is in %s, %v", other, err)
		}
	})
}
