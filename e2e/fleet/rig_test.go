//go:build linux

// Package fleet tests fleets from end to end: real NATS servers, and workers
// that are processes with homes of their own.
package fleet

import (
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"pawl/internal/event"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func TestMain(m *testing.M) { kit.Main(m) }

// A rig is a submitter's world, with a fleet.
type rig struct {
	*kit.World
	servers []*server.Server
	url     string
	js      jetstream.JetStream
	// keys is the environment that has a model. The submitter's has none.
	keys []string
}

func bare(tb testing.TB) *rig {
	tb.Helper()
	r := &rig{World: kit.New(tb)}
	r.keys = slices.Clone(r.Env)
	r.Env = slices.DeleteFunc(r.Env, func(entry string) bool { return strings.HasPrefix(entry, "OPENAI_") })
	return r
}

// newRig has one server.
func newRig(tb testing.TB) *rig {
	tb.Helper()
	r := bare(tb)
	r.serve(&server.Options{})
	return r
}

// serve starts a server with the durability that the manual asks for.
func (r *rig) serve(o *server.Options) {
	r.Helper()
	o.Host, o.Port, o.NoSigs, o.NoLog = "127.0.0.1", server.RANDOM_PORT, true, true
	o.JetStream, o.SyncAlways, o.StoreDir = true, true, filepath.Join(r.Root, fmt.Sprint("nats", len(r.servers)))
	s, err := server.NewServer(o)
	r.Must(err)
	s.Start()
	r.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	r.Until("the server listens", func() bool { return s.Addr() != nil })
	r.servers, r.url = append(r.servers, s), strings.TrimPrefix(r.url+","+s.ClientURL(), ",")
}

// newCluster has three servers.
func newCluster(tb testing.TB) *rig {
	tb.Helper()
	r := bare(tb)
	var listeners []net.Listener
	var routes []*url.URL
	for range 3 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		r.Must(err)
		listeners, routes = append(listeners, listener), append(routes, &url.URL{Scheme: "nats", Host: listener.Addr().String()})
	}
	for i, listener := range listeners {
		r.Must(listener.Close())
		cluster := server.ClusterOpts{Name: "fleet", Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port}
		r.serve(&server.Options{ServerName: fmt.Sprint("n", i), Cluster: cluster, Routes: routes})
	}
	r.Until("the cluster has formed", func() bool {
		return slices.ContainsFunc(r.servers, func(s *server.Server) bool { return len(s.JetStreamClusterPeers()) == 3 })
	})
	return r
}

func (r *rig) jetStream() jetstream.JetStream {
	r.Helper()
	if r.js != nil {
		return r.js
	}
	conn, err := nats.Connect(r.url, nats.ReconnectWait(50*time.Millisecond))
	r.Must(err)
	r.Cleanup(conn.Close)
	r.js, err = jetstream.New(conn, jetstream.WithDefaultTimeout(2*time.Second))
	r.Must(err)
	return r.js
}

func (r *rig) stream(name string) (stream jetstream.Stream) {
	r.Helper()
	js := r.jetStream()
	r.Until(name+" answers", func() bool {
		stream, _ = js.Stream(r.Context(), name)
		return stream != nil
	})
	return stream
}

// stored returns every message of a stream.
func (r *rig) stored(name string) (messages []*jetstream.RawStreamMsg) {
	r.Helper()
	stream := r.stream(name)
	for seq := uint64(1); seq <= stream.CachedInfo().State.LastSeq; seq++ {
		if m, err := stream.GetMsg(r.Context(), seq); err == nil {
			messages = append(messages, m)
		}
	}
	return messages
}

// machine returns the world of another user, who has the same folder to work in.
func (r *rig) machine(name string, env []string) *kit.World {
	r.Helper()
	other := *r.World
	other.Home = filepath.Join(r.Root, "home-"+name)
	other.Env = append(slices.Clone(env), "HOME="+other.Home)
	r.Must(os.MkdirAll(other.Home, 0o755))
	return &other
}

// A worker is a pawl worker, and what it has logged.
type worker struct {
	*kit.World
	name string
	cmd  *exec.Cmd

	mu  sync.Mutex
	log strings.Builder
}

func (r *rig) worker(name string, flags ...string) *worker {
	r.Helper()
	w := &worker{World: r.machine(name, r.keys), name: name}
	w.cmd = w.Command(append([]string{"worker", "--json", "--fleet", r.url, "--name", name}, flags...)...)
	w.cmd.Dir, w.cmd.Stdout, w.cmd.Stderr = w.Home, w, w
	r.Must(w.cmd.Start())
	r.Cleanup(func() {
		if w.end(syscall.SIGKILL); r.Failed() {
			r.Logf("the worker %s:\n%s", name, w.said())
		}
	})
	r.Until(name+" is ready", func() bool { return w.said() != "" })
	if !strings.Contains(w.said(), "ready") {
		r.Fatal(w.said())
	}
	return w
}

func (w *worker) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(p)
}

func (w *worker) said() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.String()
}

func (w *worker) await(words string) {
	w.Helper()
	w.Until("a worker says "+words, func() bool { return strings.Contains(w.said(), words) })
}

func (w *worker) signal(s syscall.Signal) { _ = w.cmd.Process.Signal(s) }

// end sends a signal, and returns the exit code.
func (w *worker) end(s syscall.Signal) int {
	w.signal(s)
	_ = w.cmd.Wait() // The exit code says it.
	return w.cmd.ProcessState.ExitCode()
}

// submit starts a delivery on the fleet.
func (r *rig) submit(flags ...string) *kit.Process {
	r.Helper()
	return r.StartRun(kit.Brief, append(flags, "--fleet", r.url)...)
}

// detach queues a delivery, and returns its ID.
func (r *rig) detach(flags ...string) string {
	r.Helper()
	return kit.Rows[struct{ Run string }](r.submit(append(flags, "--detach")...).Finish().Exits(0))[0].Run
}

// events returns those of a run on one topic, as a world has them.
func events(w *kit.World, run string, topic event.Topic) []event.Event {
	w.Helper()
	return slices.DeleteFunc(kit.Rows[event.Event](w.Pawl("log", "--json", run).Exits(0)), func(e event.Event) bool { return e.Topic != topic })
}

// A stop holds up the first model turn that reaches it.
type stop struct {
	reached, opened chan struct{}
	once            sync.Mutex
	open            func()
}

func (r *rig) stopAt(move script.Move) (*stop, script.Move) {
	s := &stop{reached: make(chan struct{}), opened: make(chan struct{})}
	s.open = sync.OnceFunc(func() { close(s.opened) })
	r.Cleanup(s.open)
	move.Before = func() {
		if s.once.TryLock() {
			close(s.reached)
			<-s.opened
		}
	}
	return s, move
}

func (r *rig) reach(s *stop) {
	r.Helper()
	select {
	case <-s.reached:
	case <-time.After(time.Minute):
		r.Fatal("the model was never asked for that turn")
	}
}

// tasks writes a batch file.
func (r *rig) tasks(lines ...string) string {
	return r.Put(filepath.Join(r.Outside, "tasks.txt"), strings.Join(lines, "\n")+"\n")
}

func decode[T any](w *kit.World, data []byte) (value T) {
	w.Helper()
	w.Must(json.Unmarshal(data, &value))
	return value
}
