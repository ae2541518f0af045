package http_test

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/relaymod"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/files"
	modhttp "github.com/pfx-mod/pfx/runtime/http"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// A world is a game and all of the network that it can see: two servers on
// loopback, one with TLS. Names come from a table, and whatever address is dialled,
// the connection goes to one of the two. Nothing else is ever looked up or reached.
type world struct {
	*runtime.Mod
	t      *testing.T
	host   *runtime.Host[struct{}]
	grants *sandbox.Grants
	folder string

	mu      sync.Mutex
	names   map[string][]string // each look-up takes the next, and then repeats the last
	dialled []string
	told    []error
}

// somewhere stands for a public address.
const somewhere = "1.2.3.4"

var component = sync.OnceValue(func() []byte { return relaymod.Component("send", "download", "poll", "cancel", "read", "write") })

func newWorld(t *testing.T, c modhttp.Config, serve http.HandlerFunc, hosts ...string) *world {
	w := &world{t: t, grants: new(sandbox.Grants), folder: filepath.Join(t.TempDir(), "scout")}
	w.names = map[string][]string{"example.com": {somewhere}, "a.example.com": {somewhere}, "b.example.com": {somewhere}, "impostor.test": {somewhere}}
	plain, secure := httptest.NewServer(serve), httptest.NewUnstartedServer(serve)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)

	c.RootCAs = x509.NewCertPool()
	c.RootCAs.AddCert(secure.Certificate())
	c.Resolve, c.OnError = w.resolve, func(_ *runtime.Mod, err error) { w.told = append(w.told, err) }
	c.Dial = func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
		w.mu.Lock()
		w.dialled = append(w.dialled, to.String())
		w.mu.Unlock()
		server := map[uint16]*httptest.Server{80: plain, 443: secure, 8443: secure}[to.Port()]
		if server == nil || to.Addr() == netip.MustParseAddr("2600::1") {
			return nil, errors.New("no route")
		}
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	}

	var err error
	w.host, err = runtime.NewHost[struct{}](runtime.API{}, runtime.DefaultLimits())
	w.check(err)
	t.Cleanup(func() { w.host.Close() })
	w.host.Use(relaymod.Exports{})
	w.host.Use(sandbox.New(sandbox.Config{Grants: w.grants}))
	w.host.Use(files.New(files.Config{Bytes: 1000}))
	w.host.Use(modhttp.New(c))

	permissions := []string{"files"}
	for _, host := range hosts {
		permissions = append(permissions, "net.http:"+host)
	}
	w.check(os.CopyFS(w.folder, fstest.MapFS{"mod.toml": {Data: relaymod.Manifest("scout", permissions...)}, relaymod.Entry: {Data: component()}}))
	_, err = w.host.LoadFolder(w.folder)
	denial, ok := errors.AsType[*sandbox.Denial](err)
	if !ok {
		t.Fatalf("before any grant, loading gave %v", err)
	}
	w.check(w.grants.Grant(denial.Missing...))
	pkg, err := w.host.LoadFolder(w.folder)
	w.check(err)
	m, err := w.host.Start(t.Context(), pkg, nil)
	w.check(err)
	w.Mod = m.Mod
	return w
}

func (w *world) resolve(_ context.Context, host string) (addresses []netip.Addr, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	answers := w.names[host]
	if answers == nil {
		return nil, errors.New("no such host")
	}
	w.names[host] = answers[min(1, len(answers)-1):]
	for a := range strings.FieldsSeq(answers[0]) {
		addresses = append(addresses, netip.MustParseAddr(a))
	}
	return addresses, nil
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) call(format string, args ...any) string {
	w.t.Helper()
	result, err := relaymod.Call(w.Mod, format, args...)
	w.check(err)
	return result
}

// send takes the names and values of headers in turn.
func (w *world) send(method, url, body string, headers ...string) string {
	w.t.Helper()
	var list []string
	for ; len(headers) > 0; headers = headers[2:] {
		list = append(list, fmt.Sprintf("{name: %q, value: %q}", headers[0], headers[1]))
	}
	return w.call("send({method: %s, url: %q, headers: [%s], body: %s})", method, url, strings.Join(list, ", "), relaymod.Bytes(body))
}

func (w *world) await(sent string) string {
	w.t.Helper()
	answer, err := relaymod.Await(w.Mod, sent)
	w.check(err)
	return answer
}

func (w *world) get(url string, headers ...string) string {
	w.t.Helper()
	return w.await(w.send("get", url, "", headers...))
}

func (w *world) download(url, path string) string {
	w.t.Helper()
	return w.await(w.call("download(%q, [], %q)", url, path))
}

func (w *world) want(what, got string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			w.t.Errorf("%.100s: got %.500s, want %s in it", what, got, part)
		}
	}
}

func (w *world) wantDialled(want ...string) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if fmt.Sprint(w.dialled) != fmt.Sprint(want) {
		w.t.Errorf("dialled %v, want %v", w.dialled, want)
	}
	w.dialled = nil
}

func (w *world) data() string {
	entries, _ := os.ReadDir(filepath.Join(w.folder, "data")) // it may not be there
	var names []string
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return fmt.Sprint(names)
}

func body(text string) string { return "body: " + relaymod.Bytes(text) + "}" }

const fine = "ok({status: 200"

// echo follows ?to=, and otherwise gives back each header with "Got-" before its name.
func echo(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Set-Cookie", "visited=yes")
	if to, ok := strings.CutPrefix(r.URL.RawQuery, "to="); ok {
		http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		return
	}
	for name, values := range r.Header {
		w.Header()["Got-"+name] = values
	}
	sent, _ := io.ReadAll(r.Body) // a test will miss what is lost
	fmt.Fprint(w, r.Method, string(sent))
}
