//go:build linux

package packages_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pawl/internal/event"
	"pawl/internal/journal/journaltest"
)

func TestTheWebhookPostsPainOnceItsHostIsApproved(t *testing.T) {
	posts := make(chan string, 10)
	server := httptest.NewServer(recorder(posts))
	defer server.Close()
	w := newWorld(t, "PAWL_WEBHOOK_URL="+server.URL+"/hook")
	w.need("curl")
	journaltest.Must(w.shelf.Install("webhook"))
	w.approve("webhook")
	w.send(event.Pain, "disk")
	if parked := w.drain(); len(posts) != 0 || len(parked) != 2 || !strings.Contains(parked[0].Reason, "net="+server.Listener.Addr().String()) {
		t.Fatalf("%d posts, parked %+v", len(posts), parked)
	}
	w.approve("webhook")
	if parked := w.drain(); parked != nil {
		t.Fatalf("parked %+v", parked)
	}
	if post := <-posts; !strings.HasPrefix(post, "/hook {") || !strings.Contains(post, "disk") {
		t.Errorf("got %s", post)
	}
	if _, err := w.shelf.Install("webhook"); err == nil {
		t.Error("it was installed over itself")
	}
}

// The desktop is a stand-in: a notify-send that passes its arguments to the
// socket where the session bus would be.
func TestTheNoticeReachesTheSessionBus(t *testing.T) {
	w := newWorld(t, "XDG_RUNTIME_DIR=ROOT/run", "DBUS_SESSION_BUS_ADDRESS=unix:path=ROOT/run/bus", "PATH=ROOT/bin:/usr/local/bin:/usr/bin:/bin")
	w.need("jq", "curl")
	w.put("bin/notify-send", `#!/bin/sh
		exec curl -sS --noproxy '*' --unix-socket "${DBUS_SESSION_BUS_ADDRESS#unix:path=}" --data-raw "$*" http://localhost/`)
	w.put("run/.keep", "")
	notices := make(chan string, 10)
	bus := httptest.NewUnstartedServer(recorder(notices))
	bus.Listener.Close()
	bus.Listener = journaltest.Must(net.Listen("unix", w.root+"/run/bus"))
	bus.Start()
	defer bus.Close()
	journaltest.Must(w.shelf.Install("notify"))
	w.approve("notify")
	w.send(event.Pain, "disk <full>")
	if parked := w.drain(); parked != nil {
		t.Fatal(parked[0].Reason)
	}
	if got := <-notices; got != "/ --app-name=pawl --urgency=critical -- pawl: signal/pain from human disk &lt;full&gt;" {
		t.Errorf("got %s", got)
	}
}

func recorder(requests chan<- string) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		requests <- r.URL.Path + " " + string(journaltest.Must(io.ReadAll(r.Body)))
	}
}
