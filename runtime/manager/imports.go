package manager

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/pfx-mod/pfx/internal/builtin"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/runtime/internal/settings"
	"github.com/pfx-mod/pfx/runtime/internal/timers"
)

// A timersHost serves pfx:mods/timers to one mod.
type timersHost member

// timerFuel is the price of setting or cancelling a timer, beside that of any import.
const timerFuel = 200

var errNoOnTimer = errors.New("the mod has no export `on-timer` for the timer to call")

func (h *timersHost) After(_ context.Context, ticks uint32, name string, tag uint64) error {
	return h.set(timers.Key{Name: name, Tag: tag}, ticks, false)
}

func (h *timersHost) Every(_ context.Context, ticks uint32, name string, tag uint64) error {
	return h.set(timers.Key{Name: name, Tag: tag}, ticks, true)
}

func (h *timersHost) set(key timers.Key, ticks uint32, repeats bool) error {
	if _, ok := inner.Of(h.mod).Export(builtin.OnTimer.Name); !ok {
		return errNoOnTimer
	}
	if err := h.mod.Charge(timerFuel); err != nil || inner.Of(h.mod).Traceless() {
		return err
	}
	h.keep(key)
	return h.timers.Set(key, ticks, repeats)
}

// keep has a timer put back with its mod, if the current call is undone.
func (h *timersHost) keep(key timers.Key) {
	if m := inner.Of(h.mod); m.Undoable() {
		m.OnUndo(h.timers.Keep(key))
	}
}

func (h *timersHost) Cancel(_ context.Context, name string, tag uint64) (bool, error) {
	key := timers.Key{Name: name, Tag: tag}
	if err := h.mod.Charge(timerFuel); err != nil || inner.Of(h.mod).Traceless() {
		return h.timers.Has(key), err
	}
	h.keep(key)
	return h.timers.Cancel(key), nil
}

// A settingsHost serves pfx:mods/settings to one mod.
type settingsHost member

// value returns a setting that is of the wanted type, or that the type includes.
func (h *settingsHost) value(key string, want, within settings.Type) (string, error) {
	s, err := h.settings.Find(key)
	if err != nil {
		return "", err
	}
	if s.Type != want && s.Type != within {
		return "", fmt.Errorf("the setting `%s` is read with `%s`, and not `%s`", key, s.Type, want)
	}
	return s.Value, nil
}

func (h *settingsHost) Boolean(_ context.Context, key string) (bool, error) {
	value, err := h.value(key, settings.Boolean, "")
	return value == "true", err
}

func (h *settingsHost) Integer(_ context.Context, key string) (int64, error) {
	value, err := h.value(key, settings.Integer, "")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(value, 10, 64)
}

func (h *settingsHost) Number(_ context.Context, key string) (float64, error) {
	value, err := h.value(key, settings.Number, settings.Integer)
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(value, 64)
}

func (h *settingsHost) Choice(_ context.Context, key string) (string, error) {
	return h.value(key, settings.Choice, "")
}

func (h *settingsHost) Text(_ context.Context, key string) (string, error) {
	return h.value(key, settings.Text, settings.Choice)
}
