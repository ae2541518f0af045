package wasm_test

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/wasm"
)

const huge = "\xff\xff\xff\xff\x0f" // 2³²-1

// section returns a module with one section.
func section(id byte, contents string) []byte {
	return wasm.AppendSection([]byte(wasm.ModuleHeader), id, []byte(contents))
}

// body returns a module with a memory, a table and one function of type 0.
// Types 1 to 3 give, take and pass on a thousand values.
func body(code string, locals ...wasm.Locals) []byte {
	many := slices.Repeat([]wasm.ValType{wasm.I32}, 1000)
	m := wasm.Module{
		Types:    []wasm.FuncType{{}, {Results: many}, {Params: many}, {Params: many, Results: many}},
		Funcs:    []wasm.Func{{Locals: locals, Code: []byte(code + "\x0b")}},
		Tables:   []wasm.TableType{{Elem: wasm.FuncRef}},
		Memories: []wasm.Limits{{}},
	}
	return m.Encode()
}

// sample has something of every kind.
func sample() *wasm.Module {
	i32 := []wasm.ValType{wasm.I32}
	return &wasm.Module{
		Types: []wasm.FuncType{{}, {Params: i32, Results: i32}},
		Imports: []wasm.Import{
			{Module: "a", Name: "g", Desc: wasm.Desc{Kind: wasm.KindGlobal, Global: wasm.GlobalType{Type: wasm.ExternRef}}},
			{Module: "a", Name: "f", Desc: wasm.Desc{Func: 1}},
			{Module: "b", Name: "t", Desc: wasm.Desc{Kind: wasm.KindTable, Table: wasm.TableType{Elem: wasm.FuncRef}}},
		},
		Funcs: []wasm.Func{
			{Code: new(wasm.Code).Index(wasm.OpDataDrop, 1).End().Bytes()},
			{Type: 1, Locals: []wasm.Locals{{Count: 2, Type: wasm.V128}}, Code: new(wasm.Code).LocalGet(0).Index(wasm.OpReturnCall, 0).End().Bytes()},
		},
		Tables:   []wasm.TableType{{Elem: wasm.ExternRef, Limits: wasm.Limits{Min: 2}}},
		Memories: []wasm.Limits{{Min: 1, Max: 2, HasMax: true}},
		Globals: []wasm.Global{
			{Type: wasm.GlobalType{Type: wasm.I64, Mutable: true}, Init: new(wasm.Code).I64Const(-65).I64Const(64).Op(wasm.OpI64Mul).End().Bytes()},
			{Type: wasm.GlobalType{Type: wasm.FuncRef}, Init: wasm.ConstZero(wasm.FuncRef)},
		},
		Exports: []wasm.Export{{Name: "é", Index: 2}, {Name: "", Kind: wasm.KindMemory}},
		Start:   new(uint32(1)),
		Elems: []wasm.Elem{
			{Type: wasm.FuncRef, Offset: wasm.ConstI32(0), Init: wasm.FuncRefs(0, 2)},
			{Type: wasm.ExternRef, Table: 1, Offset: wasm.ConstI32(0), Init: []wasm.Ref{{Op: wasm.OpGlobalGet}}},
			{Type: wasm.FuncRef, Mode: wasm.Passive, Init: []wasm.Ref{{Op: wasm.OpRefNull}, {Op: wasm.OpRefFunc, Index: 1}}},
			{Type: wasm.FuncRef, Mode: wasm.Declarative, Init: wasm.FuncRefs(1)},
		},
		Datas:   []wasm.Data{{Offset: wasm.ConstI32(8), Init: []byte("a")}, {Mode: wasm.Passive, Init: []byte("b")}},
		Customs: []wasm.Custom{{Name: "note", Data: []byte("c")}},
	}
}

