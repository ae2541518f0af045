package escape

import (
	"embed"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/golden/internal/siege"
	"github.com/pfx-mod/pfx/internal/component"
	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
)

// Most hostile mods are one core module, built here. Those that are about the
// component around it are in testdata.

//go:embed testdata/*.wasm
var fixtures embed.FS

func fixture(name string) func() []byte {
	return func() []byte { return must.Get(fixtures.ReadFile("testdata/" + name + ".wasm")) }
}

// Every guest imports these functions.
const (
	ping uint32 = iota
	takeText
	takeTexts
	takeNumbers
	takeChar
	takeShapes
	takeTokens
	takePair
	giveBytes
	raise
	blunder
	newToken
	dropToken
	logLine
	newRelic
	dropRelic
	relicRep

	firstFunc // is the first that a guest defines
)

const (
	gameName   = "pfx-test:siege/game@0.1.0"
	relicsName = "pfx-test:siege/relics@0.1.0"
	destructor = relicsName + "#[dtor]relic"
)

var imports = [firstFunc]struct {
	module, name    string
	params, results int
}{
	ping:        {gameName, "ping", 0, 0},
	takeText:    {gameName, "take-text", 2, 0},
	takeTexts:   {gameName, "take-texts", 2, 0},
	takeNumbers: {gameName, "take-numbers", 2, 0},
	takeChar:    {gameName, "take-char", 1, 0},
	takeShapes:  {gameName, "take-shapes", 2, 0},
	takeTokens:  {gameName, "take-tokens", 2, 0},
	takePair:    {gameName, "take-pair", 2, 0},
	giveBytes:   {gameName, "give-bytes", 2, 0},
	raise:       {gameName, "raise", 0, 0},
	blunder:     {gameName, "blunder", 0, 0},
	newToken:    {gameName, "[constructor]token", 0, 1},
	dropToken:   {gameName, "[resource-drop]token", 1, 0},
	logLine:     {"pfx:mods/log@0.1.0", "line", 2, 0},
	newRelic:    {"[export]" + relicsName, "[resource-new]relic", 1, 1},
	dropRelic:   {"[export]" + relicsName, "[resource-drop]relic", 1, 0},
	relicRep:    {"[export]" + relicsName, "[resource-rep]relic", 1, 1},
}

func many(n int, t wasm.ValType) []wasm.ValType { return slices.Repeat([]wasm.ValType{t}, n) }

// i32s returns the type of a function that takes and gives only i32s.
func i32s(params, results int) wasm.FuncType {
	return wasm.FuncType{Params: many(params, wasm.I32), Results: many(results, wasm.I32)}
}

var void, rollType = i32s(0, 0), wasm.FuncType{Results: many(1, wasm.I64)}

// A guest is a core module for the siege world. It starts with a page of memory
// and an empty table.
type guest struct {
	wasm.Module
	encoding component.Encoding
	adapter  wrap.Adapter
}

func newGuest() *guest {
	g := &guest{Module: wasm.Module{
		Memories: []wasm.Limits{{Min: 1}},
		Tables:   []wasm.TableType{{Elem: wasm.FuncRef}},
		Exports:  []wasm.Export{{Name: "memory", Kind: wasm.KindMemory}},
	}}
	for _, f := range imports {
		g.Imports = append(g.Imports, wasm.Import{Module: f.module, Name: f.name, Desc: wasm.Desc{Func: g.AddType(i32s(f.params, f.results))}})
	}
	return g
}

// running returns a guest whose first function is the export run.
func running(body *wasm.Code, locals ...wasm.Locals) *guest {
	return newGuest().export("run", void, body, locals...)
}

// fn adds a function. body lacks its final end.
func (g *guest) fn(t wasm.FuncType, body *wasm.Code, locals ...wasm.Locals) *guest {
	g.Funcs = append(g.Funcs, wasm.Func{Type: g.AddType(t), Locals: locals, Code: code().Raw(body.Bytes()).End().Bytes()})
	return g
}

func (g *guest) last() uint32 { return uint32(len(g.Imports) + len(g.Funcs) - 1) }

// export adds a function and exports it.
func (g *guest) export(name string, t wasm.FuncType, body *wasm.Code, locals ...wasm.Locals) *guest {
	g.fn(t, body, locals...)
	g.Exports = append(g.Exports, wasm.Export{Name: name, Index: g.last()})
	return g
}

func (g *guest) realloc(body *wasm.Code, locals ...wasm.Locals) *guest {
	return g.export("cabi_realloc", i32s(4, 1), body, locals...)
}

// starting makes the last function the start function.
func (g *guest) starting() *guest {
	g.Start = new(g.last())
	return g
}

func (g *guest) pages(n uint32) *guest {
	g.Memories[0].Min = n
	return g
}

