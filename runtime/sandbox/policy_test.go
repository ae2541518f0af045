package sandbox_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/mods/log"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

func TestRefusals(t *testing.T) {
	var tooMany strings.Builder
	for i := range 65 {
		fmt.Fprintf(&tooMany, "'chat.post:%d',", i)
	}
	s := newServer(t, sandbox.Config{Ceilings: sandbox.Limits{MemoryBytes: 128 << 20}})
	for _, c := range []struct {
		table, imports string
		want           runtime.RefusalKind
		saying         string
	}{
		{"tier = 'system'", "", sandbox.RefusedTier, "needs the tier `system`, but the highest that this game allows it is `extended`"},
		{"tier = 'extended'", "reboot", sandbox.RefusedTier, "#reboot`, which needs the tier `system`, but its `tier` in `[sandbox]` is `extended`"},
		{"optional-permissions = ['economy.grant']", "", sandbox.RefusedTier, "`economy.grant`, which needs the tier `system`, but its `tier` in `[sandbox]` is `scripted`"},
		{"", "mint", sandbox.RefusedUndeclared, "#mint`, which needs the permission `economy.grant`, but the `[sandbox]` table of its mod.toml declares none"},
		{"permissions = ['trade']", "ping post", sandbox.RefusedUndeclared, "`chat.post:CHANNEL`, but the `[sandbox]` table of its mod.toml declares `trade`"},
		{"optional-permissions = ['chat.post']", "post", sandbox.RefusedUndeclared, "`chat.post:CHANNEL`"},
		{"permissions = ['trade', 'clipboard']", "sell", sandbox.RefusedUngranted, "permission for `clipboard` and `trade`; it has been granted none"},
		{"permissions = ['clipbord']", "", sandbox.RefusedUnknown, "did you mean `clipboard`?"},
		{"permissions = ['chat.post']", "", sandbox.RefusedUnknown, "it is written `chat.post:CHANNEL`"},
		{"permissions = ['trade:*']", "", sandbox.RefusedUnknown, "it is written `trade`"},
		{"limits.memory_bytes = 134217729", "", sandbox.RefusedLimit, "`memory_bytes` of 134217729, but this game allows at most 134217728"},
		{"limits.fuel = 10_000_001", "", sandbox.RefusedLimit, "at most 10000000"},

		{"tier = 'extnded'", "", runtime.RefusedManifest, "did you mean `extended`?"},
		{"tier = ''", "", runtime.RefusedManifest, "there is no tier"},
		{"tier = 2", "", runtime.RefusedManifest, "must be text in quotes"},
		{"tier = 'data-only'", "", runtime.RefusedManifest, "this one has an `entry`"},
		{"optional_permissions = []\noptional-permissions = []", "", runtime.RefusedManifest, "`optional-permissions` and `optional_permissions` are the same key"},
		{"optional_permissions = ['economy.grant']", "", sandbox.RefusedTier, "`economy.grant`"},
		{"limits.memory-bytes = 134217729", "", sandbox.RefusedLimit, "`memory_bytes` of 134217729"},
		{"limits.deadline = 50", "", runtime.RefusedManifest, "must be text in quotes"},
		{"limits.deadline = '50'", "", runtime.RefusedManifest, "with its unit"},
		{"limits.deadline = '-1s'", "", runtime.RefusedManifest, "above zero"},
		{"Permissions = []", "", runtime.RefusedManifest, "did you mean `permissions`?"},
		{"permissions = 'trade'", "", runtime.RefusedManifest, "a list in square brackets"},
		{"permissions = ['chat.post: General']", "", runtime.RefusedManifest, "did you mean `chat.post:general`?"},
		{"permissions = ['chat.post:*.x']", "", runtime.RefusedManifest, "is not a permission"},
		{`permissions = ["trade\u001b[2J"]`, "", runtime.RefusedManifest, "`trade\\x1b[2J` is not a permission"},
		{"permissions = ['trade']\noptional-permissions = ['trade']", "", runtime.RefusedManifest, "in both"},
		{"permissions = [" + tooMany.String() + "]", "", runtime.RefusedManifest, "65 permissions, but the limit is 64"},
		{"memory_bytes = 1", "", runtime.RefusedManifest, "belongs beneath a line `[sandbox.limits]`"},
		{"limits.memory = 1", "", runtime.RefusedManifest, "did you mean `memory_bytes`?"},
		{"limits.depth = -1", "", runtime.RefusedManifest, "`depth` must be at least 1"},
		{"limits = 1", "", runtime.RefusedManifest, "must be a table"},
	} {
		t.Run(c.saying, func(t *testing.T) {
			_, err := s.load(c.table, strings.Fields(c.imports)...)
			if wantError(t, err, c.saying); !errors.Is(err, c.want) || !strings.HasPrefix(err.Error(), "mod `m` ") {
				t.Errorf("got %v, want the kind %s", err, c.want)
			}
		})
	}
}

func TestTierIsRaisedByFingerprint(t *testing.T) {
	const table = "tier = 'system'"
	ours := must.Get(newServer(t, sandbox.Config{HighestTier: sandbox.System}).load(table, "reboot"))
	s := newServer(t, sandbox.Config{Raised: map[runtime.Fingerprint]sandbox.Tier{ours.Fingerprint(): sandbox.Native}})
	m := s.start(table, "reboot")
	if check(t, m.CallRepeat(t.Context(), 1)); m.Game.Calls != 1 {
		t.Errorf("got %d calls", m.Game.Calls)
	}
	_, err := s.load(table, "reboot", "ping")
	if d, ok := errors.AsType[*sandbox.Denial](err); !ok || d.Required != sandbox.System || d.Allowed != sandbox.Extended {
		t.Errorf("another mod with the same id got %v", err)
	}
}

