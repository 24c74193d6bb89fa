package policy

import "time"

// Limits bound a run. Their JSON form is a stored format. Sizes are in bytes.
type Limits struct {
	// A role works in stints of StintSteps steps or StintTime, whichever ends
	// first, and gets up to Stints of them while it makes progress.
	StintSteps int           `json:"stint_steps"`
	StintTime  time.Duration `json:"stint_time"`
	Stints     int           `json:"stints"`
	// MaxSteps, unless it is zero, replaces every other step and stint limit.
	MaxSteps int `json:"max_steps"`
	// Stall is how long a model may stay silent.
	Stall time.Duration `json:"stall"`
	// Failures is how many failed actions in a row start diagnostic recovery.
	Failures int `json:"failures"`

	// CommandTimeout is the time of a command that names none, and
	// MaxCommandTimeout the longest that one may name.
	CommandTimeout    time.Duration `json:"command_timeout"`
	MaxCommandTimeout time.Duration `json:"max_command_timeout"`
	CheckTimeout      time.Duration `json:"check_timeout"`

	// MaxCost is in USD, over all roles. Zero means no limit.
	MaxCost float64 `json:"max_cost"`

	// Jobs counts the background jobs of one role.
	Jobs int `json:"jobs"`
	// Processes and Memory bound one cage. A Memory of zero stands for three
	// quarters of the machine's.
	Processes int   `json:"processes"`
	Memory    int64 `json:"memory"`
	// Spill is how much output is kept of one command, SpillTotal of one run.
	Spill      int64 `json:"spill"`
	SpillTotal int64 `json:"spill_total"`
	// SnapshotFile is the largest file that a snapshot holds, and
	// SnapshotTotal the most that it holds in all.
	SnapshotFile  int64 `json:"snapshot_file"`
	SnapshotTotal int64 `json:"snapshot_total"`
	// Runs counts the runs at work on the machine at once.
	Runs int `json:"runs"`
}

// DefaultLimits returns the limits that hold where no setting names others.
func DefaultLimits() Limits {
	return Limits{
		StintSteps:        30,
		StintTime:         15 * time.Minute,
		Stints:            10,
		Stall:             90 * time.Second,
		Failures:          3,
		CommandTimeout:    2 * time.Minute,
		MaxCommandTimeout: 30 * time.Minute,
		CheckTimeout:      30 * time.Minute,
		Jobs:              8,
		Processes:         2048,
		Spill:             16 << 20,
		SpillTotal:        512 << 20,
		SnapshotFile:      64 << 20,
		SnapshotTotal:     2 << 30,
		Runs:              8,
	}
}