// table sizes the table, and puts functions at its start.
func (g *guest) table(size uint32, funcs ...uint32) *guest {
	g.Tables[0].Limits.Min = size
	g.Elems = append(g.Elems, wasm.Elem{Type: wasm.FuncRef, Offset: wasm.ConstI32(0), Init: wasm.FuncRefs(funcs...)})
	return g
}

// data puts bytes at the start of memory.
func (g *guest) data(bytes string) *guest {
	g.Datas = append(g.Datas, wasm.Data{Offset: wasm.ConstI32(0), Init: []byte(bytes)})
	return g
}

func (g *guest) globals(n int, t wasm.ValType) *guest {
	global := wasm.Global{Type: wasm.GlobalType{Type: t, Mutable: true}, Init: wasm.ConstZero(t)}
	g.Globals = append(g.Globals, slices.Repeat([]wasm.Global{global}, n)...)
	return g
}

// with makes any other change.
func (g *guest) with(change func(g *guest)) *guest {
	change(g)
	return g
}

// wrapped returns the guest as a component of the siege world. Unless it has a
// realloc, it gets one that always gives address 1024.
func (g *guest) wrapped() []byte {
	if !slices.ContainsFunc(g.Exports, func(e wasm.Export) bool { return e.Name == "cabi_realloc" }) {
		g.realloc(push(1024))
	}
	return must.Get(wrap.Component(g.Encode(), &siege.API, wrap.Options{Encoding: g.encoding, Adapter: g.adapter}))
}

// loner returns a guest with no imports, whose first function is number 0.
func loner() *guest { return newGuest().with(func(g *guest) { g.Imports = nil }) }

// bare returns a component that only instantiates the guest, which must be a
// loner. Nothing checks it on the way.
func (g *guest) bare() []byte { return instantiating(1, string(g.Encode())) }

// healthy counts the calls to roll in its memory, and listens for events.
func healthy() []byte {
	count := push(0, 0).Mem(wasm.OpI64Load, 0).I64Const(1).Op(wasm.OpI64Add).Mem(wasm.OpI64Store, 0)
	return newGuest().export("roll", rollType, count.I32Const(0).Mem(wasm.OpI64Load, 0)).export("on-event", void, code()).wrapped()
}

func code() *wasm.Code { return new(wasm.Code) }

func push(values ...int32) *wasm.Code {
	c := code()
	for _, v := range values {
		c.I32Const(v)
	}
	return c
}

func join(parts ...*wasm.Code) *wasm.Code {
	c := code()
	for _, part := range parts {
		c.Raw(part.Bytes())
	}
	return c
}

func repeat(n int, c *wasm.Code) *wasm.Code { return code().Raw(slices.Repeat(c.Bytes(), n)) }

// each joins the code for each number below n.
func each(n uint32, part func(i uint32) *wasm.Code) *wasm.Code {
	c := code()
	for i := range n {
		c.Raw(part(i).Bytes())
	}
	return c
}

func forever(body *wasm.Code) *wasm.Code {
	return code().Loop(wasm.Void).Raw(body.Bytes()).Br(0).End().Op(wasm.OpUnreachable)
}

// count runs body with a local going from 0 to below end, in steps.
func count(local uint32, end, step int32, body *wasm.Code) *wasm.Code {
	return push(0).LocalSet(local).Loop(wasm.Void).Raw(body.Bytes()).
		LocalGet(local).I32Const(step).Op(wasm.OpI32Add).LocalTee(local).I32Const(end).Op(wasm.OpI32LtU).BrIf(0).End()
}

func locals(n uint32, t wasm.ValType) wasm.Locals { return wasm.Locals{Count: n, Type: t} }

var counter = locals(1, wasm.I32)

// These assemble binaries that no encoder would write.

// The ids of a component's sections.
const (
	moduleSection       = 1
	coreInstanceSection = 2
	componentSection    = 4
	instanceSection     = 5
	aliasSection        = 6
	typeSection         = 7
	startSection        = 9
)

func u32(n uint32) string { return string(wasm.AppendU32(nil, n)) }

func vec(items ...string) string { return u32(uint32(len(items))) + strings.Join(items, "") }

func sized(s string) string { return u32(uint32(len(s))) + s }

func section(id byte, contents ...string) string {
	return string([]byte{id}) + sized(strings.Join(contents, ""))
}

func assemble(sections ...string) []byte {
	return []byte(wasm.ComponentHeader + strings.Join(sections, ""))
}

// instantiate is an instance of a module or a component, with no arguments.
func instantiate(index uint32) string { return "\x00" + u32(index) + vec() }

// instantiating returns a component that makes n instances of a core module.
func instantiating(n int, module string) []byte {
	return assemble(section(moduleSection, module), section(coreInstanceSection, vec(slices.Repeat([]string{instantiate(0)}, n)...)))
}
