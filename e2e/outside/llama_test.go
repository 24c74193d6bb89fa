//go:build linux

package outside

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"

	kit "pawl/internal/testkit"
)

// llama has the real llama.cpp serve a model that runs a command, and answers once
// it has seen that end. pawl is not told the size of the context.
func llama(t *testing.T, context int, command string) *kit.World {
	server := installed(t, "PAWL_TEST_LLAMA", "llama-server")
	w := kit.New(t)
	model := w.Put(filepath.Join(w.Outside, "reflex.gguf"), string(reflexModel("FINISHED",
		[]string{"<tool_call>", "\n" + `{"name": "bash", "arguments": {"comm`, `and": "` + command, `; echo finished | tr a-z A-Z"}}` + "\n", "</tool_call>"},
		[]string{"The command", " has ended."})))
	port := freePort(w)
	url := "http://127.0.0.1:" + port
	cmd := exec.Command(server, "--model", model, "--port", port, "--ctx-size", fmt.Sprint(context), "--parallel", "1", "--threads", "1", "--jinja")
	cmd.Env = []string{"HOME=" + w.Home}
	daemon(w, cmd, func() bool {
		response, err := http.Get(url + "/health")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	w.Configure(fmt.Sprintf("model = 'local/reflex'\n[providers.local]\nwire = 'chat'\nbase_url = '%s/v1'\n", url))
	return w
}

func TestLlamaCppStreamsACallAndAnAnswer(t *testing.T) {
	t.Parallel()
	w := llama(t, 16384, "cat price.sh")
	result := w.Pawl("exec", "--json", "--max-steps", "3", "Look").Exits(0).Result()
	if result.Answer != "The command has ended." || result.Steps != 2 || result.Usage.Estimated || result.Usage.CacheRead == 0 {
		t.Errorf("the result is %+v", result)
	}
	w.Holds(w.Pawl("log").Out, "cents()")
}

func TestLlamaCppOverflowIsCompacted(t *testing.T) {
	t.Parallel()
	w := llama(t, 16384, "seq 9000")
	if answer := w.Pawl("exec", "--json", "--max-steps", "3", "Look").Exits(0).Result().Answer; answer != "The command has ended." {
		t.Errorf("it answered %q", answer)
	}
	w.Holds(w.Text(filepath.Join(w.Outside, "daemon.log")), "exceeds the available context size")
	w.Holds(w.Pawl("log").Out, "compacts a context")
}

func TestLlamaCppWithTooSmallAContextSaysSo(t *testing.T) {
	t.Parallel()
	w := llama(t, 1024, "true")
	w.Holds(w.Pawl("exec", "--json", "Look").Exits(3).Result().Reason, "too many for the 1024 of local/reflex")
}
