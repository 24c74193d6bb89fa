package service_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"pawl/internal/brief"
	"pawl/internal/browser"
	"pawl/internal/gate"
	"pawl/internal/journal/journaltest"
	"pawl/internal/policy"
	"pawl/internal/service"
	"pawl/internal/testkit"
)

// TestMain makes the test's own program a web server, for cages to start.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "serve" {
		os.Exit(m.Run())
	}
	fmt.Println("serving as", os.Getpid())
	asked := 0
	http.Handle("/", http.FileServer(http.Dir(".")))
	http.HandleFunc("/up", func(w http.ResponseWriter, _ *http.Request) {
		if asked++; asked < 3 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	panic(http.ListenAndServe(os.Args[2], nil))
}

func newBench(t *testing.T, backend string, files map[string]string) testkit.Bench {
	return testkit.NewBench(t, files, func(a *gate.Authority) {
		a.Backend, a.Grants = backend, policy.Grants{{Kind: policy.Read, Value: journaltest.Must(os.Executable())}}
	})
}

func app() (s brief.Service, address string) {
	listener := journaltest.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	address = fmt.Sprint("localhost:", listener.Addr().(*net.TCPAddr).Port)
	return brief.Service{Name: "app", Start: journaltest.Must(os.Executable()) + " serve " + address, Ready: "http://" + address + "/up"}, address
}

func run(t *testing.T, cage *gate.Cage, script string) string {
	var output bytes.Buffer
	journaltest.Must(cage.Run(t.Context(), gate.Command{Argv: gate.Bash(script), Stdout: &output}))
	return strings.Join(strings.Fields(output.String()), " ")
}

func TestServicesStartInOrderAndAreTornDown(t *testing.T) {
	for _, backend := range []string{"namespaces", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			bench := newBench(t, backend, map[string]string{"index.html": "from the source"})
			cage := bench.Cage(t)
			web, address := app()
			web.Start, web.Teardown = "test -e db && exec "+web.Start, "echo app >>order; echo oops; exit 3"
			daemon := brief.Service{Name: "db", Start: "(touch db; sleep 1000) &", Ready: "test -e db", Teardown: "echo db >>order"}
			group := journaltest.Must(service.Start(t.Context(), cage, service.Plan{Services: []brief.Service{daemon, web}, Source: bench.Baseline.Source}))
			page := run(t, cage, `exec 3<>/dev/tcp/`+strings.Replace(address, ":", "/", 1)+`; printf 'GET / HTTP/1.0\r\n\r\n' >&3; tail -1 <&3`)
			processes := journaltest.Must(group.Stop(t.Context()))
			if group.Failure() != "" || page != "from the source" || len(processes) != 2 {
				t.Fatalf("%q; the page is %q; the processes are %v", group.Failure(), page, processes)
			}
			p := processes[1]
			for _, want := range []string{fmt.Sprint("serving as ", p.PID, "\n"), "[not ready] status 503", "oops"} {
				if !bytes.Contains(p.Output, []byte(want)) {
					t.Errorf("the output lacks %q:\n%s", want, p.Output)
				}
			}
			if p.Source != bench.Baseline.Source || p.Ready == 0 || !strings.HasSuffix(p.String(), "its teardown exited 3") {
				t.Errorf("the identity is %v", p)
			}
			if live, _ := cage.Survivors(); live || run(t, cage, "cat order") != "app db" {
				t.Errorf("alive: %v; torn down: %s", live, run(t, cage, "cat order"))
			}
		})
	}
}

func TestAServiceThatDoesNotComeUp(t *testing.T) {
	for want, s := range map[string]brief.Service{
		"exited 7 before it was ready":       {Start: "echo why; exit 7", Ready: "http://localhost:1/"},
		"was not ready within 1s":            {Start: "sleep 1000", Ready: "echo why; false"},
		"seemed ready before it was started": {Start: "sleep 1000", Ready: "true"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			cage := newBench(t, "namespaces", nil).Cage(t)
			s.Name = "app"
			group := journaltest.Must(service.Start(t.Context(), cage, service.Plan{Services: []brief.Service{s, {Name: "next"}}, Patience: time.Second}))
			failure, processes := group.Failure(), journaltest.Must(group.Stop(t.Context()))
			if !strings.HasPrefix(failure, "the service app "+want) || len(processes) != 1 || s.Ready != "true" && bytes.Count(processes[0].Output, []byte("why")) != 1 {
				t.Errorf("got %q and %v, with\n%s", failure, processes, processes[0].Output)
			}
			if live, _ := cage.Survivors(); live {
				t.Error("it lives on")
			}
		})
	}
}

func TestAServiceThatDiesInUse(t *testing.T) {
	cage := newBench(t, "", nil).Cage(t)
	group := journaltest.Must(service.Start(t.Context(), cage, service.Plan{Services: []brief.Service{
		{Name: "app", Start: "mkfifo in; read <in; exit 9", Ready: "test -p in"},
	}}))
	run(t, cage, "echo >in")
	for deadline := time.Now().Add(time.Minute); group.Failure() == "" && time.Now().Before(deadline); {
		run(t, cage, ":")
	}
	if journaltest.Must(group.Stop(t.Context())); group.Failure() != "the service app exited 9 while in use" {
		t.Errorf("got %q", group.Failure())
	}
}

func TestExclusiveResourcesAreTakenInTurn(t *testing.T) {
	web, _ := app()
	for backend, s := range map[string]brief.Service{
		"namespaces": {Start: "touch up; sleep 1000", Ready: "test -e up", Exclusive: "emulator"},
		"landlock":   web, // Its port is the host's.
	} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			bench, plan := newBench(t, backend, nil), service.Plan{Services: []brief.Service{s}}
			first, cage := journaltest.Must(service.Start(t.Context(), bench.Cage(t), plan)), bench.Cage(t)
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if _, err := service.Start(ctx, cage, plan); !errors.Is(err, context.DeadlineExceeded) {
				t.Fatalf("while the first has its turn, the second gets %v", err)
			}
			journaltest.Must(first.Stop(t.Context()))
			second := journaltest.Must(service.Start(t.Context(), cage, plan))
			if journaltest.Must(second.Stop(t.Context())); first.Failure()+second.Failure() != "" {
				t.Errorf("they failed: %q, %q", first.Failure(), second.Failure())
			}
		})
	}
}

func TestABrowserUsesAServiceInTheSameCage(t *testing.T) {
	testkit.Need(t, "chromium")
	t.Parallel()
	cage := newBench(t, "", map[string]string{
		"index.html": `<p></p><script>fetch('total').then(r => r.text()).then(t => document.querySelector('p').innerText = t)</script>`, "total": "3.00",
	}).Cage(t)
	web, address := app()
	group := journaltest.Must(service.Start(t.Context(), cage, service.Plan{Services: []brief.Service{web}}))
	report := journaltest.Must(browser.Check(t.Context(), cage, brief.Check{URL: "http://" + address, Browse: []brief.Step{{Do: brief.See, Target: "p", Value: "3.00"}}}))
	if journaltest.Must(group.Stop(t.Context())); report.Failure+group.Failure() != "" || len(report.Network) > 0 {
		t.Errorf("%s\n%s", group.Failure(), report.Log)
	}
}
