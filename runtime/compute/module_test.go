package compute_test

import (
	"context"
	"errors"
	"os"
	goruntime "runtime"
	"strings"
	"sync"
	"testing"
	"time"

	ct "github.com/pfx-mod/pfx/internal/testing/computemod"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/compute"
)

func plain() compute.Pair {
	return compute.Pair{
		Manifest: must.Get(compute.ParseManifest(must.Get(os.ReadFile("testdata/plain.json")))),
		Wasm:     must.Get(os.ReadFile("testdata/plain.wasm")),
	}
}

func TestAModuleWithNoSDK(t *testing.T) {
	in := must.Get(compute.ParseInput([]byte(`{
		"key_blocks": [
			{"id": "sword", "block_type": "item"},
			{"id": "hero", "block_type": "character", "body": {"state": {"n": 18446744073709551615}}}
		],
		"invocation": {"z": 1.0, "a": 9007199254740993}}`)))

	const want = `{"state_delta":[],` +
		`"timeline_events":[{"event_type":"state_update","status":"canon","created_at":"2030-01-02T12:00:00Z"}],"new_key_blocks":[],` +
		`"battle_report":{"kind":"echo","input":{"schema_version":1,"world_ref":{"world_id":"","branch_id":"","timeline_head_event_id":""},` +
		`"key_blocks":[{"id":"hero","block_type":"character","body":{"state":{"n":18446744073709551615}}}],` +
		`"invocation":{"z":1.0,"a":9007199254740993}},"sword":{"id":"sword","block_type":"item","body":{}}}}`
	var fuel []uint64
	for _, interpret := range []bool{false, true} {
		m := must.Get(newHost(t, compute.Config{Interpreter: interpret}).Load(t.Context(), plain()))
		for range 2 {
			r := must.Get(m.Run(t.Context(), in))
			wantEqual(t, "output", asJSON(r.Output), want)
			fuel = append(fuel, r.Fuel)
			wantEqual(t, "fuel", r.Fuel, fuel[0])
		}
		_, err := m.Run(t.Context(), compute.Input{})
		wantError(t, err, compute.ModuleFailed, "returned -1")
	}
}

func TestAModulesOwnError(t *testing.T) {
	const plain = "it returned -1, for an error of its own"
	for left, want := range map[string]string{
		`{"error": "no hero"} and older bytes`: plain + ": no hero",
		`{"error": "\u001b[2J"}`:               plain + `: \x1b[2J`,
		`{"state_delta": [`:                    plain,
		ct.Empty:                               plain,
		"":                                     plain,
	} {
		failing := ct.Module{Data: left, Compute: ct.Say(code(), len(left)).Op(wasm.OpDrop).I64Const(-1)}
		_, err := try(t, failing.Pair(), compute.Input{})
		wantEqual(t, left, err.Error(), "module_failed: module `test`: "+want)
	}
}

func TestCombat(t *testing.T) {
	m, in := must.Get(newHost(t, compute.Config{}).LoadFolder(t.Context(), combatFolder)), combatInput()
	out := must.Get(m.Run(t.Context(), in)).Output
	w := must.Get(m.Apply(compute.World{KeyBlocks: in.KeyBlocks}, out))
	wantEqual(t, "report", string(w.BattleReport), `{"damage":8,"felled":true,"kind":"combat","remaining":0}`)
	wantEqual(t, "knight", string(w.KeyBlocks[0].Body.State), `{"health":{"current":30},"weapon":"sword","xp":9007199254741043}`)
	wantEqual(t, "troll", string(w.KeyBlocks[1].Body.State), `{"health":{"current":0},"status":"fallen","xp":0}`)
	wantEqual(t, "remains", w.KeyBlocks[3], compute.KeyBlock{ID: "troll-remains", BlockType: "item", Name: "Remains of the troll", CreatedAt: noon})
	wantEqual(t, "event", string(w.Timeline[0].Fields["summary"]), `"The knight hits the troll for 8."`)

	// This makes the SDK ask again for the weapon, and the host ask again for the output.
	in.KeyBlocks[2].Name, in.KeyBlocks[0].Name = strings.Repeat("w", 5000), strings.Repeat("k", 70_000)
	p := must.Get(newHost(t, compute.Config{}).ReadFolder(combatFolder))
	p.Manifest.MaxFuel = 100_000_000
	wantEqual(t, "report", must.Get(try(t, p, in)).Output.BattleReport, w.BattleReport)
}

