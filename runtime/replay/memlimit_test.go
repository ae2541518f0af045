package replay_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/record"
)

// The mod was built for 64 MiB, and returns its environment. The first version of pfx
// made the recording in a game of 8 MiB, where the mod still read the limit of its build.
func TestTheMemoryLimitIsAsItWasRecorded(t *testing.T) {
	mod := filepath.Join("testdata", "environment-v1.wasm")
	folder := filepath.Join(t.TempDir(), "environment-v1")
	must.Do(os.CopyFS(folder, fstest.MapFS{
		"mod.toml":            {Data: []byte("id = \"environment-v1\"\nversion = '0.0.0'\napi = \"0.0.0\"\nentry = 'environment-v1.wasm'\n")},
		"environment-v1.wasm": {Data: must.Get(os.ReadFile(mod))},
	}))
	if r := run(t, must.Get(os.ReadFile(filepath.Join("testdata", "environment-v1.jsonl"))), folder); r.Difference != nil || r.Rebuilt || r.Calls != 1 {
		t.Errorf("the old recording: %v", r)
	}

	limits := runtime.DefaultLimits()
	limits.MemoryBytes = 8 << 20
	g := must.Get(standin.New(standin.OwnAPI(mod, limits), limits))
	defer g.Close()
	var tape bytes.Buffer
	var m *runtime.Mod
	must.Do(g.StartWith(t.Context(), must.Get(g.LoadPath(mod)), func(started *runtime.Mod) {
		m = started
		must.Get(record.Start(m, &tape))
	}))
	equal(t, "the environment", string(must.Get(m.Call(t.Context(), "environment")).Bytes()), "GOMEMLIMIT=6291456\x00")
	if r := run(t, tape.Bytes(), mod); r.Difference != nil || r.Rebuilt || r.Calls != 1 {
		t.Errorf("a new recording: %v", r)
	}
}
