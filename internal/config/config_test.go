package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"pawl/internal/event"
	"pawl/internal/policy"
	"pawl/internal/text"
)

func isUsage(err error) bool {
	_, ok := errors.AsType[*event.UsageError](err)
	return ok
}

// load writes those of the two files that are not empty into one folder, which
// it returns, and loads them.
func load(t *testing.T, user, project string) (Settings, string, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"config.toml": user, "pawl.toml": project} {
		if content == "" {
			continue
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s, err := Load(Places{Home: "/h", State: "/s", Config: dir}, dir)
	return s, dir, err
}

func equal(t *testing.T, got, want Settings) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Settings{}), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestNoFilesGiveDefaults(t *testing.T) {
	got, _, err := load(t, "", "")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, got, Settings{Limits: policy.DefaultLimits(), RunsDir: "/s/runs"})
}

const userText = `model = "anthropic/a"
allow = ["read=~/.npmrc", "net=Registries"]
runs_dir = "~/runs"
cage = "landlock"
masks = ["~/vault", "/srv/keys/"]
roles = {planner = "openai/p", reviewer = "openai/r"}
limits = {max_cost = 5, stall = "2m", memory = "8GB", stints = 4}
checks = [{run = "make lint"}]

[providers.lab]
wire = "chat"
base_url = "https://u:decoy@lab.example/v1?key=decoy"
key_env = "LAB_KEY"

[models."lab/big.1"]
window = 32768
max_output = 4096
effort = "high"
price = {input = 1, output = 2.5, cache_read = 0.1, cache_write = 1.25}
`

const projectText = `model = "lab/big.1"
request = ["write=../out", "commit"]
roles.reviewer = "openrouter/x/y"
[limits]
max_cost = 0.5
memory = "1.5 GiB"
stints = 20
[[checks]]
run = "make lint"
[[checks]]
run = """
make test
"""
`

func TestProjectIsLaidOverUser(t *testing.T) {
	for _, saved := range []func(string) string{strings.Clone, func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }} {
		got, dir, err := load(t, saved(userText), saved(projectText))
		if err != nil {
			t.Fatal(err)
		}
		limits := policy.DefaultLimits()
		limits.MaxCost, limits.Stall, limits.Memory, limits.Stints = 0.5, 2*time.Minute, 1536<<20, 20
		equal(t, got, Settings{
			Model:     "lab/big.1",
			Roles:     map[policy.Role]string{policy.Planner: "openai/p", policy.Reviewer: "openrouter/x/y"},
			Limits:    limits,
			Checks:    []string{"make lint", "make test"},
			Requests:  policy.Grants{{Kind: policy.Write, Value: filepath.Join(dir, "../out")}, {Kind: policy.Commit}},
			Allow:     policy.Grants{{Kind: policy.Read, Value: "/h/.npmrc"}, {Kind: policy.Net, Value: policy.Registries}},
			Providers: map[string]Provider{"lab": {"chat", "https://u:decoy@lab.example/v1?key=decoy", "LAB_KEY"}},
			Models:    map[string]Model{"lab/big.1": {32768, 4096, "high", &Price{1, 2.5, 0.1, 1.25}, false}},
			RunsDir:   "/h/runs",
			Cage:      "landlock",
			Masks:     []string{"/h/vault", "/srv/keys"},
		})
	}
}

