package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"pawl/internal/brief"
	"pawl/internal/gate"
)

const (
	// identified notes its process ID in the file $0, and becomes the command $1.
	identified = `echo $$ >"$0" && exec bash -o pipefail -c "$1"`
	// poll runs its arguments until they succeed, once the file $0 is written. It
	// repeats no complaint.
	poll = `until [ -s "$0" ] && said=$("$@" 2>&1); do
	[ "$said" = "$last" ] || printf '[not ready] %s\n' "$said"
	last=$said; sleep 0.05
done`
	// request succeeds if host $0 answers on port $1 for the path $2 with a status below 500.
	request = `exec 3<>"/dev/tcp/$0/$1" || exit
printf 'GET %s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n' "$2" "$3" >&3
read -rt 30 _ status _ <&3; echo "status ${status:-unknown}"
timeout 1 cat <&3 >/dev/null; [[ $status = [1-4]??* ]]`

	// firstLook bounds the probe that is made before a service starts.
	firstLook = 5 * time.Second
)

// A member is one service of a group.
type member struct {
	Process
	cage    *gate.Cage
	service brief.Service
	output  *gate.Output
	job     *gate.Job // nil unless it has started, and not been stopped
}

func port(page *url.URL) string { return cmp.Or(page.Port(), "80") }

// probe returns the command that succeeds when the service is ready.
func (m *member) probe() []string {
	if page := m.service.ReadyURL(); page != nil {
		return append(gate.Bash(request), page.Hostname(), port(page), page.RequestURI(), page.Host)
	}
	return gate.Pipefail(m.service.Ready)
}

func (m *member) start(ctx context.Context, patience time.Duration) error {
	exit, err := m.cage.Run(ctx, gate.Command{Argv: m.probe(), Timeout: firstLook})
	if err != nil {
		return err
	}
	if !exit.Failed() {
		m.Failure = "seemed ready before it was started, so something else answers, or its ready command cannot fail"
		return nil
	}
	_, temp := m.cage.Temp()
	note := path.Join(temp, "service-"+rand.Text())
	m.Started = time.Now().UTC()
	if m.job, err = m.cage.Start(gate.Command{Argv: append(gate.Bash(identified), note, m.service.Start), Stdout: m.output}); err != nil {
		return err
	}
	probing, cancel := context.WithCancel(ctx)
	defer cancel()
	go func(job *gate.Job) {
		select {
		case <-job.Done():
			if job.Exit().Failed() { // One that exits 0 may have left a daemon.
				cancel()
			}
		case <-probing.Done():
		}
	}(m.job)
	exit, err = m.cage.Run(probing, gate.Command{Argv: slices.Concat(gate.Bash(poll), []string{note}, m.probe()), Stdout: m.output, Timeout: patience})
	pid, _ := m.cage.Read(note, 32) // The service may have removed it.
	m.PID, _ = strconv.Atoi(strings.TrimSpace(string(pid)))
	switch {
	case ctx.Err() != nil, err != nil && probing.Err() == nil:
		return cmp.Or(ctx.Err(), err)
	case probing.Err() != nil:
		m.Failure = m.job.Exit().Ending() + " before it was ready"
	case exit.Failed():
		m.Failure = fmt.Sprint("was not ready within ", patience)
	default:
		m.Ready = time.Since(m.Started)
	}
	return nil
}

// examine notes whether the service has failed by itself.
func (m *member) examine() {
	if m.job == nil || m.Failure != "" {
		return
	}
	select {
	case <-m.job.Done():
		if exit := m.job.Exit(); exit.Failed() {
			m.Failure = exit.Ending() + " while in use"
		}
	default:
	}
}

func (m *member) stop(ctx context.Context) (err error) {
	if m.job == nil {
		return nil
	}
	if m.service.Teardown != "" {
		var exit gate.Exit
		if exit, err = m.cage.Run(ctx, gate.Command{Argv: gate.Pipefail(m.service.Teardown), Stdout: m.output, Timeout: teardownTimeout}); exit.Failed() {
			m.Teardown = "its teardown " + exit.Ending()
		}
	}
	m.job.Stop("its check is over")
	m.Exit, m.Output, m.job = m.job.Exit(), m.output.Take(), nil
	return err
}
