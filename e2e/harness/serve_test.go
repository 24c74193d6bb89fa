package harness

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/grant"
	"pawl/internal/journal"
	"pawl/internal/model/script"
	"pawl/internal/rundir"
	kit "pawl/internal/testkit"
)

const roles = `[roles]
planner = "openai-chat/planner"
implementer = "openai-chat/implementer"
reviewer = "openai-chat/reviewer"
fixer = "openai-chat/fixer"
`

func agent(w *kit.World, name string, request ...string) string {
	list, _ := json.Marshal(append([]string{}, request...)) // Strings cannot fail.
	return fmt.Sprintf("[agents.%s]\nmodel = 'openai-chat/%[1]s'\nworkspace = %q\ninstructions = 'Be brief.'\nrequest = %s\n", name, w.Repo, list)
}

func results(w *kit.World, topic string) (list []rundir.Result) {
	w.Helper()
	for _, e := range events(w, "--topic", topic) {
		var r rundir.Result
		w.Must(json.Unmarshal(e.Payload, &r))
		list = append(list, r)
	}
	return list
}

func plans(w *kit.World) {
	w.Plays("planner", kit.Call("submit", `{"change": "fix", "criteria": [{"id": "AC1", "text": "Halves round up."}],
		"checks": [{"id": "V1", "criteria": ["AC1"], "run": "bash test.sh"}]}`))
}

func TestNamedAgentStartsFreshAndRepliesToTheSender(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Configure(agent(w, "triage"))
	w.Plays("triage", script.Say("Seen."))
	for _, word := range []string{"first-mail", "second-mail"} {
		w.Pawl("emit", "in/agent/triage", "--payload", fmt.Sprintf(`{"text": %q}`, word), "--key", word).Exits(0)
	}
	w.Pawl("emit", "in/agent/triage", "--key", "first-mail").Exits(0)
	w.Pawl("serve", "--drain").Exits(0)
	if got := results(w, "in/human/owner/result"); len(got) != 2 || got[1].Answer != "Seen." || w.Model.Started("triage") != 2 {
		t.Errorf("the owner got %+v", got)
	}
	w.Holds(w.Model.Last("triage").Said[0], "Be brief.", "second-mail", "Your earlier mail", "first-mail")
}

func TestAgentCommissionsADeliveryOnlyWithinItsAuthority(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	plans(w)
	w.Configure(roles + agent(w, "lead", "publish=in/delivery"))
	commission := func(dir string) script.Move {
		return kit.Call("emit_event", `{"topic": "in/delivery", "payload": {"task": %q, "workspace": %q}}`, kit.Task, dir)
	}
	w.Model.Script("lead", script.Context{commission(w.Outside), commission(w.Repo), script.Say("Sent.")}, script.Context{script.Say("Thanks.")})
	w.Pawl("emit", "in/agent/lead").Exits(0)
	if w.Pawl("serve", "--drain").Exits(0); w.Saw("") != "" {
		t.Fatal("the agent started without its grants")
	}
	w.Pawl("approve", "lead").Exits(0)
	w.Until("the lead has its result", func() bool { w.Pawl("serve", "--drain").Exits(0); return w.Model.Started("lead") == 2 })
	if got := results(w, "in/agent/lead/result"); len(got) != 1 || got[0].Status != delivery.Done || w.Text("price.sh") != kit.Fixed {
		t.Errorf("the lead got %+v", got)
	}
	if parked := kit.Rows[journal.Delivery](w.Pawl("parked", "--json")); len(parked) != 1 || !strings.Contains(parked[0].Reason, "may not write") {
		t.Errorf("parked: %+v", parked)
	}
}

func TestKilledServeResumesTheSameRun(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	plans(w)
	w.Configure(roles)
	w.Plays("implementer", script.Bash("echo once >> count.local; sleep 120"), kit.Fix(), kit.HandOff())
	w.Pawl("emit", "in/delivery", "--payload", fmt.Sprintf(`{"task": %q, "workspace": %q}`, kit.Task, w.Repo)).Exits(0)
	server := w.Start("serve", "--drain")
	w.Until("the command runs", func() bool { return w.Text("count.local") != "" })
	server.Kill()
	w.Pawl("serve", "--drain").Exits(0)
	if got := results(w, "in/human/owner/result"); len(got) != 1 || got[0].Status != delivery.Done || w.Text("count.local") != "once\n" {
		t.Errorf("the owner got %+v, and the command ran %q", got, w.Text("count.local"))
	}
}

