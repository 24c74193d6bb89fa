package journal

import (
	"strings"

	"pawl/internal/event"
)

// lanes hold the events that are looked for across runs. Each has an index, and
// rings the mail bell; the steps of a run pay for neither. A new lane needs a
// migration that moves its older events into it.
var lanes = [...]string{string(event.In), string(event.Signal), "fact/grant", "fact/ask", "fact/schedule", "fact/lease", "fact/note", "fact/hook"}

// laneOf returns the lane of a topic, which is empty for the steps of a run.
func laneOf(topic event.Topic) string {
	for _, lane := range lanes {
		if rest, ok := strings.CutPrefix(string(topic), lane); ok && (rest == "" || rest[0] == '/') {
			return lane
		}
	}
	return ""
}

// lane returns the one lane that holds all that q selects, if there is one.
func (q Query) lane() (lane string) {
	for i, filter := range q.Topics {
		next := laneOf(filter.Prefix())
		if i > 0 && next != lane {
			return ""
		}
		lane = next
	}
	return lane
}