var featureCases = map[string][][]byte{
	"threads":                   {section(5, "\x01\x03\x01\x01"), body("\xfe\x03\x00")},
	"shared-everything threads": {section(4, "\x01\x70\x03\x01\x01"), section(6, "\x01\x7f\x02"), section(1, "\x01\x65\x60\x00\x00"), body("\xfe\x4f\x00\x00")},
	"relaxed SIMD":              {body("\xfd\x80\x02"), body("\xfd\x93\x02")},
	"memory64":                  {section(5, "\x01\x04\x01"), section(4, "\x01\x70\x05\x01\x01"), section(2, "\x01\x00\x00\x02\x04\x00")},
	"multi-memory": {
		section(5, "\x02\x00\x00\x00\x00"), section(2, "\x02\x00\x00\x02\x00\x00\x00\x00\x02\x00\x00"),
		section(11, "\x01\x02\x01"), body("\x3f\x01"), body("\x28\x42\x01\x00"), body("\xfc\x0a\x00\x01"),
	},
	"custom page sizes": {section(5, "\x01\x08\x01\x00")},
	"memory control":    {body("\xfc\x12\x00")},
	"GC": {
		section(1, "\x01\x5f\x00"), section(1, "\x01\x4e\x00"), section(1, "\x01\x60\x01\x6e\x00"),
		section(6, "\x02\x7f\x00\x41\x00\x0b\x7f\x00\x23\x00\x0b"), section(6, "\x01\x7f\x00\x41\x00\xfb\x1c\x0b"),
		body("\xfb\x1c"), body("\xd3"), body("\xd0\x71"), body("\x02\x64\x6c"),
	},
	"function references": {
		section(4, "\x01\x40\x00\x70\x00\x01"), body("", wasm.Locals{Count: 1, Type: 0x63}),
		body("\x14\x00"), body("\xd0\x00"), body("\x1c\x01\x64\x70"),
	},
	"exceptions":         {section(13, "\x00"), section(2, "\x01\x00\x00\x04\x00\x00"), section(7, "\x01\x00\x04\x00"), body("\x1f\x40\x00"), body("\x02\x69")},
	"legacy exceptions":  {body("\x06\x40")},
	"stack switching":    {section(1, "\x01\x5d\x00"), body("\xe0\x00")},
	"custom descriptors": {section(1, "\x01\x4d\x00"), section(2, "\x01\x00\x00\x20\x00"), body("\xfb\x22\x00")},
	"wide arithmetic":    {body("\xfc\x13")},
	"half precision":     {body("\xfd\xa0\x02")},
	"compact imports":    {section(2, "\x01\x01a\x00\x7f\x00")},
}

func TestFeaturesAreNamed(t *testing.T) {
	for feature, modules := range featureCases {
		for i, b := range modules {
			_, err := wasm.Decode(b)
			if fe, ok := errors.AsType[*wasm.FeatureError](err); !ok || fe.Feature != feature {
				t.Errorf("%s, case %d: got %v", feature, i, err)
			}
		}
	}
}