// spy fails if it finds what an earlier call left, and else leaves it. It then traps if
// its input's length is odd, and otherwise needs a second buffer.
func spy(tables bool) compute.Pair {
	const far = 15 << 20
	output := ct.Empty + strings.Repeat(" ", 70_000)
	c := push(far).Mem(wasm.OpI32Load, 0).GlobalGet(1).I32Const(7).Op(wasm.OpI32Ne).Op(wasm.OpI32Or).
		Op(wasm.OpMemorySize).I32Const(256).Op(wasm.OpI32Ne).Op(wasm.OpI32Or)
	if tables {
		c.Raw([]byte{0x41, 0, 0x25, 0, 0xd1, 0x45}).Op(wasm.OpI32Or) // element 0 is not null
		c.Raw([]byte{0x41, 0, 0xd2, 2, 0x26, 0})                     // put alloc there
	}
	c.If(wasm.Void).I64Const(-1).Op(wasm.OpReturn).End()
	c.I32Const(far).I32Const(1).Mem(wasm.OpI32Store, 0).I32Const(1).GlobalSet(1)
	c.LocalGet(ct.InLen).I32Const(2).Op(wasm.OpI32And).Op(wasm.OpMemoryGrow).Op(wasm.OpDrop)
	c.LocalGet(ct.InLen).I32Const(1).Op(wasm.OpI32And).If(wasm.Void).Op(wasm.OpUnreachable).End()
	return ct.Module{Data: output, Init: push(7).GlobalSet(1), Compute: ct.Say(c, len(output))}.Pair()
}

func TestNothingCarriesOver(t *testing.T) {
	for _, tables := range []bool{false, true} {
		m := load(t, spy(tables))
		var wg sync.WaitGroup
		for range 16 {
			wg.Go(func() {
				traps := 0
				for n := range 8 {
					_, err := m.Run(t.Context(), compute.Input{WorldRef: compute.WorldRef{WorldID: strings.Repeat("x", n)}})
					if errors.Is(err, runtime.CauseTrap) {
						traps++
					} else if err != nil {
						t.Errorf("with tables %v: %v", tables, err)
					}
				}
				wantEqual(t, "traps", traps, 4)
			})
		}
		wg.Wait()
	}
}

func TestRetriesShareOneBudget(t *testing.T) {
	// An attempt is two allocs at 6 fuel, and then 6 to give up or 9 and the copy to answer.
	const size, refused, answered = 300_000, 12 + 6, 12 + 10 + 2*300_000
	p := ct.Saying(ct.Empty + strings.Repeat(" ", size-len(ct.Empty))).Pair()
	p.Manifest.MaxFuel = 2*refused + answered
	r, err := try(t, p, compute.Input{})
	if err != nil || r.Fuel != p.Manifest.MaxFuel {
		t.Fatalf("with just enough fuel, it used %d and got %v", r.Fuel, err)
	}
	p.Manifest.MaxFuel--
	r, err = try(t, p, compute.Input{})
	wantError(t, err, runtime.CauseFuel, "with one of 1048576 bytes, out of fuel; a call may use 600057 fuel")
	wantEqual(t, "fuel", r.Fuel, p.Manifest.MaxFuel)

	_, err = try(t, ct.Module{Compute: code().I64Const(-2)}.Pair(), compute.Input{})
	wantError(t, err, compute.ModuleFailed, "largest buffer, of 4194304 bytes")
}

func TestImports(t *testing.T) {
	const stored = `{"id":"ab","block_type":"item","body":{}}`
	in := compute.Input{KeyBlocks: []compute.KeyBlock{{ID: "ab", BlockType: "item"}}, NarrativeState: raw(`{ "act": 2 }`)}
	// asking traps unless the import returns want, and gives the fuel that the import cost.
	asking := func(in compute.Input, fn uint32, length, capacity int32, want int64) uint64 {
		c := push(int32(len(ct.Empty)), length, 4096, capacity).Call(fn).I64Const(want).Op(wasm.OpI64Ne).If(wasm.Void).Op(wasm.OpUnreachable).End()
		with := must.Get(try(t, ct.Module{Data: ct.Empty + "ab", Compute: ct.Say(c, len(ct.Empty))}.Pair(), in))
		return with.Fuel - must.Get(try(t, ct.Saying(ct.Empty).Pair(), in)).Fuel - 8
	}
	const n = int32(len(stored))
	wantEqual(t, "a block that just fits", asking(in, ct.KBRead, 2, n, int64(n)), 100+2+uint64(n))
	wantEqual(t, "a block that does not", asking(in, ct.KBRead, 2, n-1, -2), 100+2)
	wantEqual(t, "no such block", asking(in, ct.KBRead, 1, n, -1), 100+1)
	wantEqual(t, "the narrative", asking(in, ct.NarrativeQuery, 2, n, 9), 100+2+9)
	wantEqual(t, "no narrative", asking(compute.Input{}, ct.NarrativeQuery, 0, n, -1), 100)
}

func TestStartUp(t *testing.T) {
	_, err := newHost(t, compute.Config{}).Load(t.Context(), ct.Module{Init: code().Op(wasm.OpUnreachable)}.Pair())
	wantError(t, err, runtime.CauseTrap, "in start-up")

	// An init that asks the host sees each call's own input. This one puts the narrative in the report.
	module := ct.Saying(ct.Reporting("       "))
	module.Init = push(0, 0, int32(len(module.Data)-8), 7).Call(ct.NarrativeQuery).Op(wasm.OpDrop)
	m := load(t, module.Pair())
	for _, narrative := range []string{`{"a":1}`, `{"b":2}`} {
		wantEqual(t, "report", string(must.Get(m.Run(t.Context(), compute.Input{NarrativeState: raw(narrative)})).Output.BattleReport), narrative)
	}
}

