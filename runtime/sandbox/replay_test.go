package sandbox_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/gated"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime/record"
	"github.com/pfx-mod/pfx/runtime/replay"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// A replay has no grants and no context, so all that they decided must be in the recording.
func TestGatedAndCheckedImportsReplay(t *testing.T) {
	const table = "tier = 'system'\noptional-permissions = ['clipboard']\nlimits.fuel = 5000"
	folder := filepath.Join(t.TempDir(), "m")
	check(t, os.CopyFS(folder, fstest.MapFS{
		"mod.toml": {Data: gated.Manifest("m", table)},
		"mod.wasm": {Data: gated.Component("paste", "granted", "request", "pick", "reboot")},
	}))
	s, ctx := newServer(t, sandbox.Config{HighestTier: sandbox.System}), t.Context()
	m := must.Get(gated.Start(ctx, s.Host, must.Get(s.LoadFolder(folder)), gated.NewGame))
	var recording bytes.Buffer
	recorder := must.Get(record.Start(m.Mod, &recording))

	must.Get(m.CallRequest(ctx, "clipboard"))
	check(t, s.grants.Grant(s.policy.TakeRequests()...))
	if !must.Get(m.CallGranted(ctx, "clipboard")) {
		t.Fatal("it was not granted")
	}
	check(t, m.CallRepeat(ctx, 3))
	wantError(t, m.CallPick(ctx, 11), "@range")
	check(t, m.Swap(ctx, m.Package()))
	check(t, s.grants.Revoke("m"))
	wantError(t, m.CallRepeat(ctx, 3), "does not hold")
	check(t, recorder.Close())

	report := must.Get(replay.Run(ctx, &recording, folder, replay.Options{}))
	if report.Difference != nil || report.Calls != 5 || report.Fault == nil || report.Fault.Error() != m.Err().Error() {
		t.Errorf("the mod ended in %q, and the replay gave %s\n%v", m.Err(), report, report.Fault)
	}
}
