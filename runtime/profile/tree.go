package profile

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
)

// A tree has a node for each chain of calls. It watches the mod, and traces its code.
type tree struct {
	mod      *runtime.Mod
	nodes    []node
	children map[edge]int

	// stack has the node of each frame, and is empty outside the mod's code.
	stack []int
	// budget is that of the call under way, or 0, and left the fuel at the last event.
	budget, left int64
	frames       []script.Frame // is only storage
}

const root = 0

// These bound a tree, whatever the mod does. Calls that are nested deeper count for
// their callers, and so do new chains once it is full.
const (
	maxDepth = 128
	maxNodes = 1 << 17
)

type function struct {
	module *wasm.Module // nil for the root, and in a script
	unit   int
	index  uint32
	script script.Function
}

type edge struct {
	parent int
	function
}

type node struct {
	edge
	calls, fuel int64
}

func (t *tree) top() int {
	if len(t.stack) == 0 {
		return root
	}
	return t.stack[len(t.stack)-1]
}

// spend gives the innermost frame what was used since the last event.
func (t *tree) spend(left int64) {
	left = max(left, 0) // a mod that overspends is said to have used its budget
	t.nodes[t.top()].fuel += t.left - left
	t.left = left
}

func (t *tree) Enter(unit int, index uint32, fuel int64) {
	if t.spend(fuel); !t.followScript() {
		t.push(function{module: inner.Of(t.mod).Program().Graph().Units[unit].Module, unit: unit, index: index})
	}
}

// followScript makes the stack that of the mod's script, if it has one. Its interpreter
// makes a call of its own whenever that changes.
func (t *tree) followScript() bool {
	p := inner.Of(t.mod).Script()
	if p == nil {
		return false
	}
	t.frames = p.Stack(t.frames[:0], inner.Of(t.mod).Instance().Sandbox(), maxDepth)
	slices.Reverse(t.frames)
	same := 0
	for same < min(len(t.stack), len(t.frames)) && t.nodes[t.stack[same]].script == t.frames[same].Function {
		same++
	}
	t.stack = t.stack[:same]
	for _, f := range t.frames[same:] {
		t.push(function{script: f.Function})
	}
	return true
}

func (t *tree) push(f function) {
	e := edge{t.top(), f}
	child, ok := t.children[e]
	switch {
	case ok:
		t.nodes[child].calls++
	case len(t.stack) >= maxDepth || len(t.nodes) >= maxNodes:
		child = e.parent
	default:
		child = len(t.nodes)
		t.nodes, t.children[e] = append(t.nodes, node{edge: e, calls: 1}), child
	}
	t.stack = append(t.stack, child)
}

func (t *tree) Leave(fuel int64) {
	if t.spend(fuel); !t.followScript() {
		t.stack = t.stack[:len(t.stack)-1]
	}
}

func (t *tree) begin() {
	box := inner.Of(t.mod).Instance().Sandbox()
	box.SetTracer(t)
	t.budget, t.left = box.Fuel(), box.Fuel()
}

func (t *tree) end(used int64) {
	if t.budget > 0 {
		t.spend(t.budget - used)
	}
	inner.Of(t.mod).Instance().Sandbox().SetTracer(nil)
	t.stack, t.budget = t.stack[:0], 0
}

func (t *tree) Cross(x canon.Crossing, args canon.Value, next func(canon.Value) (canon.Value, error)) (canon.Value, error) {
	if x.Import {
		return next(args)
	}
	t.begin()
	result, err := next(args)
	if err == nil {
		t.end(t.budget - int64(t.mod.FuelLeft()))
	}
	return result, err
}

func (t *tree) Starting() { t.begin() }

func (t *tree) Settled(used uint64, _ *runtime.ModError) { t.end(int64(used)) }

func (*tree) Marked(*inner.State[runtime.ModError])   {}
func (*tree) Restored(*inner.State[runtime.ModError]) {}
