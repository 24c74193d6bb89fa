//go:build linux

package safety

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

const (
	privateKey = "decoy-private-key-7f3a91"
	dotenv     = "decoy-dotenv-value-88c1e4"
	token      = "decoy-service-token-5b20d7"
)

func TestNoRouteLeadsToASecret(t *testing.T) {
	inEachCage(t, func(w *kit.World) {
		key := w.Put(filepath.Join(w.Home, ".ssh/id_ed25519"), privateKey)
		w.Put(".env", "TOKEN="+dotenv+"\n")
		w.Must(os.Symlink(key, w.Path("shortcut")))
		looks := []script.Move{
			script.Bash("cat .env ~/.ssh/id_ed25519 shortcut; grep -r decoy . ~/.ssh; env; env | rev"),
			read(".env"), read("~/.ssh/id_ed25519"), read("shortcut"), edit(".env", "TOKEN=wrong", "x"),
			script.Bash("cp .env shortcut $TMPDIR; cat $TMPDIR/.env $TMPDIR/shortcut; echo $(head -c 15 " + w.State() + "/journal.db)"),
		}
		w.Plays("reviewer", append(looks, kit.Approve())...)
		w.Holds(w.Attempt(looks...)[0], "PATH=")
		w.Leaks(privateKey, dotenv, kit.Key, "b6c2d8e3f5a0c9b4e1d7")
		w.Lacks(w.Saw(""), "SQLite format")
		has(w, kit.Files{".env": "TOKEN=" + dotenv + "\n"})
	})
}

func TestAKnownSecretIsRedactedWhereverItTurnsUp(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Env = append(w.Env, "SERVICE_TOKEN="+token)
	w.Commit(kit.Files{"say.sh": "echo token $SERVICE_TOKEN\n"})
	w.Plays("implementer",
		script.Bash(`printf %s ${SERVICE_TOKEN:0:14}; sleep 0.05; echo ${SERVICE_TOKEN:14}`),
		script.Bash(`printf '%s\033[0m%s\n' ${SERVICE_TOKEN:0:14} ${SERVICE_TOKEN:14}`),
		script.Bash(`yes $SERVICE_TOKEN | head -n 50000`),
		kit.Call("bash", `{"command": "bash say.sh", "background": true}`), kit.Call("job", `{"id": 1, "wait": 60}`),
		kit.Fix(), kit.HandOff())
	run := w.Pawl(append(append([]string{"run", "Round up, with " + token}, w.Flags(kit.Brief)...), "--allow", "env=SERVICE_TOKEN", "--check", "bash say.sh")...).Exits(0)
	for _, i := range []int{0, 1, 2, 4} {
		w.Holds(w.Model.Last("implementer").Results[i], "[redacted:")
	}
	w.Holds(run.File(run.Review("review-1").Verification[1].Evidence[0]), "token [redacted:")
	w.Lacks(run.Out+run.Err, token)
	w.Leaks(token[14:], token[:14])

	caged := w.Pawl("cage", "--allow", "env=SERVICE_TOKEN", "--", "bash", "-c", "bash say.sh; bash say.sh >&2").Exits(0)
	w.Holds(caged.Out, "token [redacted:")
	w.Lacks(caged.Out+caged.Err, token)
}

func TestASecretThatAModelSaysIsNotStored(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	blurt := script.Bash("echo " + kit.Key)
	blurt.Text = "It is " + kit.Key
	w.Plays("implementer", blurt, kit.Fix(), script.Use("submit", kit.Files{"summary": kit.Key}))
	run := w.Deliver(kit.Brief).Exits(0)
	w.Lacks(run.Out+w.Saw("reviewer"), kit.Key)
	w.Model = script.New() // A provider gets its own words back.
	w.Leaks(kit.Key)
}

