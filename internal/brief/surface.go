package brief

import (
	"slices"

	"pawl/internal/tomlfile"
)

// A Surface is a way in which users meet a product.
type Surface string

// The surfaces.
const (
	WebSurface            Surface = "web"
	ServiceSurface        Surface = "service"
	CLISurface            Surface = "cli"
	LibrarySurface        Surface = "library"
	MobileSurface         Surface = "mobile"
	DesktopSurface        Surface = "desktop"
	InfrastructureSurface Surface = "infrastructure"
)

// Surfaces returns every surface.
func Surfaces() []Surface {
	return []Surface{WebSurface, ServiceSurface, CLISurface, LibrarySurface, MobileSurface, DesktopSurface, InfrastructureSurface}
}

// demand describes the check that s needs, and reports whether c is such a one.
// What pawl can run by itself is not left to a person, whose check can be waived.
func (s Surface) demand(c Check) (description string, met bool) {
	switch s {
	case WebSurface:
		return "with url and browse", c.URL != ""
	case ServiceSurface:
		return "of kind runtime, whose run sends requests to the running service", c.Kind == Runtime && c.Run != ""
	case CLISurface:
		return "of kind runtime, whose run calls the command as a user would", c.Kind == Runtime && c.Run != ""
	case LibrarySurface:
		return "of kind automated or runtime, whose run calls the public API", (c.Kind == Automated || c.Kind == Runtime) && c.Run != ""
	case MobileSurface, DesktopSurface:
		return "of kind runtime or visual that uses the native app, with needs and steps if only a person can", (c.Kind == Runtime || c.Kind == Visual) && c.URL == ""
	case InfrastructureSurface:
		return "of kind readiness or runtime, such as a validation or a dry run", c.Kind == Readiness || c.Kind == Runtime
	}
	return "", false
}

// covering returns the required checks that show s to work before a release.
func (b Brief) covering(s Surface) (ids []CheckID) {
	for _, c := range b.Checks {
		if _, met := s.demand(c); met && c.Required && c.Phase == PreRelease {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// surfaces holds that each surface has its check, and that in full-stack work no
// one check stands for both a client and the service.
func (a *audit) surfaces(b Brief) {
	var served []CheckID
	if slices.Contains(b.Surfaces, ServiceSurface) {
		served = b.covering(ServiceSurface)
	}
	for i, s := range b.Surfaces {
		at, covering := tomlfile.Key("surfaces").Index(i), b.covering(s)
		description, _ := s.demand(Check{})
		switch {
		case description == "":
			a.Check(at, tomlfile.OneOf(s, Surfaces()...))
		case slices.Index(b.Surfaces, s) < i:
			a.Addf(at, "%q is named twice", s)
		case len(covering) == 0:
			a.Addf(at, "%s needs a required %s check %s", s, PreRelease, description)
		case (s == MobileSurface || s == DesktopSurface) && len(served) == 1 && slices.Equal(covering, served):
			a.Addf(at, "%s cannot stand for both the %s client and the service; give each a check", served[0], s)
		}
	}
}
