package protocol

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

var shop = kit.Files{
	"price.py": "def cents(mills: int) -> int:\n    return mills // 10\n",
	"test_price.py": `import unittest
from price import cents

class Cents(unittest.TestCase):
    def test_half(self) -> None:
        self.assertEqual(cents(25), 3)
`,
	"app.py": `import json
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from price import cents

class Shop(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if not self.path.startswith("/api/"):
            return super().do_GET()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"cents": cents(int(self.path[5:]))}).encode())

ThreadingHTTPServer(("127.0.0.1", 8391), Shop).serve_forever()
`,
	"index.html": `<label>Mills <input id=mills></label> <button id=go>Round</button> <p id=out></p>
<script>go.onclick = async () => { out.textContent = (await (await fetch("/api/" + mills.value)).json()).cents + " cents" }</script>
`,
}

const shopBrief = `change = "fix"
surfaces = ["web", "service"]

[[services]]
name = "app"
start = "python3 -B app.py"
ready = "http://localhost:8391/api/0"

[[criteria]]
id = "AC1"
text = "The page rounds half a cent up."

[[checks]]
id = "V1"
criteria = ["AC1"]
run = "python3 -B -m unittest"

[[checks]]
id = "V2"
criteria = ["AC1"]
kind = "runtime"
services = ["app"]
run = "curl -fsS localhost:8391/api/25 | grep '\"cents\": 3'"

[[checks]]
id = "V3"
criteria = ["AC1"]
services = ["app"]
url = "http://localhost:8391/"
browse = [
  { do = "fill", target = "#mills", value = "25" },
  { do = "click", target = "text=Round" },
  { do = "see", target = "#out", value = "cents" },
  { do = "assert", value = "() => { if (out.textContent != '3 cents') reportError(new Error(out.textContent)); return true }" },
]
`

var rounds = script.Bash("sed -i 's|mills // 10|(mills + 5) // 10|' price.py")

func screenshots(run kit.Outcome, v delivery.Verification) (pictures []string) {
	for _, file := range v.Evidence {
		if path.Ext(file) == ".png" && strings.Contains(file, "-final-") && strings.HasPrefix(run.File(file), "\x89PNG") {
			pictures = append(pictures, file)
		}
	}
	return pictures
}

func TestBrokenPageFailsThoughItsTestsAreGreen(t *testing.T) {
	kit.Need(t, "chromium", "python3", "curl")
	t.Parallel()
	w := kit.New(t)
	w.Commit(shop)
	w.Plays("implementer", rounds, script.Bash("sed -i 's/json()).cents/json()).amount/' index.html"), kit.HandOff())
	w.Plays("fixer", script.Bash("sed -i 's/json()).amount/json()).cents/' index.html"), kit.Respond())
	run := w.Deliver(shopBrief).Ends(0, delivery.Done, 1)

	first, second := run.Review("review-1"), run.Review("review-2")
	var statuses []string
	for _, v := range slices.Concat(first.Verification, second.Verification) {
		statuses = append(statuses, string(v.Status))
	}
	if got := strings.Join(statuses, " "); got != "pass pass fail pass pass pass" {
		t.Errorf("the checks went: %s", got)
	}
	broken, mended := screenshots(run, first.Verification[2]), screenshots(run, second.Verification[2])
	if len(broken) != 2 || len(mended) != 2 || run.File(broken[0]) == run.File(mended[0]) {
		t.Fatalf("the screenshots are %q, and then %q", broken, mended)
	}
	w.Holds(w.Saw("fixer"), "undefined cents")
	w.Holds(w.Model.Last("reviewer").Said[0], mended[1])
	w.Holds(run.File(second.Verification[1].Evidence[0]), "app", second.Source.Short())
	w.Holds(run.File("report.html"), "data:image/png")
}

func TestServiceThatDoesNotStartFailsItsCheck(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	plan := kit.Brief + "services = ['app']\n\n[[services]]\nname = 'app'\nstart = 'echo no-database; exit 3'\nready = 'false'\n"
	w.Deliver(plan).Ends(3, delivery.NeedsHuman, 2)
	w.Holds(w.Saw("fixer"), "no-database")
}

func TestNoBrowserBlocksAndSaysHowToInstallOne(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome-stable", "google-chrome"} {
		w.Must(os.Chmod(w.Put(path.Join(path.Dir(w.Binary), name), "#!/bin/sh\nexit 127\n"), 0o755))
	}
	plan := kit.Brief + "\n[[checks]]\nid = 'V2'\ncriteria = ['AC1']\nurl = 'README.md'\nbrowse = [{ do = 'see', value = 'Prices' }]\n"
	w.Holds(w.Deliver(plan).Ends(4, delivery.Blocked, 0).Result().Reason, "apt-get install")
}
