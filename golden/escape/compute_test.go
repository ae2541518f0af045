package escape

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/computemod"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/compute"
)

// computeAttacks come in through package compute. The mod beside them is harmless.
func computeAttacks() []attack {
	type module = computemod.Module
	pair := func(name string, want error, saying string, build func() compute.Pair) attack {
		return attack{name: name, want: want, saying: saying, mod: healthy, play: func(ctx context.Context, _ *arena, _ *mod) error {
			return tryCompute(ctx, build())
		}}
	}
	trap := func(name, saying string, m module) attack { return pair(name, runtime.CauseTrap, saying, m.Pair) }
	returning := func(n int64) module { return module{Compute: code().I64Const(n)} }
	asking := func(args ...int32) module { return module{Compute: push(args...).Call(computemod.KBRead)} }
	// The output may be as large as the largest buffer, given the fuel.
	saying := func(name string, want error, words string, output func() string, schema string) attack {
		return pair(name, want, words, func() compute.Pair {
			p := computemod.Saying(output()).Pair()
			p.Manifest.MaxFuel, p.Manifest.Schemas.BattleReport = math.MaxUint64, []byte(schema)
			return p
		})
	}
	bad := func(name, words string, output func() string) attack {
		return saying(name, compute.InvalidOutput, words, output, "null")
	}
	is := func(s string) func() string { return func() string { return s } }
	many := func(before, item string, n int, after string) func() string {
		return func() string { return before + strings.Repeat(item, n) + after }
	}
	report := strings.TrimSuffix(computemod.Reporting(""), "}")
	numbers := many(report+`{"a":[`, "0,", 500_000, "0]}}")
	deltas := func(list string) string { return strings.Replace(computemod.Empty, "[", "["+list, 1) }
	const end = 16 << 20

	return []attack{
		trap("alloc that points past the end", "out of bounds", module{Alloc: push(end)}),
		trap("alloc that wraps around", "out of bounds", module{Alloc: push(-1)}),
		trap("an output buffer that straddles the end", "65536 bytes", module{Alloc: push(end - 4096)}),
		trap("a result larger than its buffer", "65537 bytes to a buffer of 65536", returning(65537)),
		trap("a result that is small in 32 bits", "claims to have written", returning(1<<32+2)),
		trap("an unknown sentinel", "neither a length nor a sentinel", returning(math.MinInt64)),
		trap("an id past the end", "argument is out of bounds", asking(end, 1, 0, 0)),
		trap("an id that wraps around", "argument is out of bounds", asking(1, -1, 0, 0)),
		trap("an import's buffer past the end", "buffer is out of bounds", asking(0, 1, end-1, 1000)),
		pair("a buffer that is never large enough", compute.ModuleFailed, "largest buffer", returning(-2).Pair),
		pair("an endless init", runtime.CauseFuel, "in start-up", module{Init: forever(code())}.Pair),
		pair("an endless alloc", runtime.CauseFuel, "", module{Alloc: forever(code())}.Pair),
		pair("endless recursion", runtime.CauseDepth, "", module{Alloc: push(0).Call(2)}.Pair),
		pair("endless growth", runtime.CauseMemory, "", module{Compute: forever(drop(push(1).Op(wasm.OpMemoryGrow)))}.Pair),
		pair("endless lookups", runtime.CauseFuel, "", module{Compute: forever(drop(push(0, 1<<20, 0, 0).Call(computemod.KBRead)))}.Pair),
		pair("endless lookups with all the fuel", runtime.CauseDeadline, "", func() compute.Pair {
			p := module{Compute: forever(drop(push(0, 8, 0, 0).Call(computemod.KBRead)))}.Pair()
			p.Manifest.MaxFuel, p.Manifest.MaxWallTimeMS = math.MaxUint64, 20
			return p
		}),

		bad("output that is not JSON", "not JSON", is(terminalCodes)),
		bad("output that is not UTF-8", "UTF-8", is(computemod.Reporting("{\"\xc0\x80\":1}"))),
		bad("output with more after it", "more after", is(computemod.Empty+computemod.Empty)),
		bad("output with a name twice", "twice", is(computemod.Reporting(`{"a":1,"a":2}`))),
		bad("output that nests without end", "nests", many(report, `{"a":[`, 600_000, "")),
		bad("a huge exponent", "exponent", is(computemod.Reporting(`{"a":1e999999999}`))),
		bad("a huge number", "longer than", many(report+`{"a":`, "9", 4_000_000, "}}")),
		bad("a huge name that takes over the terminal", "unknown field", many(`{"`, `\u001b[2J`, 400_000, `":1}`)),
		bad("a million blocks", "more than 10000", many(`{"new_key_blocks":[`, "{},", 1_000_000, "{}]}")),
		bad("a path of a million steps", "`path`", many(`{"state_delta":[{"op":"set","key_block_id":"a","value":1,"path":"`, "a.", 1_000_000,
			`a"}],"timeline_events":[],"new_key_blocks":[],"battle_report":{}}`)),
		saying("the dearest arithmetic", compute.InvalidDelta, "overflows", func() string {
			const add = `{"op":"add","key_block_id":"a","path":"n","value":%s}`
			return deltas(strings.Repeat(fmt.Sprintf(add, "7e-390")+",", 9_999) + fmt.Sprintf(add, "1e400"))
		}, "null"),
		saying("a report with half a million faults", compute.InvalidOutput, "does not match", numbers, `{"additionalProperties":{"items":{"type":"string"}}}`),
		saying("a schema that takes exponential time", compute.InvalidOutput, "too many steps", many(report, `{"a":`, 60, "0"+strings.Repeat("}", 61)),
			`{"anyOf":[{"properties":{"a":{"$ref":"#"}},"not":{}},{"properties":{"a":{"$ref":"#"}},"not":{}}]}`),
	}
}

