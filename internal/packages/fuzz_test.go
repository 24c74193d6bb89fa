package packages

import (
	"encoding/json"
	"errors"
	"path"
	"testing"
	"testing/fstest"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/policy"
)

func FuzzAManifestIsSoundOrRefusedByName(f *testing.F) {
	f.Add([]byte("run = './run'\ntimeout = '1s'\n[request]\nsubscribe = ['in/a/#']\nwrite = ['~/a', '$XDG_RUNTIME_DIR/bus']\nnet = ['example.com']\nport = ['1']\nenv = ['A']\n"))
	f.Add([]byte("stage = 'run'"))
	f.Add([]byte("run = '../run'\nrequest.subscribe = ['obs/#']"))
	folder := fstest.MapFS{"run": {Mode: 0o755}, "notes": {Mode: 0o644}}
	f.Fuzz(func(t *testing.T, source []byte) {
		var p pack
		if err := p.read(manifestName, source, folder, gate.Authority{Places: config.Places{Home: "/home/a"}}); err != nil {
			if refusal, ok := errors.AsType[*event.UsageError](err); !ok || refusal.File != manifestName {
				t.Errorf("got %#v", err)
			}
			return
		}
		for _, program := range []string{p.run, p.stage} {
			if program != "" && path.Clean(program) != "run" {
				t.Errorf("it would start %q", program)
			}
		}
		if p.needs.Has(policy.Subscribe) != (p.run != "") || p.needs.Has(policy.Stage) != (p.stage != "") || len(p.needs) == 0 || p.timeout <= 0 || p.timeout > maxTimeout {
			t.Errorf("it is %+v", p)
		}
	})
}

func FuzzAHandlerSendsWhatItWroteAndNoEcho(f *testing.F) {
	f.Add([]byte(`{"topic": "in/agent/a", "payload": {"id": 3}, "key": "k"}`))
	f.Add([]byte(`{"id": 0, "topic": "signal/pain"}`))
	f.Add([]byte(`{"topic": "fact/run/ended"}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		draft, ok := draftOn(line)
		if !ok {
			return
		}
		m, err := draft.Admit("package/a", policy.Grants{{Kind: policy.Publish, Value: "#"}})
		if err != nil {
			return
		}
		if string(m.Topic) != draft.Topic || m.Topic.Plane() == event.Facts || !json.Valid(m.Payload) {
			t.Errorf("it sends %+v", m)
		}
		echo, _ := json.Marshal(event.Event{ID: 1, Topic: m.Topic, Payload: m.Payload})
		if _, ok := draftOn(echo); ok {
			t.Errorf("the echo %s would be sent again", echo)
		}
	})
}
