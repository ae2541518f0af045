// Package browser runs js/wasm programs in Node, Chromium and Firefox, and opens pages in the
// last two. It serves on loopback only, and the browsers can reach nothing else by name.
package browser

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// A Name is the command of something that runs JavaScript.
type Name string

// The names.
const (
	Node     Name = "node"
	Chromium Name = "chromium"
	Firefox  Name = "firefox-esr"
)

// A Window is a headless browser with a new profile, and one page open.
type Window struct {
	stop     context.CancelFunc
	devTools chan string
	done     chan struct{} // closed once it has exited, and err is set
	err      error
	profile  string
}

// Open starts Chromium or Firefox on a page. It runs until ctx ends or it is closed.
func Open(ctx context.Context, name Name, url string) (_ *Window, err error) {
	w := &Window{devTools: make(chan string, 1), done: make(chan struct{})}
	if w.profile, err = os.MkdirTemp("", "pfx-browser-"); err != nil {
		return nil, err
	}
	args, err := configure(name, w.profile)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(w.profile))
	}
	ctx, w.stop = context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, string(name), append(args, url)...)
	cmd.Env = append(os.Environ(), "HOME="+w.profile, "XDG_CONFIG_HOME=", "XDG_CACHE_HOME=", "MOZ_CRASHREPORTER_DISABLE=1")
	// Asked to go, it takes its children along. They share the pipe, so Wait waits for them too.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 20*time.Second
	log, pipe := io.Pipe()
	cmd.Stdout, cmd.Stderr = pipe, pipe
	go func() { pipe.CloseWithError(cmd.Run()) }()
	go w.follow(name, log)
	return w, nil
}

// follow reads the browser's log to its end.
func (w *Window) follow(name Name, log io.Reader) {
	defer close(w.done)
	var all strings.Builder
	for lines := bufio.NewReader(log); ; {
		line, err := lines.ReadString('\n')
		all.WriteString(line)
		if address, ok := strings.CutPrefix(line, "DevTools listening on "); ok && len(w.devTools) == 0 {
			w.devTools <- strings.TrimSpace(address)
		}
		if err != nil {
			w.err = fmt.Errorf("%s has exited: %w\n%s", name, err, &all)
			return
		}
	}
}

// DevTools returns Chromium's WebSocket address, for chromedp's remote.NewAllocator. Call it once.
func (w *Window) DevTools() (string, error) {
	select {
	case address := <-w.devTools:
		return address, nil
	case <-w.done:
		return "", w.err
	}
}

// Close ends the browser, and removes its profile.
func (w *Window) Close() error {
	w.stop()
	<-w.done
	return os.RemoveAll(w.profile)
}

// configure prepares a profile, and returns the browser's arguments.
func configure(name Name, profile string) ([]string, error) {
	if name == Firefox {
		return []string{"--headless", "--no-remote", "--profile", profile}, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxPrefs), 0o600)
	}
	args := []string{
		"--headless", "--no-first-run", "--user-data-dir=" + profile, "--remote-debugging-port=0",
		"--disable-gpu", "--enable-unsafe-swiftshader", "--disable-gpu-watchdog", // WebGL in software, however slow
		"--disable-dev-shm-usage", "--disable-hang-monitor", "--disable-crash-reporter",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // or it will not start
	}
	return args, nil
}

const firefoxPrefs = `
user_pref("dom.max_script_run_time", 0);
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("app.normandy.enabled", false);
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.region.update.enabled", false);
user_pref("browser.safebrowsing.update.enabled", false);
user_pref("browser.startup.homepage_override.mstone", "ignore");
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("extensions.update.enabled", false);
user_pref("media.gmp-manager.updateEnabled", false);
user_pref("termsofuse.bypassNotification", true);
`
