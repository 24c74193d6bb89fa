package supervisor

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestACacheThatHoldsTheSeedMovesWhereNoOverlayIsToBeHad(t *testing.T) {
	cache := Cache{Path: resolve(t.TempDir()), Redirect: "MOVED"}
	l := &layout{plan: &plan{setup: &Setup{}, Spec: Spec{Scratch: t.TempDir(), Seed: filepath.Join(cache.Path, "seed"), Caches: []Cache{cache}}}}
	private, _ := l.cacheLayers(cache)
	if err := errors.Join(
		os.MkdirAll(filepath.Join(l.Seed, filepath.Base(private), "built"), 0o700),
		os.WriteFile(l.scratch(workFolder), nil, 0o600), // where an overlay needs a folder
	); err != nil {
		t.Fatal(err)
	}
	// Its last step takes a mount, which only root may.
	if err := l.addCaches(); err != nil && !errors.Is(err, os.ErrPermission) {
		t.Error(err)
	}
	for _, layer := range l.layers {
		layer.tree.close()
	}
	if !exists(filepath.Join(lookupEnv(l.env, "MOVED"), "built")) {
		t.Errorf("the seed is not in the moved cache: %q", l.env)
	}
}
