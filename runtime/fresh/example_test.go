package fresh_test

import (
	"context"
	"fmt"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/play"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/fresh"
)

func Example() {
	ctx := context.Background()
	host := must.Get(play.NewHost[play.Dice](runtime.GameLimits()))
	defer host.Close()
	pkg := must.Get(host.Load(play.Manifest("counter"), play.Counter))

	pool := must.Get(fresh.NewPool(ctx, host, pkg, play.Start, nil))
	defer pool.Close()
	for range 2 {
		r, err := fresh.Call(ctx, pool, play.Dice{}, func(m *play.Mod[play.Dice]) (uint32, error) {
			return m.CallBump(ctx, 3)
		})
		fmt.Println(r.Value, err)
	}
	// Output:
	// 3 <nil>
	// 3 <nil>
}
