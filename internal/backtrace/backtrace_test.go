package backtrace

import (
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/wasi"
	"github.com/pfx-mod/pfx/internal/wasm"
)

func u32(n int) string { return string(binary.LittleEndian.AppendUint32(nil, uint32(n))) }

// sized puts the length and version before a unit or a line table.
func sized(version byte, body string) string {
	return u32(2+len(body)) + string(version) + "\x00" + body
}

const abbrevs = "" +
	"\x01\x11\x01" + "\x10\x17\x11\x01\x12\x06\x00\x00" + // a unit: line table, address, size
	"\x02\x2e\x01" + "\x03\x0e\x11\x01\x12\x06\x00\x00" + // a function: name, address, size
	"\x03\x2e\x00" + "\x03\x0e\x00\x00" + // a declaration: name
	"\x04\x1d\x00" + "\x31\x13\x11\x01\x12\x06\x58\x0b\x59\x0b\x00\x00" + // an inlined call: of, address, size, file, line
	"\x00"

// unit holds `drive` at addresses 10 to 30, with `steer` inlined at 15 to 20.
func unit(more string) string {
	const declaration = 24
	return sized(4, u32(0)+"\x04"+
		"\x01"+u32(0)+u32(10)+u32(40)+
		"\x03"+u32(6)+
		"\x02"+u32(0)+u32(10)+u32(20)+
		"\x04"+u32(declaration)+u32(15)+u32(5)+"\x01\x07"+
		"\x00"+more+"\x00")
}

// lineTable has its later sequence first, as a linker may leave it.
func lineTable(folder, more string) string {
	header := "\x01\x01\x01\xfb\x0e\x0d" + "\x00\x01\x01\x01\x01\x00\x00\x00\x01\x00\x00\x01" +
		folder + "\x00\x00" + "car.c\x00\x01\x00\x00" + "wheel.h\x00\x01\x00\x00" + "\x00"
	const row, end = "\x01", "\x00\x01\x01"
	at := func(address int) string { return "\x00\x05\x02" + u32(address) }
	return sized(4, u32(len(header))+header+more+
		at(40)+row+at(50)+end+
		at(10)+"\x03\x04"+row+at(15)+"\x04\x02\x03\x25"+row+at(30)+end)
}

type debugSections map[string]string

func sample() debugSections {
	return debugSections{"abbrev": abbrevs, "info": unit(""), "str": "drive\x00steer\x00", "line": lineTable("src", "")}
}

// resolve looks up a place in drive, one in steer, and one that only has a name.
func (d debugSections) resolve() [][]Call {
	m := &wasm.Module{CodeOffset: 100, Funcs: make([]wasm.Func, 2)}
	m.Customs = []wasm.Custom{{Name: "name", Data: []byte("\x01\x10\x02\x00\x03one\x01\x08_RNvC1a0")}}
	for name, data := range d {
		m.Customs = append(m.Customs, wasm.Custom{Name: ".debug_" + name, Data: []byte(data)})
	}
	return Resolve(m, []Place{{0, 112}, {0, 117}, {1, 135}})
}

var namesOnly = [][]Call{{{Name: "one"}}, {{Name: "one"}}, {{Name: "a"}}}

func TestResolve(t *testing.T) {
	want := [][]Call{
		{{"drive", "src/car.c", 5}},
		{{"steer", "src/wheel.h", 42}, {"drive", "src/car.c", 7}},
		{{Name: "a"}},
	}
	if diff := cmp.Diff(want, sample().resolve()); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(namesOnly, debugSections{}.resolve()); diff != "" {
		t.Error(diff)
	}
}

// Each of these would make package dwarf allocate gigabytes.
func TestSectionsThatMultiply(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	var overlapping strings.Builder
	for n := range 40_000 {
		overlapping.WriteString(sized(4, u32(5*n)+"\x04"))
	}
	for name, changed := range map[string]debugSections{
		"one long string":   {"str": long + "\x00", "info": unit(strings.Repeat("\x03"+u32(0), 1<<20))},
		"many attributes":   {"abbrev": "\x01\x11\x01" + strings.Repeat("\x3f\x19", 1<<18) + "\x00\x00\x00", "info": sized(4, u32(0)+"\x04"+strings.Repeat("\x01", 1<<20))},
		"tables that share": {"abbrev": strings.Repeat("\x01\x11\x00\x00\x00", 200_000) + "\x00", "info": overlapping.String()},
		"one long folder":   {"line": lineTable(long, strings.Repeat("\x00\x06\x03a\x00\x01\x00\x00", 1<<16))},
		"a count of files":  {"line": sized(5, "\x04\x00"+u32(20)+"\x01\x01\x01\xfb\x0e\x01"+"\x00\xff\xff\xff\xff\x7f")},
	} {
		t.Run(name, func(t *testing.T) {
			d := sample()
			maps.Copy(d, changed)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			calls := d.resolve()
			runtime.ReadMemStats(&after)
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 100<<20 {
				t.Errorf("allocated %d MiB", allocated>>20)
			}
			if !cmp.Equal(calls[2], namesOnly[2]) {
				t.Errorf("lost the names: %v", calls)
			}
		})
	}
}

func TestDamagedSections(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		d := sample()
		name := []string{"abbrev", "info", "str", "line"}[rng.IntN(4)]
		b := []byte(d[name])
		b[rng.IntN(len(b))] = byte(rng.IntN(1 << rng.IntN(9)))
		d[name] = string(b)
		if calls := d.resolve(); len(calls) != 3 || slices.ContainsFunc(calls, func(c []Call) bool { return c == nil }) {
			t.Fatalf("with %s as %x, got %v", name, b, calls)
		}
	}
}

func FuzzResolve(f *testing.F) {
	d := sample()
	f.Add(d["abbrev"], d["info"], d["str"], d["line"], "")
	f.Fuzz(func(t *testing.T, abbrev, info, str, line, ranges string) {
		if calls := (debugSections{"abbrev": abbrev, "info": info, "str": str, "line": line, "ranges": ranges}).resolve(); len(calls) != 3 {
			t.Errorf("got %v", calls)
		}
	})
}

func TestMessage(t *testing.T) {
	for _, test := range []struct {
		last wasi.LastWords
		want string
	}{
		{wasi.LastWords{Stderr: "only chatter\n"}, ""},
		{wasi.LastWords{Stderr: "panic: old news\nchatter\npanic: a\n\tpanic: b\n\ngoroutine 1\n"}, "panic: a\n\tpanic: b\n\ngoroutine 1"},
		{wasi.LastWords{Stderr: "panicked at src/lib.rs:1:1:\nno panic: here\n"}, "panicked at src/lib.rs:1:1:\nno panic: here"},
		{wasi.LastWords{Stderr: "loading...Assertion failed: n\n"}, "Assertion failed: n"},
		{wasi.LastWords{Stderr: "fatal error: deadlock\n", Exited: true, Status: 2}, "fatal error: deadlock"},
		{wasi.LastWords{Stderr: "chatter\nno map\n", Exited: true, Status: 1}, "no map\nexit status 1"},
		{wasi.LastWords{Exited: true}, "exit status 0"},
	} {
		if got := Message(test.last); got != test.want {
			t.Errorf("%q gave %q, want %q", test.last.Stderr, got, test.want)
		}
	}
}
