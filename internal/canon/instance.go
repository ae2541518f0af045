package canon

import (
	"context"
	"sync/atomic"

	"github.com/pfx-mod/pfx/internal/engine"
)

// maxNesting bounds the calls in progress between a mod's components and to its
// destructors, each of which holds a native stack of its own.
const maxNesting = 64

// An Instance is a running component. It serves one goroutine at a time, and
// after any error it is good only for [Instance.Close] or [Instance.Recover].
type Instance struct {
	box *engine.Sandbox
	Config
	prog *Program

	// A mod is never re-entered, so each export and each of the game's imports
	// keeps one Call, made at its first use.
	exports, imports []*Call

	components []componentState
	held       table // the mod's resources that the game holds
	handles    int   // in all the tables
	// inTransit are resources that have left a table and not yet reached the game.
	inTransit []entry
	// suspended has the calling component of each nested call that is in progress.
	suspended []int
	// moved counts the values that have passed between its components.
	moved uint
	// relayed is the heap for the values of a call to another mod.
	relayed *Call

	// Position is that of the current call in its batch, if it is in one.
	Position Position
	queue    queue
	drivers  map[int]*engine.Driver // by export
	started  bool
}

type componentState struct {
	handles table
	// confined is set while realloc or post-return runs, which may not call out. It is
	// the opposite of the standard's may_leave.
	confined bool
}

// A Config is what an [Instance] needs from whoever runs it.
type Config struct {
	Imports     Imports
	Guards      Guards
	Monitor     Monitor
	ImportCache *ImportCache
	// Callee is how the handles that the game receives reach the instance.
	Callee Callee
	Hook   Hook // may be nil
	Tables Tables
	// Owed is the fuel that imports have charged, and FullBudget the most that a call can have.
	Owed       *atomic.Int64
	FullBudget int64
	// Serial numbers the last handle that the game received. An instance that
	// takes over from another counts on from it, so that old handles are stale.
	Serial uint64

	Limits     engine.Limits
	MaxHandles int
}

// A Monitor gives an instance's imports their context, and may interrupt its calls.
type Monitor interface {
	// Context returns the context to give an import.
	Context() context.Context
	// Poll is called at intervals in code that was compiled to yield, and, if the
	// [ImportCache] asks, after each built-in or import. An error ends the call.
	Poll() error
	// Excuse stops the clock until done is called, for work that belongs to so many earlier
	// calls of a batch. It excuses no more than their deadlines would have allowed.
	Excuse(calls int) (done func())
}

// An ImportCache holds the [Monitor]'s usual answers, so that the fast path of an
// import makes no call to it.
type ImportCache struct {
	// Context is the one to give an import, or nil to ask.
	Context context.Context
	// NeedsPoll is set, from any goroutine, once polling could have an effect.
	NeedsPoll atomic.Bool
}

// A Callee is a mod as generated code sees it.
type Callee interface {
	// Enter begins a call to the API's export of that number, or to none for
	// [NoExport]. Unless it fails, Leave must follow.
	Enter(ctx context.Context, export int) (*Call, error)
	// Leave ends the call. If it fails, what was lifted must not be used.
	Leave(c *Call) error
	// InvokeEach calls an export for each element of a batch, and returns how many calls
	// came before the first that failed.
	InvokeEach(ctx context.Context, export int, b Batch) (int, error)
	// Has reports whether the mod has the export.
	Has(export int) bool
}

// NoExport enters a mod without calling one of its exports.
const NoExport = -1

// NewInstance returns an instance that has yet to be given fuel and started.
func (p *Program) NewInstance(cfg Config) (*Instance, error) {
	calls := make([]*Call, len(p.exports)+len(p.builtins))
	in := &Instance{
		Config: cfg, prog: p,
		exports: calls[:len(p.exports)], imports: calls[len(p.exports):],
		components: make([]componentState, len(p.plan.Instances)),
	}
	var h engine.Host = (*host)(in)
	if p.routed {
		h = routingHost{(*host)(in)}
	}
	var err error
	if in.box, err = p.code.NewSandbox(cfg.Limits, h); err != nil {
		return nil, err
	}
	return in, nil
}

