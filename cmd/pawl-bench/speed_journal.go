package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pawl/internal/history"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
	"pawl/internal/text"
)

// rare is a word that only the journal's latest run has.
const rare = "quetzal"

// largeJournal measures on a journal of many copies of a real delivery of a
// hundred steps.
func (r *rig) largeJournal() error {
	if err := r.plant("journal of "+text.Count(r.events, "event"), 20, 10); err != nil {
		return err
	}
	if _, err := r.deliver(append(numbered(looks, 100), kit.Fix())...); err != nil {
		return err
	}
	runs, err := r.multiply(r.events)
	if err != nil {
		return err
	}
	delivery, err := r.deliver(script.Bash("echo "+rare), kit.Fix())
	if err != nil {
		return err
	}
	r.row(r.input, "delivery", "after "+text.Count(runs, "run"), delivery)
	search := timing{"history --text", rare, []string{"history", "--text", rare, "--json"}}
	first, err := r.once(search)
	if err != nil {
		return err
	}
	r.row(r.input, "history --text, the first time", "builds the index of words", first)
	recent := timing{"history --since", "", []string{"history", "--since", "1s", "-n", "50"}}
	if first, err = r.once(recent); err != nil {
		return err
	}
	r.row(r.input, "history --since, the first time", "notes the times of all events", first)
	err = r.time(slices.Concat(readers("price.sh"), []timing{
		{"ls", "done", []string{"ls"}},
		{"history --newest", "fact/", []string{"history", "--newest", "-n", "50"}},
		{"history --topic", "fact/run/ended", []string{"history", "--topic", "fact/run/ended", "-n", "50"}},
		recent,
		search,
		{"emit", "", []string{"emit", "in/human/owner", "--payload", `{"text": "Lunch is ready."}`}},
		{"inbox", "", []string{"inbox"}},
	})...)
	if err != nil {
		return err
	}
	return errors.Join(r.overHTTP(), r.overMCP())
}

// A request is one call of a server, with a part of the answer that it must get.
type request struct {
	what, shows string
	call        func() (string, error)
}

// serve times requests, ends their server with stop, and gives each a row with the
// server's peak memory.
func (r *rig) serve(server *process, stop func() error, requests ...request) (err error) {
	times := make([][]sample, len(requests))
	for i := 0; i < len(requests) && err == nil; i++ {
		times[i], err = r.repeat(func() (sample, error) {
			began := time.Now()
			answer, err := requests[i].call()
			if err == nil && !strings.Contains(answer, requests[i].shows) {
				err = fmt.Errorf("%s did not give %q: %s", requests[i].what, requests[i].shows, text.Clip(answer, 1000))
			}
			return sample{Took: time.Since(began)}, err
		})
	}
	err = errors.Join(err, stop())
	whole, ending := server.finish(0)
	if err = errors.Join(err, ending); err != nil {
		return err
	}
	for i, samples := range times {
		r.row(r.input, requests[i].what, "", sample{Took: typical(samples), Peak: whole.Peak})
	}
	return nil
}

func (r *rig) overHTTP() error {
	var stdout io.Reader
	server, err := r.start(func(cmd *exec.Cmd) (err error) { stdout, err = cmd.StdoutPipe(); return err }, r.pawl, "serve", "--port", "0", "--json")
	if err != nil {
		return err
	}
	stop := func() error { return server.Process.Signal(os.Interrupt) }
	var serving struct{ URL string }
	if err := json.NewDecoder(stdout).Decode(&serving); err != nil {
		return errors.Join(err, r.serve(server, stop))
	}
	go io.Copy(io.Discard, stdout) //nolint:errcheck // It ends with the server.
	address, err := url.Parse(serving.URL)
	if err != nil {
		return errors.Join(err, r.serve(server, stop))
	}
	fetch := func(method, path string, query history.Query) func() (string, error) {
		body, _ := json.Marshal(query) // It is plain data.
		return func() (string, error) {
			req, err := http.NewRequestWithContext(r.ctx, method, "http://"+address.Host+path, strings.NewReader(string(body)))
			if err != nil {
				return "", err
			}
			req.Header.Set("Authorization", "Bearer "+address.Query().Get("token"))
			response, err := http.DefaultClient.Do(req)
			if err != nil {
				return "", err
			}
			defer response.Body.Close()
			answer, err := io.ReadAll(response.Body)
			return string(answer), err
		}
	}
	return r.serve(server, stop,
		request{"POST /query, newest", `"topic"`, fetch(http.MethodPost, "/query", history.Query{Newest: true})},
		request{"POST /query, text", rare, fetch(http.MethodPost, "/query", history.Query{Text: rare})},
		request{"GET /, the page of runs", kit.Task, fetch(http.MethodGet, "/", history.Query{})})
}

func (r *rig) overMCP() error {
	var pipes sdk.IOTransport
	server, err := r.start(func(cmd *exec.Cmd) (err error) {
		if pipes.Writer, err = cmd.StdinPipe(); err == nil {
			pipes.Reader, err = cmd.StdoutPipe()
		}
		return err
	}, slices.Concat([]string{r.pawl, "mcp", "--check", checkCommand}, roles)...)
	if err != nil {
		return err
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "pawl-bench"}, nil).Connect(r.ctx, &pipes, nil)
	if err != nil {
		return errors.Join(err, r.serve(server, pipes.Writer.Close))
	}
	tool := func(name string) request {
		return request{"MCP " + name, `"verified":true`, func() (string, error) {
			result, err := session.CallTool(r.ctx, &sdk.CallToolParams{Name: name})
			answer, _ := json.Marshal(result) // It came as JSON.
			return string(answer), err
		}}
	}
	return r.serve(server, session.Close, tool("result"), tool("verify"))
}
