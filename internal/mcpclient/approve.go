package mcpclient

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/grant"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/secret"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// An Approver holds the servers of one workspace to what a human approved.
type Approver struct {
	Journal *journal.Journal
	Ledger  *grant.Ledger
	Secrets *secret.Redactor
	// Workspace is the user's, and Dir the copy of it in which its own servers start.
	Workspace, Dir string
}

// Declare files what a server needs, and returns where that stands.
func (a Approver) Declare(s config.Server) (grant.Account, error) {
	assigned := slices.Clone(s.Env)
	for name, value := range s.Headers {
		assigned = append(assigned, name+"="+value)
	}
	if s.URL != nil {
		assigned = append(assigned, "url="+s.URL.String())
	}
	a.Secrets.Add(slices.Concat(secret.FromEnviron(assigned), secret.FromArgs(s.Argv))...)

	holder := grant.Holder("mcp/" + legal(s.Name))
	if s.Project || legal(s.Name) != s.Name { // An approval holds for one project.
		holder += grant.Holder("-" + tree.Sum(fmt.Append(nil, s.Name, a.scope(s))).Short())
	}
	needs := slices.Clone(s.Needs)
	for i, need := range needs {
		if need.Kind == policy.Serve {
			need.Value += settings(s)
		}
		needs[i].Value = a.Secrets.String(need.Value)
	}
	return a.Ledger.Declare(holder, a.pin(s), needs)
}

// settings returns, as a clause, the variables and headers of a server's entry,
// which decide what it runs as much as its command does.
func settings(s config.Server) string {
	var pairs []string
	for _, table := range gjson.GetManyBytes(s.Written, "env", "headers") {
		for name, value := range table.Map() {
			if !s.Project && secret.Sensitive(name, value.Str) {
				value.Str = "[hidden]"
			}
			pairs = append(pairs, name+"="+value.Str)
		}
	}
	if len(pairs) == 0 {
		return ""
	}
	slices.Sort(pairs)
	return ", with " + strings.Join(pairs, " ")
}

func (a Approver) scope(s config.Server) string {
	if s.Project {
		return a.Workspace
	}
	return ""
}

// A listing is the first list of tools that a server gave under one pin.
type listing struct {
	Pin   tree.Hash `json:"pin"`
	Tools tree.Hash `json:"tools"`
}

// Topic implements event.Fact.
func (listing) Topic() event.Topic { return "fact/mcp/listed" }

// vouch reports whether tools are those that the server first listed, or those
// that a human has accepted since. If not, it asks for that.
func (a Approver) vouch(account grant.Account, tools []*mcp.Tool) (bool, error) {
	encoded, err := json.Marshal(tools)
	if err != nil {
		return false, err
	}
	now, sender := listing{account.Pin, tree.Sum(encoded)}, event.Sender(account.Holder)
	for e, err := range a.Journal.Events(journal.Query{Sender: sender, Topics: []event.Filter{event.Filter(now.Topic())}}) {
		if err != nil {
			return false, err
		}
		first, err := event.Decode[listing](e)
		if err != nil {
			return false, err
		}
		if first.Pin != now.Pin {
			continue
		}
		accept := policy.Grant{Kind: policy.Tools, Value: now.Tools.String()}
		if first == now || slices.Contains(account.In(grant.Approved), accept) {
			return true, nil
		}
		var names []string
		for _, t := range tools[:min(len(tools), maxTools)] {
			names = append(names, text.Line(t.Name, maxName))
		}
		_, err = a.Ledger.Request(account.Holder, a.Secrets.String(fmt.Sprint("its tools have changed, and are now ", names)), accept)
		return false, err
	}
	return true, a.Journal.Thread("", sender).Record(now)
}
