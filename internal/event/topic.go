package event

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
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

// ParseTopic returns a topic that can be published on, or a *UsageError.
func ParseTopic(text string) (Topic, error) {
	if err := checkSegments("topic", text); err != nil {
		return "", err
	}
	switch plane := Topic(text).Plane(); {
	case strings.ContainsAny(text, "+#"):
		return "", Usagef("the topic %q has a wildcard; only a filter can", text)
	case plane != In && plane != Obs && plane != Signal || text == string(plane):
		return "", Usagef("the topic %q is on no plane; start it with in/, obs/ or signal/", text)
	}
	return Topic(text), nil
}

// ParseFilter returns a filter that can match something, or a *UsageError.
func ParseFilter(text string) (Filter, error) {
	if err := checkSegments("filter", text); err != nil {
		return "", err
	}
	segments := strings.Split(text, "/")
	for i, segment := range segments {
		if strings.ContainsAny(segment, "+#") && segment != "+" && (segment != "#" || i != len(segments)-1) {
			return "", Usagef("the filter %q misplaces a wildcard; + is a whole segment, and # is the whole last one", text)
		}
	}
	switch Plane(segments[0]) {
	case In, Obs, Signal, Facts, "+":
		if len(segments) > 1 {
			return Filter(text), nil
		}
	case "#":
		return Filter(text), nil
	}
	return "", Usagef("the filter %q is on no plane; start it with in/, obs/, signal/, fact/ or +/, or use #", text)
}

func checkSegments(noun, text string) error {
	switch {
	case len(text) > MaxTopic:
		return Usagef("a %s is at most %d bytes", noun, MaxTopic)
	case strings.Contains("/"+text+"/", "//"):
		return Usagef("the %s %q has an empty segment; write it like %s", noun, text, Owner)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }):
		return Usagef("the %s %q holds a space or an unprintable character", noun, text)
	}
	return nil
}