func TestLinking(t *testing.T) {
	for saying, change := range map[string]func(*wasm.Module){
		"imports `env::kb_read`":               func(m *wasm.Module) { m.Imports[0].Module = "env" },
		"imports `nexus::clock`":               func(m *wasm.Module) { m.Imports[0].Name = "clock" },
		"imports `nexus::kb_read` as":          func(m *wasm.Module) { m.Imports[0].Func = m.Funcs[0].Type },
		"no memory named `memory`":             func(m *wasm.Module) { m.Exports[0].Name = "mem" },
		"no function of its own named `alloc`": func(m *wasm.Module) { m.Exports[1].Name = "malloc" },
		"of its own named `compute`":           func(m *wasm.Module) { m.Exports[2].Index = ct.KBRead },
		"its export `init` is":                 func(m *wasm.Module) { m.Exports[3].Index = m.Exports[1].Index },
	} {
		_, err := try(t, ct.Module{Change: change}.Pair(), compute.Input{})
		wantError(t, err, compute.InvalidModule, saying)
	}
	p := ct.Module{}.Pair()
	p.Manifest.HostFunctions = []string{"kb_read"}
	_, err := try(t, p, compute.Input{})
	wantError(t, err, compute.InvalidModule, "`nexus::narrative_query`, which `host_functions` in its manifest does not list")
	p.Wasm = []byte(wasm.ComponentHeader)
	_, err = try(t, p, compute.Input{})
	wantError(t, err, compute.InvalidModule, "is a component")
}

func TestBudgets(t *testing.T) {
	limits := compute.DefaultLimits()
	limits.Ceiling = compute.Budget{Fuel: 1 << 62, MemoryMiB: 100, WallTime: time.Minute}
	host := newHost(t, compute.Config{Limits: limits})
	with := func(body *wasm.Code, fuel, memory, wall uint64) *compute.Module {
		p := ct.Module{Compute: body}.Pair()
		p.Manifest.MaxFuel, p.Manifest.MaxMemoryMiB, p.Manifest.MaxWallTimeMS = fuel, memory, wall
		return must.Get(host.Load(t.Context(), p))
	}
	run := func(ctx context.Context, m *compute.Module) error {
		_, err := m.Run(ctx, compute.Input{})
		return err
	}
	spin, grow := code().Loop(wasm.Void).Br(0).End().I64Const(0), push(1100).Op(wasm.OpMemoryGrow).Op(wasm.OpDrop).I64Const(-1)
	wantEqual(t, "default", with(nil, 0, 0, 0).Budget(), compute.Budget{Fuel: 10_000_000, MemoryMiB: 64, WallTime: 30 * time.Second})
	wantEqual(t, "ceiling", with(nil, 5, 1<<63, 1<<63).Budget(), compute.Budget{Fuel: 5, MemoryMiB: 100, WallTime: time.Minute})
	wantError(t, run(t.Context(), with(spin, 0, 0, 0)), runtime.CauseFuel, "in function 3")
	wantError(t, run(t.Context(), with(grow, 0, 0, 0)), runtime.CauseMemory, "memory limit")
	wantError(t, run(t.Context(), with(push(2000).Op(wasm.OpMemoryGrow).Op(wasm.OpDrop).I64Const(-1), 0, 200, 0)),
		runtime.CauseMemory, "asks for 10000000 fuel, 200 MiB, 30s, but the ceilings allow 10000000 fuel, 100 MiB, 30s")
	wantError(t, run(t.Context(), with(grow, 0, 90, 0)), compute.ModuleFailed, "returned -1")
	wantError(t, run(t.Context(), with(spin, 1<<63, 0, 20)), runtime.CauseDeadline, "more than 20ms")

	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(20*time.Millisecond, cancel)
	wantError(t, run(ctx, with(spin, 1<<63, 0, 0)), context.Canceled, "canceled")

	_, err := compute.NewHost(compute.Config{Limits: compute.Limits{Depth: 1}})
	wantError(t, err, compute.InternalError, "DefaultLimits")
}

func TestClosing(t *testing.T) {
	host := newHost(t, compute.Config{})
	m := must.Get(host.Load(t.Context(), spy(false)))
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for {
				if _, err := m.Run(t.Context(), compute.Input{}); errors.Is(err, compute.ErrClosed) {
					return
				}
				goruntime.Gosched()
			}
		})
	}
	time.Sleep(5 * time.Millisecond)
	must.Do(host.Close())
	wg.Wait()
	_, err := host.Load(t.Context(), spy(false))
	wantError(t, err, compute.ErrClosed, "closed")
}

func BenchmarkRun(b *testing.B) {
	host, in := newHost(b, compute.Config{}), combatInput()
	combat := must.Get(host.ReadFolder(combatFolder))
	unchecked := combat
	unchecked.Manifest.Schemas = compute.Schemas{}
	for name, p := range map[string]compute.Pair{"combat": combat, "combat without schemas": unchecked, "plain": plain()} {
		m := must.Get(host.Load(b.Context(), p))
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					must.Get(m.Run(b.Context(), in))
				}
			})
		})
	}
}
