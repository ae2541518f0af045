package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/wave"
)

// steps are the flags of `pfxgen run` whose order matters.
type steps []step

type step struct {
	kind       stepKind
	key, value string // only --set has a key
	ticks      uint64
	call       wave.Call
}

type stepKind int

const (
	invokeStep stepKind = iota
	ticksStep
	setStep
	phaseStep
)

// acts reports whether the step runs the mod, and does not only change its terms.
func (s step) acts() bool { return s.kind == invokeStep || s.kind == ticksStep }

func (all *steps) register(flags *pflag.FlagSet) {
	flags.Func("invoke", "make this `call`, such as 'bump(1)' (may be repeated)", func(call string) error {
		*all = append(*all, step{kind: invokeStep, value: call})
		return nil
	})
	flags.Func("ticks", "let `N` ticks pass with no call, for the mod's timers (may be repeated)", func(count string) error {
		n, err := strconv.ParseUint(strings.ReplaceAll(count, "_", ""), 10, 64)
		if err != nil {
			return errors.New("expected a number of ticks, such as 60")
		}
		*all = append(*all, step{kind: ticksStep, ticks: n})
		return nil
	})
	flags.Func("set", "give one of the mod's settings a value, as `key=value` (may be repeated)", func(assignment string) error {
		key, value, ok := strings.Cut(assignment, "=")
		if !ok {
			return errors.New("expected a setting's key and its value, as in `factor=2.5`")
		}
		*all = append(*all, step{kind: setStep, key: strings.TrimSpace(key), value: value})
		return nil
	})
	flags.Func("phase", "go on in this `phase`, for imports that have a @phase; the first is that of the start (may be repeated)", func(phase string) error {
		*all = append(*all, step{kind: phaseStep, value: phase})
		return nil
	})
}

// arranged moves the steps that come too late to change anything to before the first that acts.
func (all steps) arranged() steps {
	first := slices.IndexFunc(all, step.acts)
	if first < 0 {
		return all
	}
	end := len(all)
	for !all[end-1].acts() {
		end--
	}
	return slices.Concat(all[:first], all[end:], all[first:end])
}

// atStart returns the phase and the settings that the mod starts with.
func (all steps) atStart() (phase string, settings map[string]string) {
	settings = map[string]string{}
	for _, s := range all {
		switch {
		case s.acts():
			return phase, settings
		case s.kind == setStep:
			settings[s.key] = s.value
		case phase == "":
			phase = s.value
		}
	}
	return phase, settings
}

// parse reads the call of every --invoke.
func (all steps) parse(exports []*schema.Interface) (err error) {
	if !slices.ContainsFunc(all, step.acts) {
		return usagef("missing --invoke%s", listExports(exports))
	}
	for i, s := range all {
		if s.kind != invokeStep {
			continue
		}
		switch all[i].call, err = wave.ParseCall(exports, s.value); {
		case errors.Is(err, wave.ErrResource):
			return fmt.Errorf("cannot invoke %s: %w", text.Quote(s.value), err)
		case err != nil:
			return usagef("--invoke %s: %w", text.Quote(s.value), err)
		}
	}
	return nil
}

func listExports(exports []*schema.Interface) string {
	var s strings.Builder
	for _, i := range exports {
		for _, f := range i.Funcs {
			fmt.Fprintf(&s, "\n  %s", text.Safe(i.Qualify(f.String())))
		}
	}
	if s.Len() == 0 {
		return ""
	}
	return "; the exports are:" + s.String()
}
