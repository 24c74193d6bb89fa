package brief

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

const (
	app     = "[[services]]\nname = 'app'\nstart = 'make serve'\nready = 'http://localhost:3000/up'\n"
	page    = "url = 'index.html'\nbrowse = [{do = 'see', value = 'Hi'}]\n"
	running = "kind = 'runtime'\nrun = 'x'\n"
	byHand  = "kind = 'runtime'\nneeds = 'device'\nsteps = 'Tap.'\n"
)

// with returns a brief that has a check for each body.
func with(surfaces string, bodies ...string) string {
	text := "surfaces = [" + surfaces + "]\n" + criterion
	for i, body := range bodies {
		text += fmt.Sprintf("[[checks]]\nid = 'V%d'\ncriteria = ['AC1']\n%s", i+1, body)
	}
	return text
}

func blames(t *testing.T, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if _, err := ParseTOML("b", []byte(text)); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q of\n%s", err, want, text)
		}
	}
}

func TestEachSurfaceNeedsItsKindOfCheck(t *testing.T) {
	const unit = "run = 'make test'\n"
	blames(t, map[string]string{
		with("'web', 'service', 'cli', 'library'", page, running): "",
		with("'mobile', 'desktop', 'service'", byHand, running):   "",
		with("'infrastructure'", unit+"kind = 'readiness'"):       "",
		with("'library'", unit):                                   "",

		with("'web'", unit):                          "b:1: surfaces[0]: web needs a required pre_release check with url",
		with("'web'", unit+"kind = 'visual'"):        "web needs",
		with("'web'", unit, page+"required = false"): "web needs",
		with("'web', 'service'", page, unit):         "surfaces[1]: service needs",
		with("'web', 'service'", running):            "web needs",
		with("'service'", byHand):                    "service needs",
		with("'cli'", unit):                          "cli needs",
		with("'library'", byHand):                    "library needs",
		with("'mobile'", unit, page):                 "mobile needs",
		with("'desktop'", unit):                      "desktop needs",
		with("'infrastructure'", unit):               "infrastructure needs",
		with("'service', 'mobile'", running):         "V1 cannot stand for both",
		with("'libary'", unit):                       `did you mean "library"`,
		with("'library', 'library'", unit):           "named twice",
		with("'web'", unit, page+"phase = 'post_release'\n") + "[release]\nrun = 'x'": "web needs",
	})
}

func TestBadServicesAndSteps(t *testing.T) {
	uses := with("", running+"services = ['app']\n")
	step := func(s string) string {
		return with("", "url = 'a.html'\nbrowse = [{do = 'see', target = 'p'}, {"+s+"}]")
	}
	blames(t, map[string]string{
		uses + app:                    "",
		uses:                          "declares no services",
		uses + app + app:              `services[1].name: "app" is used twice`,
		with("", running) + app:       `no check uses "app"`,
		uses + app + "teardown = '('": "teardown: the command is not valid bash",
		uses + strings.Replace(app, "'app'", "'apps'", 1):       `there is no service "app"; did you mean "apps"`,
		uses + strings.Replace(app, "http:", "tcp:", 1):         "must start with http://localhost",
		uses + strings.Replace(app, "'http:", "'curl http:", 1): "",
		uses + "[[services]]\nname = 'app'\nstart = 'x'":        "ready: the command is empty",
		with("", byHand+"services = ['app']\n") + app:           "a person cannot reach",

		with("", page+"run = 'x'"):                                       "make it two checks",
		with("", page+"kind = 'runtime'"):                                "is visual",
		with("", strings.Replace(page, "see", "absent", 1)):              "a blank page would pass",
		with("", strings.Replace(page, "index", "../index", 1)):          "is no page",
		with("", strings.Replace(page, "index", "file:///a", 1)):         "is no page",
		with("", strings.Replace(page, "index.html", "localhost:80", 1)): "is no page",
		step("do = 'clik'"):                                              `browse[1].do: "clik" is unknown; did you mean "click"`,
		step("do = 'click', value = 'Save'"):                             "click takes only a target",
		step("do = 'fill'"):                                              "fill takes a target",
		step("do = 'press', value = 'enter'"):                            "a key such as Enter",
		step("do = 'absent'"):                                            "a target, a value or both",
		step("do = 'assert'"):                                            "a JavaScript expression",
		step("do = 'goto', value = 'about:blank'"):                       "an http URL",
	})
	_, err := ParseJSON([]byte(`{"criteria": [{"id": "A", "text": "a"}],
		"checks": [{"id": "V", "criteria": ["A"], "url": "http://localhost:1/", "browse": [{"do": "see", "value": "a"}]}]}`))
	if err == nil || !strings.Contains(err.Error(), "nothing serves") {
		t.Errorf("a planner's page without a service: %v", err)
	}
}

func TestAFullStackBriefRoundTrips(t *testing.T) {
	want := mustParse(t, with("'web', 'service'", `services = ['app', 'db']
url = 'http://localhost:3000/'
browse = [{do = 'fill', target = '#a', value = "it's"}, {do = 'see', value = 'Hi'}]
`, running+"services = ['app']\n")+"[[services]]\nname = 'db'\nstart = 'db'\nready = 'db ping'\nteardown = 'db stop'\nexclusive = 'disk'\n"+app)
	var stored Brief
	encoded, _ := json.Marshal(want)
	if err := json.Unmarshal(encoded, &stored); err != nil || !reflect.DeepEqual(stored, want) || !reflect.DeepEqual(mustParse(t, string(want.TOML())), want) {
		t.Errorf("it changed on the way through %s or\n%s", encoded, want.TOML())
	}
	c := want.Checks[0]
	if got := c.Procedure(); c.Kind != Visual || got != "goto \"http://localhost:3000/\"\nfill #a \"it's\"\nsee \"Hi\"" {
		t.Errorf("the check is %s:\n%s", c.Kind, got)
	}
	if !reflect.DeepEqual(want.ServicesOf(c), want.Services) || !reflect.DeepEqual(want.ServicesOf(want.Checks[1]), want.Services[1:]) {
		t.Errorf("the services are %v", want.ServicesOf(c))
	}
}
