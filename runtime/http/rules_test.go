package http_test

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	modhttp "github.com/pfx-mod/pfx/runtime/http"
)

func TestRequest(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "http://proxy.test:3128")
	w := newWorld(t, modhttp.Config{}, echo, "example.com")
	answer := w.await(w.send("post", "https://EXAMPLE.com/?to=/scores", " 16", "X-Key", "k"))
	w.want("the answer", answer, fine, `url: "https://example.com/scores"`, body("POST 16"),
		`{name: "got-user-agent", value: "pfx (mod scout)"}`, `{name: "got-x-key", value: "k"}`)
	if answer += w.get("https://example.com"); strings.Contains(answer, "cookie") || strings.Contains(answer, "referer") {
		t.Errorf("a cookie or a referrer was passed on: %s", answer)
	}
	w.wantDialled(slices.Repeat([]string{somewhere + ":443"}, 3)...)
}

func TestURLs(t *testing.T) {
	named := newWorld(t, modhttp.Config{}, echo, "example.com", "localhost", "[::1]", "10.0.0.1")
	wild := newWorld(t, modhttp.Config{}, echo, "*")
	for _, c := range []struct {
		w          *world
		want, urls string
	}{
		{named, "err(denied)", `https://a.example.com https://example.com.test https://xexample.com http://127.0.0.1 https://1.2.3.4`},
		{named, "err(insecure)", `http://example.com http://example.com:443 http://10.0.0.1`},
		{named, "err(private-address)", `https://10.0.0.1`},
		{named, "err(bad-url)", `example.com //example.com https: https:///a https:example.com ftp://example.com file:///a https://example.com.
			https://me:pw@example.com https://example.com@a.example.com https://example.com\@a.example.com https://example.com:0
			https://example.com:65536 https://example.com:x https://exämple.com https://example.com/` + strings.Repeat("a", 9000)},
		{wild, "err(denied)", `http://localhost https://LOCALHOST http://127.0.0.1 https://127.0.0.2 http://[::1] https://[0:0::1]`},
		{wild, "err(private-address)", `https://192.168.1.1 https://0.0.0.0 https://[fd00::1] https://[64:ff9b::7f00:1]`},
		{wild, "err(bad-url)", `https://2130706433 https://127.1 https://0x7f.1 https://0177.0.0.1 https://[::ffff:127.0.0.1] https://[fe80::1%25eth0] https://localhost.`},
	} {
		for url := range strings.FieldsSeq(c.urls) {
			c.w.want(url, c.w.get(url), c.want)
		}
		c.w.wantDialled()
	}
	for _, url := range []string{"https://example.com/\r\nHost: b", "https://example.com/?a HTTP/1.0"} {
		named.want(url, named.get(url), "err(bad-url)")
	}

	named.names["localhost"] = []string{somewhere}
	for _, url := range []string{"http://localhost", "http://[::1]", "https://example.com:8443"} {
		named.want(url, named.get(url), fine)
	}
	named.wantDialled("127.0.0.1:80", "[::1]:80", somewhere+":8443")
	wild.want("any host", wild.get("https://b.example.com"), fine)
}

func TestHeaders(t *testing.T) {
	w := newWorld(t, modhttp.Config{}, echo, "example.com")
	for _, name := range []string{
		"Host", "hOST", "Connection", "Upgrade", "Transfer-Encoding", "Transfer_Encoding", "Content-Length", "TE", "Expect", "Accept-Encoding",
		"Proxy-Authorization", "Cookie", "User-Agent", "X-Forwarded-For", "", "Host ", "A: b", "A\r\nHost", "é",
	} {
		w.want(name, w.get("https://example.com", name, "a"), "err(bad-header)")
	}
	for _, value := range []string{"a\r\nHost: b", "a\n", "a\r", "é"} {
		w.want(value, w.get("https://example.com", "A", value), "err(bad-header)")
	}
	w.want("a long header", w.get("https://example.com", "A", strings.Repeat("a", 17_000)), "err(too-large)")
	w.want("many headers", w.get("https://example.com", slices.Repeat([]string{"A", "a"}, 65)...), "err(too-large)")
	w.wantDialled()
}

