package deliver

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

// shell runs a line in which pawl is on the PATH.
func shell(w *kit.World, line string) *kit.Process {
	cmd := exec.Command("bash", "-c", line)
	cmd.Dir, cmd.Env = w.Repo, w.Env
	return w.Launch(cmd)
}

func TestAClosedPipeCostsNoWork(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Put("notes.txt", "mine\n")
	if shell(w, "pawl cage -- sh -c 'rm notes.txt; seq 200000' | head -1").Finish(); w.Text("notes.txt") != "mine\n" {
		t.Error("the note is gone")
	}
}

func TestARunUnderNohupOutlivesAHangup(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("implementer", script.Bash("touch began.local; until [ -e sent.local ]; do sleep 0.01; done"), kit.Fix(), kit.HandOff())
	run := shell(w, "trap '' HUP; exec pawl run "+strings.Join(w.Flags(kit.Brief), " ")+" Round")
	w.Until("it works", func() bool { return w.Exists("began.local") })
	w.Must(run.Process.Signal(syscall.SIGHUP))
	w.Put("sent.local", "")
	run.Finish().Ends(0, delivery.Done, 0)
}

func TestUndoAndResumeFindTheRunThatIsMeant(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Put("settings.local", "mine\n")
	report := filepath.Join(w.Outside, "junit.xml")
	w.Deliver(kit.Brief, "--junit", filepath.Join(w.Outside, "no/folder.xml")).Exits(2)
	w.Deliver(kit.Brief, "--check", "some-tool", "--junit", report).Exits(4)
	w.Pawl("verify", "--check", "true").Exits(0)
	w.Must(os.Chmod(w.Put(filepath.Join(filepath.Dir(w.Binary), "some-tool"), "#!/bin/sh\n"), 0o755))
	w.Holds(string(w.Pawl("resume", "--json").Exits(0).Result().Run), "round-half")
	w.Lacks(w.Text(report), "<failure")

	w.Pawl("cage", "--", "sh", "-c", "echo spoilt > settings.local").Exits(0)
	w.Pawl("cage", "--", "true").Exits(0)
	if w.Pawl("undo").Exits(0); w.Text("settings.local") != "mine\n" || w.Text("price.sh") != kit.Fixed {
		t.Error("another run was undone")
	}
}

func TestAValueOfDotEnvInTheTaskIsNotStored(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	const value = "decoy9zq81xlmv09pw7k"
	w.Put(".env", "DB_PASSWORD="+value+"\n")
	w.Plays("implementer", kit.Fix(), kit.HandOff())
	run := w.Pawl(append(append([]string{"run"}, w.Flags(kit.Brief)...), value+" is rejected")...).Exits(0)
	w.Lacks(run.Out+w.Saw("")+run.File("receipt.json")+w.Pawl("log", "--json").Out, value)
}

func TestGitRefusesADiffThatLacksABinaryFile(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Pawl("cage", "--", "sh", "-c", `printf 'a\0b' > logo.bin`).Exits(0)
	w.Put(w.Outside+"/change.diff", w.Pawl("diff").Out)
	w.Pawl("undo").Exits(0)
	if shell(w, "git apply "+w.Outside+"/change.diff").Finish(); w.Exists("logo.bin") {
		t.Error("git made an empty file")
	}
}
