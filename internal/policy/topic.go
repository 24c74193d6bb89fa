package policy

import "pawl/internal/event"

// Filters returns the filters of the Publish or Subscribe grants.
func (gs Grants) Filters(kind GrantKind) []event.Filter {
	var filters []event.Filter
	for _, value := range gs.Values(kind) {
		filters = append(filters, event.Filter(value))
	}
	return filters
}

// MayPublish reports whether the holder of gs may publish on topic. Anyone may
// narrate, raise pain or write to the owner, and nobody may state a fact.
func (gs Grants) MayPublish(topic event.Topic) bool {
	switch topic.Plane() {
	case event.Obs:
		return true
	case event.In, event.Signal:
		return topic == event.Pain || topic == event.Owner || topic.In(gs.Filters(Publish))
	default:
		return false
	}
}
