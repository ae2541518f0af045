package component

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/wasm"
)

const work = "steps of work"

// multiply makes 2ⁿ instances of a component with the given sections.
func multiply(n int, leaf ...string) string {
	return component(nested(leaf...), strings.Join(times(n, func(i int) string {
		return nested(
			defs(sectionAlias, "\x04\x02\x01"+u32(i)),
			defs(sectionInstance, instanceFrom(0), instanceFrom(0)))
	}), ""), defs(sectionInstance, instanceFrom(n)))
}

// lists defines n lists, each of the one before.
func lists(n int) string {
	return defs(sectionType, append([]string{u8}, times(n, func(i int) string { return "\x70" + valType(i) })...)...)
}

// doubled defines n types after the type at index first, each a pair of the one before.
func doubled(first, n int) string {
	return defs(sectionType, times(n, func(i int) string { return tupleOf(valType(first+i), valType(first+i)) })...)
}

var (
	longName = strings.Repeat("a", wasm.MaxNameSize-10)

	coreFuncTypes = defs(1, "\x60\x00\x00")
	// coreRun defines core function 0, which takes and returns nothing.
	coreRun = coreModule(coreFuncTypes, defs(3, "\x00"), defs(7, name("")+"\x00\x00"), defs(10, name("\x00\x0b"))) +
		defs(sectionCoreInstance, instanceFrom(0)) + defs(sectionAlias, "\x00\x00\x01\x00"+name(""))
)

// manyResources is an instance type that exports n resources.
func manyResources(n int) string {
	return instanceOf(times(n, func(i int) string { return declExport(label(i), subResource) })...)
}

