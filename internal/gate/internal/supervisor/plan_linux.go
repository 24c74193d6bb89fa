package supervisor

import (
	"errors"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A plan is a Spec with its paths resolved, and what has been built of it.
// Masks and ReadOnly alone stay as given: where they lead can change.
type plan struct {
	Spec
	setup *Setup
	abi   int

	masked []string // where Masks led at the start
	hidden []string // the host's folders of sockets and temporary files
	shown  []string // what ordinary work needs from those, as given
	keep   uint32   // the capabilities of commands, as a bit set

	site     Site
	env      []string
	writable []string // the roots of all that commands can change
}

func newPlan(setup *Setup) (*plan, error) {
	p := &plan{Spec: setup.Spec, setup: setup, abi: landlockABI(setup.Spec.LandlockABI)}
	p.Workspace, p.Scratch = resolve(p.Workspace), resolve(p.Scratch)
	p.Write, p.Reveal = resolveAll(p.Write), resolveAll(p.Reveal)
	p.Write = slices.DeleteFunc(p.Write, func(path string) bool { return within(path, p.Workspace) || !exists(path) })
	if p.Copy != "" {
		p.Copy = resolve(p.Copy)
	}
	granted := append([]string{p.Workspace}, p.Write...)
	if slices.Contains(granted, "/") {
		return nil, errors.New("a cage cannot make all of / writable; name a folder beneath it")
	}

	p.shown = slices.Concat(setup.Spec.Reveal, p.ReadOnly, programFolders(p.Env), []string{lookupEnv(p.Env, "HOME"), setup.Spec.Workspace})
	p.shown = slices.DeleteFunc(p.shown, func(path string) bool { return !filepath.IsAbs(path) || withinAny(path, granted) })
	p.hidden = resolveAll([]string{"/tmp", "/run", "/var/run", setup.RuntimeDir, lookupEnv(p.Env, "XDG_RUNTIME_DIR")})
	p.hidden = slices.DeleteFunc(p.hidden, func(path string) bool { return path == "/" || withinAny(path, granted) || !exists(path) })

	var masks []string
	for _, mask := range p.Masks {
		target := resolve(mask)
		for _, path := range p.Reveal {
			if within(path, target) {
				p.ReadOnly = append(p.ReadOnly, path)
			}
		}
		if !slices.Contains(p.Reveal, target) {
			masks, p.masked = append(masks, mask), append(p.masked, target)
		}
	}
	masks, p.masked = append(masks, p.Scratch), append(p.masked, p.Scratch)
	p.Masks = masks

	for i := range p.Caches {
		p.Caches[i].Path = resolve(p.Caches[i].Path)
	}
	displaced := p.View && setup.Way == Subreaper // the workspace's own path is then read-only
	p.Caches = slices.DeleteFunc(p.Caches, func(c Cache) bool {
		return withinAny(c.Path, p.Write) || !displaced && within(c.Path, p.Workspace) || p.copied(c.Path)
	})

	if os.Geteuid() == 0 && foreign(p.Workspace) {
		// Root has no other claim to these files. Neither lifts a mount or a Landlock rule.
		p.keep = 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
	}
	p.env = p.Env
	p.site = Site{Dir: p.Workspace, Protections: Protections{
		Backend: setup.Way.Backend(), LandlockABI: p.abi, Sockets: p.abi >= abiSockets, Overlay: true,
	}}
	return p, nil
}

// programFolders returns the folders on PATH, and for a bin folder the
// installation around it.
func programFolders(env []string) (folders []string) {
	for _, folder := range filepath.SplitList(lookupEnv(env, "PATH")) {
		folder = filepath.Clean(folder)
		if slices.Contains([]string{"bin", "sbin", "shims"}, filepath.Base(folder)) {
			folders = append(folders, filepath.Dir(folder))
		}
		folders = append(folders, folder)
	}
	return folders
}

// copied reports whether commands must see only the copy of a resolved path.
func (p *plan) copied(path string) bool { return p.Copy != "" && within(path, p.Copy) }

func (p *plan) scratch(names ...string) string {
	return filepath.Join(p.Scratch, filepath.Join(names...))
}

func (p *plan) setTemp(path string) {
	p.site.Temp = path
	p.env = append(p.env, "TMPDIR="+path)
}

// cacheLayers returns the folder for a cache's private layer, and the seed's
// layer if there is one.
func (p *plan) cacheLayers(c Cache) (private string, seed []string) {
	hash := fnv.New64a()
	hash.Write([]byte(c.Path))
	name := strconv.FormatUint(hash.Sum64(), 16)
	if path := filepath.Join(p.Seed, name); p.Seed != "" && exists(path) {
		seed = append(seed, path)
	}
	return p.scratch(CachesFolder, name), seed
}

// redirect points a toolchain at a private folder in place of its cache. It
// returns that folder, or "" if the cache has to stay read-only.
func (p *plan) redirect(c Cache) (string, error) {
	p.site.Protections.Overlay = false
	if c.Redirect == "" {
		return "", nil
	}
	private, seed := p.cacheLayers(c)
	name, option, isOption := strings.Cut(c.Redirect, "=")
	if isOption {
		option = lookupEnv(p.env, name) + " " + option
	}
	p.env = append(p.env, name+"="+option+private)
	if seed != nil {
		return private, sow(seed[0], private)
	}
	if err := os.MkdirAll(private, 0o700); err != nil {
		return "", err
	}
	for _, name := range c.Keep {
		if kept := filepath.Join(c.Path, name); exists(kept) {
			if err := os.Symlink(kept, filepath.Join(private, name)); err != nil {
				return "", err
			}
		}
	}
	return private, nil
}

// sow copies a seed's layer to a cache's private one, unless that was done for an
// overlay that could not be had.
func sow(seed, private string) error {
	if sown, _ := names(private); len(sown) > 0 {
		return nil
	}
	return errors.Join(os.MkdirAll(private, 0o700), copyTree(seed, private, nil))
}

// lookupEnv returns the last value of a variable.
func lookupEnv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// mergeEnv keeps the last entry for each variable.
func mergeEnv(env []string) []string {
	place := make(map[string]int, len(env))
	merged := make([]string, 0, len(env))
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		if i, seen := place[name]; seen {
			merged[i] = entry
			continue
		}
		place[name] = len(merged)
		merged = append(merged, entry)
	}
	return merged
}
