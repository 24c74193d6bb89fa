package toolchain

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// A setting reads the same in each syntax, whatever stands above it in the file.
func FuzzSettings(f *testing.F) {
	f.Add("[global]\nextra-index-url =\n  https://a.test\n; old = 1", "@org:registry", "https://js.test/?feed=a")
	f.Add("https://stray.test", "cache", "/a: b")
	f.Fuzz(func(t *testing.T, above, key, value string) {
		isBare := func(s string) bool {
			return s != "" && s == strings.TrimSpace(s) && !strings.ContainsAny(s, "\r\n\"'#;")
		}
		if !isBare(key) || !isBare(value) || strings.ContainsAny(key, "= /") || strings.HasSuffix(key, ":") {
			return
		}
		for _, form := range []string{"%s=%s", "%s = %s\r\n", "%s = \"%s\" # ours\n#a=b", "  %s: %s\n\n", "%s: '%s'"} {
			line := fmt.Sprintf(form, key, value)
			if got := parseLines([]byte(above + "\n" + line)); len(got) == 0 || got[len(got)-1] != (entry{key, value}) {
				t.Errorf("%q gave %q", line, got)
			}
		}
	})
}

// Each host of a list stands in it, and carries no credential or path. A login
// in an address leaves its host as it is.
func FuzzHosts(f *testing.F) {
	f.Add("https://go.test,direct|corp=sparse+http://[::1]:4873/ sum.test+0a/key", "me:p@ss%zz")
	f.Add("", "first.last:1,pass.word|'")
	f.Fuzz(func(t *testing.T, list, login string) {
		for _, host := range hostsIn(list) {
			if host == "" || strings.ContainsAny(host, "@/ \n") || !strings.ContainsAny(list, "%@") && !strings.Contains(strings.ToLower(list), host) {
				t.Errorf("%q is taken for a host", host)
			}
		}
		if strings.ContainsAny(login, "/ \t\r\n\f") { // These end an address.
			return
		}
		if got := hostsIn("https://" + login + "@py.test/simple"); !slices.Equal(got, []string{"py.test"}) {
			t.Errorf("got %q", got)
		}
	})
}
