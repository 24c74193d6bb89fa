package text

import "testing"

func TestInertJSONEscapesOnlyWhatActs(t *testing.T) {
	const given, want = "\"é\u009b2J\u202e\x7f\U000e0041字\"\n", `"é\u009b2J\u202e\u007f\udb40\udc41字"` + "\n"
	if got := string(InertJSON([]byte(given))); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
