package supervisor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// An allowList is the file system of the Landlock back end. Landlock can only
// allow whole trees, so a mask is what remains once its siblings, and those of
// each folder above it, are allowed. That cannot work in the workspace, where
// new files must be readable too.
type allowList struct {
	*plan
	watched []string // the paths whose replacement outdates the rules
	ids     []fileID
}

// buildAllowList builds the Landlock back end.
func buildAllowList(p *plan) (*allowList, error) {
	if p.abi < abiTruncate {
		return nil, unavailable(fmt.Errorf("the kernel does not offer ABI %d", abiTruncate))
	}
	if !p.View && within(p.Scratch, p.Workspace) {
		return nil, unavailable(errors.New("it cannot protect pawl's state, which lies inside the workspace"))
	}
	var err error
	switch {
	case p.View:
		p.site.Dir, err = p.copyAside(p.Workspace)
	case p.Copy != "":
		p.site.Copy, err = p.copyAside(p.Copy)
		p.site.HostCopy, p.Masks = p.site.Copy, append(p.Masks, p.Copy)
		p.Reveal = append(slices.DeleteFunc(p.Reveal, p.copied), p.site.Copy)
	}
	if err != nil {
		return nil, err
	}
	p.setTemp(p.scratch(TempFolder))
	p.writable = append([]string{p.site.Dir, p.site.Temp, resolve("/dev/shm")}, p.Write...)
	for _, c := range p.Caches {
		moved, err := p.redirect(c)
		if err != nil {
			return nil, err
		}
		if moved != "" {
			p.writable = append(p.writable, moved)
		}
		p.shown = append(p.shown, c.Path)
	}
	if self, err := os.Executable(); err == nil {
		p.shown = append(p.shown, self) // it serves Go's cache
	}
	p.site.Protections.Processes = p.abi >= abiScopes

	a := &allowList{plan: p}
	a.watched = slices.DeleteFunc(slices.Concat(p.Masks, p.Reveal), func(path string) bool { return within(path, p.site.Dir) })
	_, err = a.mend()
	return a, err
}

// mend notices a mask or a revealed path that has become another file: a rule
// follows the file that it was made for.
func (a *allowList) mend() (stale bool, err error) {
	ids := make([]fileID, len(a.watched))
	for i, path := range a.watched {
		var st unix.Stat_t
		if unix.Stat(path, &st) == nil {
			ids[i] = idOf(&st)
		}
	}
	stale, a.ids = !slices.Equal(ids, a.ids), ids
	return stale, nil
}

func (a *allowList) rules() (*ruleset, error) {
	r, err := newRuleset(a.abi, readRights|writeRights, unix.LANDLOCK_SCOPE_SIGNAL|unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET)
	if err != nil {
		return nil, err
	}
	masks := resolveAll(a.Masks)
	// Through a disk's device, root could read any file.
	barred := slices.Concat(masks, a.hidden, []string{"/dev"})
	r.allowAround("/", readRights, barred)
	for _, path := range resolveAll(a.shown) {
		if withinAny(path, a.hidden) && !withinAny(path, masks) {
			r.allowAround(path, readRights, barred)
		}
	}
	for _, path := range append([]string{a.Workspace}, a.Reveal...) {
		r.allowAround(path, readRights, masks)
	}
	r.allow(a.site.Dir, readRights|writeRights)
	if a.View {
		masks = append(masks, a.Workspace)
	}
	for _, path := range slices.Concat(a.writable, devices, []string{"/dev/ptmx", "/dev/pts"}) {
		r.allowAround(path, readRights|writeRights, masks)
	}
	return r, r.err
}

// allowAround grants rights on all of path but the barred paths within it.
func (r *ruleset) allowAround(path string, rights uint64, barred []string) {
	if slices.Contains(barred, path) {
		return
	}
	barred = allBeneath(path, barred)
	if len(barred) == 0 || !isFolder(path) {
		r.allow(path, rights)
		return
	}
	entries, err := names(path)
	if err != nil { // a folder that cannot be listed may still be passed through
		for _, bar := range barred {
			name, _, _ := strings.Cut(strings.TrimPrefix(bar[len(path):], "/"), "/")
			entries = append(entries, name)
		}
		slices.Sort(entries)
	}
	for _, name := range slices.Compact(entries) {
		r.allowAround(filepath.Join(path, name), rights, barred)
	}
}
