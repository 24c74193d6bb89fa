package config

import (
	"fmt"
	"reflect"

	"pawl/internal/policy"
	"pawl/internal/tomlfile"
)

// maxNumber is above any real count or price, and keeps the product of two
// from overflowing.
const maxNumber = 1_000_000_000

// limits is the [limits] table. It points into a policy.Limits, so a file
// changes only what it names. A project can lower a limit tagged cap, and not
// raise it. The tag zero says what zero means, where it is allowed.
type limits struct {
	StintSteps        *int      `toml:"stint_steps"`
	StintTime         *duration `toml:"stint_time"`
	Stints            *int      `toml:"stints"`
	MaxSteps          *int      `toml:"max_steps" zero:"none"`
	Stall             *duration `toml:"stall"`
	Failures          *int      `toml:"failures"`
	CommandTimeout    *duration `toml:"command_timeout"`
	MaxCommandTimeout *duration `toml:"max_command_timeout"`
	CheckTimeout      *duration `toml:"check_timeout"`
	MaxCost           *float64  `toml:"max_cost" cap:"true" zero:"none"`
	Jobs              *int      `toml:"jobs" cap:"true"`
	Processes         *int      `toml:"processes" cap:"true"`
	Memory            *size     `toml:"memory" cap:"true" zero:"3/4 of the machine's"`
	Spill             *size     `toml:"spill" cap:"true"`
	SpillTotal        *size     `toml:"spill_total" cap:"true"`
	SnapshotFile      *size     `toml:"snapshot_file" cap:"true"`
	SnapshotTotal     *size     `toml:"snapshot_total" cap:"true"`
	Runs              *int      `toml:"runs" cap:"true"`
}

func bind(l *policy.Limits) limits {
	return limits{
		&l.StintSteps, (*duration)(&l.StintTime), &l.Stints, &l.MaxSteps, (*duration)(&l.Stall), &l.Failures,
		(*duration)(&l.CommandTimeout), (*duration)(&l.MaxCommandTimeout), (*duration)(&l.CheckTimeout),
		&l.MaxCost, &l.Jobs, &l.Processes, (*size)(&l.Memory), (*size)(&l.Spill), (*size)(&l.SpillTotal),
		(*size)(&l.SnapshotFile), (*size)(&l.SnapshotTotal), &l.Runs,
	}
}

// A limit is one field of limits.
type limit struct {
	key   tomlfile.Key
	value reflect.Value
	isCap bool
	zero  string
}

func (t limits) list() []limit {
	var list []limit
	for field, pointer := range reflect.ValueOf(t).Fields() {
		key := tomlfile.Key("limits").Field(field.Tag.Get("toml"))
		list = append(list, limit{key, pointer.Elem(), field.Tag.Get("cap") != "", field.Tag.Get("zero")})
	}
	return list
}

func (m limit) amount() float64 { return m.value.Convert(reflect.TypeFor[float64]()).Float() }

// unlimited reports whether m bounds nothing.
func (m limit) unlimited() bool { return m.amount() == 0 && m.zero == "none" }

func (m limit) String() string {
	if m.amount() == 0 && m.zero != "" {
		return m.zero
	}
	return fmt.Sprint(m.value)
}

func (l *layer) limits(table limits) {
	for _, m := range table.list() {
		// Durations and sizes have checked themselves.
		if !l.sets(m.key, m.String()) || m.value.Kind() == reflect.Int64 {
			continue
		}
		if m.zero == "" {
			l.within(m.key, m.amount(), 1)
		} else {
			l.within(m.key, m.amount(), 0)
		}
	}
	if usual, longest := *table.CommandTimeout, *table.MaxCommandTimeout; usual > longest {
		key := tomlfile.Key("limits.command_timeout")
		if !l.file.Has(key) {
			key = "limits.max_command_timeout"
		}
		l.Addf(key, "command_timeout (%s) cannot be longer than max_command_timeout (%s); set both", usual, longest)
	}
}

// capped refuses each cap that the file raises above the user's.
func (l *layer) capped(table, users limits) {
	caps := users.list()
	for i, m := range table.list() {
		switch user := caps[i]; {
		case !m.isCap || !l.file.Has(m.key) || user.unlimited():
		case user.amount() == 0:
			l.Addf(m.key, "a project can only lower this, and the default (%s) is not known in advance; set it in your own config.toml first", user)
		case m.unlimited() || m.amount() > user.amount():
			l.Addf(m.key, "a project cannot raise this from %s to %s; lower it here, or raise it in your own config.toml", user, m)
		}
	}
}

func (l *layer) within(key tomlfile.Key, n, least float64) {
	if inRange := n >= least && n <= maxNumber; !inRange { // NaN is in no range.
		l.Addf(key, "must be from %s to %d", decimal(least), maxNumber)
	}
}
