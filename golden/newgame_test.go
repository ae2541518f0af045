//go:build browser

package golden

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/browser"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/tool/scaffold"
)

// reporter sends what the page shows, once the game has had its last tick or has failed.
const reporter = `<script>
const shown = document.getElementById("output");
const report = (error = "") => navigator.sendBeacon("shown", shown.textContent + error);
new MutationObserver(() => shown.textContent.includes("tick 3") && report()).observe(shown, { childList: true });
addEventListener("error", (e) => report(e.message), true);
addEventListener("unhandledrejection", (e) => report(e.reason));
</script>`

// useStorage is added to the game, which makes no choices of its own.
const useStorage = `package main

import "fmt"

func init() {
	s := modsConfig().Storage
	fmt.Println(s.Load("absent"))
	fmt.Println(s.Save("mods.json", []byte("{\"version\": 1, \"off\": [\"muted\"]}")), s.Save("huge", make([]byte, 20<<20)) != nil)
	for _, saved := range []string{"", "é\x00", "\x80\xff", "\ufeffmarked", "base64:AA=="} {
		_ = s.Save("game", []byte(saved))
		if loaded, err := s.Load("game"); string(loaded) != saved || err != nil {
			fmt.Printf("%q came back as %q, %v\n", saved, loaded, err)
		}
	}
}
`

func TestBrowserNewGame(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "game")
	must.Do(scaffold.Game(dir, must.Get(scaffold.SourceAt(".."))))
	for name, contents := range map[string]string{
		"storage_js.go":                  useStorage,
		"mods/hello/mod.toml":            townManifest("hello", "entry = 'main.lua'"),
		"mods/hello/main.lua":            "function bump(n) return n * require '_factor' end",
		"mods/hello/scripts/_factor.lua": "return 11", // a name that go:embed leaves out unless told
		"mods/muted/mod.toml":            townManifest("muted", "entry = 'main.lua'"),
		"mods/muted/main.lua":            "function bump(n) return 0 end",
	} {
		must.Do(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		must.Do(os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o666))
	}
	web := exec.CommandContext(t.Context(), "go", "-C", dir, "run", "./web", "-serve=")
	if out, err := web.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	site := filepath.Join(dir, "web", "site")
	index := filepath.Join(site, "index.html")
	must.Do(os.WriteFile(index, append(must.Get(os.ReadFile(index)), reporter...), 0o666))
	ctx := untilDeadline(t)
	shown := make(chan string, 1)
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(site)))
	mux.HandleFunc("POST /shown", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case shown <- string(must.Get(io.ReadAll(r.Body))):
		default:
		}
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	window := must.Get(browser.Open(ctx, browser.Chromium, server.URL))
	defer window.Close()
	must.Get(window.DevTools()) // it has started
	select {
	case got := <-shown:
		if !strings.HasPrefix(got, "[] <nil>\n<nil> true\ntick 1: hello: bump(1) = 11") || !strings.Contains(got, "bump(3) = 33") || strings.Contains(got, "muted") {
			t.Errorf("the page shows:\n%s", got)
		}
	case <-ctx.Done():
		t.Error("the game did not finish")
	}
}
