package policy

import (
	"slices"
	"strings"
	"testing"
)

func TestGrantsHaveOneSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"write=/srv//app/":          "write=/srv/app",
		"write=../out":              "write=/ws/out",
		"read=.env":                 "read=/ws/app/.env",
		"read=~":                    "read=/home/u",
		"read=~/.npmrc":             "read=/home/u/.npmrc",
		"read=a=b/[id] ~":           "read=/ws/app/a=b/[id] ~",
		"net=Example.COM.":          "net=example.com",
		"net=example.com:0443":      "net=example.com:443",
		"net=db_1":                  "net=db_1",
		"net=registries":            "net=" + Registries,
		"net=192.0.2.1:80":          "net=192.0.2.1:80",
		"net=[2001:DB8:0::1]":       "net=2001:db8::1",
		"net=[2001:db8::1]:80":      "net=[2001:db8::1]:80",
		"net=[::ffff:192.0.2.1]:80": "net=192.0.2.1:80",
		"port=05432":                "port=5432",
		"env=_db2":                  "env=_db2",
		"commit":                    "commit",
		"release":                   "release",
	} {
		got, err := ParseGrant(text, "/ws/app", "/home/u")
		if err != nil || got.String() != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
		if again, err := ParseGrant(want, "/elsewhere", "/home/v"); again != got {
			t.Errorf("%s reads back as %s, %v", want, again, err)
		}
	}
}

func TestBadGrantsSayWhatToWrite(t *testing.T) {
	for want, texts := range map[string][]string{
		"use write=PATH":     {"", "all", "Write=/a", "=x"},
		"the path is empty":  {"write", "read="},
		"is a glob":          {"write=/srv/*", "read=a?"},
		"write the path":     {"read=~root/a"},
		"control character":  {"read=a\x00", "read=a\nb", "read=caf\xe9"},
		"give one host":      {"net", "net=*.example.com", "net=https://example.com", "net=example.com/a", "net=a..b", "net=u@a", "net=bücher.example", "net=\u212a.example", "net=127.1", "net=0X7f000001", "net=fe80::1%eth0/", "net=" + strings.Repeat("a", 64)},
		"from 1 to 65535":    {"port", "port=0", "port=65536", "port=-1", "port=+80", "port=http", "net=a:", "net=a:0", "net=fe80::1%eth0"},
		"name of a variable": {"env", "env=1A", "env=A B", "env=AWS_*", "env=TOKEN=decoy"},
		"takes no value":     {"commit=false", "release="},
	} {
		for _, text := range texts {
			_, err := ParseGrant(text, "/ws", "/home/u")
			if !isUsage(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "decoy") {
				t.Errorf("%q: got %v, want %q", text, err, want)
			}
		}
	}
}

func TestPathNeedsSomethingToStartFrom(t *testing.T) {
	for _, text := range []string{"out", "~/out"} {
		if path, err := ParsePath(text, "", ""); err == nil {
			t.Errorf("%s became %s", text, path)
		}
	}
}

func TestGrantsAreKeptApartByKind(t *testing.T) {
	grants := Grants{{Read, "/b"}, {Write, "/w"}, {Read, "/a"}, {Read, "/b"}, {Kind: Commit}}
	if got := grants.Values(Read); !slices.Equal(got, []string{"/b", "/a"}) {
		t.Errorf("got %q", got)
	}
	if !grants.Has(Commit) || grants.Has(Release) || grants.Values(Net) != nil {
		t.Errorf("%v has the wrong kinds", grants)
	}
}
