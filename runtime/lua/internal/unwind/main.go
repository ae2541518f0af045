// Command unwind gives the Lua interpreter its exceptions, which WebAssembly lacks:
//
//	unwind linked.wasm lua.wasm
//
// The module's exports say what throws and what catches: see glue/unwind.h. Throwing sets a global,
// and each call that can throw is followed by a test of it and a return. Catching clears it, and puts
// back the stack pointer of C, which those returns have left too low.
package main

import (
	"errors"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/wasm"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: unwind IN OUT")
	}
	binary, err := os.ReadFile(os.Args[1])
	if err == nil {
		binary, err = rewrite(binary)
	}
	if err == nil {
		err = os.WriteFile(os.Args[2], binary, 0o666)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// stackPointer is the global that the linker makes first.
const stackPointer = 0

type pass struct {
	*wasm.Module
	spaces     *wasm.Spaces
	catches    map[uint32]bool
	thrown     uint32          // the global
	throws     map[uint32]bool // by function
	throwTypes map[uint32]bool // the types of those that a table holds
}

func rewrite(binary []byte) ([]byte, error) {
	m, err := wasm.Decode(binary)
	if err != nil {
		return nil, err
	}
	p := &pass{Module: m, spaces: m.Spaces(), catches: map[uint32]bool{}, throws: map[uint32]bool{}, throwTypes: map[uint32]bool{}}
	var throw *wasm.Func
	m.Exports = slices.DeleteFunc(m.Exports, func(e wasm.Export) bool {
		if strings.HasPrefix(e.Name, "catches ") {
			p.catches[e.Index] = true
		} else if e.Name == "unwind_throw" {
			p.throws[e.Index], throw = true, p.function(e.Index)
		}
		return e.Kind == wasm.KindFunc && (p.catches[e.Index] || p.throws[e.Index])
	})
	if throw == nil || len(p.catches) == 0 {
		return nil, errors.New("the module must export unwind_throw, and a function that catches")
	}
	p.thrown = p.spaces.Len(wasm.KindGlobal)
	m.Globals = append(m.Globals, wasm.Global{Type: wasm.GlobalType{Type: wasm.I32, Mutable: true}, Init: wasm.ConstI32(0)})

	for p.spread() {
	}
	for index := range p.throws {
		p.guard(p.function(index), false)
	}
	for index := range p.catches {
		p.guard(p.function(index), true)
	}
	throw.Code = new(wasm.Code).I32Const(1).GlobalSet(p.thrown).End().Bytes()
	binary = m.Encode()
	_, err = wasm.Decode(binary)
	return binary, err
}

func (p *pass) function(index uint32) *wasm.Func {
	return &p.Funcs[index-p.spaces.Imported(wasm.KindFunc)]
}

func (p *pass) canThrow(in *wasm.Instr) bool {
	return in.Op == wasm.OpCall && p.throws[in.Index] || in.Op == wasm.OpCallIndirect && p.throwTypes[in.Index]
}

// spread marks the callers of what can throw, and reports whether it found any more.
func (p *pass) spread() (more bool) {
	for index := p.spaces.Imported(wasm.KindFunc); index < p.spaces.Len(wasm.KindFunc); index++ {
		for d := wasm.NewDecoder(p.function(index).Code, 0); !p.catches[index] && !p.throws[index] && d.Next(); {
			if p.canThrow(&d.Instr) {
				p.throws[index], more = true, true
			}
		}
	}
	for _, segment := range p.Elems {
		for _, ref := range segment.Init {
			if p.throws[ref.Index] {
				p.throwTypes[p.function(ref.Index).Type] = true
			}
		}
	}
	return more
}

// guard puts a function's body in two blocks. The inner is its own label, and leaving the
// outer returns zeros.
func (p *pass) guard(f *wasm.Func, catches bool) {
	results := p.Types[f.Type].Results
	own := wasm.Void
	if len(results) > 0 {
		own = wasm.BlockOf(results[0])
	}
	code, saved := new(wasm.Code), uint32(len(p.Types[f.Type].Params))
	if catches {
		for _, run := range f.Locals {
			saved += run.Count
		}
		f.Locals = append(f.Locals, wasm.Locals{Count: 1, Type: wasm.I32})
		code.GlobalGet(stackPointer).LocalSet(saved)
	}
	code.Block(wasm.Void).Block(own)
	depth, pending := uint32(1), false
	for d := wasm.NewDecoder(f.Code, 0); d.Next(); {
		switch in := &d.Instr; {
		case pending && in.Op == wasm.OpUnreachable: // the callee never returns but by a throw
			code.Br(depth)
		case pending:
			code.GlobalGet(p.thrown).BrIf(depth)
		}
		code.Instr(&d.Instr)
		switch pending = p.canThrow(&d.Instr); d.Instr.Op {
		case wasm.OpBlock, wasm.OpLoop, wasm.OpIf:
			depth++
		case wasm.OpEnd:
			depth--
		}
	}
	code.Op(wasm.OpReturn).End()
	if catches {
		code.LocalGet(saved).GlobalSet(stackPointer).I32Const(0).GlobalSet(p.thrown)
	}
	for _, t := range results {
		code.Zero(t)
	}
	f.Code = code.End().Bytes()
}
