//go:build ignore

// Pictures makes docs/cockpit.png and docs/report.png from a run of the demo. It
// needs Chromium, and looks best with the fonts Inter and JetBrains Mono.
//
//	go run docs/pictures.go
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/chromedp/chromedp"
	"github.com/creack/pty"
)

const columns, rows = 104, 28

func main() {
	if err := pictures(); err != nil {
		log.Fatal(err)
	}
}

func pictures() error {
	dir, err := os.MkdirTemp("", "pictures-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary, report, cockpit := filepath.Join(dir, "pawl"), filepath.Join(dir, "report.html"), filepath.Join(dir, "cockpit.html")
	pawl := func(home string, args ...string) *exec.Cmd {
		cmd := exec.Command(binary, args...)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + dir, "PAWL_HOME=" + filepath.Join(dir, "state"), "TERM=xterm-256color"}
		return cmd
	}
	home := filepath.Join(dir, "home")
	for _, cmd := range []*exec.Cmd{exec.Command("go", "build", "-o", binary, "./cmd/pawl"), pawl(home, "demo"), pawl(home, "report", "round", "-o", report)} {
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%v: %w\n%s", cmd, err, output)
		}
	}
	example, _ := filepath.Glob(filepath.Join(dir, "pawl-demo-*", "example")) // The pattern is sound.
	if len(example) != 1 {
		return errors.New("the demo has left no example")
	}
	screen, err := capture(pawl(filepath.Dir(example[0]), "-C", example[0]))
	if err != nil {
		return err
	}
	if err := os.WriteFile(cockpit, []byte(screen), 0o600); err != nil {
		return err
	}
	ctx, quit := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox)...)
	defer quit()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	return errors.Join(photograph(ctx, cockpit, "pre", 0, "docs/cockpit.png"), photograph(ctx, report, "#earlier", 20, "docs/report.png"))
}

// capture returns the cockpit's screen as a page, once it has read the whole run.
func capture(cmd *exec.Cmd) (string, error) {
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: columns, Rows: rows})
	if err != nil {
		return "", err
	}
	defer cmd.Process.Kill()
	defer time.AfterFunc(time.Minute, func() { cmd.Process.Kill() }).Stop()
	emulator := vt.NewEmulator(columns, rows)
	go io.Copy(terminal, emulator)
	for chunk := make([]byte, 1<<16); !strings.Contains(emulator.String(), "context") || !strings.Contains(emulator.String(), "? help"); {
		n, err := terminal.Read(chunk)
		if err != nil {
			return "", fmt.Errorf("the cockpit ended early: %w\n%s", err, emulator)
		}
		emulator.Write(chunk[:n])
	}
	var page strings.Builder
	page.WriteString(`<!doctype html><meta charset="utf-8"><style>body { margin: 0 }
pre { margin: 0; padding: 20px 0; background: #16181d; font: 15px/21px "JetBrains Mono", monospace; text-align: center }
span { display: inline-block; width: 9px; vertical-align: top }</style><pre>`)
	for y := range rows {
		for x := range columns {
			cell := emulator.CellAt(x, y)
			fmt.Fprintf(&page, `<span style="%s">%s</span>`, css(cell.Style), html.EscapeString(cell.Content))
		}
		page.WriteByte('\n')
	}
	return page.String(), nil
}

func css(style uv.Style) string {
	basic, _ := style.Fg.(ansi.BasicColor)
	colour := cmp.Or(map[ansi.BasicColor]string{ansi.Red: "#ff7b72", ansi.Green: "#5fcf8a", ansi.Yellow: "#e8b650", ansi.Cyan: "#62c6dc"}[basic], "#dfe3e8")
	rules := "color:" + colour
	if style.Attrs&uv.AttrReverse != 0 {
		rules = "color:#16181d;background:" + colour
	}
	if style.Attrs&uv.AttrBold != 0 {
		rules += ";font-weight:700"
	}
	if style.Attrs&uv.AttrFaint != 0 {
		rules += ";opacity:.55"
	}
	if style.Underline != 0 {
		rules += ";box-shadow:inset 0 -1px"
	}
	return rules
}

// photograph takes a page from its top to a margin below one of its elements.
func photograph(ctx context.Context, page, last string, margin int64, file string) error {
	const width, scale = 980, 2
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(width, 2000), chromedp.Navigate("file://"+page)); err != nil {
		return err
	}
	height, err := chromedp.Run(ctx, chromedp.Evaluate[int64](fmt.Sprintf("Math.floor(document.querySelector(%q).getBoundingClientRect().bottom)", last)))
	if err != nil {
		return err
	}
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(width, height+margin, chromedp.EmulateScale(scale))); err != nil {
		return err
	}
	picture, err := chromedp.Run(ctx, chromedp.CaptureScreenshot())
	if err != nil {
		return err
	}
	return os.WriteFile(file, picture, 0o644)
}
