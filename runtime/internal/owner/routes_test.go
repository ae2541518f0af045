package owner_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/relaymod"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/files"
	"github.com/pfx-mod/pfx/runtime/packages"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
	"github.com/pfx-mod/pfx/runtime/packages/deps"
	"github.com/pfx-mod/pfx/runtime/packages/store"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// Each story is played with data in the mods folder, and again under files.Config.Root.
// Build N of the mod `stats` is version N.0.0. These steps run the mod at a path:
//
//	own PATH N      it holds the grant, and reads the token N
//	new PATH N      it holds no grant and, once granted, finds no token; it saves N
//
// A step of the store that ends in ! must say that it set something aside. One that ends
// in ? does so if the data is in the mods folder.
var stories = map[string]string{
	"install after remove": `install 1; new mods/stats 1; remove; install 9 !; new mods/stats 9; own mods/stats 9;
		rollback; rollback; own mods/stats 1; remove; install 9; own mods/stats 9`,
	"the same bytes, after a collection": `install 1; new mods/stats 1; install 2; remove; install 9 !; new mods/stats 9;
		collect; install 2 !; own mods/stats 1`,
	"a dependency":                    `pull 1; new mods/stats 1; pull 9 !; new mods/stats 9; rollback !; own mods/stats 1`,
	"a dependency, named afterwards":  `pull 1; new mods/stats 1; pull 9 !; install 9; new mods/stats 9`,
	"a dependency, asked for instead": `install 1; new mods/stats 1; pull 2 !; rollback !; install 2; own mods/stats 1`,
	"a choice of features":            `pull 1; new mods/stats 1; feature 9 !; new mods/stats 9`,
	"updates that were asked for": `pull 1; new mods/stats 1; unpull; install 1; install 2; own mods/stats 1; name 3; own mods/stats 1;
		upgrade 4; own mods/stats 1; lock 5; own mods/stats 1; rollback; own mods/stats 1`,
	"a zip after an installed mod":       `install 1; new mods/stats 1; remove; zip mods/stats-9.0.0.pfxmod 9; new mods/stats-9.0.0.pfxmod 9`,
	"a folder over an installed mod":     `install 1; new mods/stats 1; folder mods/stats 9; new mods/stats 9; empty mods/stats; own mods/stats 1`,
	"an installed mod after a folder":    `folder mods/stats 1; new mods/stats 1; empty mods/stats; install 9 ?; new mods/stats 9`,
	"a folder that is then installed":    `folder mods/stats 1; new mods/stats 1; empty mods/stats; install 1; install 2; own mods/stats 1`,
	"a zip beside a folder":              `folder mods/stats 1; new mods/stats 1; zip mods/stats.zip 9; new mods/stats.zip 9; own mods/stats 1`,
	"a zip beside a zip":                 `zip mods/stats.zip 1; new mods/stats.zip 1; zip mods/stats-9.0.0.zip 9; new mods/stats-9.0.0.zip 9; own mods/stats.zip 1`,
	"a zip of another name":              `zip mods/stats.zip 1; new mods/stats.zip 1; delete mods/stats.zip; zip mods/gold.zip 9; new mods/gold.zip 9`,
	"a replaced zip":                     `zip mods/stats-1.0.0.zip 1; new mods/stats-1.0.0.zip 1; delete mods/stats-1.0.0.zip; zip mods/stats-2.0.0.pfxmod 2; own mods/stats-2.0.0.pfxmod 1`,
	"a zip that is unzipped":             `zip mods/stats.zip 1; new mods/stats.zip 1; delete mods/stats.zip; folder mods/stats 1; own mods/stats 1; folder mods/stats 2; own mods/stats 1`,
	"a folder after a zip":               `zip mods/stats.zip 1; new mods/stats.zip 1; delete mods/stats.zip; folder mods/stats 9; new mods/stats 9; empty mods/stats; zip mods/stats.zip 1; own mods/stats.zip 1`,
	"a folder that is moved":             `folder mods/stats 1; new mods/stats 1; empty mods/stats; zip mods/a.zip 1; own mods/a.zip 1; zip mods/a.zip 2; own mods/a.zip 1`,
	"data that the player deleted":       `install 1; new mods/stats 1; delete mods/stats/data; install 2; remove; install 9 !; new mods/stats 9`,
	"a replaced folder":                  `folder mods/stats 1; new mods/stats 1; folder mods/stats 2; own mods/stats 1`,
	"a second mods folder":               `folder mods/stats 1; new mods/stats 1; empty mods/stats; folder user/mods/stats 9; new user/mods/stats 9`,
	"a second store":                     `install 1; new mods/stats 1; in user/mods; install 9; new user/mods/stats 9; own mods/stats 1`,
	"a game that is copied, and updated": `folder mods/stats 1; new mods/stats 1; copy; folder mods/stats 2; own mods/stats 1`,

	"an earlier pfx: a folder":           `folder mods/stats 1; new mods/stats 1; forget; folder mods/stats 2; own mods/stats 1; folder user/mods/stats 9; new user/mods/stats 9`,
	"an earlier pfx: a zip":              `zip mods/a.zip 1; new mods/a.zip 1; forget; zip mods/a.zip 2; own mods/a.zip 1; zip mods/b.zip 9; new mods/b.zip 9`,
	"an earlier pfx: an update":          `install 1; new mods/stats 1; install 2; collect; forget; own mods/stats 1; install 3; own mods/stats 1`,
	"an earlier pfx: a rollback":         `install 1; new mods/stats 1; install 2; forget; rollback; own mods/stats 1`,
	"an earlier pfx: install and remove": `install 1; new mods/stats 1; forget; remove; install 9 !; new mods/stats 9; rollback; rollback; own mods/stats 1`,
	"an earlier pfx: it removed the mod": `install 1; new mods/stats 1; remove; forget; install 9 !; new mods/stats 9; install 1 !; own mods/stats 1`,
	"an earlier pfx: a dependency":       `pull 1; new mods/stats 1; forget; pull 9 !; new mods/stats 9`,
	"an earlier pfx: a zip afterwards":   `install 1; new mods/stats 1; forget; remove; zip mods/stats.zip 9; new mods/stats.zip 9`,
	"an earlier pfx: a shadow":           `install 1; new mods/stats 1; forget; folder mods/stats 9; new mods/stats 9`,
	"an earlier pfx: a folder is gone":   `folder mods/stats 1; new mods/stats 1; forget; empty mods/stats; install 9 ?; new mods/stats 9`,
	"an earlier pfx: a zip and a folder": `folder mods/stats 1; new mods/stats 1; forget; zip mods/stats.zip 9; new mods/stats.zip 9; own mods/stats 1`,
}

