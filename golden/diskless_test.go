package golden

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/disk"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/relaymod"
	"github.com/pfx-mod/pfx/internal/testing/town"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/files"
	"github.com/pfx-mod/pfx/runtime/layers"
	"github.com/pfx-mod/pfx/runtime/lua"
	"github.com/pfx-mod/pfx/runtime/manager"
	"github.com/pfx-mod/pfx/runtime/sandbox"
	"github.com/pfx-mod/pfx/runtime/snapshot"
)

// A webGame has all that a game in a browser can: an embedded script and an embedded
// library, and zips of a script that calls the library and of a data layer.
type webGame struct {
	*sampleManager
	t      *testing.T
	layers []*layers.Layer
}

const brittle = `state = { kills = 0, cheers = 0 }
function bump(n) return state.kills * 100 + state.cheers end
function on_killed(enemy)
  state.kills = state.kills + 1
  timers.after(2, "cheer", enemy)
end
function on_timer() state.cheers = state.cheers + math.random(3) end
function on_damage(hit) hit.amount = hit.amount * settings.integer("factor") end
`

func townManifest(id, rest string) string {
	return fmt.Sprintf("id = %q\nversion = '1.0.0'\napi = '0.1.0'\n%s\n", id, rest)
}

func zipOf(contents map[string]string) []byte {
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		must.Get(io.WriteString(must.Get(z.Create(name)), contents[name]))
	}
	must.Do(z.Close())
	return b.Bytes()
}

// webHost is shared, so that games which overlap compile Lua once.
var webHost = sync.OnceValue(func() *runtime.Host[*town.Game] {
	host := must.Get(town.NewHost[*town.Game](runtime.GameLimits()))
	host.Use(lua.New())
	return host
})

func openWebGame(t *testing.T, storage manager.Storage) *webGame {
	g := &webGame{t: t}
	g.sampleManager = must.Get(manager.Open(t.Context(), webHost(), town.Start, func(*runtime.Mod) *town.Game {
		return &town.Game{Script: func(c town.Cue) town.Action {
			if c.Handler == town.Tally && c.Step == 0 {
				return town.Add(c.Arg)
			}
			return town.Return(c.Total)
		}}
	}, manager.Config{
		Embedded: fstest.MapFS{
			"brittle/mod.toml": {Data: []byte(townManifest("brittle", "entry = 'main.lua'\nsettings.factor.default = 2"))},
			"brittle/main.lua": {Data: []byte(brittle)},
			"counter/mod.toml": {Data: []byte(townManifest("counter", "entry = 'mod.wasm'"))},
			"counter/mod.wasm": {Data: town.Puppet{Library: true, Lacks: "on-damage"}.Component()},
		},
		Storage: storage,
		Layers:  func(now []*layers.Layer) { g.layers = now },
	}))
	t.Cleanup(func() { must.Do(g.Close()) })
	must.Do(g.Put(t.Context(), "trader.zip", zipOf(map[string]string{
		"trader/mod.toml": townManifest("trader", "entry = 'main.lua'\ndependencies.counter = '1'\nsandbox.optional-permissions = ['trade']"),
		"trader/main.lua": "function bump(n) return tally.add(n) end",
	})))
	must.Do(g.Put(t.Context(), "ice.pfxmod", zipOf(map[string]string{
		"mod.toml": townManifest("ice", "[layer]"), "assets/layer.toml": "grip = 3",
	})))
	for _, n := range g.Step(t.Context()) {
		if n.Kind != manager.NoticeStarted {
			t.Fatal(n)
		}
	}
	return g
}

// play returns what comes of some ticks: each one's answers, and at the end the hashes of the mods.
func (g *webGame) play(ticks uint32) string {
	var out strings.Builder
	for tick := range ticks {
		town.EmitKilled(g.t.Context(), g, tick)
		hit, _ := town.EmitDamage(g.t.Context(), g, town.Hit{Amount: tick})
		fmt.Fprintln(&out, hit.Amount, g.bump("brittle"), g.bump("trader"), g.Step(g.t.Context()))
	}
	for id, hash := range g.snapshot().Hashes() {
		fmt.Fprintf(&out, "%s %016x\n", id, hash)
	}
	return out.String() + g.SyncKey().String()
}

