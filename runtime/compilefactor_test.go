package runtime_test

import (
	"slices"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/guest"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

func TestAGameCanRaiseTheLimitOnCompiling(t *testing.T) {
	world := guest.World("export go: func();")
	ifs := slices.Repeat(guest.Code().GlobalGet(0).If(wasm.Void).I32Const(1).GlobalSet(0).End().Bytes(), 9000)
	binary := guest.Build(world, guest.Bodies{"go": guest.Code().Raw(ifs)})
	load := func(text string) error {
		limits := must.Get(runtime.ParseLimits([]byte(text)))
		host := newHost[struct{}](t, runtime.API{Name: "test", Exports: world.Exports}, limits, runtime.WithInterpreter())
		_, err := host.Load(manifest("big"), binary)
		return err
	}
	wantWords(t, load(""), "steps to compile in function 0", "split that function", "raise `compile_factor` in its limits to 2")
	if err := load("compile_factor = 2"); err != nil {
		t.Error(err)
	}

	world = guest.World("export a: func(); export b: func(); export c: func(); export d: func();")
	ifs = ifs[:len(ifs)/9000*7000]
	most := guest.Code().Raw(ifs[:len(ifs)/7000*6900])
	binary = guest.Build(world, guest.Bodies{"a": most, "b": most, "c": guest.Code().Raw(ifs), "d": most})
	wantWords(t, load(""), "steps to compile the code", "beginning with function 2", "`compile_factor`")

	_, err := runtime.ParseLimits([]byte("compile_factor = 51"))
	wantWords(t, err, "from 0 to 50")
}
