package layers_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/layers"
	"github.com/pfx-mod/pfx/runtime/packages"
)

// layer parses JSON if the data starts with a brace, and else TOML.
func layer(tb testing.TB, id string, band layers.Band, data string) *layers.Layer {
	tb.Helper()
	l, err := layers.Parse(id, band, fileFor(data), []byte(data))
	if err != nil {
		tb.Fatal(err)
	}
	return l
}

func fileFor(data string) string {
	if strings.HasPrefix(strings.TrimPrefix(data, "\uFEFF"), "{") {
		return "layer.json"
	}
	return "layer.toml"
}

func wantFields(t *testing.T, v *layers.View, want ...string) {
	t.Helper()
	var got []string
	for f := range v.Fields() {
		got = append(got, fmt.Sprintf("%s=%s %s", f.Path, f.Value, f.Layer))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantPaths(t *testing.T, got []layers.Path, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got the paths %v, want %s", got, want)
	}
}

func TestBandsThenTheOrderGiven(t *testing.T) {
	// Each layer sets its own field and those of all that should override it.
	ids := []string{"z", "y", "b", "a", "x", "w", "v"}
	bands := []layers.Band{
		layers.Engine, layers.BaseGame, layers.ContentPack, layers.ContentPack,
		layers.ServerRealm, layers.CommunityVariant, layers.PersonalOverride,
	}
	var all []*layers.Layer
	var want []string
	for i, id := range ids {
		var data strings.Builder
		for field := i; field < len(ids); field++ {
			fmt.Fprintf(&data, "t.f%d = %d\n", field, i)
		}
		all, want = append(all, layer(t, id, bands[i], data.String())), append(want, fmt.Sprintf("t.f%d=%[1]d %s", i, id))
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		rng.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		at := func(id string) int { return slices.IndexFunc(all, func(l *layers.Layer) bool { return l.ID() == id }) }
		if b, a := at("b"), at("a"); b > a {
			all[a], all[b] = all[b], all[a]
		}
		wantFields(t, layers.Compose(all...), want...)
	}
}

func TestAPatchWinsOverWhatItPatches(t *testing.T) {
	host := must.Get(runtime.NewHost[int](runtime.API{}, runtime.DefaultLimits()))
	defer host.Close()
	host.Use(layers.Extension{})
	var entries []packages.Entry
	for id, needs := range map[string]string{"a-patch": "dependencies.tanks = '1'", "tanks": ""} {
		entries = append(entries, must.Get(packages.FromFS(fstest.MapFS{
			"mod.toml":          {Data: fmt.Appendf(nil, "id = %q\nversion = '1.0.0'\napi = '1.0.0'\nlayer.band = 'base-game'\n%s", id, needs)},
			"assets/layer.toml": {Data: []byte("armour = 2")},
		}, host.Limits())))
	}
	mods := layers.Of(must.Get(packages.Load(t.Context(), host, entries)).Packages...)
	view := layers.Compose(append(mods, layer(t, "game", layers.BaseGame, "armour = 1"))...)
	wantFields(t, view, "armour=2 a-patch")
	view, _ = view.Apply(layer(t, "tanks", layers.BaseGame, "armour = 3"))
	wantFields(t, view, "armour=2 a-patch")
}

func TestVariant(t *testing.T) {
	base := layers.Compose(
		layer(t, "game", layers.BaseGame, "gone = 1\nlist = [1, 2]\nsame = 2.0\nscalar = 1\ntable.a = 1\n[deep]\nkept = '<a>'\nset = 1"),
		layer(t, "me", layers.PersonalOverride, "hidden = 1"),
	)
	next, changed := base.Apply(layer(t, "v", layers.CommunityVariant, "\uFEFF"+`{"gone": null, "list": [3], "same": 2, "hidden": 2,
		"scalar": {"a.b": 18446744073709551615}, "table": 9007199254740993, "deep": {"set": {}}}`))
	wantFields(t, next, `deep.kept="<a>" game`, "deep.set={} v", "hidden=1 me", "list=[3] v", "same=2 v",
		`scalar."a.b"=18446744073709551615 v`, "table=9007199254740993 v")
	wantPaths(t, changed, `[deep.set gone list scalar scalar."a.b" table table.a]`)
	wantFields(t, base, `deep.kept="<a>" game`, "deep.set=1 game", "gone=1 game", "hidden=1 me", "list=[1,2] game",
		"same=2 game", "scalar=1 game", "table.a=1 game")
}

func TestBadFiles(t *testing.T) {
	for data, words := range map[string]string{
		"a = nan":                              "at `a`, a number must be finite",
		"a = [[inf]]":                          "finite",
		"a = 1\na = 2":                         "line 2",
		strings.Repeat("a.", 40) + "a = 1":     "nest only 32 deep",
		"{\n\"a\": 1,\n\"a\": 2}":              "line 3, column 1: `a` appears twice",
		`{"a": 1,}`:                            "no comma after the last",
		"{\"a\": \"caf\xe9\"}":                 "save it as UTF-8",
		"[" + strings.Repeat("k", 1025) + "]":  "more than 1024 bytes",
		`{"a": 1`:                              "ends too soon",
		`{"a": 1} {}`:                          "more after the end",
		`{"a": 1e999}`:                         "too large",
		`{"a":` + strings.Repeat("[", 100_000): "nest only 32 deep",
		"a = " + strings.Repeat("[", 60_000):   "line 1",
		strings.Repeat("\n", 64<<10+1):         "split it",
		strings.Repeat(" ", 1<<20+1):           "may hold only",
	} {
		if _, err := layers.Parse("a", layers.Engine, fileFor(data), []byte(data)); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%.30q: got %v, want %q", data, err, words)
		}
	}
}

