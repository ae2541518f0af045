package manager_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/must"
)

func (g *game) put(path string, contents []byte) *game {
	must.Do(g.Put(g.ctx, path, contents))
	return g
}

func (g *game) delete(path string) *game {
	must.Do(g.Delete(g.ctx, path))
	return g
}

// The same zips come and go in a folder and in memory, and nothing tells the two games apart.
func TestZipsInMemoryFareAsOnDisk(t *testing.T) {
	disk, memory := newGame(t), newGame(t)
	disk.start()
	memory.start()
	names := []string{"a.zip", "a-1.0.0.pfxmod", "a-1.1.0.pfxmod", "stranger.zip"}
	builds := [][]byte{
		disk.packed("a", plain, setting), disk.packed("a@1.1.0", plain, setting), disk.packed("a@1.2.0", trader, trading, setting),
		disk.packed("a@1.3.0", trader, trading), disk.packed("b", plain, needs("a = '*'")), []byte("not a zip"),
	}
	outcome := func(g *game) (lines []string) {
		for _, n := range g.Step(g.ctx) {
			lines = append(lines, n.ID+" "+string(n.Kind))
		}
		for _, row := range g.List() {
			lines = append(lines, row.ID+" "+string(row.Status)+" "+strings.ReplaceAll(row.Reason, filepath.ToSlash(g.dir)+"/", ""))
			for _, s := range row.Settings {
				lines = append(lines, s.Value)
			}
		}
		for m := range g.Running() {
			lines = append(lines, strings.Repeat("I", int(g.bump(m.ID(), 1))))
		}
		return lines
	}
	random, present := rand.New(rand.NewPCG(1, 2)), []string(nil)
	for range 100 {
		switch name := names[random.IntN(len(names))]; {
		case random.IntN(3) < len(present):
			name, present = present[0], present[1:]
			memory.delete(name)
			disk.remove(name)
		case !slices.Contains(present, name):
			present = append(present, name)
			fallthrough
		default:
			build := builds[random.IntN(len(builds))]
			memory.put(name, build)
			put(filepath.Join(disk.dir, name), build)
		}
		must.Do(disk.Rescan(disk.ctx))
		want, got := outcome(disk), outcome(memory)
		if random.IntN(4) == 0 {
			for _, g := range []*game{disk, memory} {
				_, _ = g.Grant(g.ctx, "a"), g.Set(g.ctx, "a", "n", "7") // it may not be there
			}
		}
		// A zip that is put again is answered again.
		quiet := func(line string) bool {
			return strings.HasSuffix(line, " refused") || strings.HasSuffix(line, " asked")
		}
		if equal(t, "the outcome", slices.DeleteFunc(got, quiet), slices.DeleteFunc(want, quiet)); t.Failed() {
			t.Fatal(present)
		}
	}
}

func TestOnlyAnUpdateInMemoryInherits(t *testing.T) {
	g := newGame(t).start()
	g.put("a-1.0.0.pfxmod", g.packed("a", trader, trading, setting)).step("a asked")
	must.Do(errors.Join(g.Grant(g.ctx, "a"), g.Set(g.ctx, "a", "n", "7")))
	g.step("a started")
	g.bump("a", 5)

	g.put("a-1.1.0.pfxmod", g.packed("a@1.1.0", trader, trading, setting)).delete("a-1.0.0.pfxmod").step("a swapped")
	g.wantTotal("a", 5)
	equal(t, "the row", g.row("a").Path+" "+g.row("a").Settings[0].Value, "a-1.1.0.pfxmod 7")

	g.delete("a-1.1.0.pfxmod").put("free gold.zip", g.packed("a@2.0.0", trader, trading, setting)).step("a asked, a removed")
	must.Do(g.Grant(g.ctx, "a"))
	g.step("a started")
	g.wantTotal("a", 0)
	equal(t, "the stranger's setting", g.row("a").Settings[0].Value, "2")

	g.delete("free gold.zip").put("a.zip", g.packed("a@1.2.0", trader, trading, setting)).step("a removed, a started")
	g.wantTotal("a", 5)
	g.rescan("")

	later := g.another().start()
	later.put("a.zip", g.packed("a@1.3.0", trader, trading, setting)).step("a started")
	later.load(g.save())
	later.wantTotal("a", 5)
}

