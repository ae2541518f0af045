package checks_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/internal/testing/gated"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/checks"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// The game's WIT marks its import `kick` with `@side server`. The mod's `repeat` calls it.
func ExampleWithSide() {
	ctx := context.Background()
	host := must.Get(gated.NewHost(runtime.DefaultLimits(), sandbox.New(sandbox.Config{})))
	defer host.Close()
	pkg := must.Get(host.Load(gated.Manifest("bouncer", ""), gated.Component("kick")))
	m := must.Get(gated.Start(ctx, host, pkg, gated.NewGame))

	fmt.Println(m.CallRepeat(checks.WithSide(ctx, checks.Server), 1))
	err := m.CallRepeat(checks.WithSide(ctx, checks.Client), 1)
	if broken, ok := errors.AsType[*checks.Error](err); ok {
		fmt.Println(broken)
	}
	// Output:
	// <nil>
	// the call broke the rule `@side server` since the side is `client`
}
