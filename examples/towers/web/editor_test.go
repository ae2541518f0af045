//go:build browser

package main

import (
	"bufio"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"

	"github.com/pfx-mod/pfx/internal/testing/browser"
)

// serve runs the command, and returns the address that it prints.
func serve(t *testing.T) string {
	program := filepath.Join(t.TempDir(), "web")
	must(exec.Command("go", "build", "-o", program).Output())
	cmd := exec.CommandContext(t.Context(), program, "-serve=127.0.0.1:0")
	cmd.Dir = ".."
	lines := bufio.NewScanner(must(cmd.StderrPipe()))
	must(cmd, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // it has been killed
	for lines.Scan() {
		if _, address, ok := strings.Cut(lines.Text(), "the game is at "); ok {
			return address
		}
		t.Log(lines.Text())
	}
	t.Fatal("the game was not served")
	return ""
}

func TestEditor(t *testing.T) {
	address := serve(t)
	window := must(browser.Open(t.Context(), browser.Chromium, "about:blank"))
	defer window.Close()
	ctx, cancel := remote.NewAllocator(t.Context(), must(window.DevTools()), remote.WithDialTimeout(0))
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()
	p := page{t, ctx}
	p.do(chromedp.EmulateViewport(640, 360), chromedp.Navigate(address)) // small, since it is drawn in software

	p.await("mod `herald` raised an error")
	p.open("herald")
	p.wantMarked(6)

	p.open("tally")
	p.write("state = {}\nfunction on_draw()\n  if not state.word then print('first') end\n  state.word = 'kept'\nend")
	p.await("mod `tally` says: first")
	p.write("state = {}\n\nfunction on_draw() = end")
	p.await("main.lua:3:")
	p.wantMarked(3)
	p.write("state = {}\nfunction on_restored() print('it was', state.word) end")
	p.await("mod `tally` says: it was kept")
	p.wantMarked(0)
	p.write("state = {}\nfunction on_draw()\n\n  return state.absent.field\nend")
	p.await("main.lua:4: attempt to index")
	p.wantMarked(4)
	p.write("function on_draw()\n  if not said then print('mended') end\n  said = true\nend")
	p.await("mod `tally` says: mended")
	p.wantMarked(0)
}

// A page is the editor, as its user sees it.
type page struct {
	t   *testing.T
	ctx context.Context
}

func (p page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	p.check(nil, chromedp.Do(p.ctx, steps...))
}

func (p page) check(_ any, err error) {
	p.t.Helper()
	if err != nil {
		log, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string](`document.querySelector("#log").innerText`))
		p.t.Fatalf("%v; the page's log is:\n%s", err, log)
	}
}

// await waits for some text in the log. Its time limit is the only one, and is there to show the log if the game hangs.
func (p page) await(text string) {
	p.t.Helper()
	logged := fmt.Sprintf(`document.querySelector("#log").textContent.includes(%q)`, text)
	p.check(chromedp.Run(p.ctx, chromedp.Poll[bool](logged, chromedp.WithPollingMutation(), chromedp.WithPollingTimeout(8*time.Minute))))
}

func (p page) open(id string) {
	p.t.Helper()
	p.check(chromedp.Run(p.ctx, chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`[...document.querySelectorAll("nav button")].find((b) => b.textContent === %q).click()`, id))))
}

// write types over the script that is open.
func (p page) write(script string) {
	p.t.Helper()
	p.do(chromedp.Evaluate[chromedp.Void](`document.querySelector("textarea").focus(); document.activeElement.select()`))
	p.check(chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: script}))
}

func (p page) wantMarked(line int) {
	p.t.Helper()
	got, err := chromedp.Run(p.ctx, chromedp.Evaluate[int](`[...document.querySelector("pre").children].findIndex((l) => l.className === "bad") + 1`))
	if p.check(nil, err); got != line {
		p.t.Errorf("line %d is marked, and not %d", got, line)
	}
}
