// Package fleet spreads runs over machines, on NATS JetStream.
//
// Each run has a line in one stream: the words of its submitters, and the log of
// its workers. A worker appends only after the entry that it knows to be last, so
// whoever takes a run over fences the one before. A ticket in a work queue says
// that a line needs a worker; its pending acknowledgement is the lease. A lease
// decides only who tries: nothing is safe or unsafe for a clock's sake.
//
// A worker's journal is a cache of the log, and a write to it returns once the
// log has it. A submitter's journal has a copy, which every command can read.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"pawl/internal/event"
	"pawl/internal/gate"
)

const (
	// patience outlasts the election of a new leader.
	patience     = 30 * time.Second
	firstTimeout = time.Second // of one request; each further attempt gets twice as long
	lastTimeout  = 16 * time.Second
	retryWait    = 100 * time.Millisecond
)

// A Fleet is a connection to one. It is safe for concurrent use.
type Fleet struct {
	// Address is the URL without its credentials.
	Address string

	conn               *nats.Conn
	js                 jetstream.JetStream
	queue, runs, blobs jetstream.Stream
	denied             atomic.Pointer[error] // the server's refusal, which no request gets as its reply
}

// ParseAddress returns a URL, or several with commas between them, in the form
// in which it is stored and shown: without credentials.
func ParseAddress(urls string) (string, error) {
	var servers []string
	for server := range strings.SplitSeq(urls, ",") {
		if server = strings.TrimSpace(server); !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		u, err := url.Parse(server)
		if err != nil || u.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) {
			return "", event.Usagef("--fleet takes the URL of a NATS server, such as nats://localhost:4222 or tls://HOST, or several with commas between them")
		}
		if u.User = nil; strings.Contains(u.String(), "@") { // It would be stored and shown as a host and a path.
			return "", event.Usagef("a credential in --fleet holds a /, ? or #; percent-encode it, or give it in NATS_PASSWORD or NATS_TOKEN")
		}
		servers = append(servers, u.String())
	}
	return strings.Join(servers, ","), nil
}

// Dial connects, with the credentials that the URL or the environment holds, and
// creates the streams that are missing. Failing that it is an *event.BlockedError.
func Dial(ctx context.Context, urls string, getenv func(string) string) (_ *Fleet, err error) {
	f := &Fleet{}
	if f.Address, err = ParseAddress(urls); err != nil {
		return nil, err
	}
	options, err := credentials(getenv)
	if err == nil {
		f.conn, err = nats.Connect(urls, append(options,
			nats.Name("pawl"), nats.SetCustomDialer(gate.FleetDialer{}), nats.SkipHostLookup(),
			nats.MaxReconnects(-1), nats.ReconnectWait(retryWait), nats.PingInterval(2*time.Second), nats.ErrorHandler(f.notice),
			nats.ReconnectBufSize(-1), // A request that waited in a buffer would outlive its sender's patience.
		)...)
	}
	if err != nil {
		return nil, f.blocked(err)
	}
	if f.js, err = jetstream.New(f.conn); err == nil {
		err = f.openStreams(ctx)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close ends the connection.
func (f *Fleet) Close() { f.conn.Close() }

func (f *Fleet) notice(_ *nats.Conn, _ *nats.Subscription, err error) {
	if errors.Is(err, nats.ErrPermissionViolation) {
		f.denied.Store(&err)
	}
}

func (f *Fleet) blocked(err error) error {
	return &event.BlockedError{
		Missing: fmt.Sprintf("the fleet at %s cannot be used (%v)", f.Address, err),
		Remedy:  "check that its server is up with JetStream on, and the credentials in NATS_CREDS or the like",
	}
}

// errPending is an attempt that may fare otherwise in a moment.
var errPending = errors.New("an earlier write has yet to be settled")

// try repeats a request while it fails for want of a server or a leader. So the
// request must be one that can be repeated. An answer such as "not found" is
// returned as it is; any other failure is ctx's or an *event.BlockedError.
func try[T any](ctx context.Context, f *Fleet, request func(context.Context) (T, error)) (T, error) {
	for deadline, timeout := time.Now().Add(patience), firstTimeout; ; {
		attempt, cancel := context.WithTimeout(ctx, timeout)
		result, err := request(attempt)
		cancel()
		refusal, refused := errors.AsType[*jetstream.APIError](err)
		switch {
		case err == nil, errors.Is(err, ErrFenced), refused && refusal.Code == 404:
			return result, err
		case ctx.Err() != nil:
			return result, ctx.Err()
		case errors.Is(err, context.DeadlineExceeded):
			if denied := f.denied.Swap(nil); denied != nil {
				return result, f.blocked(*denied)
			}
			timeout = min(2*timeout, lastTimeout)
		case refused && refusal.Code == 400 && refusal.ErrorCode != noPeersYet, errors.Is(err, nats.ErrMaxPayload), f.conn.IsClosed(),
			errors.Is(err, nats.ErrNoResponders) && f.conn.IsConnected() && !f.hasJetStream():
			return result, f.blocked(err)
		}
		if time.Now().After(deadline) {
			return result, f.blocked(err)
		}
		rest(ctx, retryWait)
	}
}

func (f *Fleet) hasJetStream() bool {
	enabled, _ := f.conn.ConnectedServerJetStream()
	return enabled
}

func rest(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
