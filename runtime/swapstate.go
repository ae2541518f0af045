package runtime

import (
	"context"
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

// Save returns the mod's own state, from its export
//
//	save: func() -> list<u8>
//
// which the game's world need not declare. It runs on a full budget of its own,
// and leaves the mod's as it was. The error is [ErrAbsent] if the mod has no such
// export, and otherwise that of any call.
func (m *Mod) Save(ctx context.Context) ([]byte, error) {
	if err := m.claimIn(ctx); err != nil {
		return nil, err
	}
	if err := m.require(saveFunc, m.Package().keeps.save); err != nil {
		return nil, err
	}
	state, why := m.save(ctx)
	if err := m.conclude(why); err != nil {
		return nil, err
	}
	return state, nil
}

// Restore gives the mod what [Mod.Save] returned, in this run or another and from
// this version of the mod or another, through its export
//
//	restore: func(state: list<u8>)
//
// Its budget and its errors are like Save's.
func (m *Mod) Restore(ctx context.Context, state []byte) error {
	if err := m.claimIn(ctx); err != nil {
		return err
	}
	if err := m.require(restoreFunc, m.Package().keeps.restore); err != nil {
		return err
	}
	return m.conclude(m.restore(ctx, state))
}

func (m *Mod) claimIn(ctx context.Context) error {
	if err := m.checkContext(ctx); err != nil || m.claim() {
		return err
	}
	return m.unavailable()
}

// require releases a claimed mod that cannot be called for f, and says why.
func (m *Mod) require(f *schema.Func, e stateExport) error {
	if e.present {
		return nil
	}
	m.release()
	if e.mistyped {
		return fmt.Errorf("mod `%s` has a `%s` of another type, so it cannot be called for `%s`: %w", m.id, f.Name, f, ErrAbsent)
	}
	return fmt.Errorf("mod `%s` cannot be called for `%s`: %w", m.id, f.Name, ErrAbsent)
}

func (m *Mod) save(ctx context.Context) (state []byte, why *ModError) {
	why = m.callAside(ctx, m.Package().keeps.save, func(c *abi.Call) {
		c.Invoke()
		result := saveFunc.Result
		state = abi.LiftNumbers[byte](c, c.LoadSpan(c.Region(c.Flat[0], layout.Of(result).Size(), layout.Of(result).Align())))
	})
	return state, why
}

func (m *Mod) restore(ctx context.Context, state []byte) *ModError {
	return m.callAside(ctx, m.Package().keeps.restore, func(c *abi.Call) {
		c.Flat[0], c.Flat[1] = abi.LowerNumbers(c, state).Flat()
		c.Invoke()
	})
}

// callAside calls a busy mod on a full budget that is not its own, so that a mod
// which has spent its tick's fuel can still be saved. It stays busy.
func (m *Mod) callAside(ctx context.Context, e stateExport, call func(*abi.Call)) *ModError {
	left, refilled := m.left, m.refilled
	defer func() { m.left, m.refilled = left, refilled }()
	m.left = m.policy.most
	if err := m.begin(ctx); err != nil {
		return m.explain(err, 0)
	}
	c := m.inst.Export(e.number)
	call(c)
	return m.settle(c.Finish())
}

var (
	saveFunc    = &schema.Func{Name: "save", Result: schema.List(schema.U8)}
	restoreFunc = &schema.Func{Name: "restore", Params: []schema.Field{{Name: "state", Type: schema.List(schema.U8)}}}
)

// stateExports are the pair through which a package's mods keep their state.
type stateExports struct {
	save, restore stateExport
	iface         *schema.Interface // of those that are present
}

type stateExport struct {
	present  bool // with the right type
	mistyped bool
	number   int
}

// findStateExports looks for the pair in a component's world, and numbers them
// after the API's exports.
func findStateExports(world *schema.World, api API) stateExports {
	s := stateExports{iface: &schema.Interface{}}
	own := schema.FindInterface(world.Exports, "")
	if own == nil {
		return s
	}
	first := 0
	for _, i := range api.Exports {
		first += len(i.Funcs)
	}
	find := func(want *schema.Func) stateExport {
		if have := own.Func(want.Name); have == nil || !new(functype.Comparer).Funcs(want, have) {
			return stateExport{mistyped: have != nil}
		}
		s.iface.Funcs = append(s.iface.Funcs, want)
		return stateExport{present: true, number: first + len(s.iface.Funcs) - 1}
	}
	s.save = find(saveFunc)
	s.restore = find(restoreFunc)
	return s
}

// addTo returns api with those that are present as its last exports.
func (s stateExports) addTo(api API) API {
	api.Exports = append(slices.Clip(api.Exports), s.iface)
	return api
}
