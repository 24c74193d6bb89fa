package script

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxCacheMarks = 4
	maxToolName   = 64
)

// A reading is a transcript with what belongs to one request alone.
type reading struct {
	transcript
	settings
	start, end int // the extent of the history's entries in the body
}

// settings is what a wire finds in a request outside its history.
type settings struct {
	instructions string
	tools        []string
	limit        int
}

// parse reads a request and applies the rules that need no earlier one. If it
// continues a thread byte for byte, only what is new is read.
func parse(format wire, header http.Header, body string, continued *thread) (r reading, err error) {
	r.calls = map[string]int{}
	short := body
	if t := continued; t != nil {
		r.transcript, r.start, r.end = t.transcript, t.start, t.stem.Len()
		short = body[:r.start] + strings.TrimPrefix(strings.TrimSpace(body[r.end:]), ",")
	}
	if !gjson.Valid(short) {
		return r, errors.New("the body is not JSON")
	}
	request := gjson.Parse(short)
	history := gjson.Get(short, format.history())
	if r.settings, err = format.settings(header, request); err != nil {
		return r, err
	}
	for i, name := range r.tools {
		r.tools[i] = strings.Clone(name)
	}
	r.start = history.Index + 1
	for _, entry := range history.ForEach {
		parts, err := format.parts(entry)
		for _, p := range parts {
			err = errors.Join(err, r.add(p))
		}
		if err != nil {
			return r, err
		}
		r.end = entry.Index + len(entry.Raw) + len(body) - len(short)
	}
	if err := r.open(request); err != nil {
		return r, err
	}
	if continued != nil {
		err = errors.Join(r.keeps(&continued.transcript), r.returns(&continued.transcript))
	}
	return r, errors.Join(err, r.whole())
}

// open takes in the members of a request that are the same on every wire.
func (r *reading) open(request gjson.Result) error {
	opening, marks, streams := "", r.marks, false
	for key, v := range request.ForEach {
		switch key.Str {
		case "system", "instructions", "tools":
			opening += unmarked(v.Raw)
			marks += cacheMarks(v.Raw)
		case "cache_control":
			marks++
		case "stream":
			streams = v.Bool()
		case "temperature", "top_p", "top_k":
			return fmt.Errorf("%s is not supported", key.Str)
		case "tool_choice":
			if choice := v.Str + v.Get("type").Str; choice != "auto" && choice != "none" {
				return errors.New("a tool cannot be forced")
			}
		}
	}
	if opening != r.opening {
		r.opening = strings.Clone(opening)
	}
	if r.instructions != "" && r.instructions != r.system {
		r.system = strings.Clone(r.instructions)
	}
	for i, name := range r.tools {
		if !legalName(name) || slices.Contains(r.tools[:i], name) {
			return fmt.Errorf("the tool name %q is illegal or repeated", name)
		}
	}
	switch {
	case !streams:
		return errors.New("the request does not stream")
	case marks > maxCacheMarks:
		return fmt.Errorf("the request has %d cache marks", marks)
	}
	return nil
}

func legalName(name string) bool {
	const letters = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return name != "" && len(name) <= maxToolName && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"-0123456789") == ""
}

// request describes the reading, but for its body.
func (r *reading) request(model string) Request {
	return Request{Model: model, System: r.system, Said: slices.Clip(r.said), Results: slices.Clip(r.results), Tools: r.tools, Images: r.images, Step: r.steps}
}
