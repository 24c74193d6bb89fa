package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"pawl/internal/config"
	"pawl/internal/gate"
	"pawl/internal/secret"
	"pawl/internal/tree"
)

const (
	// syncEvery bounds how long a renewed token is known only inside the cage.
	syncEvery = 500 * time.Millisecond
	maxLogin  = 1 << 20
)

// A home is an agent's private one. The agent gets copies of the user's files, so
// it cannot plant a setting that would later run outside the cage. Only its login
// goes back: a vendor voids a token once it has been renewed.
type home struct {
	dir     string
	agent   config.Outside
	secrets *secret.Redactor
	synced  [][]byte // each login file, as both sides last had it
}

const bridgeName = "pawl-mcp.sh"

func (h *home) bridge() string { return filepath.Join(h.dir, bridgeName) }

func (h *home) env() []string {
	env := []string{"HOME=" + h.dir}
	for name, folder := range map[string]string{"CONFIG": ".config", "DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache"} {
		env = append(env, fmt.Sprintf("XDG_%s_HOME=%s", name, filepath.Join(h.dir, folder)))
	}
	return env
}

func (h *home) furnish(script string) error {
	return gate.Publish(h.dir, func(f gate.Folder) error {
		err := f.Put(bridgeName, 0o600, []byte(script))
		for i, file := range slices.Concat(h.agent.Login, h.agent.Settings) {
			to := tree.Path(file.To)
			content, absent := os.ReadFile(file.From)
			if absent == nil {
				err = errors.Join(err, f.Put(to, 0o600, content))
			} else if filepath.Dir(file.To) != "." { // An agent may insist on its folder.
				err = errors.Join(err, f.Put(to.Dir(), fs.ModeDir|0o700, nil))
			}
			if i < len(h.agent.Login) {
				h.synced = append(h.synced, content)
			}
		}
		return err
	})
}

// keep syncs the login until ctx ends.
func (h *home) keep(ctx context.Context) {
	for tick := time.Tick(syncEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			_ = h.sync() // leave meets the same fault.
		}
	}
}

// sync passes a change of the login to the other side. The user's side wins.
func (h *home) sync() error {
	return gate.Publish(h.dir, func(f gate.Folder) (err error) {
		for i, last := range h.synced {
			file := h.agent.Login[i]
			users, absent := os.ReadFile(file.From)
			switch own := regular(f.FS(), file.To); {
			case absent != nil:
			case !bytes.Equal(users, last):
				h.secrets.Add(tokens(users)...)
				h.synced[i], err = users, errors.Join(err, f.Put(tree.Path(file.To), 0o600, users))
			case len(own) > 0 && !bytes.Equal(own, last) && gjson.ValidBytes(own) == gjson.ValidBytes(last): // It is not half written.
				h.secrets.Add(tokens(own)...)
				// In place, because a new file would lift its mask in the role's cage.
				if fault := gate.Export(file.From, own); fault != nil {
					err = errors.Join(err, fmt.Errorf("keep the renewed login of %s: %w", h.agent.Title, fault))
				} else {
					h.synced[i] = own
				}
			}
		}
		return err
	})
}

// regular returns the content of a small regular file, or nothing.
func regular(folder fs.FS, name string) []byte {
	if info, err := fs.Lstat(folder, name); err != nil || !info.Mode().IsRegular() || info.Size() > maxLogin {
		return nil
	}
	content, _ := fs.ReadFile(folder, name) // It has gone meanwhile.
	return content
}

// leave syncs the login for the last time, and removes the home.
func (h *home) leave() error { return errors.Join(h.sync(), gate.Discard(h.dir)) }
