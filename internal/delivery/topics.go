package delivery

import "pawl/internal/event"

// Topic implements event.Fact.
func (Requested) Topic() event.Topic { return "fact/run/requested" }

// Topic implements event.Fact.
func (Resumed) Topic() event.Topic { return "fact/run/resumed" }

// Topic implements event.Fact.
func (Proposed) Topic() event.Topic { return "fact/run/proposed" }

// Topic implements event.Fact.
func (Frozen) Topic() event.Topic { return "fact/run/frozen" }

// Topic implements event.Fact.
func (Surveyed) Topic() event.Topic { return "fact/run/surveyed" }

// Topic implements event.Fact.
func (Began) Topic() event.Topic { return "fact/run/began" }

// Topic implements event.Fact.
func (Abandoned) Topic() event.Topic { return "fact/run/abandoned" }

// Topic implements event.Fact.
func (Bounced) Topic() event.Topic { return "fact/run/bounced" }

// Topic implements event.Fact.
func (HandedOff) Topic() event.Topic { return "fact/run/handed_off" }

// Topic implements event.Fact.
func (Opinion) Topic() event.Topic { return "fact/run/opinion" }

// Topic implements event.Fact.
func (Sealed) Topic() event.Topic { return "fact/run/sealed" }

// Topic implements event.Fact.
func (FixStarted) Topic() event.Topic { return "fact/run/fix_started" }

// Topic implements event.Fact.
func (Waiver) Topic() event.Topic { return "fact/run/waived" }

// Topic implements event.Fact.
func (Attestation) Topic() event.Topic { return "fact/run/attested" }

// Topic implements event.Fact.
func (Releasing) Topic() event.Topic { return "fact/run/releasing" }

// Topic implements event.Fact.
func (Released) Topic() event.Topic { return "fact/run/released" }

// Topic implements event.Fact.
func (RollingBack) Topic() event.Topic { return "fact/run/rolling_back" }

// Topic implements event.Fact.
func (RolledBack) Topic() event.Topic { return "fact/run/rolled_back" }

// Topic implements event.Fact.
func (Applied) Topic() event.Topic { return "fact/run/applied" }

// Topic implements event.Fact.
func (Committed) Topic() event.Topic { return "fact/run/committed" }

// Topic implements event.Fact.
func (Ended) Topic() event.Topic { return "fact/run/ended" }