func (g *webGame) bump(id string) uint32 {
	m, _ := g.Get(id)
	total, _ := m.CallBump(g.t.Context(), 1) // the next step has a notice of any fault
	return total
}

func (g *webGame) snapshot() *snapshot.Snapshot {
	var s snapshot.Snapshot
	must.Do(s.TakeSet(g))
	return &s
}

// A handover is a game as one peer sends it to another.
type handover struct{ Snapshot, Save []byte }

func (g *webGame) handOver() handover {
	var taken, saved bytes.Buffer
	must.Get(g.snapshot().WriteTo(&taken))
	must.Do(g.Save(g.t.Context(), &saved))
	return handover{taken.Bytes(), saved.Bytes()}
}

// takeOver returns a new game from the snapshot, and checks that the saved game has the same state.
func takeOver(t *testing.T, h handover) *webGame {
	restored, loaded := openWebGame(t, nil), openWebGame(t, nil)
	must.Do(must.Get(snapshot.Read(bytes.NewReader(h.Snapshot), 1<<24)).RestoreSet(restored))
	must.Get(loaded.Load(t.Context(), bytes.NewReader(h.Save)))
	before := restored.snapshot()
	for _, id := range []string{"brittle", "trader"} {
		if got, want := loaded.bump(id), restored.bump(id); got != want || want <= 1 {
			t.Errorf("%s gives %d from the saved game, and %d from the snapshot", id, got, want)
		}
	}
	must.Do(before.RestoreSet(restored))
	return restored
}

func TestAGameWithoutADiskIsHandedOver(t *testing.T) {
	g := openWebGame(t, nil)
	if grip, _ := layers.Compose(g.layers...).Field("grip"); grip.Layer != "ice" {
		t.Errorf("the layers give %v", grip)
	}
	if got, want := g.play(3), "0 100 1 []\n2 200 2 []\n"; !strings.HasPrefix(got, want) {
		t.Errorf("got %s, want it to start with %s", got, want)
	}
	if diff := cmp.Diff(takeOver(t, g.handOver()).play(5), g.play(5)); diff != "" {
		t.Error(diff)
	}
}

func TestAnEditorWithoutADisk(t *testing.T) {
	g := openWebGame(t, nil)
	town.EmitKilled(t.Context(), g, 0)
	for _, edit := range []struct {
		old, new string
		want     string // the notice, and then what bump gives
	}{
		{"* 100 + state.cheers", "* 7", "swapped 7"},
		{"function on_timer()", "function on_timer(", "refused main.lua:7 7"},
		{"return state.kills", "\nreturn nothing.kills", "swapped failed main.lua:3 0"},
		{"kills = 0,", "kills = 0 + {},", "stopped main.lua:1"},
		{"* 100 + state.cheers", "* 9", "started 9"},
	} {
		must.Do(g.Put(t.Context(), "brittle/main.lua", []byte(strings.Replace(brittle, edit.old, edit.new, 1))))
		notices, answer := g.Step(t.Context()), []string(nil)
		if _, running := g.Get("brittle"); running {
			answer = []string{fmt.Sprint(g.bump("brittle"))}
		}
		var got []string
		for _, n := range append(notices, g.Step(t.Context())...) {
			if got = append(got, string(n.Kind)); n.At != nil {
				got = append(got, fmt.Sprintf("%s:%d", n.At.File, n.At.Line))
			}
		}
		if got := strings.Join(append(got, answer...), " "); got != edit.want {
			t.Errorf("with %q, got %q, want %q", edit.new, got, edit.want)
		}
	}
}

type mapStorage map[string][]byte

func (s mapStorage) Load(name string) ([]byte, error) { return s[name], nil }

