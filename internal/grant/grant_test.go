package grant_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/grant"
	"pawl/internal/journal/journaltest"
	"pawl/internal/policy"
	"pawl/internal/tree"
)

var (
	tally    = grant.Package("tally")
	mail     = policy.Grant{Kind: policy.Subscribe, Value: "in/a"}
	host     = policy.Grant{Kind: policy.Net, Value: "example.com"}
	one, two = tree.Sum([]byte("1")), tree.Sum([]byte("2"))
)

// ledgers returns two views of one ledger, as two processes would have.
func ledgers(t *testing.T) (a, b *grant.Ledger) {
	dir := t.TempDir()
	return grant.Open(journaltest.Open(t, dir)), grant.Open(journaltest.Open(t, dir))
}

func account(l *grant.Ledger) grant.Account { return journaltest.Must(l.Account(tally)) }

func TestAGrantsLife(t *testing.T) {
	l, other := ledgers(t)
	declare := func(pin tree.Hash) func() {
		return func() { journaltest.Must(l.Declare(tally, pin, policy.Grants{mail})) }
	}
	request := func() { journaltest.Must(l.Request(tally, "denied", host, host)) }
	approve := func() { journaltest.Must(l.Approve(account(l))) }
	for i, step := range []struct {
		do   func()
		want string
	}{
		{declare(one), "pending"},
		{approve, "approved ready"},
		{declare(one), "approved ready"},
		{request, "approved pending ready"},
		{approve, "approved approved ready"},
		{declare(two), "pending pending"},
		{declare(one), "pending pending"},
		{approve, "approved approved ready"},
		{func() { journaltest.Must(l.Revoke(account(l), host)) }, "approved revoked ready"},
		{request, "approved revoked ready"},
		{declare(two), "pending revoked"},
		{approve, "approved revoked ready"},
		{func() { journaltest.Must(l.Revoke(account(l))) }, "revoked revoked"},
		{approve, "approved revoked ready"},
		{func() { journaltest.Must(l.Approve(account(l), host)) }, "approved approved ready"},
	} {
		step.do()
		var got []string
		for _, e := range account(other).Entries {
			got = append(got, string(e.State))
		}
		if account(other).Ready() {
			got = append(got, "ready")
		}
		if strings.Join(got, " ") != step.want {
			t.Fatalf("step %d: got %q, want %q", i, got, step.want)
		}
	}
}

func TestAnApprovalCoversOnlyWhatTheHumanSaw(t *testing.T) {
	l, other := ledgers(t)
	seen := journaltest.Must(l.Declare(tally, one, policy.Grants{mail}))
	journaltest.Must(other.Request(tally, "slipped in", host))
	if journaltest.Must(l.Approve(seen)); account(l).In(grant.Approved).Has(policy.Net) {
		t.Error("a later request was approved")
	}
	journaltest.Must(other.Declare(tally, two, policy.Grants{mail}))
	if _, err := l.Approve(seen); err == nil || account(l).Ready() {
		t.Errorf("other code was approved: %v", err)
	}
	if _, err := l.Approve(account(l), policy.Grant{Kind: policy.Commit}); !errors.As(err, new(*event.UsageError)) {
		t.Errorf("what nobody asked for: %v", err)
	}
}

func TestRequestsAreBounded(t *testing.T) {
	l, _ := ledgers(t)
	for i := range 40 {
		journaltest.Must(l.Request(tally, "", policy.Grant{Kind: policy.Net, Value: fmt.Sprint("h", i)}))
	}
	if n := len(account(l).Entries); n != 32 {
		t.Errorf("%d requests", n)
	}
}

func TestFindTakesAShortNameUnlessItIsAmbiguous(t *testing.T) {
	l, _ := ledgers(t)
	for _, h := range []grant.Holder{tally, grant.Agent("tally"), grant.Run("r")} {
		journaltest.Must(l.Request(h, "", policy.Grant{Kind: policy.Commit}))
	}
	for name, want := range map[string]grant.Holder{"r": "run/r", "agent/tally": "agent/tally", "tally": "", "none": ""} {
		if a, err := l.Find(name); a.Holder != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", name, a.Holder, err)
		}
	}
	const want = `{"holder":"package/tally","kind":"commit","state":"pending","required":false,"value":""}`
	if got := journaltest.Must(json.Marshal(account(l).Entries[0])); string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestRevokingEndsAGuardedContext(t *testing.T) {
	l, other := ledgers(t)
	journaltest.Must(l.Approve(journaltest.Must(l.Declare(tally, one, policy.Grants{mail}))))
	ctx, stop := l.Guard(t.Context(), account(l))
	defer stop()
	journaltest.Must(other.Revoke(account(other)))
	if <-ctx.Done(); !errors.Is(context.Cause(ctx), grant.ErrLapsed) {
		t.Errorf("got %v", context.Cause(ctx))
	}
}

func TestDenialsBecomeTheNarrowestRequestThatWouldWork(t *testing.T) {
	root := t.TempDir()
	journaltest.Check(t, os.MkdirAll(filepath.Join(root, "out dir"), 0o700))
	a := gate.Authority{Workspace: root + "/work", Masks: []string{root + "/vault"}, Places: config.Places{Home: root, State: root + "/state"}}
	for output, want := range map[string]string{
		"/bin/sh: 2: cannot create ROOT/out dir/new: Read-only file system": "[write=ROOT/out dir]",
		"OSError: [Errno 30] Read-only file system: 'ROOT/out dir/a/b'":     "[write=ROOT/out dir]",
		"open ROOT/out dir: permission denied":                              "[write=ROOT/out dir]",
		"cat: ROOT/vault/key: Permission denied":                            "[read=ROOT/vault/key]",
		"cat: ROOT/state/token: Permission denied":                          "[]",
		"touch: cannot touch 'ROOT/work/.git/x': Read-only file system":     "[]",
		"mkdir: cannot create directory ‘/no-such’: Read-only file system":  "[]",
		"cat: ROOT/out dir/x: No such file or directory":                    "[]",
	} {
		got := grant.Denied(a, gate.Exit{Code: 1}, strings.ReplaceAll(output, "ROOT", root))
		if fmt.Sprint(got) != strings.ReplaceAll(want, "ROOT", root) {
			t.Errorf("%s: got %v", output, got)
		}
	}
	if got := grant.Denied(a, gate.Exit{Denied: []string{"example.com:81", policy.Registries}}, ""); fmt.Sprint(got) != "[net=example.com:81]" {
		t.Errorf("got %v", got)
	}
}
