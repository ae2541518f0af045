package manager

import (
	"context"
	"slices"

	"github.com/pfx-mod/pfx/internal/builtin"
	"github.com/pfx-mod/pfx/internal/canon"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/wire"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/internal/settings"
	settingsapi "github.com/pfx-mod/pfx/runtime/mods/settings"
)

// updateSettings gives each mod the values of the plan that is in force, and tells it which have changed.
func (c *core) updateSettings(ctx context.Context) {
	for _, m := range c.inOrder() {
		planned := c.applied.Load().byID[m.mod.ID()]
		if planned == nil || planned.pkg != m.mod.Package() {
			continue
		}
		for i, s := range planned.settings {
			if s.Value != m.settings[i].Value && c.hearsSettings(m) {
				m.listener.Post(ctx, builtin.OnSetting.Name, onSettingArgs(s.Key))
			}
		}
		m.settings = planned.settings
	}
}

// hearsSettings reports whether a mod has pfx's on-setting. In a world with no settings, one is the game's own.
func (c *core) hearsSettings(m *member) bool {
	_, has := inner.Of(m.mod).Export(builtin.OnSetting.Name)
	return has && c.imports(settingsapi.Interface)
}

func onSettingArgs(key string) canon.Value {
	args := canon.NewValue(builtin.OnSetting.ParamsType())
	args.Index(0).SetText(key)
	return args
}

// heardSettings returns the mod's settings, without those for which a call to on-setting is waiting.
func (m *member) heardSettings() settings.List {
	waiting := map[string]bool{}
	for _, args := range m.listener.Waiting(builtin.OnSetting.Name) {
		waiting[abi.Value(args.Index(0)).Text()] = true
	}
	return slices.DeleteFunc(slices.Clone(m.settings), func(s settings.Setting) bool { return waiting[s.Key] })
}

// appendHeard appends the settings that the mod's state takes account of, if it has a state and listens for them.
func (c *core) appendHeard(b []byte, m *member) []byte {
	if len(m.settings) == 0 || m.stateless() || !c.hearsSettings(m) {
		return b
	}
	heard := m.heardSettings()
	b = wire.AppendCount(b, len(heard))
	for _, s := range heard {
		b = wire.AppendBytes(wire.AppendBytes(b, s.Key), s.Value)
	}
	return b
}

// decodeHeard reads what [core.appendHeard] wrote.
func decodeHeard(d *wire.Decoder) map[string]string {
	heard := map[string]string{}
	for _, pair := range wire.List(d, 8, func() [2]string { return [2]string{d.Text(), d.Text()} }) {
		heard[pair[0]] = pair[1]
	}
	return heard
}

// catchUp tells a mod that is being restored of each setting that is not as its state had it.
func (m *member) catchUp(heard map[string]string) {
	for _, s := range m.heardSettings() {
		if value, ok := heard[s.Key]; !ok || value != s.Value {
			m.listener.PostForTick(builtin.OnSetting.Name, onSettingArgs(s.Key))
		}
	}
}
