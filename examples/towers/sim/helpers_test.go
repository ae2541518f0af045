package sim

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/manager"
)

// shipped returns the game's mods, with the one in Go built. A browser has no disk, so
// there they come on standard input, as a zip in base 64.
var shipped = sync.OnceValue(func() fs.FS {
	if goruntime.GOOS == "js" {
		zipped := must.Get(io.ReadAll(base64.NewDecoder(base64.StdEncoding, os.Stdin)))
		return must.Get(zip.NewReader(bytes.NewReader(zipped), int64(len(zipped))))
	}
	// It is built in a folder of this test's own, since the game and web's test also write mods/storm.
	mods := filepath.Join(scratch, "mods")
	for _, id := range []string{"bank", "ember", "frost", "herald", "mortar", "shatter", "tally"} {
		must.Do(os.CopyFS(filepath.Join(mods, id), os.DirFS("../mods/"+id)))
	}
	build := exec.Command("go", "tool", "pfxgen", "build", "../src/storm", "--wit", "../wit", "--out", mods)
	if out, err := build.CombinedOutput(); err != nil {
		panic(string(out) + err.Error())
	}
	return os.DirFS(mods)
})

// scratch has the mods, and a cache that keeps the one in Go from being compiled for each test.
var scratch string

func TestMain(m *testing.M) {
	scratch, _ = os.MkdirTemp("", "towers-") // a browser has none
	defer os.RemoveAll(scratch)
	m.Run()
}

// A match is a world under test, and what has happened to its mods.
type match struct {
	*World
	tb      testing.TB
	notices []manager.Notice
}

// newMatch starts a game with every mod running.
func newMatch(tb testing.TB) *match {
	w := must.Get(Open(tb.Context(), manager.Config{Embedded: shipped()}, runtime.WithCache(scratch)))
	tb.Cleanup(func() { must.Do(w.Close()) })
	must.Do(w.Mods.Grant(tb.Context(), "bank"))
	m := &match{World: w, tb: tb}
	m.play(1)
	m.wantAllRunning()
	return m
}

func (m *match) play(ticks int) {
	for range ticks {
		m.notices = append(m.notices, m.Tick(m.tb.Context())...)
	}
}

func (m *match) wantAllRunning() {
	m.tb.Helper()
	rows := m.Mods.List()
	if len(rows) != 8 {
		m.tb.Fatalf("there are %d mods", len(rows))
	}
	for _, row := range rows {
		if row.Status != manager.Running || row.Fault != "" && row.ID != "herald" {
			m.tb.Fatalf("mod %s is %s: %s%s", row.ID, row.Status, row.Reason, row.Fault)
		}
	}
}

// edit changes a file of a mod, as the player's editor would.
func (m *match) edit(path, from, to string) {
	m.tb.Helper()
	old := string(must.Get(fs.ReadFile(shipped(), path)))
	if !strings.Contains(old, from) {
		m.tb.Fatalf("%s has no %q", path, from)
	}
	must.Do(m.Mods.Put(m.tb.Context(), path, []byte(strings.Replace(old, from, to, 1))))
}

// told returns the first notice of a kind about a mod.
func (m *match) told(kind manager.Kind, id string) manager.Notice {
	m.tb.Helper()
	i := slices.IndexFunc(m.notices, func(n manager.Notice) bool { return n.Kind == kind && n.ID == id })
	if i < 0 {
		m.tb.Fatalf("mod %s was not %s: %v", id, kind, m.notices)
	}
	return m.notices[i]
}
