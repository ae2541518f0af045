package http_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/relaymod"
	modhttp "github.com/pfx-mod/pfx/runtime/http"
	"github.com/pfx-mod/pfx/runtime/record"
	"github.com/pfx-mod/pfx/runtime/replay"
)

// various answers as its path says.
func various(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/bomb":
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		fmt.Fprint(z, strings.Repeat("a", 20_000)) // about 60 bytes
		z.Close()
	case "/endless":
		for r.Context().Err() == nil {
			fmt.Fprint(w, strings.Repeat("a", 4096))
		}
	case "/stall":
		w.Header().Set("Transfer-Encoding", "identity") // so that only the connection's end ends the body
		fmt.Fprint(w, "half")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	case "/cut":
		w.Header().Set("Content-Length", "9")
		fmt.Fprint(w, "half")
	case "/missing":
		http.Error(w, "no", http.StatusNotFound)
	default:
		fmt.Fprint(w, r.URL.Path)
	}
}

// settle waits until no request has a goroutine.
func settle(t *testing.T) {
	t.Helper()
	stacks := make([]byte, 1<<20)
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(time.Millisecond) {
		all := string(stacks[:goruntime.Stack(stacks, true)])
		if !strings.Contains(all, "runtime/http.") && !strings.Contains(all, "http.(*Transport)") {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("goroutines are left:\n%s", all)
		}
	}
}

func TestAnswersArriveOnATick(t *testing.T) {
	w := newWorld(t, modhttp.Config{}, various, "example.com")
	w.want("sending", w.call(`download("https://example.com/a", [], "a")`), "ok(1)")
	settle(t)
	w.want("in the same tick", w.call("poll(1)"), "none")
	w.Tick()
	w.want("the file, before the poll", w.call(`read("a")`), "err(not-found)")
	w.want("in the next", w.call("poll(1)"), fine, body(""))
	w.want("the file", w.call(`read("a")`), relaymod.Bytes("/a"))
	w.want("again", w.call("poll(1)"), "some(err(gone))")
}

func TestSizes(t *testing.T) {
	w := newWorld(t, modhttp.Config{RequestBytes: 3, ResponseBytes: 100}, various, "example.com")
	w.want("the largest request", w.await(w.send("put", "https://example.com", "abc")), fine)
	w.want("a larger one", w.send("put", "https://example.com", "abcd"), "err(too-large)")
	w.want("the largest response", w.get("https://example.com/"+strings.Repeat("a", 99)), fine)
	for _, path := range []string{strings.Repeat("a", 100), "bomb", "endless"} {
		w.want(path, w.get("https://example.com/"+path), "err(too-large)")
	}
}

func TestTimeout(t *testing.T) {
	w := newWorld(t, modhttp.Config{Timeout: 30 * time.Millisecond, DownloadTimeout: 30 * time.Millisecond, InFlight: 1}, various, "localhost")
	w.want("a request", w.get("http://localhost/stall"), "err(timeout)")
	w.want("a download", w.download("http://localhost/stall", "a"), "err(timeout)")
	w.want("what is left", w.data(), "[]")

	w.want("a request that is forgotten", w.send("get", "http://localhost", ""), "ok(1)")
	settle(t)
	time.Sleep(40 * time.Millisecond)
	w.want("one that needs its place", w.send("get", "http://localhost", ""), "ok(2)")
	w.want("the forgotten one", w.call("poll(1)"), "some(err(gone))")
}

func TestCounts(t *testing.T) {
	w := newWorld(t, modhttp.Config{InFlight: 2, PerMinute: 3}, various, "localhost")
	send := func() string { return w.send("get", "http://localhost/stall", "") }
	w.want("three at once", send()+send()+send(), "ok(1)ok(2)err(busy)")
	w.call("cancel(2)")
	w.want("after one is dropped", send(), "ok(2)")
	w.check(w.Swap(t.Context(), w.Package()))
	w.want("a fourth, after a restart", send(), "err(busy)")
}

func TestRequestsEndWithTheirInstance(t *testing.T) {
	for name, end := range map[string]func(*world) error{
		"drop":  func(w *world) error { _, err := relaymod.Call(w.Mod, "cancel(1)"); return err },
		"swap":  func(w *world) error { return w.Swap(t.Context(), w.Package()) },
		"close": func(w *world) error { return w.host.Close() },
		"fault": func(w *world) error {
			if _, err := relaymod.Call(w.Mod, "poll(9)"); err == nil {
				return errors.New("a forged handle did not stop the mod")
			}
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, path := range []string{"stall", "done"} {
				asked := make(chan struct{})
				w := newWorld(t, modhttp.Config{}, func(w http.ResponseWriter, r *http.Request) { close(asked); various(w, r) }, "example.com")
				w.call(`download("https://example.com/%s", [], "a")`, path)
				if <-asked; path == "done" {
					settle(t)
				}
				w.check(end(w))
				settle(t)
				w.want("what is left", w.data(), "[]")
			}
		})
	}
}

func TestDownloads(t *testing.T) {
	w := newWorld(t, modhttp.Config{ResponseBytes: 10}, various, "example.com")
	w.want("one past the limit on responses", w.download("https://example.com/a-long-way-down", "map"), fine)
	for path, want := range map[string]string{"missing": body("no\n"), "cut": "err(network)", "bomb": "err(full)", "endless": "err(full)"} {
		w.want(path, w.download("https://example.com/"+path, "map"), want)
	}
	w.want("the file", w.call(`read("map")`), relaymod.Bytes("/a-long-way-down"))
	w.want("all its room", w.call(`write("map", %s)`, relaymod.Bytes(strings.Repeat("a", 1000))), "ok")

	w.dialled = nil
	for _, path := range []string{"", "../mod.wasm", "/a", "a.EXE", "nul", "Map", "map/a"} {
		w.want(path, w.download("https://example.com", path), "err(bad-path)")
	}
	w.wantDialled()
	w.want("what is left", w.data(), "[map]")
}

func TestReplayNeedsNoNetworkAndNoFiles(t *testing.T) {
	w := newWorld(t, modhttp.Config{}, various, "example.com")
	var recording bytes.Buffer
	recorder, err := record.Start(w.Mod, &recording)
	w.check(err)
	w.want("a request", w.get("https://example.com/a"), body("/a"))
	w.want("a download", w.download("https://example.com/b", "b"), fine)
	w.want("files", w.call(`read("b")`)+w.call(`write("c", [1])`), relaymod.Bytes("/b")+")ok")
	w.check(recorder.Close())
	w.check(os.Rename(filepath.Join(w.folder, "data"), filepath.Join(w.folder, "was-data")))
	w.dialled = nil

	report, err := replay.Run(t.Context(), &recording, w.folder, replay.Options{})
	w.check(err)
	if report.Difference != nil || report.Fault != nil || report.CutOff || report.Calls < 8 || report.Fuel < 2_000_000 {
		t.Errorf("the replay gave %+v", report)
	}
	w.wantDialled()
	w.want("what it wrote", w.data(), "[]")
}
