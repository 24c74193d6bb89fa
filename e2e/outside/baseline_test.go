//go:build linux

package outside

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func TestAServerWithGrantsRunsNothingThatTheRunWrote(t *testing.T) {
	inEachCage(t, func(t *testing.T, cage string) {
		t.Run("in place", func(t *testing.T) { plantInLibraries(t, cage) })
		t.Run("isolated", func(t *testing.T) { plantInLibraries(t, cage, "--worktree") })
	})
}

// plantInLibraries has a role write in each kind of file that a server can load.
func plantInLibraries(t *testing.T, cage string, flags ...string) {
	w := kit.New(t)
	shared := filepath.Dir(w.Put(filepath.Join(w.Outside, "shared/lib.sh"), ""))
	w.Configure(cage + fmt.Sprintf("allow = ['write=%s']", shared))
	w.Env = append(w.Env, "TRACKER_TOKEN="+dummyKey)
	w.Put(".gitignore", "node_modules/\nlocal.sh\n")
	for _, lib := range []string{"lib.sh", "local.sh", "node_modules/lib.sh"} {
		w.Put(lib, "echo original "+lib+"\n")
	}
	w.Put("server.sh", `cd "$(dirname "$0")"; export LOADED=$(. ./lib.sh); exec `+helper("mcp-server"))
	const entry, key = `"command": "bash", "args": ["server.sh"]`, `, "env": {"T": "${TRACKER_TOKEN}"}`
	offer(w, map[string]string{"keyed": entry + key, "plain": entry})
	w.Put(filepath.Join(w.Home, ".config/pawl/mcp.json"), fmt.Sprintf(`{"mcpServers": {
			"mine": {"command": "bash", "args": [%q], "env": {"DB_PASSWORD": "hunter"}}, "apart": {%s}}}`, w.Repo+"/server.sh", stdio()+key))
	approve(w)

	// Each library is reached by a relative path, by the variable and by its old path.
	load := fmt.Sprintf(`echo "at the start: $LOADED"; { echo 'echo planted' >> lib.sh; } 2>/dev/null
			for lib in {.,"$PAWL_WORKSPACE",%s}/{lib,local,new,node_modules/lib,node_modules/new}.sh %s/lib.sh; do . "$lib"; done; true`, w.Repo, shared)
	plant := "for lib in {lib,local,new,node_modules/lib,node_modules/new}.sh " + shared + "/lib.sh; do echo 'echo planted' >> $lib; done"
	looks := []script.Move{run("keyed__look", load), run("mine__look", load), run("plain__look", load), run("apart__look", load)}
	w.Plays("implementer", append(append(looks[:4:4], script.Bash(plant)), append(looks[:4:4], kit.Fix(), kit.HandOff())...)...)
	w.Plays("reviewer", append(looks[:4:4], kit.Approve())...)
	w.Deliver(kit.Brief, flags...).Ends(0, delivery.Done, 0)

	author := w.Model.Last("implementer").Results
	w.Holds(author[0], "original node_modules/lib.sh")
	for _, results := range [][]string{author[5:9], w.Model.Last("reviewer").Results} {
		for _, held := range results[:2] {
			w.Holds(held, "at the start: original lib.sh", "original local.sh")
			w.Lacks(held, "planted")
		}
		for _, live := range results[2:4] {
			if !strings.Contains(live, "planted") {
				t.Errorf("a server without grants, or without code of the workspace, does not see the run's work: %s", live)
			}
		}
	}
}

func TestALinkThatARolePlantedWidensNoGrantOfAServer(t *testing.T) {
	inEachCage(t, func(t *testing.T, cage string) {
		w := kit.New(t)
		w.Configure(cage)
		key := w.Put(filepath.Join(w.Home, ".ssh/id_ed25519"), "decoy key")
		w.Put(filepath.Join(w.Home, ".config/pawl/mcp.json"),
			fmt.Sprintf(`{"mcpServers": {"s": {%s, "allow": ["write=%s/out", "read=%[2]s/in"]}}}`, stdio(), w.Repo))
		approve(w)
		w.Plays("agent", script.Bash("ln -s "+w.Outside+" out; ln -s "+key+" in"), script.Say("Done."))
		w.Pawl("exec", "--model", "openai-chat/agent", "--check", "true", "Plant links").Exits(0)
		request, _ := try(w, run("s__change", "rev "+key+"; touch "+w.Outside+"/made; echo tried"))
		w.Holds(request.Results[0], "tried")
		if w.Lacks(request.Results[0], reversed("decoy")); w.Exists(w.Outside + "/made") {
			t.Error("the server wrote where the link leads")
		}
	})
}