// Start makes the core instances and runs their start functions.
func (in *Instance) Start() error {
	for unit := range in.prog.plan.Graph.Units {
		if err := in.box.Start(unit); err != nil {
			return err
		}
	}
	in.started = true
	in.openShortcuts()
	return nil
}

// Close frees the instance's memory, and then drops the game's resources that
// it held. It returns the first error from those drops, having tried them all.
func (in *Instance) Close() (err error) {
	in.box.Close()
	owned := in.inTransit
	for i := range in.components {
		owned = append(owned, in.components[i].handles.entries...)
	}
	owned = append(owned, in.held.entries...)
	in.inTransit, in.components, in.held, in.Hook = nil, nil, table{}, nil
	for _, e := range owned {
		if e.res != nil && e.res.instance < 0 && e.scope == nil {
			if dropErr := in.dropGames(e); err == nil {
				err = dropErr
			}
		}
	}
	return err
}

// Resources counts the game's resources that the instance has, between calls.
func (in *Instance) Resources() int {
	n := len(in.inTransit)
	for i := range len(in.components) + 1 {
		for _, e := range in.table(i).entries {
			if e.res != nil && e.res.instance < 0 {
				n++
			}
		}
	}
	return n
}

// Sandbox returns the core instances, and so the fuel and the memories.
func (in *Instance) Sandbox() *engine.Sandbox { return in.box }

// Charge takes n fuel, and returns [ErrFuel] if the instance has overspent.
func (in *Instance) Charge(n uint64) error {
	left := in.box.Fuel()
	if left < 0 || n > uint64(left) {
		in.box.SetFuel(-1)
		return ErrFuel
	}
	in.box.SetFuel(left - int64(n))
	return nil
}

// Recover makes the instance fit for more calls, after one in which its code put
// itself in order before it trapped.
func (in *Instance) Recover() { in.SetHook(in.Hook) } // which forgets each Call, with its fault

// SetHook puts h in the way of later calls. Nil takes it away.
func (in *Instance) SetHook(h Hook) {
	in.Hook = h
	clear(in.exports)
	clear(in.imports)
	in.openShortcuts()
}

// Export returns the Call for the API's export of that number, ready for its
// arguments, or nil if the component does not have it.
func (in *Instance) Export(export int) *Call {
	if c := in.Ready(export); c != nil {
		return c
	}
	if export == NoExport {
		return &Call{in: in, fn: &function{}}
	}
	if !in.prog.Has(export) {
		return nil
	}
	c := in.newCall(in.prog.exports[export]).adapted()
	if in.Hook != nil {
		return stage(c)
	}
	in.exports[export] = c
	return c
}

// Ready is the quick part of [Instance.Export]: it returns nil if there is more to do.
func (in *Instance) Ready(export int) *Call {
	if uint(export) < uint(len(in.exports)) {
		return in.exports[export]
	}
	return nil
}

// callCore calls a core function, and then runs what it queued. stack has [engine.SpareSlots] to spare.
func (in *Instance) callCore(f coreFunc, stack []uint64) error {
	return in.returned(in.enterCore(f, stack))
}

func (in *Instance) enterCore(f coreFunc, stack []uint64) error {
	if f > 0 {
		return in.box.Func(int(f - 1)).Call(stack)
	}
	return (*host)(in).CallHost(int(-f-1), stack)
}

// callConfined calls a realloc or post-return function of the component.
func (in *Instance) callConfined(comp *componentState, f coreFunc, stack []uint64) error {
	if in.prog.routed {
		defer in.box.OpenShortcuts(in.box.OpenShortcuts(0)) // so that Go sees the violation
	}
	comp.confined = true
	err := in.enterCore(f, stack)
	comp.confined = false
	return err
}
