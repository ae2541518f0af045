package schema_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

func TestLayout(t *testing.T) {
	const i32, i64, f32 = layout.I32, layout.I64, layout.F32
	for _, c := range []struct {
		typ               *schema.Type
		size, align, last uint32 // last is the offset of the last field, or of the payload
		flat              []layout.Core
	}{
		{schema.Tuple(schema.U8, schema.U64, schema.U16), 24, 8, 16, []layout.Core{i32, i64, i32}},
		{schema.Option(schema.U8), 2, 1, 1, []layout.Core{i32, i32}},
		{schema.Result(schema.F32, schema.F32), 8, 4, 4, []layout.Core{i32, f32}},
		{schema.Result(schema.F32, schema.String), 12, 4, 4, []layout.Core{i32, i32, i32}},
		{schema.Result(schema.F32, schema.F64), 16, 8, 8, []layout.Core{i32, i64}},
		{schema.Enum("", make([]string, 257)...), 2, 2, 2, []layout.Core{i32}},
		{schema.Tuple(schema.Flags("", make([]string, 8)...), schema.Flags("", make([]string, 17)...)), 8, 4, 4, []layout.Core{i32, i32}},
		{schema.Option(schema.Tuple(slices.Repeat([]*schema.Type{schema.U8}, 16)...)), 17, 1, 1, nil},
	} {
		flat, _ := layout.Of(c.typ).Flat()
		if last := layout.Of(c.typ).Offset(len(c.typ.Fields()) - 1); layout.Of(c.typ).Size() != c.size || layout.Of(c.typ).Align() != c.align || last != c.last || !slices.Equal(flat, c.flat) {
			t.Errorf("%.60s: got size %d, alignment %d, offset %d and %x", c.typ, layout.Of(c.typ).Size(), layout.Of(c.typ).Align(), last, flat)
		}
	}
}

// Written out, each of these types would have 2⁹⁰ leaves.
func TestTypesThatMultiply(t *testing.T) {
	doubled := func(t *schema.Type) *schema.Type {
		for range 90 {
			t = schema.Tuple(t, t)
		}
		return t
	}
	a := doubled(schema.U8)
	if !new(functype.Comparer).Types(a, doubled(schema.U8)) || new(functype.Comparer).Types(a, doubled(schema.S8)) {
		t.Error("they compare wrongly")
	}
	if layout.Of(a).Size() != layout.MaxSize || !strings.HasSuffix(a.String(), "…") {
		t.Errorf("got size %d, printed as %s", layout.Of(a).Size(), a)
	}
}

func TestFindInterface(t *testing.T) {
	var list []*schema.Interface
	for _, version := range []string{"@0.0.1", "@0.1.0", "@0.1.10", "@0.1.9", "@1.0.0", "@1.2.0", "@2.0.0-rc.1", ""} {
		list = append(list, &schema.Interface{Name: "a:b/c" + version})
	}
	for name, want := range map[string]string{
		"a:b/c": "a:b/c", "a:b/c@0.1.0": "a:b/c@0.1.0", "a:b/c@0.1.1": "a:b/c@0.1.10", "a:b/c@1.1.0": "a:b/c@1.2.0",
		"a:b/c@0.0.2": "", "a:b/c@0.2.0": "", "a:b/c@2.0.0": "", "a:b/c@2.0.0-rc.2": "", "a:b/d@1.0.0": "",
	} {
		got := ""
		if i := schema.FindInterface(list, name); i != nil {
			got = i.Name
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
