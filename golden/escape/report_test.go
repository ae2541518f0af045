package escape

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/pfx-mod/pfx/internal/wasi"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

// reportAttacks trap on purpose, to have the game read their names, their debug
// information and their last words. No fuel pays for that.
func reportAttacks() []attack {
	// trapping takes the names and contents of custom sections, in turn.
	trapping := func(name string, sections func() []string) attack {
		return attack{name: name, want: runtime.CauseTrap, saying: "in function 17 ", mod: func() []byte {
			g := running(code().Op(wasm.OpUnreachable))
			for s := sections(); len(s) > 0; s = s[2:] {
				g.Customs = append(g.Customs, wasm.Custom{Name: s[0], Data: []byte(s[1])})
			}
			return g.wrapped()
		}}
	}
	named := func(name string) func() []string {
		return func() []string { return []string{"name", section(1, vec(u32(firstFunc)+sized(name)))} }
	}
	// These are DWARF 4. Abbreviation 1 is a unit with children, and 2 is the given one.
	abbrev := func(second string) string {
		return "\x01\x11\x01\x11\x01\x12\x01\x00\x00\x02" + second + "\x00\x00\x00"
	}
	unit := func(highestAddress uint32, entries string) string {
		body := "\x04\x00" + le32(0) + "\x04" + "\x01" + le32(0) + le32(highestAddress) + entries
		return le32(uint32(len(body))) + body
	}
	const block, function, aRangeList, aFlag = "\x0b", "\x2e", "\x55\x17", "\x3f\x19"
	return []attack{
		trapping("a function name that forges a trace", named("\nwasm stack trace:\n\t\t0x1: g0"+terminalCodes)),
		trapping("a huge function name", named(strings.Repeat("\x00", 99_000))),
		trapping("a mangled name that refers to itself", named("_RNvB_1a")),
		trapping("debug sections that are nonsense", func() []string {
			junk := section(1, u32(math.MaxUint32), "\xff\xff\xff")
			return []string{"name", junk, ".debug_info", junk, ".debug_line", junk, ".debug_abbrev", junk}
		}),
		trapping("debug entries nested millions deep", func() []string {
			return []string{".debug_abbrev", abbrev(block + "\x01"), ".debug_info", unit(0, strings.Repeat("\x02", 8e6))}
		}),
		trapping("debug entries of empty attributes", func() []string {
			return []string{".debug_abbrev", abbrev(block + "\x00" + strings.Repeat(aFlag, 60)), ".debug_info", unit(0, strings.Repeat("\x02", 8e6))}
		}),
		trapping("debug entries of empty attributes, in the function that trapped", func() []string {
			return []string{".debug_abbrev", abbrev(block + "\x00" + strings.Repeat(aFlag, 60)), ".debug_info", unit(1<<30, strings.Repeat("\x02", 8e6))}
		}),
		trapping("debug entries that share an endless range list", func() []string {
			return []string{
				".debug_abbrev", abbrev(function + "\x00" + aRangeList), ".debug_info", unit(1<<30, strings.Repeat("\x02"+le32(0), 100_000)),
				".debug_ranges", strings.Repeat(le32(math.MaxUint32)+le32(1), 500_000), // each only sets a base
			}
		}),
		{name: "last words that take over the terminal", want: runtime.CauseTrap, saying: `panic: \x1b`, mod: func() []byte {
			words := "panic: " + strings.Repeat(terminalCodes, 1000)
			g := newGuest()
			g.Imports = append(g.Imports, wasm.Import{Module: "wasi_snapshot_preview1", Name: "fd_write", Desc: wasm.Desc{Func: g.AddType(i32s(4, 1))}})
			g.adapter = wasi.Stubs{MemoryBytes: 1 << 20}
			return g.export("run", void, push(2, 0, 1, 0).Call(firstFunc).Op(wasm.OpUnreachable)).data(le32(8) + le32(uint32(len(words))) + words).wrapped()
		}},
	}
}

func le32(n uint32) string { return string(binary.LittleEndian.AppendUint32(nil, n)) }
