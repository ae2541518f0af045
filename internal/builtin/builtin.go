// Package builtin has the exports that pfx itself calls, whether or not a world declares them.
package builtin

import "github.com/pfx-mod/pfx/runtime/abi/schema"

// The exports, which must not be changed.
var (
	OnSetting     = &schema.Func{Name: "on-setting", Params: []schema.Field{{Name: "key", Type: schema.String}}}
	OnTimer       = &schema.Func{Name: "on-timer", Params: []schema.Field{{Name: "name", Type: schema.String}, {Name: "tag", Type: schema.U64}}}
	Restore       = &schema.Func{Name: "restore", Params: []schema.Field{{Name: "state", Type: schema.List(schema.U8)}}}
	RestoringFrom = &schema.Func{Name: "restoring-from", Params: []schema.Field{{Name: "version", Type: schema.String}}}
	Save          = &schema.Func{Name: "save", Result: schema.List(schema.U8)}
)

// All has them by name. A Lua mod's snapshots depend on this order.
var All = []*schema.Func{OnSetting, OnTimer, Restore, RestoringFrom, Save}
