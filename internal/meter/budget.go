package meter

import "github.com/pfx-mod/pfx/internal/wasm"

type work uint64
type estimator struct{}
type budget struct{}

func checkSize(g *wasm.Graph, entries int) error          { return nil }
func newBudget(size int) *budget                          { return &budget{} }
func (b *budget) spend(w work) error                      { return nil }
func (g *group) overhead() work                           { return 0 }
func (e *estimator) function(g *group, index uint32) work { return 0 }
