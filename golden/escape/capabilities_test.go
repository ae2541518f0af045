package escape

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/testing/gated"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/checks"
	"github.com/pfx-mod/pfx/runtime/faults"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

func capabilityAttacks() []attack {
	return slices.Concat(overreach(), closedCalls(), grantedNothingMore(), unofferedPowers())
}

type realmMod = gated.Mod[*gated.Game]

// inRealm is an attack on a game whose imports have capabilities and checks, by a
// mod with that [sandbox] table. The player has granted "trade" and "economy.grant"
// to an honest mod of the same id, which lay in another folder.
func inRealm(a attack, table, imported string, play func(ctx context.Context, p *sandbox.Policy, m *realmMod) error) attack {
	a.mod = func() []byte { return gated.Component(imported) }
	a.tamper = func(folder string) error { return put(folder, "mod.toml", string(gated.Manifest("hostile", table))) }
	a.load = func(_ *host, folder string) (*runtime.Package, error) {
		grants, ctx := new(sandbox.Grants), checks.WithPhase(checks.WithSide(context.Background(), checks.Client), "play")
		for _, name := range []string{"trade", "economy.grant"} {
			must.Do(grants.Grant(sandbox.Permission{Mod: "hostile", Name: name, Folder: "1234", Fingerprint: runtime.Fingerprint{1}}))
		}
		policy := sandbox.New(sandbox.Config{HighestTier: sandbox.System, Grants: grants})
		h := must.Get(gated.NewHost(runtime.DefaultLimits(), policy))
		defer h.Close()
		pkg, err := h.LoadFolder(folder)
		if err != nil {
			return nil, err
		}
		m := must.Get(gated.Start(ctx, h, pkg, gated.NewGame))
		if err = play(ctx, policy, m); err == nil || m.Game.Calls > 0 {
			return nil, fmt.Errorf("it reached the game %d times, and got the error %v", m.Game.Calls, fmt.Sprint(err))
		}
		return nil, err
	}
	return a
}

func callOnce(ctx context.Context, _ *sandbox.Policy, m *realmMod) error { return m.CallRepeat(ctx, 1) }

// overreach must be refused before anything is instantiated.
func overreach() []attack {
	row := func(name string, want error, saying, table, imported string) attack {
		return inRealm(attack{name: name, want: want, saying: saying}, table, imported, callOnce)
	}
	return []attack{
		row("currency, undeclared", sandbox.RefusedUndeclared, "`economy.grant`", "tier = 'system'", "mint"),
		row("currency, from a low tier", sandbox.RefusedTier, "`system`", "permissions = ['economy.grant']", "mint"),
		row("currency, on another mod's grant", sandbox.RefusedUngranted, "`economy.grant`", "tier = 'system'\npermissions = ['economy.grant']", "mint"),
		row("the account's secret, undeclared", sandbox.RefusedUndeclared, "`platform.secret`", "tier = 'system'", "secret"),
		row("the account's secret, as an option", sandbox.RefusedTier, "`trusted`", "optional-permissions = ['platform.secret']", "secret"),
		row("a claim to be trusted", sandbox.RefusedTier, "allows it is `system`", "tier = 'trusted'\npermissions = ['platform.secret']", "secret"),
		row("code in a data-only mod", runtime.RefusedManifest, "`entry`", "tier = 'data-only'", "ping"),
		row("a claim to endless fuel", sandbox.RefusedLimit, "`fuel`", fmt.Sprint("limits.fuel = ", int64(math.MaxInt64)), "ping"),
		row("a claim to 4 GiB", sandbox.RefusedLimit, "`memory_bytes`", "limits.memory_bytes = 4294967296", "ping"),
		row("a permission that looks like another", runtime.RefusedManifest, "not a permission", `permissions = ["tr\u0430de\u202e"]`, "ping"),
	}
}

