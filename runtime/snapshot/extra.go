package snapshot

import (
	"errors"

	"github.com/pfx-mod/pfx/internal/inner"
)

// captureExtra copies what a companion, which may be nil, keeps for a mod or a set.
func captureExtra(c inner.Companion, id string, e *inner.Extra) {
	if *e = (inner.Extra{Live: e.Live[:0]}); c != nil {
		c.Capture(id, e)
	}
}

// extras have been checked, and wait to be restored.
type extras []func()

func (x *extras) prepare(c inner.Companion, id string, e inner.Extra) error {
	if c == nil {
		if len(e.Live)+len(e.Shared) > 0 {
			return errors.New("the snapshot was taken of a manager's mods, so only a manager can take it")
		}
		return nil
	}
	restore, err := c.Prepare(id, e)
	*x = append(*x, restore)
	return err
}

func (x extras) restore() {
	for _, restore := range x {
		restore()
	}
}
