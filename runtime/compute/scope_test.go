package compute_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	ct "github.com/pfx-mod/pfx/internal/testing/computemod"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime/compute"
)

func allowing(id string) (compute.Scope, compute.Request) {
	return compute.Scope{Modules: []string{id}, Worlds: []string{"marches"}, Ops: []string{"check", "compute"}},
		compute.Request{ModuleID: id, Input: combatInput()}
}

func TestScopes(t *testing.T) {
	home := t.TempDir()
	host := newHost(t, compute.Config{Home: home})
	// Reading this one would give another error than any below.
	dir := must.Get(host.Install(t.Context(), ct.Module{}.Pair()))
	must.Do(os.WriteFile(filepath.Join(dir, "manifest.json"), nil, 0o600))
	_, request := allowing("test")
	for scope, want := range map[string]compute.Code{
		`{}`: compute.ModuleNotScoped,
		`{"module_scope":[],"world_scope":["marches"],"op_scope":["compute"]}`:       compute.ModuleNotScoped,
		`{"module_scope":["*"],"world_scope":["marches"],"op_scope":["compute"]}`:    compute.ModuleNotScoped,
		`{"module_scope":["test"],"world_scope":["marches"]}`:                        compute.OpNotScoped,
		`{"module_scope":["test"],"world_scope":["marches"],"op_scope":["upsert"]}`:  compute.OpNotScoped,
		`{"module_scope":["test"],"op_scope":["compute"]}`:                           compute.WorldNotScoped,
		`{"module_scope":["test"],"world_scope":["other"],"op_scope":["compute"]}`:   compute.WorldNotScoped,
		`{"module_scope":["test"],"world_scope":["marches"],"op_scope":["compute"]}`: compute.InvalidManifest,
	} {
		var s compute.Scope
		must.Do(json.Unmarshal([]byte(scope), &s))
		_, err := host.Compute(t.Context(), s, request)
		wantError(t, err, want, "")
	}

	must.Get(host.Load(t.Context(), plain())) // which does not install it
	outside := must.Get(host.Publish(t.Context(), plain(), filepath.Join(home, ".pfx")))
	must.Do(os.Remove(filepath.Join(must.Get(host.Install(t.Context(), ct.Module{}.Pair())), "test.wasm")))
	for _, id := range []string{"plain", "../plain", `..\plain`, outside, ".", "test"} {
		scope, request := allowing(id)
		_, err := host.Compute(t.Context(), scope, request)
		if wantError(t, err, compute.ModuleNotFound, ""); id != outside && strings.Contains(err.Error(), home) {
			t.Errorf("the error gives away a path: %v", err)
		}
	}
}

func TestSettling(t *testing.T) {
	t.Setenv("PFX_HOME", t.TempDir())
	readOnly := newHost(t, compute.Config{})
	dir := must.Get(readOnly.Install(t.Context(), must.Get(readOnly.ReadFolder(combatFolder))))
	wantEqual(t, "folder", dir, filepath.Join(os.Getenv("PFX_HOME"), ".pfx", "modules", "combat"))

	scope, request := allowing("combat")
	request.ModuleID, request.Input.KeyBlocks[1].Body.Computable.ModuleID = "", "combat"
	view := must.Get(readOnly.Compute(t.Context(), scope, request))
	if view.Settled || view.ModuleID != "combat" || !strings.Contains(string(view.Merged.KeyBlocks[1].Body.State), "fallen") {
		t.Errorf("the receipt is %s", asJSON(view))
	}
	request.Settle = true
	_, err := readOnly.Compute(t.Context(), scope, request)
	wantError(t, err, compute.SettleNotEnabled, "read-only")

	var ledger []compute.World
	full := errors.New("the ledger is full")
	settling := newHost(t, compute.Config{Settle: func(_ context.Context, _ compute.Request, r compute.Receipt) error {
		if len(ledger) > 0 {
			return full
		}
		ledger = append(ledger, r.Merged)
		return nil
	}})
	wantEqual(t, "settled", must.Get(settling.Compute(t.Context(), scope, request)).Settled, true)
	wantEqual(t, "ledger", ledger, []compute.World{view.Merged})
	_, err = settling.Compute(t.Context(), scope, request)
	wantError(t, err, full, "settling")

	request.Input.KeyBlocks[0].Body.Computable.ModuleID = "other"
	_, err = settling.Compute(t.Context(), scope, request)
	wantError(t, err, compute.InvalidInput, "must choose")
}

func version(n int) compute.Pair {
	p := ct.Saying(ct.Reporting(fmt.Sprintf(`{"kind":"v%d"}`, n))).Pair()
	p.Manifest.BattleReportKind = fmt.Sprint("v", n)
	return p
}

func TestInstallingUnderLoad(t *testing.T) {
	host := newHost(t, compute.Config{Home: t.TempDir()})
	scope, request := allowing("test")
	dir := must.Get(host.Install(t.Context(), version(0)))
	var done atomic.Bool
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			for !done.Load() {
				if _, err := host.Compute(t.Context(), scope, request); err != nil {
					t.Error(err)
				}
				goruntime.Gosched()
			}
		})
	}
	for n := 1; n <= 8; n++ {
		must.Get(host.Install(t.Context(), version(n)))
		wantEqual(t, "report", string(must.Get(host.Compute(t.Context(), scope, request)).Output.BattleReport), fmt.Sprintf(`{"kind":"v%d"}`, n))
	}
	done.Store(true)
	wg.Wait()

	broken := version(9)
	broken.Wasm = broken.Wasm[:30]
	_, err := host.Install(t.Context(), broken)
	wantError(t, err, compute.InvalidModule, "")
	wantEqual(t, "what is installed", must.Get(host.ReadFolder(dir)).Wasm, version(8).Wasm)
	wantEqual(t, "entries", len(must.Get(os.ReadDir(filepath.Dir(dir)))), 1)

	// The hash is checked first: this would otherwise be an invalid module.
	must.Do(os.WriteFile(filepath.Join(dir, "test.wasm"), broken.Wasm, 0o600))
	_, err = host.Compute(t.Context(), scope, request)
	wantError(t, err, compute.InternalError, "wasm does not match manifest wasm_sha256")
}
