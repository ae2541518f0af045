package fresh_test

import (
	"context"
	"fmt"
	"os"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/play"
	playgame "github.com/pfx-mod/pfx/internal/testing/play/game"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/fresh"
)

type Dice struct{}

func (*Dice) Seed(context.Context) (uint64, error) { return 4, nil }

func Example() {
	ctx := context.Background()
	limits := runtime.DefaultLimits()
	limits.Log = runtime.DefaultLogLimits()
	host := must.Get(runtime.NewHost[*Dice](play.API, limits))
	defer host.Close()
	playgame.AddToLinker(host.Linker(), func(d *Dice) playgame.Host { return d })
	manifest := "id = 'counter'\nversion = '1.0.0'\napi = '0.1.0'\nentry = 'counter.wasm'"
	pkg := must.Get(host.Load([]byte(manifest), must.Get(os.ReadFile("../../internal/testing/play/counter.wasm"))))

	pool := must.Get(fresh.NewPool(ctx, host, pkg, play.Start, nil))
	defer pool.Close()
	for range 2 {
		r, err := fresh.Call(ctx, pool, &Dice{}, func(m *play.Mod[*Dice]) (uint32, error) {
			return m.CallBump(ctx, 3)
		})
		fmt.Println(r.Value, err)
	}
	// Output:
	// 3 <nil>
	// 3 <nil>
}
