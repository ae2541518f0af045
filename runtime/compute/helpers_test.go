package compute_test

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime/compute"
)

const combatFolder = "../../examples/combat"

var noon = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

func newHost(tb testing.TB, c compute.Config) *compute.Host {
	tb.Helper()
	c.Now = func() time.Time { return noon }
	host := must.Get(compute.NewHost(c))
	tb.Cleanup(func() {
		if err := host.Close(); err != nil {
			tb.Error(err)
		}
	})
	return host
}

func load(tb testing.TB, p compute.Pair) *compute.Module {
	tb.Helper()
	return must.Get(newHost(tb, compute.Config{}).Load(tb.Context(), p))
}

// try loads a module and calls it, and returns the error from either.
func try(t *testing.T, p compute.Pair, in compute.Input) (compute.Result, error) {
	t.Helper()
	m, err := newHost(t, compute.Config{}).Load(t.Context(), p)
	if err != nil {
		return compute.Result{}, err
	}
	return m.Run(t.Context(), in)
}

func combatInput() compute.Input {
	return must.Get(compute.ParseInput(must.Get(os.ReadFile(combatFolder + "/input.json"))))
}

func block(id, state string) compute.KeyBlock {
	return compute.KeyBlock{ID: id, BlockType: "character", Body: compute.Body{State: raw(state)}}
}

type raw = json.RawMessage

func code() *wasm.Code { return new(wasm.Code) }

func push(values ...int32) *wasm.Code {
	c := code()
	for _, v := range values {
		c.I32Const(v)
	}
	return c
}

func wantError(t *testing.T, err, kind error, saying string) {
	t.Helper()
	if _, ours := errors.AsType[*compute.Error](err); !ours || !errors.Is(err, kind) || !strings.Contains(err.Error(), saying) {
		t.Errorf("got %v, want %v saying %q", err, kind, saying)
	}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func asJSON(v any) string { return string(must.Get(json.Marshal(v))) }
