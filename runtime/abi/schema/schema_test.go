package schema

import (
	"slices"
	"strings"
	"testing"
)

func TestLayout(t *testing.T) {
	const i32, i64, f32 = CoreI32, CoreI64, CoreF32
	for _, c := range []struct {
		typ               *Type
		size, align, last uint32 // last is the offset of the last field, or of the payload
		flat              []Core
	}{
		{Tuple(U8, U64, U16), 24, 8, 16, []Core{i32, i64, i32}},
		{Option(U8), 2, 1, 1, []Core{i32, i32}},
		{Result(F32, F32), 8, 4, 4, []Core{i32, f32}},
		{Result(F32, String), 12, 4, 4, []Core{i32, i32, i32}},
		{Result(F32, F64), 16, 8, 8, []Core{i32, i64}},
		{Enum("", make([]string, 257)...), 2, 2, 2, []Core{i32}},
		{Tuple(Flags("", make([]string, 8)...), Flags("", make([]string, 17)...)), 8, 4, 4, []Core{i32, i32}},
		{Option(Tuple(slices.Repeat([]*Type{U8}, 16)...)), 17, 1, 1, nil},
	} {
		flat, _ := c.typ.Flat()
		if last := c.typ.Offset(len(c.typ.Fields()) - 1); c.typ.Size() != c.size || c.typ.Align() != c.align || last != c.last || !slices.Equal(flat, c.flat) {
			t.Errorf("%.60s: got size %d, alignment %d, offset %d and %x", c.typ, c.typ.Size(), c.typ.Align(), last, flat)
		}
	}
}

// Written out, each of these types would have 2⁹⁰ leaves.
func TestTypesThatMultiply(t *testing.T) {
	doubled := func(t *Type) *Type {
		for range 90 {
			t = Tuple(t, t)
		}
		return t
	}
	a := doubled(U8)
	if !new(Comparer).Types(a, doubled(U8)) || new(Comparer).Types(a, doubled(S8)) {
		t.Error("they compare wrongly")
	}
	if a.Size() != MaxSize || !strings.HasSuffix(a.String(), "…") {
		t.Errorf("got size %d, printed as %s", a.Size(), a)
	}
}

func TestFindInterface(t *testing.T) {
	var list []*Interface
	for _, version := range []string{"@0.0.1", "@0.1.0", "@0.1.10", "@0.1.9", "@1.0.0", "@1.2.0", "@2.0.0-rc.1", ""} {
		list = append(list, &Interface{Name: "a:b/c" + version})
	}
	for name, want := range map[string]string{
		"a:b/c": "a:b/c", "a:b/c@0.1.0": "a:b/c@0.1.0", "a:b/c@0.1.1": "a:b/c@0.1.10", "a:b/c@1.1.0": "a:b/c@1.2.0",
		"a:b/c@0.0.2": "", "a:b/c@0.2.0": "", "a:b/c@2.0.0": "", "a:b/c@2.0.0-rc.2": "", "a:b/d@1.0.0": "",
	} {
		got := ""
		if i := FindInterface(list, name); i != nil {
			got = i.Name
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
