package brief

import (
	"errors"
	"reflect"
	"testing"

	"pawl/internal/event"
)

// A person may be given any brief to edit, and must get it back by saving it as it is.
func survivesEditing(t *testing.T, b Brief) {
	t.Helper()
	if again, err := ParseTOML("f", b.TOML()); err != nil || !reflect.DeepEqual(again, b) {
		t.Errorf("%#v comes back as %#v, %v, from:\n%s", b, again, err, b.TOML())
	}
}

func FuzzTOML(f *testing.F) {
	f.Add("change = 'fix'\nmay_change = ['t/./a']\nsetup = [' make ']\n[[criteria]]\nid = 'AC1'\ntext = 'a'\n[[checks]]\nid = 'V1'\ncriteria = ['AC1']\nrun = '''\nmake\nmake test'''\nexpect = \"a\\r\\nb\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		b, err := ParseTOML("f", []byte(text))
		if err == nil {
			survivesEditing(t, b)
		} else if !errors.As(err, new(*event.UsageError)) {
			t.Errorf("%v is no UsageError", err)
		}
	})
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"criteria": [{"id": "AC1", "text": "a\"\n"}], "checks": [{"id": "V1", "criteria": ["AC1"], "run": "make test | grep 'a\\b'", "known_failures": ["x"], "expect": "\"\"\"\r\n"}]}`)
	f.Fuzz(func(t *testing.T, args string) {
		if b, err := ParseJSON([]byte(args)); err == nil {
			survivesEditing(t, b)
		}
	})
}