func TestErrors(t *testing.T) {
	for want, b := range map[string][]byte{
		"not a WebAssembly binary (at byte 0)":                        []byte("(module)"),
		"this is a component, not a core module":                      []byte(wasm.ComponentHeader),
		"unknown version":                                             []byte("\x00asm\x02\x00\x00\x00"),
		"unexpected end":                                              body("")[:30],
		"unknown section 14":                                          section(14, ""),
		"section 1 is repeated or out of order":                       append(section(3, "\x00"), 1, 1, 0),
		"a section has 1 bytes left over":                             section(1, "\x00\x00"),
		"integer does not fit in 32 bits":                             section(8, "\x80\x80\x80\x80\x10"),
		"not valid UTF-8":                                             section(0, "\x01\xff"),
		"1 functions are declared, but 0 have code":                   section(3, "\x01\x00"),
		"memory 0: the minimum size, 2, is above the maximum, 1":      section(5, "\x01\x01\x02\x01"),
		"`nop` is not allowed in a constant expression":               section(6, "\x01\x7f\x00\x01\x0b"),
		"global 0: type mismatch: expected i32, found i64":            section(6, "\x01\x7f\x00\x42\x00\x0b"),
		`export "x": unknown global 0`:                                section(7, "\x01\x01x\x03\x00"),
		"function 0: `global.get`: unknown global 0":                  body("\x23\x00"),
		"`local.set`: unknown local 1":                                body("\x41\x00\x21\x01", wasm.Locals{Count: 1, Type: wasm.I32}),
		"`call`: unknown function 1":                                  body("\x10\x01"),
		"`call_indirect`: unknown type 4":                             body("\x11\x04\x00"),
		"`br`: unknown label 1":                                       body("\x0c\x01"),
		"`block`: unknown type 4294967295":                            body("\x02" + huge),
		"`i32.eqz`: type mismatch: expected i32, found i64":           body("\x42\x00\x45"),
		"`drop`: type mismatch: an operand is missing":                body("\x41\x00\x02\x40\x1a"),
		"`end`: type mismatch: 1 values are left over":                body("\x41\x00"),
		"`else`: there is no open `if`":                               body("\x05"),
		"`return_call_indirect`: the callee's results differ":         body("\x41\x00\x13\x01\x00"),
		"`ref.func`: the function is in no export, global or element": body("\xd2\x00"),
		"`i8x16.extract_lane_s`: unknown lane 16":                     body("\xfd\x15\x10"),
		"unknown opcode 0xfd 0x9a":                                    body("\xfd\x9a\x01"),
		"code after the end of the function":                          body("\x0b"),
	} {
		if _, err := wasm.Decode(b); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Linkers pad the numbers that they relocate.
func TestPaddedNumbers(t *testing.T) {
	const zero = "\x80\x80\x80\x80\x00"
	m, err := wasm.Decode(body("\x41" + zero + "\x11" + zero + zero + "\x41\x00\xfd" + zero + "\x00" + zero + "\x1a"))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := string(canonical(*m).Funcs[0].Code), "\x41\x00\x11\x00\x00\x41\x00\xfd\x00\x00\x00\x1a\x0b"; got != want {
		t.Errorf("encoded afresh as %x, want %x", got, want)
	}
}

func TestCostIsBoundedBySize(t *testing.T) {
	const n = 100_000
	repeat := func(s string) string { return strings.Repeat(s, n) }
	count := string(wasm.AppendU32(nil, n))
	manyLocals := wasm.Module{
		Types: []wasm.FuncType{{}},
		Funcs: slices.Repeat([]wasm.Func{{Locals: []wasm.Locals{{Count: wasm.MaxLocals, Type: wasm.I32}}, Code: []byte{0x0b}}}, n),
	}
	isLimit := func(err error) bool { return errors.As(err, new(*wasm.LimitError)) }
	isShort := func(err error) bool { return errors.Is(err, wasm.ErrTruncated) }
	for name, c := range map[string]struct {
		module []byte
		want   func(error) bool
	}{
		"types":             {section(1, huge), isShort},
		"imports":           {section(2, huge), isShort},
		"code":              {section(10, huge), isShort},
		"name":              {section(0, huge), isShort},
		"elements":          {section(9, "\x01\x01\x00"+huge), isShort},
		"labels":            {body("\x0e" + huge), isShort},
		"locals":            {body("", wasm.Locals{Count: 1<<32 - 1, Type: wasm.I32}), isLimit},
		"locals that wrap":  {body("", wasm.Locals{Count: 2, Type: wasm.I32}, wasm.Locals{Count: 1<<32 - 1, Type: wasm.I32}), isLimit},
		"locals everywhere": {manyLocals.Encode(), isLimit},
		"parameters":        {section(1, "\x01\x60"+count+repeat("\x7f")), isLimit},
		"custom sections":   {[]byte(wasm.ModuleHeader + repeat("\x00\x01\x00")), isLimit},
		"wide results":      {body(repeat("\x41\x00\x11\x01\x00")), isLimit},
		"wide dead calls":   {body("\x00" + repeat("\x11\x02\x00")), isLimit},
		"wide blocks":       {body("\x00" + repeat("\x02\x03\x0b")), isLimit},
		"wide br_table":     {body("\x02\x01\x00\x0e" + count + repeat("\x00") + "\x00\x0b\x00"), isLimit},
		"deep nesting":      {body(repeat("\x02\x40") + repeat("\x0b")), func(err error) bool { return err == nil }},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := wasm.Decode(c.module)
		runtime.ReadMemStats(&after)
		if !c.want(err) {
			t.Errorf("%s: got %v", name, err)
		}
		// This counts garbage too, of which growing a slice leaves four times its size.
		if used := after.TotalAlloc - before.TotalAlloc; used > uint64(1<<20+64*len(c.module)) {
			t.Errorf("%s: allocated %d bytes for a module of %d", name, used, len(c.module))
		}
	}
}

func TestEncodeKeepsEverything(t *testing.T) {
	want := sample()
	b := want.Encode()
	got, err := wasm.Decode(b)
	if err != nil {
		t.Fatal(err)
	}
	for i, f := range got.Funcs {
		if !slices.Equal(b[f.Offset:][:len(f.Code)], f.Code) {
			t.Errorf("function %d is not at its offset", i)
		}
		got.Funcs[i].Offset = 0
	}
	if b[got.CodeOffset] != byte(len(got.Funcs)) {
		t.Errorf("the code section does not start at %d", got.CodeOffset)
	}
	got.CodeOffset = 0
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFuncNames(t *testing.T) {
	const whole = "\x00\x02\x01m" + "\x01\x07\x02\x00\x01f\x02\x01g"
	for contents, want := range map[string]map[uint32]string{
		whole:                               {0: "f", 2: "g"},
		whole + "\x02" + huge:               {0: "f", 2: "g"},
		"\x01\x07\x02\x00\x01f\x02\x01\xff": {0: "f"},
		"\x01\x05" + huge:                   {},
		"":                                  {},
	} {
		m := sample()
		m.Customs = []wasm.Custom{{Name: "name", Data: []byte(contents)}}
		if diff := cmp.Diff(want, m.FuncNames()); diff != "" {
			t.Errorf("%q: %s", contents, diff)
		}
	}
}
