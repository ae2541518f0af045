// Package snapfile is the format of a snapshot, which docs/reference/formats.md describes.
package snapfile

import (
	"errors"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/wire"
	"github.com/pfx-mod/pfx/runtime"
)

// ErrDamaged matches the error for a stream that is cut off, corrupt or no snapshot.
var ErrDamaged = errors.New("the snapshot is damaged")

// Version 1 has no extras, and does not say of a stop whether it was blameless, how it trapped or what it asked for.
var format = wire.Format{Name: "snapshot", Magic: "pfx-snap", Version: 2, ErrDamaged: ErrDamaged}

// A File is the state of some mods.
type File struct {
	Mods []Mod
	inner.Extra
}

// A Mod is the state of one.
type Mod struct {
	ID string
	inner.State[runtime.ModError]
	inner.Extra
}