type arena struct{ Width int }

func (a arena) Validate() error {
	if a.Width < 1 {
		return errors.New("`width` must be at least 1")
	}
	return nil
}

func TestLetterCaseCannotBeatABand(t *testing.T) {
	for _, keys := range [][2]string{{"width", "WIDTH"}, {"WIDTH", "width"}} {
		got, err := layers.Decode[arena](layers.Compose(
			layer(t, "pack", layers.ContentPack, keys[0]+" = 1"), layer(t, "realm", layers.ServerRealm, keys[1]+" = 2")))
		if got.Width != 2 || err != nil {
			t.Errorf("%v: got %v, %v", keys, got, err)
		}
	}
}

func TestAFieldHasOneSpelling(t *testing.T) {
	type level struct {
		Rooms map[string]*arena `json:"room"`
		Tiles map[string]int
	}
	fits := layers.Fits[level](layer(t, "game", layers.BaseGame, "room.hall.width = 5\ntiles.a = 1"))
	if err := fits(layer(t, "mod", layers.ContentPack, "room.hall.width = 6\nroom.Hall.Width = 7\ntiles.A = 2")); err != nil {
		t.Errorf("a map's keys may differ by case: %v", err)
	}
	for data, words := range map[string]string{
		"room.hall.Width = 6": "`room.hall.Width` and `room.hall.width` are one field",
		"ROOM.den.width = 6":  "`ROOM` and `room` are one field",
	} {
		if err := fits(layer(t, "mod", layers.ContentPack, data)); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestAPointerIsValidated(t *testing.T) {
	if _, err := layers.Decode[*arena](layers.Compose(layer(t, "a", layers.Engine, "width = 0"))); err == nil {
		t.Error("a width of 0 was accepted")
	}
}

func TestMods(t *testing.T) {
	base := layer(t, "game", layers.BaseGame, "width = 50")
	host, err := runtime.NewHost[int](runtime.API{}, runtime.DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	host.Use(layers.Extension{Bands: []layers.Band{layers.ContentPack, layers.CommunityVariant}, Check: layers.Fits[arena](base)})
	load := func(table string, assets ...string) (*runtime.Package, error) {
		files := fstest.MapFS{"mod.toml": {Data: []byte("id = 'wide'\nversion = '1.0.0'\napi = '1.0.0'\n[layer]\n" + table)}}
		for i := 0; i < len(assets); i += 2 {
			files["assets/"+assets[i]] = &fstest.MapFile{Data: []byte(assets[i+1])}
		}
		return host.LoadFS(files)
	}

	pkg, err := load("band = 'community-variant'\nfiles = ['b/first.toml', 'a.JSON']", "b/first.toml", "width = 1", "a.JSON", `{"width": 80}`)
	if err != nil {
		t.Fatal(err)
	}
	view := layers.Compose(append(layers.Of(pkg), base)...)
	if f, ok := view.Field("width"); !ok || string(f.Value) != "80" || f.Layer != "wide" || f.Band != layers.CommunityVariant {
		t.Errorf("got %+v", f)
	}

	for words, mod := range map[string][]string{
		"one of `assets/layer.toml`":         {""},
		"it has both":                        {"", "layer.toml", "", "layer.json", "{}"},
		"did you mean `files`":               {"file = 'a.toml'"},
		"no file `../mod.toml`":              {"files = ['../mod.toml']"},
		"must end in":                        {"files = ['a.txt']", "a.txt", ""},
		"`base` is not a band":               {"band = 'base'", "layer.toml", ""},
		"only [content-pack community-var":   {"band = 'server-realm'", "layer.toml", ""},
		"it has `layer.toml.txt`, so rename": {"", "layer.toml.txt", ""},
		"it has `a.json.txt`, so rename":     {"files = ['a.json']", "a.json.txt", ""},
		"move it into `assets`":              {""},
		"it has `Layer.toml`":                {"", "Layer.toml", ""},
		"it has `data/layer.json`":           {"", "data/layer.json", ""},
		"it has `a.toml`":                    {"files = ['assets/a.toml']", "a.toml", ""},
		"in `layer.toml` of `wide`, line 1: `widht` is an unknown field; did you mean `width`?": {"", "layer.toml", "widht = 1"},
		"cannot be the string": {"", "layer.toml", "width = 'wide'"},
		"at least 1":           {"", "layer.json", `{"width": null}`},
	} {
		if _, err := load(mod[0], mod[1:]...); !errors.Is(err, runtime.RefusedPolicy) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want a refusal that says %q", err, words)
		}
	}
}

func TestAModThatForgetsItsLayer(t *testing.T) {
	host := must.Get(runtime.NewHost[int](runtime.API{}, runtime.DefaultLimits()))
	defer host.Close()
	host.Use(layers.Extension{})
	for _, c := range [][2]string{{"", "assets/layer.toml"}, {"", "layer.toml.txt"}, {"[about]", "assets/a.json"}} {
		_, err := host.LoadFS(fstest.MapFS{"mod.toml": {Data: []byte("id = 'a'\nversion = '1.0.0'\napi = '1.0.0'\n" + c[0])}, c[1]: {}})
		if said := fmt.Sprint(err); !strings.Contains(said, "`[layer]`") || strings.Contains(said, ".wasm") {
			t.Errorf("%q: got %v", c, err)
		}
	}
}

func TestAFaultHasItsPlace(t *testing.T) {
	type tower struct {
		Cooldown int
		Damage   int `json:"damage"`
		Range    netip.Addr
	}
	type rules struct {
		Towers map[string]*tower `json:"towers"`
		Waves  []struct{ Boss tower }
	}
	base := layer(t, "game", layers.BaseGame, "[towers]\nbig = { cooldown = 1, damage = 2 }\nant.cooldown = 1")
	for data, want := range map[string]string{
		"\n[towers.big]\ndamge = 1":                            "`layer.toml` of `mod`, line 3: `towers.big.damge` is an unknown field; did you mean `damage`?",
		"towers.ant.cooldown = 2\ntowers.big.cooldown = 'x'":   "line 2: `towers.big.cooldown` cannot be the string",
		"towers.'a b'.cool-down = 2":                           "`towers.\"a b\".cool-down` is an unknown field; did you mean `cooldown`?",
		"towers.big.range = 'far'":                             "line 1: at `towers.big.range`, ParseAddr",
		"towers.big.cooldown = { a = 1 }":                      "`towers.big.cooldown` cannot be the object",
		"\n\n[towrs.big]":                                      "line 3: `towrs` is an unknown field; did you mean `towers`?",
		"[[waves]]\n[[waves]]\nboss.damage = 1\nboss.x = 1":    "line 4: `waves.1.boss.x` is an unknown field; there are `cooldown`, `damage` and `range`",
		"{\"towers\": {\n\"big\": {\n\"cooldown\": 1.5}}}":     "`layer.json` of `mod`, line 3: `towers.big.cooldown` cannot be the number 1.5",
		"{\"waves\": [\n{},\n7]}":                              "line 3: `waves.1` cannot be the number",
		"{\"waves\": [{},\n{\"boss\": {},\n\"bos\": {\n}}\n]}": "line 3: `waves.1.bos` is an unknown field",
	} {
		if err := layers.Fits[rules](base)(layer(t, "mod", layers.ContentPack, data)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", data, err, want)
		}
	}
	_, err := layers.Decode[struct{ Damage int }](layers.Compose(base), "towers", "big")
	if want := "of `game`, line 2: `towers.big.cooldown` is an unknown"; !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestRealm(t *testing.T) {
	night := layer(t, "night", layers.PersonalOverride, "sky = 'dark'")
	winter := layer(t, "winter", layers.Engine, "season = 'winter'")
	realm := layers.NewRealm("owner", layer(t, "game", layers.BaseGame, "season = 'summer'\nsky = 'blue'"), night)
	const summer, blue = `season="summer" game`, `sky="blue" game`

	wantPaths(t, realm.Express("one", winter), "[season]")
	wantFields(t, realm.View("one"), `season="winter" winter`, blue)
	wantFields(t, realm.View("two"), summer, blue)
	wantFields(t, realm.Shared(), summer, blue)

	realm.Propose(night)
	if proposed := realm.Proposed(); len(proposed) != 1 || proposed[0] != night {
		t.Fatal(proposed)
	}
	if _, err := realm.Consent("one", night); !errors.Is(err, layers.ErrConsent) {
		t.Errorf("got %v, want ErrConsent", err)
	}
	wantFields(t, realm.View("two"), summer, blue)

	changed, err := realm.Consent("owner", night)
	if err != nil || len(realm.Proposed()) != 0 {
		t.Fatal(err, realm.Proposed())
	}
	wantPaths(t, changed, "[sky]")
	wantFields(t, realm.View("one"), `season="winter" winter`, `sky="dark" night`)
	wantFields(t, realm.View("two"), summer, `sky="dark" night`)

	if _, err := realm.Withdraw("owner", night); err != nil {
		t.Fatal(err)
	}
	wantPaths(t, realm.Express("one"), "[season]")
	wantFields(t, realm.View("one"), summer, blue)
}

func TestAPlayersOwnLayerIsOnTop(t *testing.T) {
	realm := layers.NewRealm("owner")
	if _, err := realm.Consent("owner", layer(t, "night", layers.PersonalOverride, "sky = 'dark'\nmoon = true")); err != nil {
		t.Fatal(err)
	}
	realm.Express("one", layer(t, "day", layers.PersonalOverride, "sky = 'blue'"), layer(t, "night", layers.PersonalOverride, "owls = 2"))
	wantFields(t, realm.View("one"), "moon=true night", "owls=2 night", `sky="blue" day`)
}

func TestWithdrawingBringsBackWhatWasReplaced(t *testing.T) {
	realm := layers.NewRealm("owner", layer(t, "game", layers.BaseGame, "sky = 'blue'"))
	namesake := layer(t, "game", layers.BaseGame, "sky = 'red'")
	_, err := realm.Consent("owner", namesake)
	wantFields(t, realm.Shared(), `sky="red" game`)
	if _, again := realm.Withdraw("owner", namesake); err != nil || again != nil {
		t.Fatal(err, again)
	}
	wantFields(t, realm.Shared(), `sky="blue" game`)
}

func BenchmarkLargestFile(b *testing.B) {
	for name, c := range map[string]struct {
		start, item, end string
		size             int
	}{
		"toml": {"", "%x=1\n", "", 64 << 10},
		"json": {"{", `"%x":1,`, `"end":0}`, 1 << 20},
	} {
		data := []byte(c.start)
		for i := 0; len(data) < c.size-100; i++ {
			data = fmt.Appendf(data, c.item, i)
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				layers.Compose(layer(b, "a", layers.Engine, string(data)+c.end))
			}
		})
	}
}
