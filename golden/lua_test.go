package golden

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/lua"
	"github.com/pfx-mod/pfx/runtime/replay"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

const (
	diceFolder = "testdata/lua/dice"
	luaGolden  = "testdata/lua/determinism.txt"
)

var trials = strings.Fields("pairs random nans floats finalizers coroutines sorting clock error pairs loop")

func startDice(t *testing.T, s setup, prepare func(*runtime.Mod)) *runtime.Mod {
	api, limits := guest.World("export try: func(name: string) -> string;"), runtime.DefaultLimits()
	api.Version, limits.Deadline, limits.Fuel = "0.1.0", s.deadline, runtime.PerCall(8_000_000)
	host := must.Get(runtime.NewHost[any](*api, limits, s.options...))
	t.Cleanup(func() { must.Do(host.Close()) })
	host.Use(lua.New())
	return must.Get(host.Start(t.Context(), must.Get(host.LoadFS(must.Get(fs.Sub(here(), diceFolder)))), func(m *runtime.Mod) any {
		if must.Do(m.SetHook(s.hook)); prepare != nil {
			prepare(m)
		}
		return nil
	})).Mod
}

// try returns what a trial gives, with its fuel and the mod's state hash.
func try(t *testing.T, m *runtime.Mod, name string) string {
	result, err := m.Call(t.Context(), "try", abi.StringValue(name))
	hash := must.Get(snapshot.Hash(m))
	if stop, ok := errors.AsType[*runtime.ModError](err); ok {
		return fmt.Sprintf("%s: %s, hash %016x", name, describeStop(stop), hash)
	}
	return fmt.Sprintf("%s = %s; fuel %d, hash %016x", name, must.Get(result, err).Text(), m.FuelUsed(), hash)
}

func TestLuaDeterminism(t *testing.T) {
	for n, s := range setups {
		t.Run(s.name, func(t *testing.T) {
			m := startDice(t, s, nil)
			got := []string{fmt.Sprint("start, fuel ", m.FuelUsed())}
			for _, name := range trials {
				got = append(got, try(t, m, name))
			}
			if n == 0 && os.Getenv("PFX_MOD_BLESS") != "" {
				must.Do(os.WriteFile(luaGolden, []byte(strings.Join(got, "\n")+"\n"), 0o666))
			}
			if diff := cmp.Diff(strings.Split(strings.TrimSpace(string(must.Get(fs.ReadFile(here(), luaGolden)))), "\n"), got); diff != "" {
				t.Errorf("this run (+) differs from %s (-):\n%s", luaGolden, diff)
			}
		})
	}
}

// These samples were made with another build of the interpreter, by -Os, and are never written again.

func unzipped(name string) io.Reader {
	return must.Get(gzip.NewReader(bytes.NewReader(must.Get(fs.ReadFile(here(), "testdata/lua/"+name+".gz")))))
}

func TestASnapshotFromAnotherInterpreter(t *testing.T) {
	m := startDice(t, setups[0], nil)
	shipped := inner.Of(m).Script().Interpreter
	var own snapshot.Snapshot
	must.Do(own.Take(m))
	future := try(t, m, "random")

	must.Do(must.Get(snapshot.Read(unzipped("dice.snapshot"), 1<<20)).Restore(m))
	if bytes.Equal(inner.Of(m).Script().Interpreter, shipped) {
		t.Error("the mod is on the shipped interpreter")
	}
	if got, want := try(t, m, "pairs"), "pairs = 10, 1 3 4 5 2 9 6 8 10 7, table: 0x50e80; fuel 73177, hash d482eda4ab5c92cd"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	must.Get(m.Reload(t.Context(), m.Package()))
	if got := try(t, m, "clock"); !bytes.Equal(inner.Of(m).Script().Interpreter, shipped) || !strings.HasPrefix(got, "clock = 11,") {
		t.Errorf("a reload did not bring the state to the shipped interpreter: %s", got)
	}

	must.Do(must.Get(snapshot.Read(unzipped("dice.snapshot"), 1<<20)).Restore(m))
	must.Do(own.Restore(m))
	if got := try(t, m, "random"); got != future {
		t.Errorf("back on its own interpreter, got %s, want %s", got, future)
	}
}

func TestARecordingFromAnotherInterpreter(t *testing.T) {
	r := must.Get(replay.Run(t.Context(), unzipped("dice.jsonl"), diceFolder, replay.Options{}))
	if r.Rebuilt || r.Difference != nil || r.Calls != len(trials) || r.Fault == nil || r.Fault.Cause != runtime.CauseFuel {
		t.Error(r)
	}
}
