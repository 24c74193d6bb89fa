//go:build linux

package outside

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// act is an outside agent. Its arguments are the bridge, and then steps:
//
//	TOOL JSON     calls a tool, and prints the result
//	!SCRIPT       runs a script in the agent's own cage
//	?WORDS        ends unless the prompt holds the words
//	N*TOOL JSON   calls a tool N times with # counting up, and prints the mean time
//	N&TOOL JSON   calls a tool N times at once
func act(args []string) error {
	prompt, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	session, err := join(exec.Command("bash", args[0]))
	if err != nil {
		return err
	}
	for _, step := range args[1:] {
		switch {
		case step[0] == '!':
			cmd := exec.Command("bash", "-c", step[1:])
			cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(string(prompt)), os.Stdout, os.Stdout
			err = cmd.Run()
		case step[0] == '?' && !strings.Contains(string(prompt), step[1:]):
			return nil
		case step[0] == '?':
		case step[0] <= '9':
			err = repeat(session, step)
		default:
			err = call(session, step, os.Stdout)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func join(bridge *exec.Cmd) (*mcp.ClientSession, error) {
	return mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(context.Background(), &mcp.CommandTransport{Command: bridge}, nil)
}

func call(session *mcp.ClientSession, step string, to io.Writer) error {
	name, args, _ := strings.Cut(step, " ")
	result, err := session.CallTool(context.Background(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args)})
	if err == nil {
		_, err = fmt.Fprintln(to, result.Content[0].(*mcp.TextContent).Text)
	}
	return err
}

func repeat(session *mcp.ClientSession, step string) error {
	at := strings.IndexAny(step, "*&")
	n, err := strconv.Atoi(step[:at])
	errs, began := make([]error, n), time.Now()
	var calls sync.WaitGroup
	for i := range n {
		numbered := strings.ReplaceAll(step[at+1:], "#", strconv.Itoa(i))
		if step[at] == '*' {
			errs[i] = call(session, numbered, io.Discard)
			continue
		}
		calls.Go(func() {
			var result strings.Builder
			errs[i] = call(session, numbered, &result)
			fmt.Printf("%d got %s", i, &result)
		})
	}
	if calls.Wait(); step[at] == '*' {
		fmt.Println(time.Since(began) / time.Duration(n))
	}
	return errors.Join(append(errs, err)...)
}

// actOverACP is an agent that asks permission for each title in args, and then
// answers with the options that were chosen. It speaks the wire itself.
func actOverACP(titles []string) error {
	type message struct {
		ID     json.RawMessage
		Method string
		Params struct {
			Servers []struct {
				Command string
				Args    []string
			} `json:"mcpServers"`
		}
		Result struct{ Outcome struct{ OptionID string } }
	}
	in := json.NewDecoder(os.Stdin)
	say := func(format string, args ...any) { fmt.Printf(`{"jsonrpc":"2.0",`+format+"}\n", args...) }
	for {
		var m message
		if err := in.Decode(&m); err != nil {
			return err
		}
		switch m.Method {
		case "initialize":
			say(`"id":%s,"result":{"protocolVersion":1}`, m.ID)
		case "session/new":
			if len(titles) == 0 {
				say(`"id":%s,"error":{"code":-32000,"message":"Authentication required"}`, m.ID)
				continue
			}
			if _, err := join(exec.Command(m.Params.Servers[0].Command, m.Params.Servers[0].Args...)); err != nil {
				return err
			}
			say(`"id":%s,"result":{"sessionId":"s"}`, m.ID)
		case "session/prompt":
			for i, title := range titles {
				say(`"id":%d,"method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"t","title":%q},`+
					`"options":[{"optionId":"yes","name":"Yes","kind":"allow_once"},{"optionId":"no","name":"No","kind":"reject_once"}]}`, i, title)
				var reply message
				if err := in.Decode(&reply); err != nil {
					return err
				}
				say(`"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"%s "}}}`,
					reply.Result.Outcome.OptionID)
			}
			say(`"id":%s,"result":{"stopReason":"end_turn"}`, m.ID)
		}
	}
}
