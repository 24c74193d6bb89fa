package browser

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
)

const maxMessage = 64 << 20

var (
	errGone   = errors.New("the browser has ended")
	errSilent = errors.New("the page does not respond")
)

// A message is an answer, which has an ID, or an event.
type message struct {
	ID     int
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *struct{ Message string }
}

// A wire carries the DevTools protocol: JSON, with a NUL after each message.
// Events are heard only while a call or a pause lasts, so nothing needs a lock.
type wire struct {
	socket   io.ReadWriteCloser
	incoming chan message
	hear     func(message)
	session  string // of the tab, once there is one
	lastID   int
}

func newWire(socket io.ReadWriteCloser) *wire {
	w := &wire{socket: socket, incoming: make(chan message), hear: func(message) {}}
	go func() {
		defer close(w.incoming)
		scanner := bufio.NewScanner(socket)
		scanner.Buffer(nil, maxMessage)
		scanner.Split(splitAtNUL())
		for scanner.Scan() {
			var m message
			if json.Unmarshal(scanner.Bytes(), &m) == nil {
				w.incoming <- m
			}
		}
	}()
	return w
}

// splitAtNUL searches each byte once, since a screenshot comes in many reads.
func splitAtNUL() bufio.SplitFunc {
	searched := 0
	return func(data []byte, _ bool) (int, []byte, error) {
		i := bytes.IndexByte(data[searched:], 0)
		if i < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		end := searched + i
		searched = 0
		return end + 1, data[:end], nil
	}
}

func (w *wire) hangUp() {
	w.socket.Close()
	for range w.incoming { // It lets the reader end.
	}
}

// params are the arguments of a method.
type params map[string]any

// send asks without waiting for the answer.
func (w *wire) send(method string, args params) error {
	w.lastID++
	request, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  params `json:"params,omitempty"`
	}{w.lastID, w.session, method, args})
	if err != nil {
		return err
	}
	if _, err := w.socket.Write(append(request, 0)); err != nil {
		return errGone
	}
	return nil
}

// call asks, and decodes the answer into result unless that is nil.
func (w *wire) call(ctx context.Context, method string, args params, result any) error {
	if ctx.Err() != nil {
		return errSilent
	}
	if err := w.send(method, args); err != nil {
		return err
	}
	m, err := w.await(ctx, w.lastID)
	switch {
	case err != nil:
		return err
	case m.Error != nil:
		return errors.New(m.Error.Message)
	case result == nil:
		return nil
	}
	return json.Unmarshal(m.Result, result)
}

// await passes on events until the answer with the given ID comes.
func (w *wire) await(ctx context.Context, id int) (message, error) {
	for {
		select {
		case <-ctx.Done():
			return message{}, errSilent
		case m, open := <-w.incoming:
			switch {
			case !open:
				return m, errGone
			case m.Method != "":
				w.hear(m)
			case m.ID == id:
				return m, nil
			}
		}
	}
}
