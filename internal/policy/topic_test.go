package policy

import (
	"testing"

	"pawl/internal/event"
)

func TestPublishingNeedsAGrantButForPainTheOwnerAndNarration(t *testing.T) {
	grants := Grants{{Publish, "in/package/a/#"}, {Publish, "+/x"}, {Subscribe, "#"}}
	for topic, want := range map[event.Topic]bool{
		event.Pain: true, event.Owner: true, "obs/any": true, "in/package/a/b": true, "signal/x": true,
		"in/package/ab": false, "signal/pain/more": false, "in/human/owner/ask": false, "fact/x": false,
	} {
		if got := grants.MayPublish(topic); got != want {
			t.Errorf("%s: got %t", topic, got)
		}
	}
}

func TestRoleOf(t *testing.T) {
	for sender, want := range map[event.Sender]Role{"implementer/2": Implementer, "reviewer": Reviewer, "package/reviewer": "", "human": ""} {
		if got := RoleOf(sender); got != want {
			t.Errorf("%s: got %q", sender, got)
		}
	}
}