// hostile are inputs that are small, or cheap to make, and costly to check.
// Each must meet the limit that it names, or else be accepted.
var hostile = []struct {
	name, limit string
	build       func() string
}{
	{"deepest type", "", func() string { return component(lists(MaxTypeDepth - 1)) }},
	{"deep type", "nesting in a type", func() string { return component(lists(MaxTypeDepth)) }},
	{"largest doubling", "", func() string { return component(lists(0), doubled(0, 18)) }},
	{"type that doubles", "parts in a type", func() string { return component(lists(0), doubled(0, 19)) }},
	{"wide tuple", "fields", func() string { return component(defs(sectionType, tupleOf(repeat(MaxFields+1, u8)...))) }},
	{"wide tuples", work, func() string {
		return component(defs(sectionType, repeat(1600, tupleOf(repeat(MaxFields, u8)...))...))
	}},
	{"many primitives", work, func() string { return component(section(sectionType, u32(16e6), strings.Repeat(u8, 16e6))) }},
	{"many lists", work, func() string { return component(section(sectionType, u32(8e6), strings.Repeat("\x70"+u8, 8e6))) }},
	{"many instance types", work, func() string { return component(section(sectionType, u32(8e6), strings.Repeat("\x42\x00", 8e6))) }},
	{"many core types", work, func() string {
		return component(section(sectionCoreType, u32(5e6), strings.Repeat("\x60\x00\x00", 5e6)))
	}},
	{"many module types", work, func() string {
		return component(section(sectionCoreType, u32(8e6), strings.Repeat("\x50\x00", 8e6)))
	}},
	{"many inline instances", work, func() string {
		return component(section(sectionInstance, u32(8e6), strings.Repeat("\x01\x00", 8e6)))
	}},
	{"many inline core instances", work, func() string {
		return component(section(sectionCoreInstance, u32(8e6), strings.Repeat("\x01\x00", 8e6)))
	}},
	{"many sections", work, func() string { return component(strings.Repeat("\x07\x01\x00", 5e6)) }},
	{"many components", work, func() string { return component(strings.Repeat(nested(), 1e6)) }},
	{"many modules", "core modules", func() string { return component(strings.Repeat(coreModule(), 1e6)) }},
	{"many imports", work, func() string {
		return component(defs(sectionImport, times(5e5, func(i int) string { return extern(label(i), subResource) })...))
	}},
	{"many enum cases", work, func() string {
		return component(defs(sectionType, repeat(250, "\x6d"+vec(times(MaxFields, func(i int) string { return name(label(i)) })...))...))
	}},
	{"many lifts", work, func() string {
		return component(coreRun, defs(sectionType, emptyFunc), section(sectionCanon, u32(3e6), strings.Repeat("\x00\x00\x00\x00\x00", 3e6)))
	}},
	{"nested components", "nested components", func() string {
		s := ""
		for range 5 * MaxNesting {
			s = nested(s)
		}
		return component(s)
	}},
	{"nested types", "nested components", func() string {
		return component(defs(sectionType, strings.Repeat("\x42\x01\x01", 5e6)+u8))
	}},
	{"chain of instantiations", "nested instances", func() string { return multiply(2 * MaxNesting) }},
	{"instances that double", "component instances", func() string { return multiply(60) }},
	{"core instances that double", "core instances", func() string {
		return multiply(60, coreModule(), defs(sectionCoreInstance, repeat(100, instanceFrom(0))...))
	}},
	{"resources that double", work, func() string { return multiply(60, defs(sectionType, repeat(1000, "\x3f\x7f\x00")...)) }},
	{"built-ins that double", "built-ins", func() string {
		return multiply(60, defs(sectionType, "\x3f\x7f\x00"), defs(sectionCanon, repeat(1000, "\x03\x00")...))
	}},
	{"lifted types that double", work, func() string {
		wide := tupleOf(times(1000, valType)...)
		return multiply(60,
			coreModule(defs(1, "\x60\x00\x01\x7f"), defs(3, "\x00"), defs(5, "\x00\x00"),
				defs(7, name("")+"\x00\x00", name("m")+"\x02\x00"), defs(10, name("\x00\x00\x0b"))),
			defs(sectionCoreInstance, instanceFrom(0)),
			defs(sectionAlias, "\x00\x00\x01\x00"+name(""), "\x00\x02\x01\x00"+name("m")),
			defs(sectionType, slices.Concat(repeat(1000, "\x6b"+u8), []string{wide, "\x40\x00\x00" + valType(1000)})...),
			defs(sectionCanon, "\x00\x00\x00\x01\x03\x00"+u32(1001)))
	}},
	{"long names that double", work, func() string {
		return multiply(60, defs(sectionInstance, "\x01\x00", "\x01"+vec(extern(longName, ofInstance(0)))),
			defs(sectionAlias, repeat(100, "\x05\x00\x01"+name(longName))...))
	}},
	{"long names of nested interfaces", work, func() string {
		return component(
			defs(sectionType, instanceOf(), instanceOf(append([]string{declOuterType(0)},
				times(10_000, func(i int) string { return declExport(label(i), ofInstance(0)) })...)...)),
			defs(sectionImport, extern(longName, ofInstance(1))))
	}},
	{"interfaces that double", work, func() string {
		types := append([]string{instanceOf()}, times(18, func(i int) string {
			return instanceOf(declOuterType(i), declExport("a", ofInstance(0)), declExport("b", ofInstance(0)))
		})...)
		return component(defs(sectionType, types...), defs(sectionImport, extern("i", ofInstance(18))))
	}},
	{"one instance type imported often", work, func() string {
		return component(defs(sectionType, manyResources(10_000)),
			defs(sectionImport, times(10_000, func(i int) string { return extern(label(i), ofInstance(0)) })...))
	}},
	{"one large type imported in many scopes", work, func() string {
		return component(lists(0), doubled(0, 18),
			defs(sectionType, repeat(10_000, "\x41"+vec(declOuterType(18), "\x03"+extern("t", typeEq(0))))...))
	}},
	{"substitution over a large type", work, func() string {
		return component(
			nested(defs(sectionType, "\x3f\x7f\x00"), defs(sectionExport, extern("r", "\x03\x00\x00")),
				defs(sectionType, append(repeat(5000, "\x69\x01"), tupleOf(times(5000, func(i int) string { return valType(2 + i) })...))...),
				defs(sectionExport, extern("t", "\x03"+u32(5002)+"\x00"))),
			defs(sectionInstance, repeat(10_000, instanceFrom(0))...))
	}},
	{"one large instance passed often", work, func() string {
		imports := defs(sectionType, manyResources(5000)) + defs(sectionImport, extern("i", ofInstance(0)))
		return component(imports, nested(imports), defs(sectionInstance, repeat(10_000, instanceFrom(0, name("i")+ofInstance(0)))...))
	}},
	{"one module with many imports instantiated often", work, func() string {
		const n = 50_000
		return component(coreRun,
			coreModule(coreFuncTypes, defs(2, times(n, func(i int) string { return name("") + name(label(i)) + "\x00\x00" })...)),
			defs(sectionCoreInstance, "\x01"+vec(times(n, func(i int) string { return name(label(i)) + "\x00\x00" })...)),
			defs(sectionCoreInstance, repeat(10_000, instanceFrom(1, name("")+"\x12\x01"))...))
	}},
	{"many modules with many functions", work, func() string {
		const n = 250_000
		return component(strings.Repeat(coreModule(coreFuncTypes, defs(3, repeat(n, "\x00")...), defs(10, repeat(n, name("\x00\x0b"))...)), 16))
	}},
	{"many modules with wide calls", work, func() string {
		wide := vec(repeat(1000, "\x7f")...)
		code := "\x00\x00" + strings.Repeat("\x10\x00", 500) + "\x0b"
		return component(strings.Repeat(coreModule(defs(1, "\x60"+wide+wide), defs(3, "\x00"), defs(10, name(code))), MaxModules))
	}},
	{"many modules with many imports", work, func() string {
		imports := times(wasm.MaxImports, func(i int) string { return name("") + name(label(i)) + "\x00\x00" })
		return component(strings.Repeat(coreModule(coreFuncTypes, defs(2, imports...)), 16))
	}},
}

func TestHostile(t *testing.T) {
	// Counting all that is allocated, garbage too, bounds time as well as memory.
	const maxAllocated = 256 << 20
	for _, c := range hostile {
		t.Run(c.name, func(t *testing.T) {
			binary := []byte(c.build())
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := Decode(binary)
			runtime.ReadMemStats(&after)
			if limit, ok := errors.AsType[*wasm.LimitError](err); (err == nil) != (c.limit == "") || err != nil && (!ok || !strings.Contains(limit.What, c.limit)) {
				t.Errorf("got error %v, want the limit on %q", err, c.limit)
			}
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > maxAllocated {
				t.Errorf("allocated %d MiB", allocated>>20)
			}
		})
	}
}

func BenchmarkHostile(b *testing.B) {
	for _, c := range hostile {
		b.Run(c.name, func(b *testing.B) {
			binary := []byte(c.build())
			b.ReportAllocs()
			for b.Loop() {
				_, _ = Decode(binary)
			}
		})
	}
}
