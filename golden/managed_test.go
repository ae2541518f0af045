package golden

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/faults"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/replay"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

// These samples were written on linux/amd64 by version 2 of each format, under a manager, and
// are never written again. Their mods are copies of testdata/puppet.wasm, which is not rebuilt.

func writePuppet(dir, id, version string) string {
	folder := filepath.Join(dir, id)
	must.Do(os.MkdirAll(folder, 0o777))
	must.Do(os.WriteFile(filepath.Join(folder, "mod.wasm"), must.Get(os.ReadFile("testdata/puppet.wasm")), 0o666))
	must.Do(os.WriteFile(filepath.Join(folder, "mod.toml"),
		fmt.Appendf(nil, "id = %q\nversion = %q\napi = '0.1.0'\nentry = 'mod.wasm'\nsettings.n = { default = 2 }\n", id, version), 0o666))
	return folder
}

// samplePlay is what the mods of the samples do.
func samplePlay(c town.Cue) town.Action {
	var actions []town.Action
	switch {
	case c.Handler == town.Setup:
		actions = []town.Action{town.Every(5, 1)}
	case c.Handler == town.Timer:
		actions = []town.Action{town.AddSetting}
	case c.Handler == town.Killed:
		actions = []town.Action{town.Add(100), town.Burn(60_000)}
	case c.Handler == town.Bump && c.Arg == 13:
		actions = []town.Action{town.Trap}
	case c.Handler == town.Bump && c.Arg == 1:
		actions = []town.Action{town.Do(func(ctx context.Context) {
			for range 6 { // more than the listeners can take in a tick
				town.EmitKilled(ctx, nil, 0)
			}
		})}
	case c.Handler == town.Bump:
		actions = []town.Action{town.Add(c.Arg)}
	}
	return append(actions, town.Action{})[min(int(c.Step), len(actions))]
}

type sampleManager = manager.Manager[*town.Mod[*town.Game]]

func openSample(t *testing.T, dir string, prepare func(*runtime.Mod)) *sampleManager {
	for _, id := range []string{"away", "fragile", "raiser", "wreck"} {
		writePuppet(dir, id, "1.0.0")
	}
	limits := runtime.GameLimits()
	limits.Fuel = runtime.PerTick(100_000)
	host := must.Get(town.NewHost[*town.Game](limits))
	t.Cleanup(func() { must.Do(host.Close()) })
	mods := must.Get(manager.Open(t.Context(), host, town.Start, func(m *runtime.Mod) *town.Game {
		prepare(m)
		return &town.Game{Script: samplePlay}
	}, manager.Config{Dirs: []string{dir}, Faults: faults.Policy{Faults: 3}}))
	t.Cleanup(func() { must.Do(mods.Close()) })
	return mods
}

func bumpSample(t *testing.T, mods *sampleManager, id string, n uint32) uint32 {
	m, _ := mods.Get(id)
	total, _ := m.CallBump(t.Context(), n) // one that has stopped gives 0
	return total
}

// playToSample leaves a mod that is off, one that is stopped, one with a fault against it,
// timers that are part of the way, and events that wait.
func playToSample(t *testing.T, mods *sampleManager) {
	bumpSample(t, mods, "away", 40)
	must.Do(mods.Enable(t.Context(), "away", false))
	for _, id := range []string{"wreck", "wreck", "wreck", "fragile"} {
		bumpSample(t, mods, id, 13)
		mods.Step(t.Context())
	}
	bumpSample(t, mods, "raiser", 1)
}

func TestTheSampleOfAManagerRestores(t *testing.T) {
	stored := must.Get(snapshot.Read(bytes.NewReader(must.Get(os.ReadFile("testdata/manager-v2.snapshot"))), 1<<20))
	restored, straight := openSample(t, t.TempDir(), func(*runtime.Mod) {}), openSample(t, t.TempDir(), func(*runtime.Mod) {})
	must.Do(restored.Enable(t.Context(), "away", false))
	restored.Step(t.Context())
	must.Do(stored.RestoreSet(restored))
	playToSample(t, straight)

	for _, mods := range []*sampleManager{restored, straight} {
		must.Do(mods.Enable(t.Context(), "away", true))
		var future []string
		for tick := range 6 {
			mods.Step(t.Context())
			future = append(future, fmt.Sprint(bumpSample(t, mods, "away", 0), "/", bumpSample(t, mods, "fragile", 0), "/", bumpSample(t, mods, "raiser", 0)))
			if tick > 3 {
				bumpSample(t, mods, "fragile", 13)
			}
		}
		mods.Step(t.Context())
		for _, row := range mods.List() {
			future = append(future, string(row.Status))
		}
		if got, want := strings.Join(future, " "), "40/400/400 40/500/500 40/600/602 40/602/602 42/602/602 42/0/604 running stopped running stopped"; got != want {
			t.Errorf("the future is %s, want %s", got, want)
		}
	}
}

func TestTheSampleRecordingOfAManagerReplays(t *testing.T) {
	for n, version := range []string{"1.0.0", "1.1.0"} {
		r := must.Get(replay.File(t.Context(), "testdata/manager-v2.jsonl", writePuppet(t.TempDir(), "fragile", version), replay.Options{}))
		if r.Rebuilt || r.Difference != nil || r.Part != n+1 || r.Calls == 0 || len(r.Restarts) != 1-n {
			t.Error(r)
		}
	}
}
