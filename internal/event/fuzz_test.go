package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func refusedAsUsage(t *testing.T, err error) bool {
	t.Helper()
	if err != nil && !errors.As(err, new(*UsageError)) {
		t.Fatalf("%v is no UsageError", err)
	}
	return err != nil
}

// pattern is a second reading of a filter.
func pattern(f Filter) *regexp.Regexp {
	spelled := strings.NewReplacer(`\+`, `[^/]*`, `/#`, `(/.*)?`, `#`, `.*`).Replace(regexp.QuoteMeta(string(f)))
	return regexp.MustCompile(`(?s)^` + spelled + `$`)
}

func FuzzFilter(f *testing.F) {
	f.Add("in/+/owner", "in/human/owner")
	f.Add("in/human/#", "in/human")
	f.Add("+/a/+/#", "obs/a/b/c/d")
	f.Add("#", "signal/é")
	f.Add("in/a+", "in/#")
	f.Fuzz(func(t *testing.T, filterText, topicText string) {
		filter, err := ParseFilter(filterText)
		if refusedAsUsage(t, err) {
			return
		}
		if witness := Topic(strings.NewReplacer("+", "in", "#", "in/x").Replace(filterText)); !filter.Match(witness) {
			t.Errorf("%q does not match %q", filter, witness)
		}
		topic, err := ParseTopic(topicText)
		if refusedAsUsage(t, err) {
			return
		}
		matches := filter.Match(topic)
		if matches != pattern(filter).MatchString(topicText) {
			t.Errorf("%q on %q gives %v", filter, topic, matches)
		}
		if prefix := string(filter.Prefix()); matches && prefix != "" && !strings.HasPrefix(topicText+"/", prefix+"/") {
			t.Errorf("%q matches %q, which is not under its prefix %q", filter, topic, prefix)
		}
		if own, err := ParseFilter(topicText); err != nil || !own.Match(topic) || own.Match(topic+"/x") {
			t.Errorf("%q is not the filter for itself alone: %v", topic, err)
		}
	})
}

func FuzzMessage(f *testing.F) {
	f.Add("in/a", []byte(` {"text": "a b", "n": [1e400, null]} `), "k")
	f.Add("obs/a", []byte(nil), "")
	f.Add("fact/a", []byte("\"\xff\""), "")
	f.Add("in/a", []byte(strings.Repeat("[", 10_000)+strings.Repeat("]", 10_000)), "")
	value := func(payload []byte) (v any) {
		decoder := json.NewDecoder(bytes.NewReader(payload))
		decoder.UseNumber()
		_ = decoder.Decode(&v) // The comparison tells.
		return v
	}
	f.Fuzz(func(t *testing.T, topic string, payload []byte, key string) {
		m, err := ParseMessage("sender", topic, payload, key)
		if refusedAsUsage(t, err) {
			return
		}
		if m.Topic.Plane() == Facts || key != "" && !strings.HasPrefix(m.Key, "sender:") {
			t.Errorf("a sender can forge %+v", m)
		}
		// What was accepted has to get through every reader of events.
		var back Event
		encoded, err := json.Marshal(Event{Topic: m.Topic, Payload: m.Payload})
		if err = errors.Join(err, json.Unmarshal(encoded, &back)); err != nil || back.Topic != Topic(topic) {
			t.Fatalf("comes back on %q: %v", back.Topic, err)
		}
		if len(payload) > 0 && !reflect.DeepEqual(value(back.Payload), value(payload)) {
			t.Errorf("comes back as %s", back.Payload)
		}
	})
}

func TestPayloadsNestOnlySoDeep(t *testing.T) {
	nested := func(depth int) string {
		return strings.Repeat(`{"\\":`, depth-1) + `["\"[{"]` + strings.Repeat("}", depth-1)
	}
	for payload, accepted := range map[string]bool{
		nested(maxDepth): true, nested(maxDepth + 1): false, "[" + strings.Repeat("[],", maxDepth) + "{}]": true,
	} {
		if _, err := ParseMessage(Human, "in/a", []byte(payload), ""); (err == nil) != accepted {
			t.Errorf("%s: %v", payload, err)
		}
	}
}
