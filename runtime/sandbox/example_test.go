package sandbox_test

import (
	"errors"
	"fmt"

	"github.com/pfx-mod/pfx/internal/testing/gated"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// The game's WIT marks its import `sell` with `@capability trade`.
func Example() {
	grants := new(sandbox.Grants) // OpenGrants keeps them in a file
	host := must.Get(gated.NewHost(runtime.DefaultLimits()))
	defer host.Close()
	host.Use(sandbox.New(sandbox.Config{Grants: grants}))
	manifest, component := gated.Manifest("trader", `permissions = ["trade"]`), gated.Component("sell")

	_, err := host.Load(manifest, component)
	if denial, ok := errors.AsType[*sandbox.Denial](err); ok {
		fmt.Println("ask the player for", denial.Missing[0].Name)
		must.Do(grants.Grant(denial.Missing...))
	}
	pkg := must.Get(host.Load(manifest, component))
	fmt.Println("held:", sandbox.Held(pkg).Names())

	must.Do(grants.Revoke("trader"))
	fmt.Println("held:", sandbox.Held(pkg).Names())
	// Output:
	// ask the player for trade
	// held: [trade]
	// held: []
}
