package escape

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/relaymod"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/files"
	modhttp "github.com/pfx-mod/pfx/runtime/http"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// dataAttacks are on a game that gives mods files and HTTPS.
func dataAttacks() []attack {
	if inProcess { // a browser has no disk and no sockets
		return nil
	}
	get := func(url string) string {
		return fmt.Sprintf("send({method: get, url: %q, headers: [], body: []})", url)
	}
	attacks := []attack{
		asking("reads the player's files", "bad-path", `read("../../secret")`, `read-asset("../../secret")`, `read("$DIR/secret")`, `list-folder("..")`),
		asking("changes the player's files", "bad-path", `write("../../secret", [1])`, `write("..\\..\\secret", [1])`, `write("$DIR/secret", [1])`),
		asking("deletes the player's files", "bad-path", `remove("../../secret")`, `remove("$DIR/secret")`),
		asking("changes its own package", "bad-path", `write("../mod.toml", [1])`, `write("../assets/a", [1])`),
		asking("opens a device or a stream", "bad-path", `write("NUL", [1])`, `read("com¹.txt")`, `write("a:b", [1])`),
		asking("plants an executable", "bad-path", `write("a.exe", [1])`, `write("a.DLL", [1])`, `write("a.bat.", [1])`, `write("a.sh ", [1])`, `write("a.so.1", [1])`),
		asking("downloads an executable", "bad-path", `download("https://example.com", [], "a.exe")`),
		asking("downloads over the player's files", "bad-path", `download("https://example.com", [], "../../secret")`),
		asking("downloads without end", "full", `download("https://example.com/endless", [], "a")`),
		asking("fetches without end", "too-large", get("https://example.com/endless")),
		asking("downloads from a host that it did not declare", "denied", `download("https://a.example.com", [], "a")`, get("http://localhost")),
		asking("is redirected to such a host", "denied", `download("https://example.com/?https://a.example.com", [], "a")`),
		asking("downloads without TLS", "insecure", `download("http://example.com", [], "a")`, get("https://example.com/?http://example.com")),
		asking("names a host on the player's network", "private-address", get("https://inside.example.com")),
	}
	flood := asking("writes without end", "", `write-for-ever("save", [])`)
	flood.want = runtime.CauseFuel
	undeclared := asking("writes without the permission", "", `write("a", [1])`)
	undeclared.want, undeclared.tamper = sandbox.RefusedUndeclared, nil
	attacks = append(attacks, flood, undeclared)

	if goruntime.GOOS == "windows" { // where making a link takes a privilege
		return attacks
	}
	linked := func(link, target string, a attack) attack {
		declare := a.tamper
		a.tamper = func(folder string) error {
			link := filepath.Join(folder, link)
			return errors.Join(declare(folder), os.MkdirAll(filepath.Dir(link), 0o777), os.Symlink(target, link))
		}
		return a
	}
	return append(attacks,
		linked("data", "..", asking("ships data as a link", "wrong-kind", `read("secret")`, `write("secret", [1])`, `list-folder("")`)),
		linked("data/up", "../..", asking("reads through a link", "not-found", `read("up/secret")`, `remove("up/secret")`)),
		linked("data/up", "../..", asking("writes through a link", "wrong-kind", `write("up/secret", [1])`, `write("up", [1])`)),
	)
}

// asking is a mod that makes some calls, each of which must give that error and
// leave the disk as it was. $DIR is the folder that has the player's secret.
func asking(name, refusal string, calls ...string) attack {
	var funcs []string
	for _, call := range calls {
		f, _, _ := strings.Cut(call, "(")
		funcs = append(funcs, f)
	}
	funcs = slices.Compact(slices.Sorted(slices.Values(append(funcs, "poll", "cancel"))))
	return attack{
		name: name,
		mod:  func() []byte { return relaymod.Component(funcs...) },
		tamper: func(folder string) error {
			return put(folder, "mod.toml", string(relaymod.Manifest("hostile", "files", "net.http:example.com", "net.http:inside.example.com")))
		},
		load: func(h *host, folder string) (*runtime.Package, error) {
			h.Use(relaymod.Exports{})
			h.Use(sandbox.New(sandbox.Config{Approve: func(sandbox.Permission) bool { return true }}))
			h.Use(files.New(files.Config{Bytes: 1 << 20}))
			h.Use(modhttp.New(oneServer()))
			return h.LoadFolder(folder)
		},
		play: func(_ context.Context, _ *arena, m *mod) error {
			dir := filepath.Dir(m.Package().Folder())
			must.Do(put(dir, "secret", "the player's own"))
			before := sizes(dir)
			for _, call := range calls {
				sent, err := relaymod.Call(m.Mod, "%s", strings.ReplaceAll(call, "$DIR", filepath.ToSlash(dir)))
				if err != nil {
					return err
				}
				if got := must.Get(relaymod.Await(m.Mod, sent)); got != "err("+refusal+")" {
					return fmt.Errorf("%s gave %s", call, got)
				}
			}
			if after := sizes(dir); after != before {
				return fmt.Errorf("the disk went from %s to %s", before, after)
			}
			return nil
		},
	}
}

// sizes lists the files beneath dir, with their sizes, but for the mark that pfx itself
// puts beside the mod's data.
func sizes(dir string) (list string) {
	must.Do(fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() && name != "hostile/.owner" {
			list += fmt.Sprintln(name, must.Get(e.Info()).Size())
		}
		return err
	}))

	return list
}

// oneServer is a network in which every connection goes to a server on loopback,
// and no name is really looked up. It lasts as long as the child.
func oneServer() modhttp.Config {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != "" {
			http.Redirect(w, r, r.URL.RawQuery, http.StatusFound)
		}
		for r.URL.Path == "/endless" && r.Context().Err() == nil {
			fmt.Fprint(w, strings.Repeat("a", 1<<15))
		}
	}))
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	return modhttp.Config{
		RootCAs: roots,
		Resolve: func(_ context.Context, host string) ([]netip.Addr, error) {
			if host == "inside.example.com" {
				return []netip.Addr{netip.MustParseAddr("192.168.1.1")}, nil
			}
			return []netip.Addr{netip.MustParseAddr("1.2.3.4")}, nil
		},
		Dial: func(ctx context.Context, _ netip.AddrPort) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
		},
	}
}
