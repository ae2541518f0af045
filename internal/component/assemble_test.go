package component

import (
	"fmt"
	"strings"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// These assemble components that are too large to keep as text.

func u32(n int) string { return string(wasm.AppendU32(nil, uint32(n))) }

func valType(index int) string { return string(wasm.AppendS64(nil, int64(index))) }

func name(s string) string { return u32(len(s)) + s }

func label(i int) string { return fmt.Sprint("a", i) }

func vec(items ...string) string { return u32(len(items)) + strings.Join(items, "") }

func times(n int, item func(i int) string) []string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

func repeat(n int, item string) []string { return times(n, func(int) string { return item }) }

func section(id byte, parts ...string) string {
	return string([]byte{id}) + name(strings.Join(parts, ""))
}

func defs(id byte, items ...string) string { return section(id, vec(items...)) }

func component(sections ...string) string { return wasm.ComponentHeader + strings.Join(sections, "") }

func nested(sections ...string) string { return section(sectionComponent, component(sections...)) }

func coreModule(sections ...string) string {
	return section(sectionModule, wasm.ModuleHeader, strings.Join(sections, ""))
}

const (
	u8          = "\x7d"
	emptyFunc   = "\x40\x00\x01\x00"
	subResource = "\x03\x01"
)

func extern(n, what string) string { return "\x00" + name(n) + what }

// ofInstance is both the type of an import and a reference to a definition.
func ofInstance(index int) string { return "\x05" + u32(index) }

func typeEq(index int) string { return "\x03\x00" + u32(index) }

func instanceOf(decls ...string) string { return "\x42" + vec(decls...) }

func declOuterType(index int) string { return "\x02\x03\x02\x01" + u32(index) }

func declExport(n, what string) string { return "\x04" + extern(n, what) }

func tupleOf(types ...string) string { return "\x6f" + vec(types...) }

// instanceFrom instantiates a component or a core module.
func instanceFrom(index int, args ...string) string { return "\x00" + u32(index) + vec(args...) }
