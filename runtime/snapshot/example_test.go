package snapshot_test

import (
	"context"
	"fmt"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/play"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

func Example() {
	ctx := context.Background()
	host := must.Get(play.NewHost[play.Dice](runtime.GameLimits()))
	defer host.Close()
	m := must.Get(play.Start(ctx, host, must.Get(host.Load(play.Manifest("counter"), play.Counter)), nil))
	fmt.Println(must.Get(m.CallBump(ctx, 1)))

	var s snapshot.Snapshot
	must.Do(s.Take(m.Mod))
	fmt.Println(must.Get(m.CallBump(ctx, 100))) // a prediction that proves wrong

	must.Do(s.Restore(m.Mod))
	fmt.Println(must.Get(m.CallBump(ctx, 2)))
	// Output:
	// 1
	// 101
	// 3
}
