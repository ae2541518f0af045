package main

import (
	"context"
	"slices"

	"github.com/pfx-mod/pfx/internal/standin"
	"github.com/pfx-mod/pfx/runtime"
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
	mod := r.loaded[r.lead]
	result, err := mod.Call(ctx, s.call.Name, s.call.Args...)
	if r.hear(nil); err != nil {
		r.failure(outcome{Invoke: s.value}, err)
		return
	}
	value := wave.Format(result)
	r.success(outcome{Invoke: s.value, Value: value, Fuel: new(mod.FuelUsed())}, value)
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
