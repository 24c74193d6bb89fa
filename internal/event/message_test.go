package event

import (
	"errors"
	"strings"
	"testing"
)

func TestBadMessagesSayWhatToWrite(t *testing.T) {
	type input struct{ topic, payload, key string }
	for want, inputs := range map[string][]input{
		"is on no plane":       {{topic: "out/x"}, {topic: "fact/agent/said"}, {topic: "in"}, {topic: "IN/x"}},
		"has a wildcard":       {{topic: "in/+"}, {topic: "in/a#"}},
		"empty segment":        {{}, {topic: "in/"}, {topic: "/in/a"}, {topic: "in//a"}},
		"unprintable":          {{topic: "in/a b"}, {topic: "in/\x1b[2J"}, {topic: "in/\xff"}, {topic: "in/\u202e"}},
		"topic is at most 255": {{topic: "in/" + strings.Repeat("a", 253)}},
		"is not JSON":          {{"in/a", "{", ""}, {"in/a", "{} {}", ""}, {"in/a", " ", ""}, {"in/a", strings.Repeat("[", 100_000), ""}},
		"not UTF-8":            {{"in/a", "\"\xff\"", ""}},
		"at most 1024 KB":      {{"in/a", strings.Repeat("1", MaxPayload+1), ""}},
		"at most 64 KB":        {{"obs/a", strings.Repeat("1", MaxNarration+1), ""}},
		"key is at most":       {{"in/a", "", strings.Repeat("k", MaxKey+1)}},
	} {
		for _, in := range inputs {
			_, err := ParseMessage(Human, in.topic, []byte(in.payload), in.key)
			if !errors.As(err, new(*UsageError)) || !strings.Contains(err.Error(), want) {
				t.Errorf("%.40q: got %v, want %q", in, err, want)
			}
		}
	}
}

func TestAMessageIsOneLineWithItsSendersKey(t *testing.T) {
	m, err := ParseMessage("package/a", "signal/größe", []byte("{\n \"n\": 1e400 }"), "k")
	if err != nil || string(m.Payload) != `{"n":1e400}` || m.Key != "package/a:k" {
		t.Errorf("got %+v, %v", m, err)
	}
	if m, err := ParseMessage(Human, "in/a", nil, ""); err != nil || string(m.Payload) != "{}" || m.Key != "" {
		t.Errorf("got %+v, %v", m, err)
	}
}

func TestFilters(t *testing.T) {
	for filter, prefix := range map[Filter]Topic{"#": "", "+/pain": "", "in/#": "in", "in/a/+/b": "in/a", "fact/a": "fact/a"} {
		if _, err := ParseFilter(string(filter)); err != nil || filter.Prefix() != prefix {
			t.Errorf("%s: prefix %q, %v", filter, filter.Prefix(), err)
		}
	}
	for _, bad := range []string{"", "in", "+", "out/#", "in/#/a", "in/a+", "in/a#", "in//a"} {
		if _, err := ParseFilter(bad); !errors.As(err, new(*UsageError)) {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}
