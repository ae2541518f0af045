package golden

import (
	"bytes"
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/frozenmod"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/replay"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

// The samples were written on linux/amd64 by the first version of each format, from
// abacus's Exercise. They stand for what players have stored, so they are never
// written again: a new version of a format adds a sample.

func TestTheSampleSnapshotRestores(t *testing.T) {
	stored := must.Get(fs.ReadFile(here(), "testdata/abacus-v1.snapshot"))
	for _, options := range [][]runtime.Option{nil, interpreter} {
		g := frozenmod.New(t, frozenmod.Limits(), options...)
		pkg := g.Package("abacus")
		restored, straight := g.Run(pkg), g.Run(pkg)
		frozenmod.Check(t, must.Get(snapshot.Read(bytes.NewReader(stored), 1<<20)).Restore(restored.Mod))
		straight.Exercise()
		for _, m := range []*frozenmod.Mod{restored, straight} {
			hash := must.Get(snapshot.Hash(m.Mod))
			jar := must.Get(m.Peek(abi.Ref{ID: 2, Index: 2}.In(m.Mod)))
			got := fmt.Sprintf("%016x %d %d %d %d %d", hash, jar, m.Do("step", 2), m.Do("hoard", 5), m.Do("hoard", 6), m.FuelLeft())
			if want := "12b8df81f52ee63f 11 3217713645 3 1 99223"; got != want {
				t.Errorf("the hash and the future are %s, want %s", got, want)
			}
			if _, err := m.Try("unwrap", 0); err == nil {
				t.Error("the dropped segment came back")
			}
		}
	}
}

func TestTheSampleRecordingReplays(t *testing.T) {
	dir := filepath.Join("..", "internal", "testing", "frozenmod", "abacus")
	for _, options := range [][]runtime.Option{nil, interpreter} {
		r := must.Get(replay.File(t.Context(), "testdata/abacus-v1.jsonl", dir, replay.Options{Host: options}))
		if r.Rebuilt || r.Difference != nil || r.Calls != 14 || r.Fault == nil || r.Fault.Cause != runtime.CauseTrap {
			t.Error(r)
		}
	}
}
