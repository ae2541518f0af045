package meter

import "github.com/pfx-mod/pfx/internal/wasm"

// A StackBudget is three counters in one word, so that a function takes its frame from all
// of them with one subtraction and one test. They are the frames that the primary
// unit may still open, the stack bytes that are left, and the weight that is left.
// The top bit of each is clear until that counter is overdrawn.
//
// A caller hands its budget to the callee and keeps its own copy, so nothing has to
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
	// MaxWeight bounds the weight of all open frames, whatever the stack limit, to keep
	// them below wazero's ceiling of 50 MB.
	MaxWeight = 32 << 20
	// maxFrameWeight bounds one function's. wazero finds stack for a frame before the
	// function can refuse it, so this and MaxWeight together are below the ceiling too.
	maxFrameWeight = 8 << 20

	// weightDiscount lets heavy frames reach MaxWeight well before the default stack limit,
	// so that a stop never blames a limit which it would not help to raise.
	weightDiscount = 128
)

// NewStackBudget returns the budget of a call from Go. stackBytes is at most [MaxStackBytes].
func NewStackBudget(depth uint32, stackBytes uint64) StackBudget {
	// Far fewer frames fit on the stack than the counter for depth can hold.
	return min(StackBudget(depth), depthGuard-1) | StackBudget(stackBytes/stackUnit)<<stackShift | MaxWeight/weightUnit<<weightShift
}

// Weight returns the weight that is left.
func (r StackBudget) Weight() uint64 { return uint64(r>>weightShift) * weightUnit }

// WithWeight returns r, with the given weight left.
func (r StackBudget) WithWeight(weight uint64) StackBudget {
	return r&(1<<weightShift-1) | StackBudget(weight/weightUnit)<<weightShift
}

// Overdrawn reports whether any of its counters is.
func (r StackBudget) Overdrawn() bool { return r&guards != 0 }

// TooDeep reports whether depth is overdrawn.
func (r StackBudget) TooDeep() bool { return r&depthGuard != 0 }

// TooHeavy reports whether the weight is overdrawn, which no greater stack limit would help.
func (r StackBudget) TooHeavy() bool { return r&weightGuard != 0 }

// measureFrame completes the weight that [weighValues] began, and sets b.frame.
func measureFrame(b *body) {
	countPhis(b)
	weighPhis(b)
	b.weight = max(b.weight, interpretedWeight(b))
	stack := max(MinFrameBytes, b.weight/weightDiscount)
	b.frame = StackBudget((stack+stackUnit-1)/stackUnit)<<stackShift | StackBudget((b.weight+weightUnit-1)/weightUnit)<<weightShift
	if b.unit == b.unit.group.primary {
		b.frame++
	}
}

// checkFrame is [measureFrame], and refuses a frame that is too heavy.
func checkFrame(b *body) error {
	if measureFrame(b); b.weight > maxFrameWeight {
		return b.unit.module.FuncTooLarge(b.index, "bytes of stack frame", maxFrameWeight)
	}
	return nil
}

// takeFrame writes the start of a function: it stops the call if the frame does not
// fit, and otherwise leaves in e.stack what is left for callees.
func (e *emitter) takeFrame() {
	e.LocalGet(e.stack).I64Const(int64(e.frame)).Op(wasm.OpI64Sub).LocalSet(e.stack)
	if u := e.unit; u != e.group.primary {
		// A count that falls below zero overdraws the budget's depth.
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
