package main

import (
	"context"
	"slices"

	"github.com/pfx-mod/pfx/internal/builtin"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/checks"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/wave"
)

// A rehearsal takes one mod through the steps of a command line.
type rehearsal struct {
	*reporter
	mods    *standin.Manager
	lead    string
	loaded  map[string]*runtime.Mod
	oneTick bool
	// undeclared is from [undeclaredState].
	undeclared *schema.Interface
}

// undeclaredState returns the mod's `save` and `restore`, which a game calls whether or not they are among exports.
func undeclaredState(mod *runtime.Mod, exports []*schema.Interface) *schema.Interface {
	undeclared := &schema.Interface{}
	add := func(f *schema.Func, has bool) {
		if has && !slices.ContainsFunc(exports, func(i *schema.Interface) bool { return i.Func(f.Name) != nil }) {
			undeclared.Funcs = append(undeclared.Funcs, f)
		}
	}
	add(builtin.Save, inner.Of(mod).Saves())
	add(builtin.Restore, inner.Of(mod).Restores())
	return undeclared
}

// checkSettings tries every value of --set, and then goes back to those that the mod started with.
func (r *rehearsal) checkSettings(ctx context.Context, all steps) error {
	var back steps
	for _, row := range r.mods.List() {
		for _, s := range row.Settings {
			if row.ID == r.lead && slices.ContainsFunc(all, func(set step) bool { return set.key == s.Key }) {
				back = append(back, step{kind: setStep, key: s.Key, value: s.Value})
			}
		}
	}
	for _, s := range slices.Concat(all, back) {
		if s.kind != setStep {
			continue
		}
		if err := r.mods.Set(ctx, r.lead, s.key, s.value); err != nil {
			return usagef("--set: %w", err)
		}
	}
	return nil
}

func (r *rehearsal) play(base context.Context, all steps) error {
	ctx, needsTick := base, true
	for _, s := range all {
		switch s.kind {
		case phaseStep:
			ctx = checks.WithPhase(base, s.value)
		case setStep:
			if err := r.mods.Set(ctx, r.lead, s.key, s.value); err != nil {
				return err
			}
			needsTick = true
		case ticksStep:
			for n := uint64(0); n < s.ticks && ctx.Err() == nil; n++ {
				r.hear(r.mods.Step(ctx))
			}
			needsTick = needsTick && s.ticks == 0 || !r.oneTick
		case invokeStep:
			if needsTick {
				r.hear(r.mods.Step(ctx))
			}
			r.invoke(ctx, s)
			needsTick = !r.oneTick
		}
	}
	return ctx.Err()
}

func (r *rehearsal) invoke(ctx context.Context, s step) {
	result, fuel, err := r.call(ctx, s.call)
	if r.hear(nil); err != nil {
		r.failure(outcome{Invoke: s.value}, err)
		return
	}
	value := wave.Format(result)
	r.success(outcome{Invoke: s.value, Value: value, Fuel: fuel}, value)
}

// call returns no fuel for a save that leaves no trace.
func (r *rehearsal) call(ctx context.Context, call wave.Call) (result abi.Value, fuel *uint64, err error) {
	mod := r.loaded[r.lead]
	switch r.undeclared.Func(call.Name) {
	case builtin.Save:
		state, err := mod.Save(ctx)
		return abi.BytesValue(state), nil, err
	case builtin.Restore:
		err = mod.Restore(ctx, call.Args[0].Bytes())
	default:
		result, err = mod.Call(ctx, call.Name, call.Args...)
	}
	return result, new(mod.FuelUsed()), err
}

// hear prints the notices, and what the mods have logged since.
func (r *rehearsal) hear(notices []manager.Notice) {
	for _, n := range notices {
		if isRefusal(n) && r.loaded[r.lead] != nil {
			n.Kind = manager.NoticeWarning // it does without that dependency
		}
		r.notice(n, r.loaded)
	}
	for m := range r.mods.All() {
		r.log(m.Mod)
	}
}
