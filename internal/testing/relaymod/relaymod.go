// Package relaymod makes a mod for tests. Each of its exports passes its arguments to
// the function of that name in pfx:mods/files or pfx:mods/http, and returns the result.
package relaymod

import (
	"context"
	_ "embed" // for the WIT
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/wave"
	"github.com/pfx-mod/pfx/wit"
)

//go:embed relay.wit
var source string

var world = sync.OnceValue(func() *schema.World {
	return must.Get(must.Get(wit.Parse("relay.wit", source, wit.Options{})).Root.Worlds[0].Schema())
})

// renamed has the exports that are not named for their imports.
var renamed = map[string]string{"poll": "[method]pending.poll", "cancel": "[resource-drop]pending", "write-for-ever": "write"}

// The result is at address 0, and what is allocated comes after.
const heapStart = 64

// Component returns a relay with the named functions of relay.wit, and no others.
func Component(names ...string) []byte {
	w := *world()
	w.Exports = nil
	m := &wasm.Module{
		Memories: []wasm.Limits{{Min: 512}},
		Globals:  []wasm.Global{{Type: wasm.GlobalType{Type: wasm.I32, Mutable: true}, Init: wasm.ConstI32(heapStart)}},
		Exports:  []wasm.Export{{Name: "memory", Kind: wasm.KindMemory}},
	}
	define := func(name string, t wasm.FuncType, body *wasm.Code) {
		m.Exports = append(m.Exports, wasm.Export{Name: name, Index: uint32(len(names) + len(m.Funcs))})
		m.Funcs = append(m.Funcs, wasm.Func{Type: m.AddType(t), Code: body.End().Bytes()})
	}
	for _, i := range world().Exports {
		part := *i
		part.Funcs = slices.DeleteFunc(slices.Clone(i.Funcs), func(f *schema.Func) bool { return !slices.Contains(names, f.Name) })
		if len(part.Funcs) > 0 {
			w.Exports = append(w.Exports, &part)
		}
		for _, f := range part.Funcs {
			imported, ok := renamed[f.Name]
			if !ok {
				imported = f.Name
			}
			define(i.Qualify(f.Name), coreType(functype.Lifted(f)), forward(f, uint32(len(m.Imports))))
			m.Imports = append(m.Imports, wasm.Import{
				Module: strings.Replace(i.Name, "pfx-test:relay", "pfx:mods", 1), Name: imported, Desc: wasm.Desc{Func: m.AddType(coreType(functype.Lowered(f)))},
			})
		}
	}
	bump := new(wasm.Code).GlobalGet(0).GlobalGet(0).LocalGet(3).Op(wasm.OpI32Add).
		I32Const(7).Op(wasm.OpI32Add).I32Const(-8).Op(wasm.OpI32And).GlobalSet(0)
	define("cabi_realloc", coreType(slices.Repeat([]layout.Core{layout.I32}, 4), []layout.Core{layout.I32}), bump)
	return must.Get(wrap.Component(m.Encode(), &w, wrap.Options{}))
}

func forward(f *schema.Func, imported uint32) *wasm.Code {
	c := new(wasm.Code).Loop(wasm.Void)
	params, _ := functype.Lifted(f)
	for i := range params {
		c.LocalGet(uint32(i))
	}
	if f.Result == nil {
		return c.Call(imported).End()
	}
	if c.I32Const(0).Call(imported); strings.HasSuffix(f.Name, "-for-ever") {
		c.Br(0)
	}
	return c.End().I32Const(heapStart).GlobalSet(0).I32Const(0)
}

func coreType(params, results []layout.Core) wasm.FuncType {
	convert := func(list []layout.Core) (types []wasm.ValType) {
		for _, c := range list {
			types = append(types, map[layout.Core]wasm.ValType{layout.I32: wasm.I32, layout.I64: wasm.I64}[c])
		}
		return types
	}
	return wasm.FuncType{Params: convert(params), Results: convert(results)}
}

// Entry is the name that [Manifest] gives the component.
const Entry = "mod.wasm"

// Manifest returns the mod.toml of a relay that needs the given permissions.
func Manifest(id string, permissions ...string) []byte {
	list := strings.ReplaceAll(fmt.Sprintf("%q", permissions), " ", ", ")
	return fmt.Appendf(nil, "id = %q\nversion = '1.0.0'\napi = '0.1.0'\nentry = %q\n[sandbox]\ntier = 'extended'\npermissions = %s\n", id, Entry, list)
}

// Exports is an extension that lets any game call a relay.
type Exports struct{}

// Tables implements [runtime.Extension].
func (Exports) Tables() []string { return nil }

// Admit implements [runtime.Extension].
func (Exports) Admit(c *runtime.Candidate) error {
	c.API.Exports, c.Passive = append(c.API.Exports, c.World.Exports...), true
	return nil
}

// Call makes a call that is written in WAVE, such as `read("a")`, and returns its
// result in WAVE. It panics if the call is miswritten.
func Call(m *runtime.Mod, format string, args ...any) (string, error) {
	call := must.Get(wave.ParseCall(world().Exports, fmt.Sprintf(format, args...)))
	result, err := m.Call(context.Background(), call.Name, call.Args...)
	if err != nil || result.Type() == nil {
		return "", err
	}
	return wave.Format(result), nil
}

// Await takes the result of send or download. Unless that is an error, it ticks and
// polls until there is an answer, returns it, and drops the request.
func Await(m *runtime.Mod, sent string) (string, error) {
	var pending int
	if n, _ := fmt.Sscanf(sent, "ok(%d)", &pending); n == 0 {
		return sent, nil
	}
	for ; ; time.Sleep(time.Millisecond) {
		m.Tick()
		answer, err := Call(m, "poll(%d)", pending)
		if err != nil {
			return "", err
		}
		if answer, ok := strings.CutPrefix(answer, "some("); ok {
			_, err := Call(m, "cancel(%d)", pending)
			return strings.TrimSuffix(answer, ")"), err
		}
	}
}

// Bytes spells text as a list<u8> in WAVE.
func Bytes(text string) string { return strings.ReplaceAll(fmt.Sprintf("%d", []byte(text)), " ", ", ") }
