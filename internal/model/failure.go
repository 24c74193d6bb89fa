package model

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A failure is a provider's own report of an error.
type failure struct {
	status int // zero inside a stream, unless the error names one
	header http.Header
	body   string
}

// streamFailure is an error that came inside a stream, after HTTP 200.
func streamFailure(e gjson.Result) *failure {
	f := &failure{body: e.Raw}
	if report := e.Get("error"); report.IsObject() {
		f.body = report.Raw
	}
	switch code := int(gjson.Get(f.body, "code").Int()); {
	case code >= 400 && code < 600:
		f.status = code
	case f.says(`"invalid_`):
		f.status = http.StatusBadRequest
	case f.says("authentication_error", "permission_error"):
		f.status = http.StatusUnauthorized
	}
	return f
}

func (f *failure) Error() string {
	words := f.body
	for _, path := range []string{"error.metadata.raw", "metadata.raw", "error.message", "0.error.message", "message", "error", "detail"} {
		if message := gjson.Get(f.body, path).Str; message != "" {
			words = message
			break
		}
	}
	if f.status == 0 {
		return orElse(words, "the provider reported a failure")
	}
	return fmt.Sprintf("HTTP %d: %s", f.status, cmp.Or(strings.TrimSpace(words), http.StatusText(f.status)))
}

func (f *failure) says(phrases ...string) bool {
	body := strings.ToLower(f.body)
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(body, p) })
}

// number returns the first count that one of the patterns finds, or zero.
func (f *failure) number(patterns ...string) int {
	for _, pattern := range patterns {
		if m := regexp.MustCompile(pattern).FindStringSubmatch(f.Error() + f.body); m != nil {
			n, _ := strconv.ParseInt(m[1], 10, 32) // the largest count, if out of range
			return int(n)
		}
	}
	return 0
}

// overflow reports whether the request did not fit the model's context, with
// the sizes of both where the provider gives them.
func (f *failure) overflow() (window, prompt int, ok bool) {
	if f.status == http.StatusTooManyRequests || f.status != http.StatusRequestEntityTooLarge && !f.says(
		"prompt is too long", "exceed context limit", "context_length_exceeded", "maximum context length", "exceeds the context",
		"exceed_context_size", "available context size", "exceeds the maximum number of tokens", "maximum prompt length") {
		return 0, 0, false
	}
	window = f.number(`"n_ctx":\s*(\d+)`, `maximum (?:context|prompt) length (?:is|of) (\d+)`, `\d+ (?:tokens )?> (\d+)`, `(?:tokens allowed|context size) \((\d+)`)
	prompt = f.number(`"n_prompt_tokens":\s*(\d+)`, `(?:too long:|context limit:|resulted in|request has|token count \() ?(\d+)`, `(\d+) (?:in the messages|of text input)`)
	return window, prompt, true
}

// maxOutput returns the model's output limit if the request asked for more, or zero.
func (f *failure) maxOutput() int {
	return f.number(`> (\d+), which is the maximum allowed number of output`, `supports at most (\d+) completion`)
}

func (f *failure) transient() bool {
	if should := f.header.Get("X-Should-Retry"); should != "" {
		return should == "true"
	}
	return f.status >= 500 || slices.Contains([]int{0, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}, f.status)
}

func (f *failure) outOfQuota() bool {
	return f.status == http.StatusPaymentRequired ||
		f.says("insufficient_quota", "spend_limit", "credit_balance", "credit balance", "billing_error", "billing_hard_limit", "usage limits")
}

// retryAfter returns the wait that the provider asked for, if it did.
func (f *failure) retryAfter() (time.Duration, bool) {
	const year = 365 * 24 * time.Hour
	for _, h := range []struct {
		name string
		unit time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		if n, err := strconv.ParseFloat(f.header.Get(h.name), 64); err == nil && n >= 0 {
			return time.Duration(min(n*float64(h.unit), float64(year))), true
		}
	}
	if seconds := f.number(`"retryDelay":\s*"(\d+)`); seconds > 0 { // Gemini's, rounded down
		return time.Duration(seconds+1) * time.Second, true
	}
	at, err := http.ParseTime(f.header.Get("Retry-After"))
	return max(time.Until(at), 0), err == nil
}

// maxWords bounds what is quoted from a provider, in bytes.
const maxWords = 600

// words returns err's text as one bounded, printable line without the key.
func (e *Endpoint) words(err error) string {
	text := err.Error()
	if key := e.key(); len(key) >= 8 { // a shorter one is a placeholder, and may be part of any word
		text = strings.ReplaceAll(text, key, "[key]")
	}
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !strconv.IsPrint(r) }), " ")
	if len(text) > maxWords {
		text = strings.ToValidUTF8(text[:maxWords], "") + "…"
	}
	return text
}