func TestWhoGetsGrantsAndData(t *testing.T) {
	for name, story := range stories {
		for _, root := range []string{"", "saves"} {
			t.Run(name+"/"+root, func(t *testing.T) {
				g := &game{T: t, dir: t.TempDir(), mods: "mods", root: root}
				for g.step = range strings.SplitSeq(story, ";") {
					g.do(strings.Fields(g.step + " - -"))
				}
			})
		}
	}
}

var limits = runtime.DefaultLimits()

func stats(build string) fstest.MapFS {
	manifest := "id = 'stats'\nversion = '%s.0.0'\napi = '0.1.0'\nentry = '%s'\nsandbox.permissions = ['files']\nfeatures.extra = []\n"
	return fstest.MapFS{
		"mod.toml":     {Data: fmt.Appendf(nil, manifest, build, relaymod.Entry)},
		relaymod.Entry: {Data: relaymod.Component("read", "write")},
	}
}

func skins(needs string) fstest.MapFS {
	return fstest.MapFS{"mod.toml": {Data: fmt.Appendf(nil, "id = 'skins'\nversion = '1.0.0'\napi = '0.1.0'\nlayer.files = []\ndependencies.stats = '%s'", needs)}}
}

func entries(mod fs.FS) []packages.Entry {
	return []packages.Entry{must.Get(packages.FromFS(mod, limits))}
}

// A game is a folder with mods, permissions.json and perhaps a root for data.
type game struct {
	*testing.T
	dir, mods, root string
	step            string
}

func (g *game) path(name string) string { return filepath.Join(g.dir, name) }

func (g *game) check(err error) {
	if err != nil {
		g.Fatalf("at %q: %v", g.step, err)
	}
}

func (g *game) write(name string, data []byte) {
	g.check(os.MkdirAll(filepath.Dir(g.path(name)), 0o777))
	g.check(os.WriteFile(g.path(name), data, 0o666))
}

