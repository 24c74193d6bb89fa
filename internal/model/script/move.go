// Package script is a model whose turns are written beforehand. It is an HTTP
// handler that streams on all three wires, and that rejects what the real
// providers reject.
//
// A request's model ID names a role, and the number of assistant turns in it
// picks the move, so a client that is killed and resumed gets the same move
// again. The package shares no code with the client that it judges.
package script

import (
	"encoding/json"
	"slices"
)

// A Context is the moves of one conversation. Past its end the last move repeats.
type Context []Move

// A Move is one turn of the model.
type Move struct {
	Text   string
	Calls  []Call
	Ending Ending
	Usage  Usage // if zero, a token is counted for every four bytes

	Faults []Fault            // each spoils one attempt, before the one that succeeds
	Before func()             // runs just before an unspoilt reply, and may block
	Then   func(Request) Move // computes the reply; its faults and Before follow these
}

// A Call asks for a tool.
type Call struct {
	Tool string
	Args string // sent as they are, JSON or not

	Unoffered bool // the model invents this tool, so the request need not offer it
}

// An Ending is a reason for a turn to stop early. The zero one is a whole turn.
type Ending int

// The early endings.
const (
	OutputLimit Ending = iota + 1
	Refusal
)

// Usage is the tokens that a reply reports. The counts do not overlap.
type Usage struct{ Input, CacheRead, CacheWrite, Output int }

// Say is a move that answers with text alone.
func Say(text string) Move { return Move{Text: text} }

// Use is a move that calls one tool. It panics if args has no JSON form.
func Use(tool string, args any) Move {
	encoded, err := json.Marshal(args)
	if err != nil {
		panic(err)
	}
	return Move{Calls: []Call{{Tool: tool, Args: string(encoded)}}}
}

// Bash is a move that runs one command.
func Bash(command string) Move { return Use("bash", map[string]string{"command": command}) }

// After returns m with faults that spoil its first attempts.
func (m Move) After(faults ...Fault) Move {
	m.Faults = faults
	return m
}

// A Fault spoils one attempt: with an HTTP error, or else by breaking the
// stream in the middle of its text or of its first call's arguments.
type Fault struct {
	Status     int
	Body       string // if empty, an error in the wire's format
	RetryAfter string

	stalls, reports bool
}

// Status is an HTTP error that asks for no wait before a retry.
func Status(code int) Fault { return Fault{Status: code, RetryAfter: "0"} }

// Cut ends the stream early.
func Cut() Fault { return Fault{} }

// Stall falls silent until the client hangs up.
func Stall() Fault { return Fault{stalls: true} }

// ErrorEvent reports overload inside a stream that began with HTTP 200.
func ErrorEvent() Fault { return Fault{reports: true} }

// A Request is what a client sent, in the same form on every wire.
type Request struct {
	Model, Body, System string

	Said    []string // the user's texts
	Results []string // the texts of the tool results
	Tools   []string // the names of those on offer
	Images  int
	Step    int // how many assistant turns it holds
}

// resolve follows Then until it reaches the reply to r.
func (m Move) resolve(r Request) Move {
	if m.Then == nil {
		return m
	}
	next := m.Then(r).resolve(r)
	first, second := m.Before, next.Before
	next.Faults = slices.Concat(m.Faults, next.Faults)
	next.Before = func() {
		run(first)
		run(second)
	}
	return next
}

func run(hook func()) {
	if hook != nil {
		hook()
	}
}
