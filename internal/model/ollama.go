package model

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// ollama is the one provider that cuts a prompt to fit its context and says
// nothing. Its context is often a small part of what the model could take.
const ollama = "ollama"

// ollamaURL completes an address as OLLAMA_HOST gives it: scheme, port and path are optional.
func ollamaURL(host string) string {
	host = strings.TrimSuffix(strings.TrimRight(host, "/"), "/v1")
	if !strings.Contains(host, "://") {
		address, _, _ := strings.Cut(host, "/")
		name, port, err := net.SplitHostPort(address)
		if err != nil {
			name, port = strings.Trim(address, "[]"), "11434"
		}
		host = "http://" + net.JoinHostPort(cmp.Or(name, "127.0.0.1"), port) + host[len(address):]
	}
	return host + "/v1"
}

// fitOllama refuses a prompt that Ollama would cut. Each conversation asks for
// the window anew, since the remedy is to restart Ollama with a larger one.
func (c *Conversation) fitOllama(ctx context.Context, patience time.Duration) error {
	if c.endpoint.provider != ollama {
		return nil
	}
	if !c.probed {
		if c.served = c.ollamaWindow(ctx, patience); c.served > 0 {
			c.learnWindow(min(c.served, cmp.Or(c.endpoint.Facts.Window, c.served)))
		}
	}
	if c.served > 0 && c.Tokens() > c.served {
		return c.ollamaOverflow(c.served)
	}
	return nil
}

// ollamaWindow loads the model and returns the context that it was given, or
// zero. Whatever fails here is left for the request itself to report.
func (c *Conversation) ollamaWindow(ctx context.Context, patience time.Duration) int {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	id, api := c.endpoint.id, strings.TrimSuffix(c.endpoint.BaseURL, "v1")+"api/"
	ask := func(method, path, body string) []byte {
		res, err := c.send(ctx, method, request{url: api + path, body: [][]byte{[]byte(body)}})
		if err != nil {
			return nil
		}
		defer res.Body.Close()
		answer, _ := io.ReadAll(io.LimitReader(res.Body, maxComplaint))
		return answer
	}
	if ask(http.MethodPost, "generate", `{"model":`+quote(id)+"}") == nil {
		return 0
	}
	for _, loaded := range gjson.GetBytes(ask(http.MethodGet, "ps", ""), "models").Array() {
		if name := loaded.Get("name").Str; strings.EqualFold(name, id) || strings.EqualFold(name, id+":latest") {
			return count(loaded, "context_length")
		}
	}
	return 0
}

// truncated detects a cut after the fact: Ollama counted far fewer tokens than any tokenizer would.
func (c *Conversation) truncated(u Usage) error {
	read := u.Prompt()
	if c.endpoint.provider != ollama || u.Estimated || read+minOutput > c.Tokens() || read >= c.size/8 {
		return nil
	}
	c.learnWindow(read)
	return c.ollamaOverflow(read)
}

func (c *Conversation) ollamaOverflow(window int) error {
	return fmt.Errorf("%w: Ollama reads %d of about %d tokens; start it with OLLAMA_CONTEXT_LENGTH=64000 or more", ErrOverflow, window, c.Tokens())
}