func TestDataOnly(t *testing.T) {
	s := newServer(t, sandbox.Config{HighestTier: sandbox.DataOnly})
	must.Get(s.Load([]byte("id = 'd'\nversion = '1.0.0'\napi = '0.1.0'\nsandbox.tier = 'data-only'"), nil))
	_, err := s.load("")
	wantError(t, err, "needs the tier `scripted`")
}

func TestLimitsThatAModAsksFor(t *testing.T) {
	config := sandbox.Config{Ceilings: sandbox.Limits{Fuel: 500, FuelMost: 900, MemoryBytes: 1 << 30}}
	for _, c := range []struct {
		host, want runtime.Fuel
		table      string
	}{
		{runtime.PerCall(100), runtime.PerCall(500), "fuel = 500\nfuel_most = 5000"},
		{runtime.PerTick(100), runtime.PerTick(50), "fuel = 50"},
		{runtime.Banked(100, 200), runtime.Banked(100, 900), "fuel_most = 900"},
		{runtime.Banked(100, 200), runtime.Banked(300, 300), "fuel = 300"},
		{runtime.Banked(100, 200), runtime.Banked(100, 200), ""},
	} {
		want := runtime.DefaultLimits()
		want.Fuel = c.host
		pkg := must.Get(newServerWith(t, config, want).load("[sandbox.limits]\nmemory_bytes = 1073741824\ndepth = 7\n" + c.table))
		if want.Fuel, want.MemoryBytes, want.Depth = c.want, 1<<30, 7; pkg.Limits() != want {
			t.Errorf("%q: got %+v, want %+v", c.table, pkg.Limits(), want)
		}
	}
}

func TestADeadlineThatAModAsksFor(t *testing.T) {
	const refused, asked = -1, 50 * time.Millisecond
	for _, c := range []struct{ host, ceiling, want time.Duration }{
		{time.Second, 0, asked},
		{time.Millisecond, asked, asked},
		{0, time.Second, asked},
		{time.Millisecond, 0, refused},
		{0, asked - 1, refused},
		{0, 0, 0}, // a lockstep game
	} {
		limits := runtime.DefaultLimits()
		limits.Deadline = c.host
		pkg, err := newServerWith(t, sandbox.Config{Ceilings: sandbox.Limits{Deadline: c.ceiling}}, limits).load("limits.deadline = '50ms'")
		if c.want == refused {
			wantError(t, err, "asks for a `deadline` of 50ms, but this game allows at most")
		} else if check(t, err); pkg.Limits().Deadline != c.want {
			t.Errorf("%+v: got %v", c, pkg.Limits().Deadline)
		}
	}
}

// An appender offers a gated import after the policy has had its turn.
type appender struct{}

func (appender) Tables() []string { return nil }

func (appender) Admit(c *runtime.Candidate) error {
	gated := schema.Meta{Annotations: []schema.Annotation{{Name: "tier", Text: "trusted"}}}
	c.API.Imports = append(c.API.Imports, &schema.Interface{Name: "late", Funcs: []*schema.Func{{Name: "f", Meta: gated}}})
	return nil
}

func TestAGateThatNothingEnforcesIsAnError(t *testing.T) {
	gatedLog := *log.Interface
	gatedLog.Annotations = []schema.Annotation{{Name: "capability", Text: "log"}}
	limits := runtime.DefaultLimits()
	limits.Log = runtime.DefaultLogLimits()
	host := must.Get(runtime.NewHost[int](runtime.API{Name: "w", Imports: []*schema.Interface{&gatedLog}}, limits))
	defer host.Close()
	_, err := host.LoadDir(t.TempDir())
	wantError(t, err, "gives `pfx:mods/log@0.1.0#line` a capability or a tier, but nothing would enforce it; call host.Use(sandbox.New(")

	s := newServer(t, sandbox.Config{})
	s.Use(appender{})
	_, err = s.load("")
	wantError(t, err, "`late#f` a capability or a tier, but nothing would enforce it")
}

func TestParseConfig(t *testing.T) {
	mod := runtime.Fingerprint{0xab}
	c := must.Get(sandbox.ParseConfig(fmt.Appendf(nil, "highest-tier = 'system'\nceilings.deadline = '1s'\nceilings.stack-bytes = 5000\nraised.%s = 'trusted'", mod)))
	if c.HighestTier != sandbox.System || c.Ceilings != (sandbox.Limits{StackBytes: 5000, Deadline: time.Second}) || c.Raised[mod] != sandbox.Trusted {
		t.Errorf("got %+v", c)
	}
	for text, saying := range map[string]string{
		"highest-teir = 'system'":    "did you mean `highest_tier`?",
		"highest_tier = 'root'":      "no tier `root`",
		"ceilings.fuel = 0":          "at least 1",
		"raised.counter = 'trusted'": "64 hex digits",
	} {
		_, err := sandbox.ParseConfig([]byte(text))
		wantError(t, err, saying)
	}
}
