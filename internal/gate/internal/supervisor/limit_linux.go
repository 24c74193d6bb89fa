package supervisor

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// The limits are kept by looking. An ordinary user cannot count on a cgroup,
// RLIMIT_NPROC does not bind root, and RLIMIT_AS breaks every runtime that
// reserves more than it uses.
const patrolInterval = 50 * time.Millisecond

// schedulePatrol arranges a look at the limits. The caller holds mu.
func (b *brood) schedulePatrol(after time.Duration) {
	if spec := &b.setup.Spec; !b.patrols && b.occupied && (spec.MaxProcesses > 0 || spec.MaxMemory > 0) {
		b.patrols = true
		time.AfterFunc(after, b.patrol)
	}
}

func (b *brood) patrol() {
	began := time.Now()
	spec := &b.setup.Spec
	if limit := spec.MaxProcesses; limit > 0 && b.crowded(limit) {
		b.cull(func(int) int64 { return 1 }, int64(limit), fmt.Sprintf("the cage went over its limit of %d processes", limit))
	}
	if limit := spec.MaxMemory; limit > 0 {
		// The cheap measure counts a shared page for each process that has it.
		pids := family(os.Getpid())[1:]
		if total(pids, residentMemory) > limit && total(pids, ownMemory) > limit {
			b.cull(ownMemory, limit, fmt.Sprintf("the cage went over its limit of %d MiB of memory", limit>>20))
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.patrols = false
	// A busy cage is looked at less often, to keep the cost to a few percent.
	b.schedulePatrol(min(max(patrolInterval, 30*time.Since(began)), 5*patrolInterval))
}

// crowded reports whether the cage holds more than limit processes. It has to
// be quick, since a fork bomb leaves it little of the processor.
func (b *brood) crowded(limit int) bool {
	count := 0
	if b.setup.Way != Subreaper {
		entries, _ := names("/proc")
		for _, name := range entries {
			if name != "1" && name[0] <= '9' {
				count++
			}
		}
		return count > limit
	}
	for pids := []int{os.Getpid()}; count < len(pids); count++ {
		if pids = slices.AppendSeq(pids, children(pids[count])); len(pids)-1 > limit {
			return true
		}
	}
	return false
}

// cull kills the command that uses the most, if together they use over limit.
func (b *brood) cull(measure func(pid int) int64, limit int64, reason string) {
	var culprit uint32
	over := false
	b.mu.Lock()
	b.frozen(func() {
		use, sum := map[uint32]int64{}, int64(0)
		for root := range b.roots(Everything) {
			n := total(family(root), measure)
			use[b.commandOf(root)] += n
			sum += n
		}
		if over = sum > limit; !over {
			return
		}
		culprit = slices.MaxFunc(slices.Collect(maps.Keys(use)), func(x, y uint32) int { return int(use[x] - use[y]) })
		for _, reply := range b.mains {
			if reply.ID == culprit || culprit == stray {
				reply.Exit.Limit = reason
			}
		}
		b.signal(culprit, unix.SIGKILL)
	})
	b.mu.Unlock()
	if over {
		b.insist(culprit, unix.SIGKILL, unix.SIGKILL)
	}
}

func total(pids []int, measure func(pid int) int64) (sum int64) {
	for _, pid := range pids {
		sum += measure(pid)
	}
	return sum
}

func residentMemory(pid int) int64 {
	statm, _ := os.ReadFile(procPath(pid, "statm"))
	_, rest, _ := strings.Cut(string(statm), " ")
	resident, _, _ := strings.Cut(rest, " ")
	pages, _ := strconv.ParseInt(resident, 10, 64) // none if it has ended
	return pages * int64(os.Getpagesize())
}

// ownMemory is a process's share of the memory that no file backs.
func ownMemory(pid int) (bytes int64) {
	rollup, err := os.ReadFile(procPath(pid, "smaps_rollup"))
	if err != nil {
		return residentMemory(pid)
	}
	for _, name := range []string{"Pss_Anon", "Pss_Shmem", "SwapPss"} {
		kib, _ := strconv.ParseInt(field(rollup, name), 10, 64)
		bytes += kib << 10
	}
	return bytes
}
