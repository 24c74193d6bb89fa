package dispatch

import (
	"context"
	"errors"
	"strings"
	"time"

	"pawl/internal/event"
	"pawl/internal/journal"
)

// A Handler acts on mail. It may get the same message again, so what it does
// should be idempotent in the message's ID.
type Handler interface {
	// Handle returns the messages to send from its mailbox, in the commit that
	// acknowledges mail. On an error none is sent, and mail comes again.
	Handle(ctx context.Context, mail event.Event) ([]event.Message, error)
}

// A HandlerFunc is a function as a Handler.
type HandlerFunc func(context.Context, event.Event) ([]event.Message, error)

// Handle implements Handler.
func (f HandlerFunc) Handle(ctx context.Context, mail event.Event) ([]event.Message, error) {
	return f(ctx, mail)
}

// ErrNotNow from a handler puts the mail back without counting the attempt,
// and rests the mailbox for a while.
var ErrNotNow = errors.New("the mailbox cannot take mail now")

// Park marks a handler's error as one that no redelivery would mend.
func Park(err error) error { return hopeless{err} }

type hopeless struct{ error }

func (h hopeless) Unwrap() error { return h.error }

// A Mailbox is a handler, and what it is to get.
type Mailbox struct {
	journal.Mailbox
	Handler Handler
	// Slots is how many messages of each lane it handles at once. Zero means one,
	// so that first attempts are in order.
	Slots int
}

// At returns the mailbox called name, which gets all under in/NAME.
func At(name event.Sender, h Handler) Mailbox {
	return Mailbox{Mailbox: journal.Mailbox{Name: name, Topics: []event.Filter{event.Filter("in/" + name + "/#")}}, Handler: h}
}

// A Source lists mailboxes. It is asked whenever the dispatcher wakes, so it
// has to be quick.
type Source func() ([]Mailbox, error)

// Fixed returns a source that never changes.
func Fixed(boxes ...Mailbox) Source { return func() ([]Mailbox, error) { return boxes, nil } }

// A Clock sends mail as time passes.
type Clock interface {
	// Tick sends what is due, and returns when more will be, or zero.
	Tick(now time.Time) (time.Time, error)
}

// Reply returns the message that takes a result back to the sender of mail, at
// in/SENDER/result. It goes to the owner if the sender has no mailbox, or if
// mail was itself a result, since two agents would thank each other for ever.
func Reply[Result any](mail event.Event, result Result) event.Message {
	to := event.Owner
	kind, name, _ := strings.Cut(string(mail.Sender), "/")
	named := kind == "package" || kind == "agent" && strings.Trim(name, "0123456789") != "" // agent/1 is a role
	if named && !strings.HasSuffix(string(mail.Topic), "/result") {
		to = event.Topic("in/" + mail.Sender)
	}
	return event.NewMessage(to+"/result", "", result)
}
