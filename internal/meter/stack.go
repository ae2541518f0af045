package meter

import (
	"slices"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// A StackBudget is three counters in one word, so that a function takes its frame from all
// of them with one subtraction and one test. They are the frames that the primary
// unit may still open, the stack bytes that are left, and the weight that is left.
// The top bit of each is clear until that counter is overdrawn.
//
// A caller hands its room to the callee and keeps its own copy, so nothing has to
// be given back on the way out.
type StackBudget uint64

const (
	stackShift  = 20
	weightShift = 42
	// stackUnit and weightUnit are the bytes that one step of a counter stands for.
	stackUnit  = 16
	weightUnit = 64

	depthGuard  StackBudget = 1 << (stackShift - 1)
	stackGuard  StackBudget = 1 << (weightShift - 1)
	weightGuard StackBudget = 1 << 63
	guards                  = depthGuard | stackGuard | weightGuard
)

// The rule for the stack. A function's weight is an upper bound on its native
// frame, and so far above the real one that it is counted at a discount.
const (
	// MinFrameBytes is the least that a frame counts. It keeps the default stack of
	// 512 KiB short of the 2,000 frames at which wazero's interpreter gives up.
	MinFrameBytes = 272
	// MaxStackBytes is the greatest stack limit.
	MaxStackBytes = 16 << 20
	// MaxWeight bounds the weight of all open frames, whatever the stack limit. It
	// is what the default limit allows, and below wazero's ceiling of 50 MB.
	MaxWeight = weightDiscount * 512 << 10

	weightDiscount = 64
	baseWeight     = 256
)

// NewStackBudget returns the room of a call from Go. stackBytes is at most [MaxStackBytes].
func NewStackBudget(depth uint32, stackBytes uint64) StackBudget {
	// Far fewer frames fit on the stack than the counter for depth can hold.
	return min(StackBudget(depth), depthGuard-1) | StackBudget(stackBytes/stackUnit)<<stackShift | MaxWeight/weightUnit<<weightShift
}

// WithinWeight returns r, with no more than the given weight left.
func (r StackBudget) WithinWeight(weight uint64) StackBudget {
	return min(r, r&(1<<weightShift-1)|StackBudget(weight/weightUnit)<<weightShift)
}

// TooDeep reports whether depth is overdrawn. If not, the stack is.
func (r StackBudget) TooDeep() bool { return r&depthGuard != 0 }

// measureFrame sets b.frame, b.valueSize and b.slack.
func measureFrame(b *body) {
	// No more is needed to overdraw a counter, and more could pass its guard.
	weight := min(weigh(b), MaxWeight+weightUnit)
	stack := max(MinFrameBytes, weight/weightDiscount)
	b.frame = StackBudget((stack+stackUnit-1)/stackUnit)<<stackShift | StackBudget((weight+weightUnit-1)/weightUnit)<<weightShift
	if b.unit == b.unit.group.primary {
		b.frame++
	}
}

// weigh returns a bound on the bytes of a function's native frame. wazero gives a
// slot of its own to each value that it ever moves out of a register, so this counts
// all the values that the function can make. Its interpreter keeps every operand
// instead, even a mere copy, so the weight covers those too.
func weigh(b *body) uint64 {
	values := uint64(len(b.locals)) + merges(b)
	vectors, narrow := slices.Contains(b.locals, wasm.V128), countNarrow(b.locals)
	height := int32(0)
	for i := range b.code {
		in := &b.code[i]
		if height = max(height, in.base+in.pushes); in.isMove() {
			continue
		}
		info := in.Op.Info()
		values += uint64(in.pushes)
		if info.Width > 0 || in.isCall() {
			values++ // an address, or the fuel
		}
		if in.Op == wasm.OpLoop {
			values++ // the fuel
		} else if isBulk(in.Op) {
			values += 5 // wazero makes a fill a loop around a call
		}
		vectors = vectors || slices.Contains(b.resultTypes(in), wasm.V128)
		narrow += countNarrow(b.resultTypes(in))
	}
	if b.valueSize = 8; vectors {
		b.valueSize = 16
	}
	b.slack = (b.valueSize - 4) * uint64(narrow) // their slots are 4 bytes
	return baseWeight + b.valueSize*max(values, uint64(len(b.locals))+uint64(height))
}

// afford reports whether the weight has room for a pass to add some values to the native
// frame, and takes that room if so.
func (b *body) afford(values int) bool {
	need := uint64(values) * b.valueSize
	if need > b.slack {
		return false
	}
	b.slack -= need
	return true
}

// countNarrow counts the values of 32 bits.
func countNarrow(types []wasm.ValType) (n int) {
	for _, t := range types {
		if t == wasm.I32 || t == wasm.F32 {
			n++
		}
	}
	return n
}

// resultTypes returns the types of the values that an instruction makes from
// nothing that was on the stack or in a local.
func (b *body) resultTypes(in *instr) []wasm.ValType {
	switch in.Op {
	case wasm.OpCall:
		return b.unit.Func(in.Index).Results
	case wasm.OpCallIndirect:
		return b.unit.Types[in.Index].Results
	case wasm.OpGlobalGet:
		return []wasm.ValType{b.unit.Globals[in.Index].Type}
	}
	return in.Op.Info().Out
}

// merges counts the values made where paths meet: one for each local that a block
// or if assigns. A loop makes them, and its parameters, for each way into it.
func merges(b *body) (n uint64) {
	for i := range b.code {
		if in := &b.code[i]; in.Op == wasm.OpLoop {
			n += (1 + uint64(in.branches)) * uint64(in.assigned+in.pushes)
		} else {
			n += uint64(in.assigned)
		}
	}
	return n
}

// takeFrame writes the start of a function: it stops the call if the frame does not
// fit, and otherwise leaves in e.stack what is left for callees.
func (e *emitter) takeFrame() {
	e.LocalGet(e.stack).I64Const(int64(e.frame)).Op(wasm.OpI64Sub).LocalSet(e.stack)
	if u := e.unit; u != e.group.primary {
		// A count that falls below zero overdraws the room's depth.
		e.GlobalGet(u.depth).I64Const(1).Op(wasm.OpI64Sub).LocalTee(e.depth).I64Const(63).Op(wasm.OpI64ShrU)
		e.I64Const(stackShift - 1).Op(wasm.OpI64Shl).LocalGet(e.stack).Op(wasm.OpI64Or).LocalSet(e.stack)
		if e.calls {
			e.LocalGet(e.depth).GlobalSet(u.depth)
		}
	}
	mask := guards
	e.LocalGet(e.stack).I64Const(int64(mask)).Op(wasm.OpI64And).I64Const(0).Op(wasm.OpI64Ne).BrIf(outOfStackLabel)
}

// releaseDepth gives back the frame that a unit other than the primary one took.
func (e *emitter) releaseDepth() {
	if e.unit != e.group.primary && e.calls {
		e.LocalGet(e.depth).I64Const(1).Op(wasm.OpI64Add).GlobalSet(e.unit.depth)
	}
}
