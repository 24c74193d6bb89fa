package event

import (
	"slices"
	"strings"
)

// A Plane is the first segment of a topic, and its delivery contract.
type Plane string

// The planes.
const (
	In     Plane = "in"     // mail: durable, delivered at least once
	Obs    Plane = "obs"    // narration: best effort, never a trigger
	Signal Plane = "signal" // urgency: durable, ahead of all mail
	Facts  Plane = "fact"   // what the runtime did and saw
)

// Plane returns the plane that t belongs to.
func (t Topic) Plane() Plane {
	first, _, _ := strings.Cut(string(t), "/")
	return Plane(first)
}

// A Filter selects topics as in MQTT: "+" stands for one segment, and a final
// "#" for any number of them, including none.
type Filter string

// Match reports whether f selects topic.
func (f Filter) Match(topic Topic) bool {
	filter, rest, more := string(f), string(topic), true
	for {
		want, after, wantMore := strings.Cut(filter, "/")
		if want == "#" {
			return true
		}
		if !more {
			return false
		}
		var got string
		if got, rest, more = strings.Cut(rest, "/"); want != "+" && want != got {
			return false
		}
		if !wantMore {
			return !more
		}
		filter = after
	}
}

// Filters returns filters for exactly the topics that r knows.
func (r Reader) Filters() []Filter {
	filters := make([]Filter, 0, len(r))
	for topic := range r {
		filters = append(filters, Filter(topic))
	}
	slices.Sort(filters)
	return filters
}

// Prefix returns the segments of f that come before its first wildcard.
func (f Filter) Prefix() Topic {
	if i := strings.IndexAny(string(f), "+#"); i >= 0 {
		f = f[:i]
	}
	return Topic(strings.TrimSuffix(string(f), "/"))
}

// In reports whether any of filters selects t.
func (t Topic) In(filters []Filter) bool {
	return slices.ContainsFunc(filters, func(f Filter) bool { return f.Match(t) })
}
