package main

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"pawl/internal/check"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
	"pawl/internal/text"
)

const (
	checkCommand = "bash test.sh"
	passed       = `"verdict":"pass"`
	// The commands of steps. The number keeps each from repeating the last.
	looks  = "echo step %d"
	writes = "echo step %d | tee scratch.txt"
	// stretch is how many steps are compared.
	stretch = 50
)

var roles = []string{"--role", "implementer=openai-chat/implementer", "--role", "reviewer=openai-chat/reviewer", "--role", "fixer=openai-chat/fixer", "--role", "planner=openai-chat/planner"}

func (r *rig) small() error {
	if err := r.plant("small tree", 20, 10); err != nil {
		return err
	}
	if err := r.time(timing{"version", "pawl", []string{"version"}}); err != nil {
		return err
	}
	if err := r.inTree(); err != nil {
		return err
	}
	if _, err := r.deliver(kit.Fix()); err != nil {
		return err
	}
	return r.time(readers("price.sh")...)
}

func (r *rig) largeTrees() error {
	for _, files := range r.files {
		if err := r.plant(text.Count(files, "file"), files, 10); err != nil {
			return err
		}
		if err := r.inTree(); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) nodeModules() error {
	if err := r.plant("node_modules of "+text.Count(r.ignored, "file"), 20, 10); err != nil {
		return err
	}
	for i := range r.ignored {
		if err := put(filepath.Join(r.repo, sourcePath("node_modules", i)), source(i, 0, 10)); err != nil {
			return err
		}
	}
	return r.inTree()
}

func (r *rig) realTrees() error {
	for _, dir := range r.repos {
		if err := r.transplant(dir); err != nil {
			return err
		}
		if err := r.inTree(); err != nil {
			return err
		}
	}
	return nil
}

// inTree measures all that depends on the size of the present tree.
func (r *rig) inTree() error {
	first, err := r.deliver(kit.Fix())
	if err != nil {
		return err
	}
	r.row(r.input, "delivery, never seen before", "", first)
	for _, measure := range []func() error{r.deliveries, r.starts, r.stepKinds} {
		if err := measure(); err != nil {
			return err
		}
	}
	return r.time(timing{"cage", "caged", []string{"cage", "--", "echo", "caged"}})
}

// deliver runs a delivery whose implementer makes moves, and which must pass.
func (r *rig) deliver(moves ...script.Move) (sample, error) {
	if err := r.relapse(); err != nil {
		return sample{}, err
	}
	r.model.play("implementer", append(slices.Clip(moves), kit.HandOff())...)
	return r.once(timing{"run", passed, slices.Concat([]string{"run", "--json", "--brief", r.brief(), "--max-steps", strconv.Itoa(len(moves) + 1000), kit.Task}, roles)})
}

// deliveries times a delivery, its undoing, and the verification of a like change.
func (r *rig) deliveries() error {
	var delivered, undone, verified []sample
	var checks int
	for range r.repeats {
		delivery, err := r.deliver(kit.Fix())
		if err != nil {
			return err
		}
		_, log, err := r.call(0, "log", "--json")
		if err != nil {
			return err
		}
		checks = bytes.Count(log, []byte(`"topic":"`+check.Receipt{}.Topic()+`"`)) - bytes.Count(log, []byte(`"recalled":true`))
		undo, err := r.once(timing{"undo", "price.sh", []string{"undo"}})
		if err != nil {
			return err
		}
		if err := put(filepath.Join(r.repo, "price.sh"), fmt.Sprintf("%s# by hand, %d\n", kit.Fixed, r.edits)); err != nil {
			return err
		}
		verify, err := r.once(timing{"verify", passed, []string{"verify", "--json", "--check", checkCommand}})
		if err != nil {
			return err
		}
		delivered, undone, verified = append(delivered, delivery), append(undone, undo), append(verified, verify)
	}
	bare, err := r.bare(checkCommand)
	if err != nil {
		return err
	}
	for i := range delivered {
		delivered[i].Took -= time.Duration(checks) * bare
	}
	r.row(r.input, "delivery, beyond its checks", fmt.Sprintf("less %s of %s bare", text.Count(checks, "check run"), milliseconds(bare)), delivered...)
	r.row(r.input, "verify", "", verified...)
	r.row(r.input, "undo", "", undone...)
	return nil
}

func numbered(command string, steps int) (moves []script.Move) {
	for i := range steps {
		moves = append(moves, script.Bash(fmt.Sprintf(command, i)))
	}
	return moves
}

// role runs an agent that takes so many steps, and then answers.
func (r *rig) role(command string, steps int) (pace, error) {
	r.model.play("agent", append(numbered(command, steps), script.Say("Done."))...)
	whole, _, err := r.call(0, "exec", "--check", "true", "--model", "openai-chat/agent", "--max-steps", strconv.Itoa(steps+10), "Count")
	if err != nil {
		return pace{}, err
	}
	if results := r.model.Last("agent").Results; len(results) != steps || steps > 0 && !strings.Contains(results[steps-1], fmt.Sprint("step ", steps-1)) {
		return pace{}, fmt.Errorf("the agent's last request does not hold the output of %s", text.Count(steps, "step"))
	}
	return r.model.pace(whole, steps)
}

func (r *rig) starts() error {
	var size int64
	samples, err := r.repeat(func() (sample, error) {
		p, err := r.role(looks, 0)
		size = p.first
		return sample{Took: p.start, Peak: p.Peak}, err
	})
	if err == nil {
		r.row(r.input, "start to first request", fmt.Sprintf("of %d bytes", size), samples...)
	}
	return err
}

func (r *rig) stepKinds() error {
	for _, kind := range []struct{ what, command string }{{"step", looks}, {"step that writes a file", writes}} {
		p, err := r.role(kind.command, stretch)
		if err != nil {
			return err
		}
		bare, err := r.bare(fmt.Sprintf(kind.command, 0))
		if err != nil {
			return err
		}
		step := median(p.steps)
		r.row(r.input, kind.what, fmt.Sprintf("%.1f × a bare `bash -c`, %s", step.Seconds()/bare.Seconds(), milliseconds(bare)), sample{Took: step, Peak: p.Peak})
	}
	return nil
}

func (r *rig) longRoles() error {
	if err := r.plant("", 20, 10); err != nil {
		return err
	}
	for _, steps := range r.steps {
		p, err := r.role(looks, steps)
		if err != nil {
			return err
		}
		n := min(stretch, steps)
		first, last := median(slices.Clone(p.steps[:n])), median(p.steps[steps-n:])
		r.input = "role of " + text.Count(steps, "step")
		r.row(r.input, fmt.Sprint("step, last ", n), fmt.Sprintf("%.2f × the first %d, %s", last.Seconds()/first.Seconds(), n, milliseconds(first)), sample{Took: last, Peak: p.Peak})
		if err := r.time(timing{"log", fmt.Sprint("step ", steps-1), []string{"log"}}); err != nil {
			return err
		}
	}
	return nil
}

// readers are the commands that show the latest run, which has changed a file.
func readers(changed string) []timing {
	return []timing{
		{"show", "Done: ", []string{"show"}},
		{"log", "submit", []string{"log"}},
		{"diff", changed, []string{"diff"}},
		{"report", changed, []string{"report", "-o", "-"}},
	}
}

func (r *rig) largeDiff() error {
	const each = 250 // lines in a file, all of which go and come
	files := (r.lines + 2*each - 1) / (2 * each)
	if err := r.plant("diff of "+text.Count(files*2*each, "line"), files, each); err != nil {
		return err
	}
	delivery, err := r.deliver(script.Bash(`find src -type f -exec sed -i 's/scale/stretch/' {} +`), kit.Fix())
	if err != nil {
		return err
	}
	r.row(r.input, "delivery", "", delivery)
	if err := r.time(readers(sourcePath("src", files-1))...); err != nil {
		return err
	}
	// An undo of an undo puts the change back, and review needs it.
	var undone []sample
	for range 2 {
		undo, err := r.once(timing{"undo", sourcePath("src", files-1), []string{"undo"}})
		if err != nil {
			return err
		}
		undone = append(undone, undo)
	}
	r.row(r.input, "undo", "", undone...)
	return r.time(timing{"review", passed, slices.Concat([]string{"review", "--json", "--brief", r.brief(), kit.Task}, roles)})
}
