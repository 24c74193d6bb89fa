package gocache

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"pawl/internal/gate/internal/gatetest"
)

func TestPrivateLayerLiesAboveTheShared(t *testing.T) {
	private, shared := folder(t.TempDir()), folder(t.TempDir())
	for id, content := range []string{"shared", "cut short"} {
		shared.put(request{ActionID: []byte{byte(id)}, OutputID: []byte{byte(id)}}, []byte(content))
	}
	gatetest.Must(t, os.Truncate(shared.path([]byte{1}, "d"), 3))
	var out bytes.Buffer
	gatetest.Must(t, serve(strings.NewReader(`
		{"ID":1,"Command":"get","ActionID":"AA=="}
		{"ID":2,"Command":"get","ActionID":"AQ=="}
		{"ID":3,"Command":"get","ActionID":"Ag=="}
		{"ID":4,"Command":"put","ActionID":"AA==","OutputID":"Aw==","BodySize":3} "b3du"
		{"ID":5,"Command":"get","ActionID":"AA=="}`), &out, private, shared))
	responses := json.NewDecoder(&out)
	for id, want := range []string{"", "shared", "", "", "own", "own"} {
		var r response
		gatetest.Must(t, responses.Decode(&r))
		if got, _ := os.ReadFile(r.DiskPath); r.ID != int64(id) || string(got) != want || r.Miss != (id > 0 && want == "") {
			t.Errorf("%+v holds %q; want %q", r, got, want)
		}
	}
	if got, _ := os.ReadFile(shared.get(request{ActionID: []byte{0}}).DiskPath); string(got) != "shared" {
		t.Errorf("the shared entry holds %q", got)
	}
}