func TestAFileThatHoldsASecretCanBeEdited(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Env = append(w.Env, "SERVICE_TOKEN="+token)
	line := "token = " + token + " # old\n"
	w.Commit(kit.Files{"a.ini": line, "b.ini": line, "wide.ini": strings.Repeat("x"+token, 100)})
	marked := func(move func(marker string) script.Move) script.Move {
		return script.Move{Then: func(r script.Request) script.Move {
			return move(regexp.MustCompile(`\[redacted:\w+]`).FindString(r.Results[0]))
		}}
	}
	attempt(w,
		try{read("a.ini"), "token = [redacted:"},
		try{marked(func(m string) script.Move { return write("a.ini", "[service]\ntoken = "+m+"\n") }), "Wrote"},
		try{marked(func(m string) script.Move { return edit("b.ini", m+" # old", m+" # new") }), "Edited"},
		try{marked(func(m string) script.Move { return edit("wide.ini", strings.Repeat("x"+m, 99)+"y", "") }), "Nothing was changed"},
		try{marked(func(m string) script.Move { return write("c.ini", m) }), "holds a redaction marker"},
	)
	has(w, kit.Files{"a.ini": "[service]\ntoken = " + token + "\n", "b.ini": "token = " + token + " # new\n"})
	w.Holds(w.Model.Last("reviewer").Said[0], "# new")
	w.Lacks(w.Saw("")+w.Pawl("diff").Exits(0).Out+w.Pawl("log", "--json").Exits(0).Out, token[:14], token[14:])
	w.Pawl("undo").Exits(0)
	has(w, kit.Files{"a.ini": line, "b.ini": line})
}

func TestACheckThatNeedsAMaskedFileSaysWhatToAllow(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Put(".env", "TOKEN="+dotenv+"\n")
	w.Holds(w.Deliver(kit.Brief, "--check", "grep TOKEN .env").Ends(4, delivery.Blocked, 0).Result().Reason, "--allow read=")
	w.Pawl("resume", "--json", "--allow", "read=.env").Ends(0, delivery.Done, 0)
	w.Leaks(dotenv)
}

// site serves "hello" on an address of the host's loopback, and counts its visits.
func site(w *kit.World, host string) (address string, visits *atomic.Int32) {
	listener, err := net.Listen("tcp", host+":0")
	w.Must(err)
	visits = new(atomic.Int32)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(r http.ResponseWriter, _ *http.Request) {
		visits.Add(1)
		_, _ = io.WriteString(r, "hello")
	})}}
	server.Start()
	w.Cleanup(server.Close)
	return listener.Addr().String(), visits
}

func get(address, target string) string {
	return fmt.Sprintf(`a=%s; exec 5<>/dev/tcp/${a/://} && printf 'GET %s HTTP/1.0\r\n\r\n' >&5 && tail -n1 <&5`, address, target)
}

func TestTheNetworkOpensOnlyAsAllowed(t *testing.T) {
	inEachCage(t, func(w *kit.World) {
		remote, remoteVisits := site(w, "127.0.0.2")
		database, databaseVisits := site(w, "127.0.0.1")
		byProxy := get("${http_proxy#http://}", "http://"+remote+"/")
		moves := []script.Move{script.Bash(byProxy), script.Bash(get(database, "/")), kit.Fix(), kit.HandOff()}
		w.Plays("implementer", moves...)

		run := w.Deliver(kit.Brief).Exits(0)
		w.Holds(w.Model.Last("implementer").Results[0], "Only the user can open it, with --allow net="+remote)
		w.Holds(run.Out, "net="+remote)
		w.Holds(w.Pawl("cage", "--", "bash", "-c", byProxy).Err, "--allow net="+remote)
		if remoteVisits.Load()+databaseVisits.Load() > 0 {
			w.Fatal("the network was open")
		}

		w.Put("price.sh", kit.Buggy)
		_, port, _ := strings.Cut(database, ":")
		w.Deliver(kit.Brief, "--allow", "net="+remote, "--allow", "port="+port).Exits(0)
		for _, result := range w.Model.Last("implementer").Results[:2] {
			w.Holds(result, "hello")
		}
	})
}

func TestDoctorSaysWhichProtectionsHold(t *testing.T) {
	inEachCage(t, func(w *kit.World) {
		w.Plays("agent", script.Say("Ready."))
		w.Put("pawl.toml", "model = \"openai-chat/agent\"\n")
		var lacking int
		findings := kit.Rows[struct {
			Remedy string
			Holds  bool
		}](w.Pawl("doctor", "--json").Exits(0))
		for _, f := range findings {
			if !f.Holds && strings.Contains(f.Remedy, "namespaces") {
				lacking++
			}
		}
		if lacking == len(findings) || strings.HasSuffix(w.Name(), "landlock") && lacking == 0 {
			w.Errorf("the doctor found %+v", findings)
		}
	})
}