func (g *game) do(words []string) {
	switch verb, path, build := words[0], words[1], words[2]; verb {
	case "own", "new":
		g.run(path, build, verb == "own")
	case "folder":
		for name, file := range stats(build) {
			g.write(path+"/"+name, file.Data)
		}
	case "zip":
		var zip bytes.Buffer
		g.check(archive.Write(&zip, must.Get(runtime.ReadFS(stats(build), limits))))
		g.write(path, zip.Bytes())
	case "empty":
		g.check(errors.Join(os.Remove(g.path(path+"/mod.toml")), os.Remove(g.path(path+"/"+relaymod.Entry))))
		_ = os.Remove(g.path(path)) // unless it has data
	case "delete":
		g.check(os.RemoveAll(g.path(path)))
	case "in":
		g.mods = path
	case "copy":
		old := g.dir
		g.dir = g.TempDir()
		g.check(os.CopyFS(g.dir, os.DirFS(old)))
	case "forget":
		g.forget()
	default:
		c, err := g.change(verb, words[1])
		g.check(err)
		if said := len(c.SetAside) > 0; said != (strings.Contains(g.step, "!") || strings.Contains(g.step, "?") && g.root == "") {
			g.Errorf("at %q, it set aside %q", g.step, c.SetAside)
		}
	}
}

func (g *game) change(verb, build string) (store.Change, error) {
	s, ctx := store.New(g.path(g.mods), limits), g.Context()
	switch verb {
	case "remove":
		return s.Remove(ctx, "stats")
	case "unpull":
		return s.Remove(ctx, "skins")
	case "rollback":
		return s.Rollback(ctx)
	case "collect":
		_, err := s.Collect(ctx, 0)
		return store.Change{}, err
	}
	mod := entries(stats(build))
	if verb == "lock" {
		server := store.New(g.TempDir(), limits)
		return s.InstallLock(ctx, must.Get(server.Install(ctx, store.Order{Packages: mod})).After.Lock, mod)
	}
	order, ok := map[string]store.Order{
		"install": {Packages: mod},
		"name":    {Ranges: map[string]deps.Range{"stats": must.Get(deps.ParseRange(">=" + build))}, From: mod},
		"upgrade": {Upgrade: true, From: mod},
		"pull":    {Packages: entries(skins(build)), From: mod},
		"feature": {Packages: entries(skins(build)), From: mod, Features: map[store.Feature]bool{{ID: "stats", Name: "extra"}: true}},
	}[verb]
	if !ok {
		g.Fatalf("there is no step %q", verb)
	}
	return s.Install(ctx, order)
}

// forget leaves the files as the first version of pfx wrote them.
func (g *game) forget() {
	for _, name := range []string{"mods/.store/histories", "mods/stats/.owner", "saves/stats/.owner"} {
		g.check(os.RemoveAll(g.path(name)))
	}
	old := must.Get(sandbox.OpenGrants(g.path("permissions.json"))).List()[0]
	g.write("permissions.json", fmt.Appendf(nil, `{"version": 1, "grants": [{"mod": "stats", "permission": "files", "folder": %q, "fingerprint": "%s"}]}`,
		old.Folder, old.Fingerprint))
}

func (g *game) run(path, token string, own bool) {
	grants := must.Get(sandbox.OpenGrants(g.path("permissions.json")))
	host := must.Get(runtime.NewHost[struct{}](runtime.API{}, limits))
	defer host.Close()
	var config files.Config
	if g.root != "" {
		config.Root = g.path(g.root)
	}
	host.Use(relaymod.Exports{})
	host.Use(files.New(config))
	host.Use(sandbox.New(sandbox.Config{Grants: grants}))
	load := func() runtime.Loaded {
		return must.Get(packages.Load(g.Context(), host, []packages.Entry{must.Get(packages.Open(g.path(path), limits))}))
	}
	loaded := load()
	if held := len(loaded.Refused) == 0; held != own {
		g.Fatalf("at %q, it holds the grant: %t %v", g.step, held, loaded.Refused)
	} else if !held {
		denial, _ := errors.AsType[*sandbox.Denial](loaded.Refused[0])
		g.check(grants.Grant(denial.Missing...))
		loaded = load()
	}
	m := must.Get(host.Start(g.Context(), loaded.Packages[0], nil)).Mod
	call := func(call, want string) {
		if got, err := relaymod.Call(m, "%s", call); got != want || err != nil {
			g.Fatalf("at %q, %s gives %s, %v; want %s", g.step, call, got, err, want)
		}
	}
	if !own {
		call(`read("token")`, "err(not-found)")
		call(`write("token", [`+token+`])`, "ok")
	}
	call(`read("token")`, "ok(["+token+"])")
}
