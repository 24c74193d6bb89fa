package secret

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestFromEnviron(t *testing.T) {
	slashed := "/" + strings.Repeat("aB3", 13)
	jwt := "eyJhbGciOiJub25l.eyJkZWNveSI6MX0.c2lnbmF0dXJl"
	for pair, want := range map[string][]string{
		"ANTHROPIC_API_KEY=decoy-value-1":                   {"decoy-value-1"},
		"PGPASSWORD=correct horse battery":                  {"correct horse battery"},
		"SECRET_KEY_BASE=decoy-value-1":                     {"decoy-value-1"},
		"npm_config__authToken=decoy-value-1":               {"decoy-value-1"},
		"AUTH_HEADER=Bearer decoy-value-1":                  {"decoy-value-1"},
		"AWS_SECRET_ACCESS_KEY=" + slashed:                  {slashed},
		"INNOCENT=" + githubToken:                           {githubToken},
		"SESSION=" + jwt:                                    {jwt},
		"DATABASE_URL=postgres://me:de%40coy-1@db.test/app": {"de%40coy-1", "de@coy-1"},
		"DSN=Server=db;Password=decoy-value-1;Pool=3":       {"decoy-value-1"},
		"MAVEN_OPTS=-Xmx1g -Da.password=decoy-value-1 -Db":  {"decoy-value-1", "decoy-value-1 -Db"},
	} {
		if got := FromEnviron([]string{pair}); !slices.Equal(got, want) {
			t.Errorf("%s gave %q, want %q", pair, got, want)
		}
	}
	if got := FromEnviron([]string{
		"PWD=/home/me/project1", "SSH_AUTH_SOCK=/run/agent.1", "TOKEN_FILE=secrets/token.txt", "USE_AUTH=true",
		"DB_PASSWORD=postgres", "DB_PASSWORD=Password", "AUTH=localhost:8080", "PASS=127.0.0.1:5432", "TOKEN=abc123",
		"SORT_KEY=created_at", "API_KEY=your-api-key-here", "TOKEN=${OTHER_TOKEN}", "TOKEN=xxxxxxxxxxxxxxxxxxxx",
		"MAX_TOKENS=100000000", "GIT_AUTHOR_NAME=Some Body 3", "TOKENIZERS_PARALLELISM=false", "PUBLIC_KEY=decoy-value-1",
		"GOOGLE_APPLICATION_CREDENTIALS=/etc/key.json", "URL=redis://user:password@cache.test", "REPO=ssh://git@code.test/x", "EMPTY", "=",
	}); len(got) > 0 {
		t.Errorf("commonplace values taken for secrets: %q", got)
	}
}

func TestFromFile(t *testing.T) {
	const decoy = "decoy-value-1"
	for _, content := range []string{
		"A=1\nTOKEN=@\nB=2", "export TOKEN='@'", `TOKEN = "@" # mine`, "TOKEN=@ # mine", "# OLD_TOKEN=@", "set -gx MY_TOKEN @",
		"[default]\naws_secret_access_key = @\n", "//mirror.test/:_authToken=@", "repoPassword: @\n",
		`{"user": "me", "apiKey": "@", "n": 1}`, "https://me:@@code.test", "URL=https://api.test/?a=1&token=@&b=2",
		"machine code.test login me password @", "machine code.test\n  login me\n  password @\n",
		"[http]\n\textraheader = AUTHORIZATION: bearer @", "<server><id>a</id><password>@</password></server>",
		"<name>Private-Token</name>\n<value>@</value>", `<add key="ClearTextPassword" value="@" />`,
	} {
		content = strings.Replace(content, "@", decoy, 1)
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
		for _, saved := range []string{content, "\ufeff" + strings.ReplaceAll(content+"\n", "\n", "\r\n"), wide} {
			if got := FromFile([]byte(saved)); !slices.Equal(got, []string{decoy}) {
				t.Errorf("%q gave %q", saved, got)
			}
		}
	}
	for content, want := range map[string]string{
		"PASSWORD=two words;and#more\n":  "two words;and#more",
		"SECRET=\"line 1\nline 2\"\nA=1": "line 1\nline 2",
		`SECRET="say \"hi\"\n2"`:         "say \"hi\"\n2",
		"SIGNER=\"" + keyBlock + "\"":    keyBlock,
	} {
		if got := FromFile([]byte(content)); !slices.Contains(got, want) {
			t.Errorf("%q gave %q", content, got)
		}
	}
}

func TestHolds(t *testing.T) {
	for content, want := range map[string]bool{
		"<password>admin</password>":                        true,
		"index-url = https://me:pw@mirror.test/simple":      true,
		"<!-- <password>proxypass</password> -->":           false,
		"<password>${env.PASSWORD}</password>\n<id>a</id>":  false,
		"//mirror.test/:_authToken=${T}\nalways-auth=true":  false,
		"[credential]\nhelper = store\nsigningkey = 0A1B2C": false,
		`credential-provider = "cargo:token"`:               false,
		"export API_TOKEN=\"$(pass show api)\"":             false,
		"registry=https://mirror.test/\n":                   false,
	} {
		if got := Holds([]byte(content)); got != want {
			t.Errorf("Holds(%q) = %v", content, got)
		}
	}
}
