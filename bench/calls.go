package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/pfx-mod/pfx/bench/api/calls"
)

func (l *lab) startBareCalls() *bareInstance {
	return l.bare(wazero.NewRuntimeConfig(), callsMod).start()
}

const bumped = 41

func bumping(m *calls.Mod[*player]) side {
	return local("pfx", func(n int) uint64 {
		var answer uint32
		for range n {
			answer = must(m.CallBump(ctx, bumped))
		}
		return uint64(answer)
	})
}

func scalarRow(l *lab) {
	m := l.startCalls(standard)
	l.compare(contest{work: "scalar call into a mod", ours: bumping(m), peers: []side{
		l.startBareCalls().calling("bump", bumped).within(1.6),
		l.onWasmtime("bump", callsMod, bumped).beaten(2),
		l.startExtism().calling("bump", le.AppendUint32(nil, bumped)),
		l.startLua().calling("bump", bumped),
	}})
	l.noAllocations("scalar call, allocations", func() { must(m.CallBump(ctx, bumped)) })
}

func (l *lab) noAllocations(work string, f func()) {
	n := testing.AllocsPerRun(100, f)
	l.table.note(work, fmt.Sprint(n), "0", n == 0)
}

func importRow(l *lab) {
	const imports = 1000 // in each call, so that the call itself hardly counts
	m, bare := l.startCalls(standard), l.startBareCalls()
	ours := repeating("pfx", func() uint64 { return uint64(must(m.CallCount(ctx, imports))) })
	l.compare(contest{work: "call to an import", per: imports, ours: ours, peers: []side{
		bare.calling("count", imports).within(1.25),
		l.onWasmtime("count", callsMod, imports),
		l.startExtism().calling("count", le.AppendUint32(nil, imports)),
		l.startLua().calling("count", imports),
	}})
	l.noAllocations("call to an import, allocations", func() { must(m.CallCount(ctx, imports)) })

	ours = repeating("pfx", func() uint64 {
		check(m.CallChatter(ctx, imports))
		return 0
	})
	l.compare(contest{work: "call to an import with a string", per: imports, ours: ours, peers: []side{
		l.onWasmtime("chatter", callsMod, imports),
	}})
}

// unit is the same as unit in wasmtime/src/jobs.rs.
func unit(id uint32) calls.Unit {
	return calls.Unit{ID: id, Health: (id*37 + 11) % 101, X: float32(id) * 1.5, Y: float32(id) * 4}
}

func orderAnswer(o calls.Order) uint64 { return uint64(o.Target) + uint64(o.Dx*o.Dy) }

const units = 64

func squad() (me calls.Unit, others []calls.Unit) {
	for id := range uint32(units) {
		others = append(others, unit(id))
	}
	return unit(units), others
}

func steering(m *calls.Mod[*player], me calls.Unit, others []calls.Unit) side {
	return local("pfx", func(n int) uint64 {
		var order calls.Order
		for range n {
			order = must(m.CallSteer(ctx, me, others))
		}
		return orderAnswer(order)
	})
}

func recordRow(l *lab) {
	me, others := squad()
	l.compare(contest{work: "a record and 64 more in, a record out", ours: steering(l.startCalls(standard), me, others), peers: []side{
		l.startBareCalls().steering(me, others),
		l.onWasmtime("steer", callsMod, units).beaten(2),
		l.startExtism().steering(me, others).beaten(20),
		l.startLua().steering(me, others),
	}})
}

// steering lowers and lifts by hand, and trusts the mod's pointers and NaNs.
func (in *bareInstance) steering(me calls.Unit, others []calls.Unit) side {
	realloc, steer, memory := in.ExportedFunction("cabi_realloc"), in.ExportedFunction("steer"), in.Memory()
	stack, size := make([]uint64, 6), uint32(16*len(others))
	return local("wazero", func(n int) uint64 {
		var order calls.Order
		for range n {
			stack[0], stack[1], stack[2], stack[3] = 0, 0, 4, uint64(size)
			check(realloc.CallWithStack(ctx, stack))
			list, _ := memory.Read(uint32(stack[0]), size)
			list = list[:0]
			for _, u := range others {
				list = appendUnit(list, u)
			}
			stack[4], stack[5] = stack[0], uint64(len(others))
			stack[0], stack[1] = uint64(me.ID), uint64(me.Health)
			stack[2], stack[3] = uint64(math.Float32bits(me.X)), uint64(math.Float32bits(me.Y))
			check(steer.CallWithStack(ctx, stack))
			result, _ := memory.Read(uint32(stack[0]), 12)
			order = readOrder(result)
		}
		return orderAnswer(order)
	})
}

func bulkRow(l *lab) {
	const mib = 1 << 20
	m := l.startCalls(standard)
	bytes, floats := slices.Repeat([]byte{7}, mib), slices.Repeat([]float32{7}, mib/4)
	var fresh []byte // on the heap, as what the game receives is
	copying := repeating("copy into a new slice", func() uint64 {
		into := make([]byte, len(bytes))
		copy(into, bytes)
		fresh = into
		return uint64(fresh[mib-1])
	})
	// Before each turn the heap gets free pages that are still in RAM. Collections and
	// page faults cost each side the same, and would only blur the rest.
	const batch = 8
	defer runtime.KeepAlive(make([]byte, 4*batch*mib))
	makeRoom := func() {
		runtime.GC()
		copying.turn(batch + 2)
		runtime.GC()
	}
	compare := func(work, job string, ours func() uint64, peers ...side) {
		peers = append(peers, l.onWasmtime(job, callsMod, 0))
		l.compare(contest{work: work, ours: repeating("pfx", ours), peers: peers, batch: batch, cpu: true, before: makeRoom})
	}
	compare("1 MiB of bytes in", "take-bytes", func() uint64 { return uint64(must(m.CallTakeBytes(ctx, bytes))) },
		copying.within(1.3), l.startExtism().calling("take_bytes", bytes))
	compare("1 MiB of bytes out", "give-bytes", func() uint64 { return uint64(must(m.CallGiveBytes(ctx))[mib-1]) },
		copying.within(1.3))
	compare("1 MiB of floats in", "take-floats", func() uint64 { return uint64(must(m.CallTakeFloats(ctx, floats))) },
		copying.within(1.4))
	compare("1 MiB of floats out", "give-floats", func() uint64 { return uint64(must(m.CallGiveFloats(ctx))[mib/4-1]) },
		copying.within(1.4))
}
