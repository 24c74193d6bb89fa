package tool

import (
	"context"
	"fmt"
	"strings"
	"time"

	"pawl/internal/gate"
	"pawl/internal/text"
)

// A job is a background command.
type job struct {
	*gate.Job
	command string
	output  *gate.Output
	began   time.Time
}

func (j *job) running() bool {
	select {
	case <-j.Done():
		return false
	default:
		return true
	}
}

func (k *Kit) start(command string, cmd gate.Command, output *gate.Output) (Result, error) {
	running := 0
	for _, j := range k.jobs {
		if j.running() {
			running++
		}
	}
	if running >= k.gate.Limits.Jobs {
		return Refusef("%s are running, which is the limit. Stop one with the job tool first.", text.Count(running, "job")), nil
	}
	started, err := k.desk.Start(cmd)
	if err != nil {
		return Result{}, err
	}
	k.jobs = append(k.jobs, &job{started, command, output, time.Now()})
	return Result{Text: fmt.Sprintf("Started job %d.", len(k.jobs))}, nil
}

type jobArgs struct {
	ID   int     `json:"id,omitempty"`
	Wait float64 `json:"wait,omitempty" jsonschema:"Seconds to wait for its end"`
	Stop bool    `json:"stop,omitempty"`
}

func (k *Kit) job(ctx context.Context, args jobArgs) (Result, error) {
	if args.ID == 0 {
		return Result{Text: k.listJobs()}, nil
	}
	if args.ID < 0 || args.ID > len(k.jobs) {
		return Refusef("There is no job %d; jobs do not outlive an interruption.\n%s", args.ID, k.listJobs()), nil
	}
	j := k.jobs[args.ID-1]
	return k.act(ctx, func() (Result, error) {
		if args.Stop && j.running() {
			j.Stop("you asked")
			<-j.Done()
		}
		if args.Wait > 0 {
			select {
			case <-j.Done():
			case <-ctx.Done():
			case <-time.After(k.timeout(bashArgs{Timeout: args.Wait})):
			}
		}
		if j.running() { // With its age, a patient wait is no repeated result.
			return Result{Text: k.shownOutput(j.output) + fmt.Sprintf("[still running after %v]", time.Since(j.began).Truncate(time.Second))}, ctx.Err()
		}
		return Result{Text: k.ending(j.output, j.Exit())}, ctx.Err()
	})
}

func (k *Kit) listJobs() string {
	if len(k.jobs) == 0 {
		return "No jobs."
	}
	var list strings.Builder
	for i, j := range k.jobs {
		state := "ended"
		if j.running() {
			state = "running"
		}
		fmt.Fprintf(&list, "%d\t%s\t%s\n", i+1, state, text.Line(j.command, 100))
	}
	return list.String()
}
