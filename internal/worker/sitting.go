package worker

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"pawl/internal/config"
	"pawl/internal/gate"
	"pawl/internal/model"
	"pawl/internal/policy"
	"pawl/internal/text"
)

const maxComplaint = 500

// A sitting is one process of an agent, in a cage of its own.
type sitting struct {
	agent config.Outside
	cage  *gate.Cage
	home  *home
	job   *gate.Job

	requests chan *request
	prompts  chan string // for an agent that speaks ACP
	ended    chan ending
	joined   atomic.Bool // it has connected to the tools
	stderr   *gate.Output

	hangUp  context.CancelFunc
	serving sync.WaitGroup
}

// An ending is how an agent left off by itself.
type ending struct {
	answer string
	fault  error
}

func (w *Worker) start(ctx context.Context, tools []model.Tool, prompt string) (_ *sitting, err error) {
	s := &sitting{agent: w.Agent, requests: make(chan *request), prompts: make(chan string, 1), ended: make(chan ending, 1), stderr: gate.NewOutput(maxComplaint)}
	if s.cage, err = w.Gate.Annex(ctx, w.Thread, gate.Annex{Grants: grants(w.Agent, gate.Getenv(w.Gate.Environ)), Blind: true}); err != nil {
		return nil, err
	}
	ctx, s.hangUp = context.WithCancel(ctx)
	s.home = &home{dir: filepath.Join(s.cage.Dir(), "home"), agent: w.Agent, secrets: w.Gate.Secrets}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.close())
		}
	}()
	script, err := s.serve(ctx, tools)
	if err != nil {
		return nil, err
	}
	if err := s.home.furnish(script); err != nil {
		return nil, err
	}
	s.serving.Go(func() { s.home.keep(ctx) })
	if w.Agent.ACP {
		return s, s.session(ctx, tools, prompt)
	}
	return s, s.prompt(prompt)
}

// grants returns all that an agent may reach: that includes the server which a
// variable such as ANTHROPIC_BASE_URL sends it to.
func grants(a config.Outside, getenv func(string) string) policy.Grants {
	all := slices.Clone(a.Grants)
	for _, key := range a.Keys {
		all = append(all, policy.Grant{Kind: policy.Env, Value: key})
	}
	for _, name := range all.Values(policy.Env) {
		if u, err := url.Parse(getenv(name)); strings.HasSuffix(name, "_BASE_URL") && err == nil && u.Host != "" {
			all = append(all, policy.Grant{Kind: policy.Net, Value: config.Address(u)})
		}
	}
	return all
}

// command returns the agent's, to be run in an empty folder.
func (s *sitting) command() gate.Command {
	fill := strings.NewReplacer("{home}", s.home.dir, "{bridge}", s.home.bridge())
	cmd := gate.Command{Argv: slices.Clone(s.agent.Argv), Env: slices.Concat(s.home.env(), s.agent.Env)}
	if s.agent.Model != "" {
		cmd.Argv = append(cmd.Argv, s.agent.ModelFlag, s.agent.Model)
	}
	for _, words := range [][]string{cmd.Argv, cmd.Env} {
		for i, word := range words {
			words[i] = fill.Replace(word)
		}
	}
	return cmd
}

// explain stops an agent that has failed, and says in one line what is known of that.
func (s *sitting) explain(fault error) string {
	s.cage.StopAll()
	why := []string{text.Line(s.cage.Redact(fault.Error()), maxComplaint)}
	if said := strings.TrimSpace(string(s.stderr.Take())); said != "" {
		why = append(why, "it said: "+text.Line(text.Plain(said), 2*maxComplaint))
	}
	for _, host := range s.job.Exit().Denied {
		if slices.Contains(s.agent.Grants.Values(policy.Net), host) {
			why = append(why, "it could not reach "+host)
		} else {
			why = append(why, fmt.Sprintf("it was refused %s, which allow in [outside.%s] can open", host, s.agent.Name))
		}
	}
	return strings.Join(why, "; ")
}

func (s *sitting) close() error {
	s.cage.StopAll() // First, so that it takes no hanging up for a reason to ask its model again.
	s.hangUp()
	s.serving.Wait()
	return errors.Join(s.home.leave(), s.cage.Close())
}
