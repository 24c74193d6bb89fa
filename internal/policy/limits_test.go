package policy

import (
	"encoding/json"
	"testing"
)

func TestDefaultLimitsAsStored(t *testing.T) {
	const want = `{"stint_steps":30,"stint_time":900000000000,"stints":10,"max_steps":0,"stall":90000000000,"failures":3,` +
		`"command_timeout":120000000000,"max_command_timeout":1800000000000,"check_timeout":1800000000000,"max_cost":0,` +
		`"jobs":8,"processes":2048,"memory":0,"spill":16777216,"spill_total":536870912,` +
		`"snapshot_file":67108864,"snapshot_total":2147483648,"runs":8}`
	if got, err := json.Marshal(DefaultLimits()); string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
