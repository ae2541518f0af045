package compute_test

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime/compute"
)

func Example() {
	ctx := context.Background()
	host := must.Get(compute.NewHost(compute.Config{}))
	defer host.Close()
	module := must.Get(host.LoadFolder(ctx, "../../examples/combat"))
	input := must.Get(compute.ParseInput(must.Get(os.ReadFile("../../examples/combat/input.json"))))

	result := must.Get(module.Run(ctx, input))
	for _, d := range result.Output.StateDelta {
		fmt.Println(d.Op, d.KeyBlockID, d.Path, string(d.Value))
	}
	world := must.Get(module.Apply(compute.World{KeyBlocks: input.KeyBlocks}, result.Output))
	fmt.Println("events:", len(world.Timeline))
	// Output:
	// sub troll health.current 8
	// set troll status "fallen"
	// add knight xp 50
	// events: 1
}

func ExampleHost_Compute() {
	host := must.Get(compute.NewHost(compute.Config{}))
	defer host.Close()

	scope := compute.Scope{Modules: []string{"combat"}, Worlds: []string{"marches"}, Ops: []string{"compute"}}
	_, err := host.Compute(context.Background(), scope, compute.Request{ModuleID: "economy"})
	fmt.Println(errors.Is(err, compute.ModuleNotScoped))
	// Output: true
}
