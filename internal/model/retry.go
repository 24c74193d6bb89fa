package model

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"time"

	"pawl/internal/event"
)

const (
	firstWait   = 250 * time.Millisecond // doubles: the attempts span about a minute
	longestWait = time.Minute            // a provider that asks for more blocks the run
	maxAttempts = 9
	maxHopeless = 4 // attempts that end in silence, the same HTTP 500, or no connection at all
)

// A retrier is the retry policy over the attempts at one turn.
type retrier struct {
	*Conversation
	limit              int
	stall              time.Duration
	attempts, hopeless int
	last               string // the cause of the failure before this one
}

// after decides what follows a failed attempt: a retry, or the error of Next.
func (r *retrier) after(err error) (Retry, error) {
	r.attempts++
	retry := Retry{Attempt: r.attempts, Cause: r.endpoint.words(err)}
	blocked := func(remedy string) (Retry, error) {
		return Retry{}, &event.BlockedError{Missing: r.endpoint.Name + ": " + retry.Cause, Remedy: remedy}
	}
	backOff := firstWait << (r.attempts - 1)
	retry.Wait = backOff/2 + rand.N(backOff/2)
	remedy := "try again later, or choose another model"

	f, reported := errors.AsType[*failure](err)
	_, unreachable := errors.AsType[*url.Error](err)
	switch {
	case reported:
		window, prompt, overflow := f.overflow()
		asked, named := f.retryAfter()
		switch {
		case overflow && !r.shrink(window, prompt):
			return Retry{}, fmt.Errorf("%w: %s", ErrOverflow, retry.Cause)
		case overflow || r.adapt(f):
			retry.Wait = 0
		case f.outOfQuota() || !f.transient():
			return blocked(r.endpoint.remedy(f))
		case asked > longestWait:
			return blocked(fmt.Sprintf("try again in %v, as the provider asks, or choose another model", asked.Round(time.Second)))
		case named && asked == 0:
			retry.Wait = 0
		case named:
			retry.Wait = max(retry.Wait, asked)
		}
		// A local server reports a request that its template cannot take as HTTP 500.
		if f.status == http.StatusInternalServerError && !r.endpoint.official && (r.attempts == 1 || retry.Cause == r.last) {
			r.hopeless++
		}
	case errors.Is(err, errTooLarge):
		return blocked("check the server, or choose another model")
	case errors.Is(err, errStalled):
		r.hopeless++
		r.stall *= 2
	case unreachable:
		if !r.endpoint.seen.answered.Load() { // a server that has answered is worth waiting for
			r.hopeless++
		}
		remedy = "check the address, the network and that the server is running"
	}
	r.last = retry.Cause
	if r.attempts == maxAttempts || r.hopeless == maxHopeless {
		retry.Cause += fmt.Sprintf(" (%d attempts)", r.attempts)
		return blocked(remedy)
	}
	return retry, nil
}

// shrink lowers the output limit after an overflow, and reports whether that
// can help. The window and the prompt are zero where the provider named none.
func (r *retrier) shrink(window, prompt int) bool {
	named := window > 0 && prompt > 0
	prompt = cmp.Or(prompt, r.Tokens())
	room := window - prompt - prompt/16
	switch {
	case r.limit == 0 && named && room >= minOutput: // the server's own limit is too high, so name one from now on
		room = min(room, defaultOutput)
		r.learnt.MaxOutput = room
	case window == 0 || room >= r.limit: // the sizes are guesses, so close in on them
		room = r.limit / 4
	}
	fits := room >= minOutput
	switch {
	case window > 0:
		r.learnWindow(window)
	case fits:
		r.learnWindow(prompt + room)
	default:
		r.learnWindow(min(prompt, r.Window()))
	}
	r.limit = room
	return fits
}

// adapt changes the request as a rejection demands, and reports whether it could.
func (r *retrier) adapt(f *failure) bool {
	if f.status != http.StatusBadRequest {
		return false
	}
	switch most := f.maxOutput(); {
	case most > 0 && most < r.limit:
		r.limit, r.learnt.MaxOutput = most, most
	case r.endpoint.Wire == Messages && !r.learnt.DropThinking && f.says("bound to a different", "prefix_mismatch"):
		r.learnt.DropThinking = true
	case r.endpoint.Wire == Chat && !r.learnt.CompletionTokens && f.says("'max_completion_tokens' instead"):
		r.learnt.CompletionTokens = true
	default:
		return false
	}
	return true
}

// remedy says what the user can do about a failure that no retry mends.
func (e *Endpoint) remedy(f *failure) string {
	switch {
	case f.outOfQuota():
		return "add credit or raise the limit at the provider, or choose another model"
	case f.status == http.StatusUnauthorized || f.status == http.StatusForbidden || f.says("api key", "api_key"):
		return "set " + cmp.Or(e.keyEnv, "the provider's key_env") + " to a valid key that may use this model"
	case f.status == http.StatusNotFound:
		return "check the model's ID and the provider's base URL"
	case f.status > 0 && f.status < http.StatusBadRequest:
		return "the reply is no event stream, so check the provider's base URL"
	}
	return "check the model's ID and settings, or choose another model"
}