func TestOriginsNameTheLineThatWon(t *testing.T) {
	s, dir, err := load(t, userText, projectText)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"allow read=/h/.npmrc config.toml:2", "allow net=registries config.toml:2",
		"cage landlock config.toml:4",
		"checks make lint config.toml:8", "checks make test pawl.toml:11",
		"limits.max_cost 0.5 pawl.toml:5", "limits.max_steps none default", "limits.memory 1536MB pawl.toml:6",
		"limits.snapshot_total 2GB default", "limits.stall 2m config.toml:7",
		"masks /h/vault config.toml:5",
		"model lab/big.1 pawl.toml:1",
		`models."lab/big.1".price.output 2.5 config.toml:19`,
		"providers.lab.base_url https://xxxxx@lab.example/v1?xxxxx config.toml:12",
		"request commit pawl.toml:2",
		"roles.planner openai/p config.toml:6", "roles.reviewer openrouter/x/y pawl.toml:3",
		"runs_dir /h/runs config.toml:3",
	}
	var got []string
	for _, o := range s.Origins() {
		line := fmt.Sprint(o.Key, " ", o.Value, " ", strings.TrimPrefix(o.Source, dir+"/"))
		if slices.Contains(want, line) || o.Key == "model" || o.Key == "roles.reviewer" {
			got = append(got, line)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func refused(t *testing.T, user, project, want string) {
	t.Helper()
	_, dir, err := load(t, user, project)
	if !isUsage(err) || !strings.HasPrefix(err.Error(), filepath.Join(dir, want)) {
		t.Errorf("%.80q, %.80q:\n got %v\nwant %s", user, project, err, want)
	} else if said := err.Error(); strings.Contains(said, "decoy") || said != text.Visible(said) {
		t.Errorf("%q is not safe to show", said)
	}
}

func TestMistakesAreBlamedInEitherFile(t *testing.T) {
	for content, want := range map[string]string{
		"[limits]\nstpes = 3":                    "2: limits.stpes: unknown key",
		"\nmodel = 'a/b',":                       "2: not valid TOML",
		`"\u001b[2J" = 1`:                        `1: "\x1b[2J": unknown key`,
		"\"\\u001bc\" = 1\n\"\\u001bc\" = 2":     "2: not valid TOML",
		"model = 'opus'":                         `1: model: "opus" is not PROVIDER/ID`,
		"model = ''":                             `1: model: "" is not PROVIDER/ID`,
		`model = "a/\u001bc"`:                    `1: model: "a/\x1bc" is not`,
		"[roles]\ncritic = 'a/b'":                `2: roles.critic: "critic" is no role`,
		"[roles]\nfixer = 'b'":                   `2: roles.fixer: "b" is not PROVIDER/ID`,
		"checks = ['make']":                      "1: checks[0]: must be a table",
		"[[checks]]\nrun = 'a'\n[[checks]]":      "3: checks[1].run: the command is empty",
		"[[checks]]\nrun = 'if a'":               "2: checks[0].run: the command is not valid bash",
		strings.Repeat("[[checks]]\n", 201):      "1: checks: has 201 entries",
		"limits.stall = 90":                      `1: limits.stall: "90" is not a time like "90s"`,
		"limits.stall = '-1s'":                   `1: limits.stall: "-1s" is not a time`,
		"limits.stall = '721h'":                  `1: limits.stall: "721h" is not a time`,
		"limits.spill = 16":                      `1: limits.spill: "16" is not a size`,
		"limits.spill = '0MB'":                   `1: limits.spill: "0MB" is not a size`,
		"limits.spill = '99999999TB'":            `1: limits.spill: "99999999TB" is not a size`,
		"limits.stints = 0":                      "1: limits.stints: must be from 1 to",
		"limits.stints = 9223372036854775807":    "1: limits.stints: must be from 1 to",
		"limits.max_steps = -1":                  "1: limits.max_steps: must be from 0 to",
		"limits.max_cost = nan":                  "1: limits.max_cost: must be from 0 to",
		"limits.max_cost = -1":                   "1: limits.max_cost: must be from 0 to",
		"\nlimits.command_timeout = '1h'":        "2: limits.command_timeout: command_timeout (1h) cannot be longer",
		"[limits]\nmax_command_timeout = '1m1s'": "2: limits.max_command_timeout: command_timeout (2m) cannot be longer than max_command_timeout (1m1s)",
	} {
		refused(t, content, "", "config.toml:"+want)
		refused(t, "", content, "pawl.toml:"+want)
	}
}

func TestMistakesInTheUsersOwnSections(t *testing.T) {
	const lab = "[providers.lab]\nwire = 'chat'\n"
	for content, want := range map[string]string{
		"allow = [\n'commit',\n'nte=a']":         `3: allow[1]: cannot allow "nte=a"`,
		"allow = ['write=out']":                  `1: allow[0]: cannot allow "write=out": the path is relative`,
		"request = ['commit']":                   "1: request: only a project",
		"runs_dir = 'runs'":                      "1: runs_dir: the path is relative",
		"masks = ['~/*.pem']":                    "1: masks[0]: the path is a glob",
		"cage = 'none'":                          `1: cage: "none" is unknown; use one of`,
		"[providers.lab]":                        "1: providers.lab: needs a wire",
		"[providers.'a/b']":                      `1: providers."a/b": a provider's name`,
		"providers.a = {wire = 'caht'}":          `1: providers.a.wire: "caht" is unknown; did you mean "chat"?`,
		lab:                                      "1: providers.lab.base_url: must be an http",
		lab + "base_url = 'u:decoy@lab.example'": "3: providers.lab.base_url: must be an http",
		lab + "base_url = 'http://a'\nkey_env = 'sk-decoy'": "4: providers.lab.key_env: must be the name",
		"[models.big]":                                        `1: models.big: "big" is not PROVIDER/ID`,
		"[models.'a/b']\nwindow = 0":                          `2: models."a/b".window: must be from 1`,
		"[models.'a/b']\neffort = 'very high'":                `2: models."a/b".effort: must be one word`,
		"[models.'a/b']\nprice = {input = 1}":                 `2: models."a/b".price: needs both`,
		"[models.'a/b'.price]\ninput = 0\noutput = -1":        `3: models."a/b".price.output: must be from 0`,
		"[models.'a/b']\nprice = {input = inf, output = 1}\n": `2: models."a/b".price.input: must be from 0`,
	} {
		refused(t, content, "", "config.toml:"+want)
	}
}

func TestProjectHasNoAuthority(t *testing.T) {
	for content, want := range map[string]string{
		"allow = ['net=example.com']":                    "1: allow: a project cannot grant",
		"\n[providers.anthropic]\nbase_url = 'http://a'": "2: providers: a project cannot name an endpoint",
		"models.'a/b'.price = {input = 0, output = 0}":   "1: models: a project cannot",
		"runs_dir = '/tmp'":                              "1: runs_dir: a project cannot",
		"cage = 'landlock'":                              "1: cage: a project cannot",
		"masks = []":                                     "1: masks: a project cannot",
		"Allow = ['commit']":                             "1: Allow: unknown key",
		"request = ['root']":                             "1: request[0]: cannot allow",
		"[limits]\nmax_cost = 2.01":                      "2: limits.max_cost: a project cannot raise this from 2 to 2.01",
		"[limits]\nmax_cost = 0":                         "2: limits.max_cost: a project cannot raise this from 2 to none",
		"[limits]\nmax_cost = -0.0":                      "2: limits.max_cost: a project cannot raise this from 2 to none",
		"[limits]\njobs = 3":                             "2: limits.jobs: a project cannot raise this from 2 to 3",
		"[limits]\nprocesses = 2049":                     "2: limits.processes: a project cannot raise",
		"[limits]\nruns = 9":                             "2: limits.runs: a project cannot raise",
		"[limits]\nspill = '17MB'":                       "2: limits.spill: a project cannot raise this from 16MB to 17MB",
		"[limits]\nspill_total = '1GB'":                  "2: limits.spill_total: a project cannot raise",
		"[limits]\nsnapshot_file = '1GB'":                "2: limits.snapshot_file: a project cannot raise",
		"[limits]\nsnapshot_total = '1TB'":               "2: limits.snapshot_total: a project cannot raise",
		"[limits]\nmemory = '1TB'":                       "2: limits.memory: a project can only lower this",
	} {
		refused(t, "limits = {max_cost = 2, jobs = 2}", content, "pawl.toml:"+want)
	}
	refused(t, "limits.memory = '1GB'", "limits.memory = '2GB'", "pawl.toml:1: limits.memory: a project cannot raise")
}

func TestEveryLimitHasItsOwnKey(t *testing.T) {
	got, _, err := load(t, `[limits]
stint_steps = 1
stint_time = "2s"
stints = 3
max_steps = 4
stall = "5s"
failures = 6
command_timeout = "7s"
max_command_timeout = "1h 8s"
check_timeout = "9s"
jobs = 11
processes = 12
memory = "13B"
spill = "14kb"
spill_total = "15 MB"
snapshot_file = "16GiB"
snapshot_total = "17TB"
runs = 18`, "limits = {max_cost = 10, runs = 18}")
	want := policy.Limits{
		StintSteps: 1, StintTime: 2 * time.Second, Stints: 3, MaxSteps: 4, Stall: 5 * time.Second, Failures: 6,
		CommandTimeout: 7 * time.Second, MaxCommandTimeout: time.Hour + 8*time.Second, CheckTimeout: 9 * time.Second, MaxCost: 10,
		Jobs: 11, Processes: 12, Memory: 13, Spill: 14 << 10, SpillTotal: 15 << 20, SnapshotFile: 16 << 30, SnapshotTotal: 17 << 40, Runs: 18,
	}
	if err != nil || got.Limits != want {
		t.Errorf("got %+v, %v", got.Limits, err)
	}
}

// The manual's examples load, and its table of limits shows the real defaults.
func TestManual(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	example := func(name string) string {
		_, rest, found := strings.Cut(string(page), "```toml\n# "+name+"\n")
		if !found {
			t.Fatalf("there is no example of %s", name)
		}
		example, _, _ := strings.Cut(rest, "```")
		return example
	}
	if _, _, err := load(t, example("config.toml"), example("pawl.toml")); err != nil {
		t.Error(err)
	}
	for _, m := range bind(new(policy.DefaultLimits())).list() {
		row := fmt.Sprintf("| `%s` | %s | %s", strings.TrimPrefix(string(m.key), "limits."), m, map[bool]string{true: "lower |", false: "set |"}[m.isCap])
		if !strings.Contains(string(page), row) {
			t.Errorf("there is no row %s", row)
		}
	}
}