// tryCompute takes a module from loading to applying. If it loads, it gets two calls,
// which must end alike.
func tryCompute(ctx context.Context, p compute.Pair) error {
	host := must.Get(compute.NewHost(compute.Config{}))
	defer host.Close()
	m, err := host.Load(ctx, p)
	if err != nil {
		return err
	}
	blocks := []compute.KeyBlock{{ID: "a", BlockType: "character", Body: compute.Body{State: []byte(`{"n":0}`)}}}
	call := func() error {
		r, err := m.Run(ctx, compute.Input{KeyBlocks: blocks})
		if err == nil {
			_, err = m.Apply(compute.World{KeyBlocks: blocks}, r.Output)
		}
		return err
	}
	first, second := call(), call()
	if fmt.Sprint(first) != fmt.Sprint(second) && p.Manifest.MaxWallTimeMS == 0 {
		return errors.New("another outcome from its second call")
	}
	return second
}

func TestComputeCallsLeaveNothing(t *testing.T) { testComputeCalls(t, 2000) }

func TestAMillionComputeCallsLeaveNothing(t *testing.T) {
	testenv.Slow(t)
	testComputeCalls(t, 1_000_000)
}

// testComputeCalls makes that many calls. One in 64 grows the memory and then traps.
func testComputeCalls(t *testing.T, calls int) {
	body := code().LocalGet(computemod.InLen).I32Const(200).Op(wasm.OpI32GtU).If(wasm.Void).I32Const(1).Op(wasm.OpMemoryGrow).Op(wasm.OpUnreachable).End()
	module := computemod.Module{
		Data: computemod.Empty, Compute: computemod.Say(body, len(computemod.Empty)), Alloc: push(1024),
		Change: func(m *wasm.Module) { m.Memories[0].Min = 2 },
	}
	host := must.Get(compute.NewHost(compute.Config{}))
	defer host.Close()
	m := must.Get(host.Load(t.Context(), module.Pair()))
	long := strings.Repeat("w", 200)
	run := func(calls int) {
		for i := range calls {
			var in compute.Input
			if i%64 == 0 {
				in.WorldRef.WorldID = long
			}
			if _, err := m.Run(t.Context(), in); (err != nil) != (i%64 == 0) {
				t.Fatalf("call %d gave %v", i, err)
			}
		}
	}
	run(1000)
	before := measure()
	run(calls)
	wantNoGrowth(t, before)
}
