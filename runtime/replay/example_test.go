package replay_test

import (
	"bytes"
	"context"
	"fmt"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/play"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/record"
	"github.com/pfx-mod/pfx/runtime/replay"
)

func ExampleRun() {
	ctx := context.Background()
	host := must.Get(play.NewHost[play.Dice](runtime.GameLimits()))
	defer host.Close()
	pkg := must.Get(host.Load(play.Manifest("counter"), play.Counter))

	var recording bytes.Buffer
	var recorder *record.Recorder
	m := must.Get(play.Start(ctx, host, pkg, func(m *runtime.Mod) play.Dice {
		recorder = must.Get(record.Start(m, &recording))
		return play.Dice{}
	}))
	must.Get(m.CallRoll(ctx))
	must.Get(m.CallBump(ctx, 1))
	must.Do(recorder.Close())

	// There is no game here: the import gives the answer that was recorded.
	report := must.Get(replay.Run(ctx, &recording, "../../internal/testing/play/counter.wasm", replay.Options{}))
	fmt.Println(report.Calls, "calls; any difference:", report.Difference != nil)
	// Output: 2 calls; any difference: false
}