func TestPutChangesAnEmbeddedModButNoZipDisplacesIt(t *testing.T) {
	g := newGame(t)
	g.config.Embedded = embedded
	g.start().bump("brittle", 5)
	manifest := string(embedded["brittle/mod.toml"].Data)

	g.put("brittle/mod.toml", []byte(strings.Replace(manifest, "1.0.0", "1.1.0", 1))).step("brittle swapped")
	for range 2 {
		g.put("brittle/mod.wasm", []byte("junk")).step("brittle refused")
	}
	says(t, g.Put(g.ctx, "brittle/mod.toml", []byte("id = ")), "mod.toml")
	says(t, g.Put(g.ctx, "brittle/mod.toml", []byte(strings.Replace(manifest, "brittle", "other", 1))), "its id cannot change")
	g.delete("brittle/mod.wasm").rescan("")
	equal(t, "the version", g.row("brittle").Manifest.Version, "1.1.0")
	g.delete("brittle").step("brittle swapped")
	equal(t, "the version", g.row("brittle").Manifest.Version, "1.0.0")
	g.wantTotal("brittle", 5)

	says(t, g.put("brittle.zip", g.packed("brittle@2.0.0", plain)).step("brittle refused"), "one of the game's own")
}

func TestAFolderIsPutAFileAtATime(t *testing.T) {
	g := newGame(t).start()
	g.put("brittle/mod.wasm", plain.Component()).step("brittle refused")
	g.put("brittle/mod.toml", embedded["brittle/mod.toml"].Data).step("brittle started")
	says(t, g.put("other/mod.toml", embedded["brittle/mod.toml"].Data).step("other refused"), "must have its id for a name")

	g.add("unseen", plain) // only Rescan reads the disk
	g.delete("other").delete("brittle").step("brittle removed")
	g.wantList("")
}

func TestAFailedPutChangesNothing(t *testing.T) {
	g := newGame(t).start()
	zip := g.packed("a", plain)
	for _, path := range []string{"", ".", "main.lua", "../a.zip", "/a.zip", "a.zip/main.lua", "a/", "a//b"} {
		says(t, g.Put(g.ctx, path, zip), "cannot put")
	}
	ended, cancel := context.WithCancel(g.ctx)
	cancel()
	equal(t, "whether it was cancelled", errors.Is(g.Put(ended, "a.zip", zip), context.Canceled), true)
	equal(t, "whether it is absent", errors.Is(g.Delete(g.ctx, "a.zip"), fs.ErrNotExist), true)
	g.rescan("")

	g.put("a/b", nil).step("a refused")
	says(t, g.Put(g.ctx, "a/b/c", nil), "a file and a folder")
	g.delete("a").put("a.zip", zip)
	clear(zip) // the game may reuse its buffer
	g.rescan("a started")
}

// A shelf is a [manager.Storage] that is full once it has the key "full".
type shelf map[string]string

func (s shelf) Load(name string) ([]byte, error) { return []byte(s[name]), nil }

func (s shelf) Save(name string, contents []byte) error {
	if _, full := s["full"]; full {
		return errors.New("the shelf is full")
	}
	s[name] = string(contents)
	return nil
}

func TestAStorageTakesThePlaceOfHome(t *testing.T) {
	g, s := newGame(t).add("a", trader, trading, setting).add("b", plain), shelf{}
	g.config.Storage = s
	g.open().step("a asked, b started")
	must.Do(errors.Join(g.Grant(g.ctx, "a"), g.Set(g.ctx, "a", "n", "7"), g.Enable(g.ctx, "b", false)))
	if _, err := os.Stat(g.config.Home); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Home was written to: %v", err)
	}
	later := g.another().start()
	later.wantList("a b:off")
	equal(t, "the setting", later.row("a").Settings[0].Value, "7")

	s["full"] = ""
	says(t, later.Enable(g.ctx, "b", true), "holds only for this run", "the shelf is full")
	s["mods.json"], s["mods.json.damaged-1"] = "{oops", "older"
	says(t, g.another().open().step("warning, a started, b started"), "mods.json is damaged")
	equal(t, "what could not be set aside", s["mods.json"], "{oops")
	delete(s, "full")
	says(t, g.another().open().step("warning, a started, b started"), "it is now mods.json.damaged-2")
	equal(t, "the files", []string{s["mods.json"], s["mods.json.damaged-1"], s["mods.json.damaged-2"]}, []string{"", "older", "{oops"})
}

func TestAnEmbeddedModKeepsTheIDThatItHadAtOpen(t *testing.T) {
	g := newGame(t)
	files := maps.Clone(embedded) // as when the game reads them from disk while it is being written
	g.config.Embedded = files
	g.start()
	manifest := embedded["brittle/mod.toml"].Data
	files["brittle/mod.toml"] = &fstest.MapFile{Data: bytes.Replace(manifest, []byte("brittle"), []byte("other"), 1)}
	says(t, g.Put(g.ctx, "brittle/mod.wasm", plain.Component()), "its id cannot change to `other`")
	files["brittle/mod.toml"] = &fstest.MapFile{Data: []byte("id = ")}
	must.Do(g.Put(g.ctx, "brittle/mod.toml", manifest))
}