func TestRefusalBecomesARequestThatOneCommandApproves(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	write := script.Bash("echo x > " + w.Outside + "/out")
	w.Plays("implementer", write, kit.Call("ask_human", `{"question": "May I?"}`), write, kit.Fix(), kit.HandOff())
	run := w.Deliver(kit.Brief).Exits(4).Result().Run
	w.Holds(w.Model.Last("implementer").Results[0], "pawl approve "+string(run))
	if entries := kit.Rows[grant.Entry](w.Pawl("grants", "--json")); len(entries) != 1 || entries[0].Value != w.Outside || entries[0].State != grant.Pending {
		t.Fatalf("the ledger holds %+v", entries)
	}
	w.Pawl("approve", string(run)).Exits(0)
	w.Pawl("answer", fmt.Sprint(onlyAsk(w).ID), "Yes.").Exits(0)
	if w.Pawl("resume").Exits(0); w.Text(w.Outside+"/out") != "x\n" {
		t.Error("the approval opened nothing")
	}
}

func TestProjectGetsWhatAHumanApprovesUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Put("pawl.toml", fmt.Sprintf("request = [%q]\n", "write="+w.Outside))
	w.Plays("agent", script.Bash("touch "+w.Outside+"/began && sleep 120"), script.Say("Refused."))
	if exec(w, "agent", "Try").Finish().Exits(0); w.Exists(w.Outside + "/began") {
		t.Fatal("a project granted itself a write")
	}
	holder := string(kit.Rows[grant.Entry](w.Pawl("grants", "--json"))[0].Holder)
	w.Pawl("approve", holder).Exits(0)
	running := exec(w, "agent", "Try")
	w.Until("it writes", func() bool { return w.Exists(w.Outside + "/began") })
	w.Pawl("revoke", holder).Exits(0)
	w.Holds(running.Finish().Ends(4, delivery.Blocked, 0).Result().Reason, "revoked")
}

// streams starts a pawl that runs until the test ends.
func streams(w *kit.World, args ...string) (stdout, stderr *bufio.Reader) {
	cmd := w.Command(args...)
	out, err := cmd.StdoutPipe()
	w.Must(err)
	errs, err := cmd.StderrPipe()
	w.Must(err)
	w.Must(cmd.Start())
	w.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return bufio.NewReader(out), bufio.NewReader(errs)
}

func TestServeAnswersQueriesAndSendsScheduledMail(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	out, _ := streams(w, "serve", "--json", "--port", "0")
	var serving struct{ URL string }
	w.Must(json.NewDecoder(out).Decode(&serving))
	address, err := url.Parse(serving.URL)
	w.Must(err)
	query := func(token string) (int, string) {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+address.Host+"/query", strings.NewReader(`{"topic": "in/#", "text": "reactor"}`))
		w.Must(err)
		req.Header.Set("Authorization", "Bearer "+token)
		res, err := http.DefaultClient.Do(req)
		w.Must(err)
		defer res.Body.Close()
		body, err := io.ReadAll(res.Body)
		w.Must(err)
		return res.StatusCode, string(body)
	}
	token := address.Query().Get("token")
	w.Pawl("emit", "in/human/owner", "--at", "100ms", "--payload", `{"text": "reactor pressure"}`).Exits(0)
	w.Until("the mail is sent", func() bool { _, body := query(token); return strings.Contains(body, "reactor pressure") })
	if status, _ := query("wrong"); status != http.StatusUnauthorized {
		t.Errorf("a wrong token got %d", status)
	}
	w.Lacks(w.Pawl("cage", "--", "cat", w.State()+"/token").Exits(1).Out, token)
	w.Pawl("serve", "--drain").Exits(4)
}

func TestToolCallsAreNarratedLive(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	out, errs := streams(w, "watch", "obs/#", "--json")
	_, err := errs.ReadString('\n')
	w.Must(err)
	w.Attempt()
	wanted := map[event.Topic]bool{"obs/agent/heard": true, "obs/effect/intent": true, "obs/workspace/changed": true}
	for lines := json.NewDecoder(out); len(wanted) > 0; {
		var e event.Event
		w.Must(lines.Decode(&e))
		delete(wanted, e.Topic)
	}
}

func TestBadMessagesAreRefused(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	for _, args := range [][]string{
		{"emit", "out/x"}, {"emit", "fact/run/ended"}, {"emit", "in/+/x"}, {"emit", "in/x", "--payload", "{"}, {"emit", "in/x", "--cron", "often"},
		{"emit", "in/x", "--at", "soon"}, {"watch", "in/#/x"}, {"history", "--since", "lately"}, {"answer", "99", "yes"}, {"approve", "nobody"},
	} {
		w.Pawl(args...).Exits(2)
	}
	if got := events(w); len(got) != 0 {
		t.Errorf("the journal holds %v", got)
	}
}
