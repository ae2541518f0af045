package standin

import (
	"math"
	"strings"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// UseSandbox has the game honour [sandbox] and its API's capabilities and tiers.
func (g *Game) UseSandbox(config sandbox.Config) {
	g.Policy = sandbox.New(config)
	g.Use(g.Policy)
}

// Generous gives a mod whatever its manifest asks for. Its imports are still held
// to what it declares.
func Generous() sandbox.Config {
	const all = math.MaxInt64
	return sandbox.Config{
		HighestTier: sandbox.Trusted,
		Ceilings: sandbox.Limits{
			Fuel: all, FuelMost: all, MemoryBytes: all, TableElements: all, Handles: all,
			Depth: all, StackBytes: all, Instances: all, Tables: all, Memories: all,
		},
		Approve: func(sandbox.Permission) bool { return true },
	}
}

// Capabilities returns an empty interface that names every capability which a
// manifest asks for, so that an API made to fit the mod has them.
func Capabilities(m runtime.Manifest) *schema.Interface {
	own := &schema.Interface{Name: "pfx:standin/capabilities"}
	declared, _ := sandbox.Declared(m) // loading the mod says what is wrong with it
	for _, permission := range append(declared.Required, declared.Optional...) {
		name, _, hasParam := strings.Cut(permission, ":")
		if hasParam {
			name += ":NAME"
		}
		own.Annotations = append(own.Annotations, schema.Annotation{Name: "capability", Text: name})
	}
	return own
}
