package main

import (
	"bytes"

	"github.com/pfx-mod/pfx/bench/api/grown"
	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// adaptedRow compares a mod that is older than its game's record with one that is not.
// Neither does any work, which would hide the difference.
func adaptedRow(l *lab) {
	host := l.host(standard, grown.API)
	start := func(api, fields string, count uint32) *grown.Mod[*player] {
		echo := guest.Code()
		for i := range count {
			echo.I32Const(0).LocalGet(i).Mem(wasm.OpF32Store, 4*i)
		}
		world := guest.World("record pos {" + fields + "} export echo: func(at: pos) -> pos;")
		toml := bytes.Replace(manifest("echo"), []byte("0.1.0"), []byte(api), 1)
		pkg := must(host.Load(toml, guest.Build(world, guest.Bodies{"echo": echo.I32Const(0)})))
		return must(grown.Start(ctx, host, pkg, newPlayer))
	}
	at := grown.Pos{X: 2, Y: 3, Z: 4, W: 1}
	echoing := func(name string, m *grown.Mod[*player]) side {
		return local(name, func(n int) uint64 {
			var p grown.Pos
			for range n {
				p = must(m.CallEcho(ctx, at))
			}
			return uint64(p.X * p.Y * p.Z * p.W)
		})
	}
	old, current := start("0.1.0", "x: f32, y: f32, z: f32", 3), start("0.1.1", "x: f32, y: f32, z: f32, w: f32", 4)
	l.compare(contest{work: "a small record in and out, adapted", ours: echoing("pfx", old), peers: []side{
		echoing("a current mod", current).within(4),
	}})
	l.noAllocations("adapted call, allocations", func() { must(old.CallEcho(ctx, at)) })
}
