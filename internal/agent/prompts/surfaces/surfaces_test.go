package surfaces

import (
	"strings"
	"testing"

	"pawl/internal/brief"
)

func TestABriefGetsTheReferencesOfItsSurfaces(t *testing.T) {
	all := References(brief.Brief{Surfaces: brief.Surfaces()})
	for _, surface := range brief.Surfaces() {
		if own := References(brief.Brief{Surfaces: []brief.Surface{surface}}); own == "" || len(own) > 600 || strings.Count(all, own) != 1 {
			t.Errorf("the reference of %s is missing, long or shared: %q", surface, own)
		}
	}
	if got := References(brief.Brief{}); got != "" {
		t.Errorf("a brief without surfaces gets %q", got)
	}
}
