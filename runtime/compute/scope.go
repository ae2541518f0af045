package compute

import (
	"context"
	"errors"
	"slices"

	"github.com/pfx-mod/pfx/internal/text"
)

// A Scope is what one caller may do. There are no wildcards, and an empty list allows nothing.
type Scope struct {
	// Modules has the ids of installed modules, and Worlds those of worlds.
	Modules []string `json:"module_scope"`
	Worlds  []string `json:"world_scope"`
	// Ops must have "compute". The rest are for the game's own use.
	Ops []string `json:"op_scope"`
}

// A Request is a caller's. It can name a module, but has no way to supply one.
type Request struct {
	// ModuleID defaults to the one that the input's blocks name in body.computable.
	ModuleID string `json:"module_id,omitzero"`
	Input    Input  `json:"input"`
	// Settle asks for the outcome to be committed.
	Settle bool `json:"settle,omitzero"`
}

// A Receipt is the outcome of a [Request].
type Receipt struct {
	ModuleID string `json:"module_id"`
	Result
	// Merged is the request's blocks with the output applied.
	Merged  World `json:"merged"`
	Settled bool  `json:"settled"`
}

// Compute runs an installed module for a caller, and applies its output to a copy of the
// input. It checks the scope before it touches any file: the module, then the op, then the
// world. An error from [Config.Settle] is wrapped in an [InternalError].
func (h *Host) Compute(ctx context.Context, scope Scope, r Request) (receipt Receipt, err error) {
	if r.ModuleID, err = scope.admit(&r); err != nil {
		return receipt, err
	}
	if r.Settle && h.config.Settle == nil {
		return receipt, SettleNotEnabled.errorf("this host is read-only; ask again without `settle`, and commit the receipt yourself")
	}
	receipt.ModuleID = r.ModuleID
	var m *Module
	for {
		if m, err = h.findInstalled(ctx, r.ModuleID); err != nil {
			return receipt, err
		}
		// A module is closed when a newer install takes over. Calls are pure, so that one can be asked.
		if receipt.Result, err = m.Run(ctx, r.Input); err == nil {
			break
		} else if !errors.Is(err, ErrClosed) {
			return receipt, err
		}
	}
	merged, err := m.Apply(World{KeyBlocks: r.Input.KeyBlocks}, receipt.Output)
	if err != nil {
		return receipt, err
	}
	if receipt.Merged = merged; r.Settle {
		if err := h.config.Settle(ctx, r, receipt); err != nil {
			return receipt, InternalError.errorf("settling: %w", err)
		}
		receipt.Settled = true
	}
	return receipt, nil
}

// admit returns the id of the module that r is for, if the scope allows all of r.
func (s *Scope) admit(r *Request) (string, error) {
	if len(s.Modules) == 0 {
		return "", ModuleNotScoped.errorf("the caller's `module_scope` is empty")
	}
	id, err := r.module()
	switch world := r.Input.WorldRef.WorldID; {
	case err != nil:
		return "", err
	case !slices.Contains(s.Modules, id):
		return "", ModuleNotScoped.errorf("module %s is not in the caller's `module_scope`", text.Quote(id))
	case !slices.Contains(s.Ops, "compute"):
		return "", OpNotScoped.errorf("`compute` is not in the caller's `op_scope`")
	case world == "" || !slices.Contains(s.Worlds, world):
		return "", WorldNotScoped.errorf("world %s is not in the caller's `world_scope`", text.Quote(world))
	}
	return id, nil
}

func (r *Request) module() (id string, err error) {
	if r.ModuleID != "" {
		return r.ModuleID, nil
	}
	for _, b := range r.Input.KeyBlocks {
		if named := b.Body.Computable.ModuleID; id == "" {
			id = named
		} else if named != "" && named != id {
			return "", InvalidInput.errorf("the key blocks name both module %s and module %s, so the request must choose", text.Quote(id), text.Quote(named))
		}
	}
	if id == "" {
		return "", InvalidInput.errorf("neither the request nor any key block names a module")
	}
	return id, nil
}
