package browser

import (
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"slices"
	"strings"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/text"
	"pawl/internal/tree"
)

const (
	// launcher gives Chromium the socket as the descriptors that it reads and writes.
	launcher = `for name in chromium chromium-browser google-chrome-stable google-chrome; do
	type -P $name >/dev/null && exec $name "$@" 3<&0 4>&0 </dev/null
done
exit 100`
	notFound = 100

	// Chromium's own sandbox needs the namespaces that the cage denies. Only the
	// page gets the cage's proxy, so what Chromium asks for itself goes nowhere.
	flags = `--headless --remote-debugging-pipe --no-sandbox --no-zygote --disable-gpu --disable-dev-shm-usage
	--no-proxy-server --no-first-run --no-startup-window --disable-background-networking --disable-component-update
	--disable-extensions --disable-sync --disable-breakpad --disable-crash-reporter --password-store=basic --mute-audio
	--disable-features=AutofillServerCommunication,OptimizationHints,Translate,MediaRouter,HttpsUpgrades
	--hide-scrollbars --force-color-profile=srgb --allow-file-access-from-files`
	noLookups = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.*, EXCLUDE ::1"

	install = "install it with `sudo apt-get install -y chromium`, or your system's like command, and resume"
)

// A chromium is a browser that runs in a cage.
type chromium struct {
	*wire
	cage    *gate.Cage
	job     *gate.Job
	output  *gate.Output
	profile tree.Path // in the cage's temporary folder
}

func launch(ctx context.Context, cage *gate.Cage) (*chromium, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c := &chromium{cage: cage, output: gate.NewOutput(2000), profile: tree.Path("chromium-" + rand.Text())}
	_, temp := cage.Temp()
	profile := path.Join(temp, string(c.profile))
	job, socket, err := cage.Converse(gate.Command{
		Argv:   slices.Concat(gate.Bash(launcher), []string{"chromium", "--user-data-dir=" + profile, noLookups}, strings.Fields(flags)),
		Env:    []string{"XDG_CONFIG_HOME=" + profile, "XDG_CACHE_HOME=" + profile, "XDG_DATA_HOME=" + profile},
		Stdout: c.output,
	})
	if err != nil {
		return nil, err
	}
	c.job, c.wire = job, newWire(socket)
	return c, nil
}

func (c *chromium) close() gate.Exit {
	c.hangUp()
	c.job.Stop("the visit is over")
	exit := c.job.Exit()
	temp, _ := c.cage.Temp()
	_ = temp.RemoveAll(c.profile) // It goes with the cage in any case.
	return exit
}

// unusable explains why a browser that has been closed never opened a tab.
func (c *chromium) unusable(cause error, exit gate.Exit) error {
	if exit.Code == notFound {
		return &event.BlockedError{Missing: "Chromium was not found on PATH", Remedy: install}
	}
	return &event.BlockedError{
		Missing: fmt.Sprintf("Chromium does not start in the cage (%v): %s", cause, strings.TrimSpace(text.Plain(string(c.output.Take())))),
		Remedy:  "use a build that is no snap or flatpak: " + install,
	}
}
