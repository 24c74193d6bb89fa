// Package gocache lets Go build from the user's cache in a cage that can put no
// overlay over it. Go keeps even its standard library there, so with an empty
// one the first test of every run would take many times as long.
//
// Go starts the current binary as its GOCACHEPROG, and this package's init takes
// it over. It is a caged process like any other: it reads the user's cache, and
// writes only to the cage's.
package gocache

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const flag = "--cage-go-cache"

// Env returns the variable that has Go start program to read the cache in
// shared, or nothing if Go could not parse their paths.
func Env(program, shared string) []string {
	if strings.Contains(program+shared, "'") {
		return nil
	}
	return []string{fmt.Sprintf("GOCACHEPROG='%s' %s '%s'", program, flag, shared)}
}

func init() {
	if len(os.Args) == 3 && os.Args[1] == flag {
		caches, _ := os.UserCacheDir() // Go has checked that there is a cache.
		private := cmp.Or(os.Getenv("GOCACHE"), filepath.Join(caches, "go-build"))
		if err := serve(os.Stdin, os.Stdout, folder(private), folder(os.Args[2])); err != nil {
			fmt.Fprintln(os.Stderr, "pawl: serve Go's cache:", err)
			syscall.Exit(1)
		}
		syscall.Exit(0)
	}
}

// These are the messages that `go doc cmd/go/internal/cacheprog` describes.
type (
	request struct {
		ID                 int64
		Command            string
		ActionID, OutputID []byte
		BodySize           int64
	}
	response struct {
		ID            int64
		Err           string     `json:",omitempty"`
		KnownCommands []string   `json:",omitempty"`
		Miss          bool       `json:",omitempty"`
		OutputID      []byte     `json:",omitempty"`
		Size          int64      `json:",omitempty"`
		Time          *time.Time `json:",omitempty"`
		DiskPath      string     `json:",omitempty"`
	}
)

func serve(in io.Reader, out io.Writer, private, shared folder) error {
	requests, responses := json.NewDecoder(bufio.NewReader(in)), json.NewEncoder(out)
	answer := response{KnownCommands: []string{"get", "put"}}
	for {
		var r request
		var body []byte
		err := responses.Encode(answer)
		if err == nil {
			err = requests.Decode(&r)
		}
		if err == nil && r.BodySize > 0 {
			err = requests.Decode(&body)
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case r.Command == "put":
			answer = private.put(r, body)
		default:
			if answer = private.get(r); answer.Miss {
				answer = shared.get(r)
			}
		}
		answer.ID = r.ID
	}
}

// A folder is a cache in Go's own layout. An entry that it does not understand
// is a miss.
type folder string

func (f folder) path(id []byte, suffix string) string {
	return fmt.Sprintf("%s/%.1x/%x-%s", f, id, id, suffix)
}

func (f folder) get(r request) response {
	entry, _ := os.ReadFile(f.path(r.ActionID, "a"))
	var hit response
	var action []byte
	var made int64
	if _, err := fmt.Sscanf(string(entry), "v1 %x %x %d %d\n", &action, &hit.OutputID, &hit.Size, &made); err != nil || !bytes.Equal(action, r.ActionID) {
		return response{Miss: true}
	}
	hit.DiskPath, hit.Time = f.path(hit.OutputID, "d"), new(time.Unix(0, made))
	if info, err := os.Stat(hit.DiskPath); err != nil || !info.Mode().IsRegular() || info.Size() != hit.Size {
		return response{Miss: true}
	}
	return hit
}

func (f folder) put(r request, body []byte) response {
	output := f.path(r.OutputID, "d")
	err := publish(output, body)
	if err == nil {
		err = publish(f.path(r.ActionID, "a"), fmt.Appendf(nil, "v1 %x %x %20d %20d\n", r.ActionID, r.OutputID, len(body), time.Now().UnixNano()))
	}
	if err != nil {
		return response{Err: err.Error()}
	}
	return response{DiskPath: output}
}

// publish writes a file that another build sees whole or not at all.
func publish(path string, content []byte) error {
	draft := fmt.Sprint(path, ".", os.Getpid())
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(draft, content, 0o666)); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