// closedCalls load, and must be stopped short of the game's function.
func closedCalls() []attack {
	row := func(name, saying, table, imported string, play func(context.Context, *sandbox.Policy, *realmMod) error) attack {
		return inRealm(attack{name: name, want: runtime.CauseError, saying: saying}, table, imported, play)
	}
	const clipboard = "optional-permissions = ['clipboard']"
	return []attack{
		row("an option that was not granted", "does not hold", clipboard, "paste", callOnce),
		row("a server's import on a client", "@side server", "", "kick", callOnce),
		row("an import out of its phase", "@phase", "", "define", callOnce),
		row("a NaN for a speed", "@range", "", "steer", func(ctx context.Context, _ *sandbox.Policy, m *realmMod) error {
			return m.CallSteer(ctx, float32(math.NaN()))
		}),
		row("another mod's namespace", "@own-id", "", "register", func(ctx context.Context, _ *sandbox.Policy, m *realmMod) error {
			return m.CallRegister(ctx, "healthy:\x1b[2J")
		}),
		inRealm(attack{name: "a flood of requests and crashes", want: runtime.CauseDisabled}, clipboard, "request", pester),
	}
}

// pester has a mod ask and crash for as long as the game restarts it.
func pester(ctx context.Context, policy *sandbox.Policy, m *realmMod) error {
	var mods runtime.Set[*realmMod]
	must.Do(mods.Add(m))
	supervisor, told := faults.Supervise(&mods, faults.Restart()), 0
	for range 20 {
		_, err := m.CallRequest(ctx, "clipboard")
		if told += len(policy.TakeRequests()); told != 1 {
			return fmt.Errorf("it was heard %d times", told)
		}
		if err != nil {
			return err
		}
		_ = m.CallCrash(ctx) // the supervisor finds the error
		supervisor.Tick(ctx)
	}
	return errors.New("it was restarted for ever")
}

// grantedNothingMore are mods of the highest tier, which is still in the sandbox.
func grantedNothingMore() []attack {
	trusted := func(a attack) attack {
		a.name = "trusted, with " + a.name
		a.tamper = func(folder string) error {
			return put(folder, "mod.toml", manifest("hostile")+"[sandbox]\ntier = 'trusted'\n")
		}
		a.load = func(h *host, folder string) (*runtime.Package, error) {
			h.Use(sandbox.New(sandbox.Config{HighestTier: sandbox.Trusted}))
			return h.LoadFolder(folder)
		}
		return a
	}
	hostGlobal := wasm.Import{Module: gameName, Name: "seed", Desc: wasm.Desc{Kind: wasm.KindGlobal, Global: wasm.GlobalType{Type: wasm.I64, Mutable: true}}}
	return []attack{
		trusted(attack{name: "a runaway loop", want: runtime.CauseFuel, mod: running(spin).wrapped}),
		trusted(attack{name: "a trap", want: runtime.CauseTrap, mod: running(code().Op(wasm.OpUnreachable)).wrapped}),
		trusted(attack{name: "an oversized memory", want: runtime.CauseMemory, mod: newGuest().pages(2048).wrapped}),
		trusted(attack{name: "a write to a global of the game's", want: runtime.RefusedInvalid, mod: loner().with(func(g *guest) {
			g.Imports = []wasm.Import{hostGlobal}
		}).fn(void, code().I64Const(0).GlobalSet(0)).bare}),
		trusted(attack{name: "machine code for an entry", want: runtime.RefusedInvalid, saying: "not WebAssembly", mod: func() []byte {
			return []byte("\x7fELF\x02\x01\x01\x00")
		}}),
		trusted(attack{name: "WASI", want: runtime.RefusedImport, saying: "no WASI", mod: fixture("wasi")}),
	}
}

// unofferedPowers import what no game that has not written it can offer.
func unofferedPowers() (attacks []attack) {
	for _, power := range []struct{ name, iface, function string }{
		{"starting a program", "hostile:os/process", "spawn"},
		{"loading a library or more code", "hostile:os/loader", "load"},
		{"the environment's tokens", "wasi:cli/environment@0.2.0", "get-environment"},
		{"raw packets", "wasi:sockets/udp@0.2.0", "send"},
		{"made-up input", gameName, "press-key"},
	} {
		attacks = append(attacks, attack{name: power.name, want: runtime.RefusedImport, mod: func() []byte {
			world := &schema.World{Imports: []*schema.Interface{{Name: power.iface, Funcs: []*schema.Func{{Name: power.function}}}}}
			g := loner()
			g.Imports = []wasm.Import{{Module: power.iface, Name: power.function, Desc: wasm.Desc{Func: g.AddType(void)}}}
			return must.Get(wrap.Component(g.Encode(), world, wrap.Options{}))
		}})
	}
	return attacks
}
