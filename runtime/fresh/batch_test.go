package fresh_test

import (
	"errors"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/herd"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/fresh"
)

func TestBatchIsManyCalls(t *testing.T) {
	ctx, host := t.Context(), must.Get(herd.NewHost[*herd.Game](runtime.DefaultLimits()))
	defer host.Close()
	pkg := must.Get(host.Load(herd.Manifest("herder", "mod.wasm"), herd.Herder))
	pool := must.Get(fresh.NewPool(ctx, host, pkg, herd.Start, func(*runtime.Mod) *herd.Game { return &herd.Game{} }))
	defer pool.Close()

	two := func(m *herd.Mod[*herd.Game]) (int, error) { return m.CallUpdateEach(ctx, make([]herd.Step, 2)) }
	if r, err := fresh.Call(ctx, pool, &herd.Game{}, two); r.Value != 0 || !errors.Is(err, fresh.ErrUsed) {
		t.Errorf("Call gave %d, %v", r.Value, err)
	}
	if r, err := fresh.Sequence(ctx, pool, &herd.Game{}, two); r.Value != 2 || err != nil {
		t.Errorf("Sequence gave %d, %v", r.Value, err)
	}
}