func (s mapStorage) Save(name string, contents []byte) error {
	s[name] = contents
	return nil
}

func TestChoicesWithoutADisk(t *testing.T) {
	storage := mapStorage{}
	g := openWebGame(t, storage)
	must.Do(errors.Join(g.Set(t.Context(), "brittle", "factor", "5"), g.Grant(t.Context(), "trader", "trade"), g.Enable(t.Context(), "ice", false)))
	var got []string
	for _, row := range openWebGame(t, storage).List() {
		got = append(got, row.ID, string(row.Status))
		for _, s := range row.Settings {
			got = append(got, s.Value)
		}
		for _, p := range row.Permissions {
			got = append(got, fmt.Sprint(p.Granted))
		}
	}
	if got, want := strings.Join(got, " "), "brittle running 5 counter running ice off trader running true"; got != want {
		t.Errorf("on the next visit, got %q, want %q", got, want)
	}
}

func TestFilesWithoutADisk(t *testing.T) {
	config, written := files.Config{}, "err(io)"
	if disk.Exists() {
		config.Root, written = t.TempDir(), "ok"
	}
	host := must.Get(runtime.NewHost[any](runtime.API{}, runtime.DefaultLimits()))
	defer host.Close()
	host.Use(relaymod.Exports{})
	host.Use(files.New(config))
	host.Use(sandbox.New(sandbox.Config{Approve: func(sandbox.Permission) bool { return true }}))
	m := must.Get(host.Start(t.Context(), must.Get(host.LoadFS(fstest.MapFS{
		"mod.toml":       {Data: relaymod.Manifest("keeper", "files")},
		relaymod.Entry:   {Data: relaymod.Component("read-asset", "write")},
		"assets/map.txt": {Data: []byte{7}},
	})), nil))
	for call, want := range map[string]string{`read-asset("map.txt")`: "ok([7])", `write("score", [1])`: written} {
		if got, err := relaymod.Call(m.Mod, "%s", call); got != want {
			t.Errorf("%s gives %s and %v, want %s", call, got, err, want)
		}
	}
}

// Under Node there is a disk, but a file on it cannot be locked.
func TestChoicesOnADisk(t *testing.T) {
	config := manager.Config{Home: t.TempDir(), Embedded: fstest.MapFS{
		"brittle/mod.toml": {Data: []byte(townManifest("brittle", "entry = 'main.lua'\nsettings.factor.default = 2"))},
		"brittle/main.lua": {Data: []byte(brittle)},
	}}
	for _, want := range []string{"2", "5"} {
		mods := must.Get(manager.Open(t.Context(), webHost(), town.Start, nil, config))
		if got := mods.List()[0].Settings[0].Value; got != want {
			t.Errorf("the setting is %s, want %s", got, want)
		}
		must.Do(errors.Join(mods.Set(t.Context(), "brittle", "factor", "5"), mods.Close()))
	}
}

// A game keeps its desktop's settings in a browser, and hears only of what the player would lose.
func TestFoldersWithoutADisk(t *testing.T) {
	folder := "nowhere"
	if disk.Exists() {
		folder = t.TempDir()
	} else if _, err := os.Stat("."); !errors.Is(err, errors.ErrUnsupported) {
		t.Fatalf("a file call gave %v", err)
	}
	host := must.Get(town.NewHost[*town.Game](runtime.GameLimits(), runtime.WithCache(folder+"/cache")))
	defer host.Close()
	config := manager.Config{Dirs: []string{folder + "/mods"}, Home: folder + "/home", Watch: !disk.Exists()}
	mods := must.Get(manager.Open(t.Context(), host, town.Start, nil, config))
	defer mods.Close()
	notices := mods.Step(t.Context())
	if warned := len(notices) == 1 && strings.Contains(notices[0].Text, "give the manager a Storage"); warned == disk.Exists() || len(notices) > 1 {
		t.Errorf("got the notices %q", notices)
	}
}
