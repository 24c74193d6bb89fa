package script_test

import (
	"net/http"
	"testing"

	"pawl/internal/model/script"
)

// Each request is recorded as it came, and is either played or named as a
// violation. The later ones share a start, so that they can continue a thread.
func FuzzRequests(f *testing.F) {
	wires := []string{chat, messages, responses}
	for i, wire := range wires {
		f.Add(uint8(i), heads[wire]+user, ","+reply+","+user, ","+reply+","+user+"]}")
	}
	f.Add(uint8(0), heads[chat]+user, ","+chatCall(0)+","+chatResult(0), " ,"+chatCall(1)+","+chatResult(1)+"]}")
	f.Fuzz(func(t *testing.T, choice uint8, start, more, rest string) {
		s := script.New()
		s.Script("m", script.Context{script.Say("ho")})
		rejected := 0
		for _, body := range []string{start + "]}", start + more + "]}", start + more + rest} {
			if post(s, wires[int(choice)%len(wires)], body).Code != http.StatusOK {
				rejected++
			}
			if got := s.Last("").Body; got != body || len(s.Violations()) != rejected {
				t.Fatalf("%s is recorded as %s, with the violations %q", body, got, s.Violations())
			}
		}
	})
}