func TestAddressesAreCheckedAsTheyAreDialled(t *testing.T) {
	w := newWorld(t, modhttp.Config{}, echo, "*", "localhost", "127.0.0.1")
	for _, answer := range []string{"127.0.0.1", "::1", "10.0.0.1", "fe80::1", "::ffff:192.168.0.1", "64:ff9b::a00:1", "2002:a00:1::", somewhere + " 10.0.0.1"} {
		w.names["example.com"] = []string{answer}
		w.want(answer, w.get("https://example.com"), "err(private-address)")
	}
	w.wantDialled()

	w.names["example.com"] = []string{"2600::1 ::ffff:" + somewhere, "10.0.0.1"}
	w.want("a name that changes its address", w.get("https://example.com/?to=/again"), "err(private-address)")
	w.wantDialled("[2600::1]:443", somewhere+":443")
}

func TestRedirects(t *testing.T) {
	w := newWorld(t, modhttp.Config{}, echo, "example.com", "a.example.com", "localhost", "127.0.0.1")
	for to, want := range map[string]string{
		"https://b.example.com": "err(denied)", "http://example.com": "err(insecure)", "http://localhost": "err(insecure)",
		"file:///a": "err(bad-url)", "https://me@example.com": "err(bad-url)",
	} {
		w.want(to, w.get("https://example.com/?to="+to), want)
		w.wantDialled(somewhere + ":443")
	}
	w.want("five", w.get("https://example.com/"+strings.Repeat("?to=/", 5)), fine)
	w.want("six", w.get("https://example.com/"+strings.Repeat("?to=/", 6)), "err(too-many-redirects)")
	w.want("on loopback", w.get("http://localhost/?to=http://127.0.0.1"), fine)

	for to, kept := range map[string]bool{
		"/same": true, "https://a.example.com": false, "https://example.com:8443": false, "https://a.example.com/?to=https://example.com": false,
	} {
		answer := w.get("https://example.com/?to="+to, "Authorization", "secret", "X-Api-Key", "secret", "Accept", "text/plain")
		if w.want(to, answer, fine, "got-accept\"", "pfx (mod scout)"); strings.Contains(answer, "secret") != kept {
			t.Errorf("%s: got %s", to, answer)
		}
	}
}

func TestRedirectSeesARevocation(t *testing.T) {
	asked, revoked := make(chan struct{}), make(chan struct{})
	w := newWorld(t, modhttp.Config{}, func(w http.ResponseWriter, r *http.Request) {
		close(asked)
		<-revoked
		echo(w, r)
	}, "example.com", "a.example.com")
	sent := w.send("get", "https://example.com/?to=https://a.example.com", "")
	<-asked
	err := w.grants.Revoke("scout", "net.http:a.example.com")
	close(revoked)
	w.check(err)
	w.want("the answer", w.await(sent), "err(denied)")
}

func TestARevocationEndsADownload(t *testing.T) {
	for _, permission := range []string{"files", "net.http:example.com"} {
		begun, revoked := make(chan struct{}), make(chan struct{})
		w := newWorld(t, modhttp.Config{}, func(w http.ResponseWriter, r *http.Request) {
			w.(http.Flusher).Flush()
			close(begun)
			<-revoked
			fmt.Fprint(w, "more")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}, "example.com", "a.example.com")
		sent := w.call(`download("https://example.com", [], "a")`)
		<-begun
		err := w.grants.Revoke("scout", permission)
		close(revoked)
		w.check(err)
		w.want(permission, w.await(sent)+w.data(), "err(denied)[]")
	}
}

func TestAFinishedDownloadStillNeedsItsPermission(t *testing.T) {
	w := newWorld(t, modhttp.Config{}, echo, "example.com")
	sent := w.call(`download("https://example.com", [], "a")`)
	settle(t)
	w.check(w.grants.Revoke("scout", "files"))
	w.want("the answer", w.await(sent)+w.data(), "err(denied)[]")
}

func TestTheLargestLimitIsNoLimit(t *testing.T) {
	w := newWorld(t, modhttp.Config{ResponseBytes: math.MaxInt}, echo, "example.com")
	w.want("the answer", w.get("https://example.com"), body("GET"))
}

func TestAHeaderThatIsNotUTF8(t *testing.T) {
	w := newWorld(t, modhttp.Config{}, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Title", "caf\xe9") }, "example.com")
	w.want("the answer", w.get("https://example.com"), fine, "caf\uFFFD")
}

func TestFailuresGoInFullOnlyToTheGame(t *testing.T) {
	w := newWorld(t, modhttp.Config{}, echo, "*")
	w.want("an unknown name", w.get("https://unknown.test"), "err(network)")
	w.want("another host's certificate", w.get("https://impostor.test"), "err(certificate)")
	w.want("what the game was told", fmt.Sprint(w.told), "no such host", "not impostor.test")
}
