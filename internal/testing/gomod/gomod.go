// Package gomod builds the mod with which tests and benchmarks measure what Go costs.
package gomod

import (
	"context"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pfx-mod/pfx/gen"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/tool/build"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/wit"
)

//go:embed testdata
var source embed.FS

// Wide is how many cases the variant `wide` has. The variant `narrow` has 2.
const Wide = 270

// PerTick is the count to give the export `grow` in each tick.
const PerTick = 500

// Tangled is how many objects each call of `tangle` links.
const Tangled = 1 << 16

// Shapes are the kinds of heap that `grow` makes, with the ticks that each takes to pass 32 MiB.
var Shapes = []struct {
	Name  string
	Ticks int
}{
	{"list", 2100}, {"slice of pointers", 1660}, {"map of pointers", 940}, {"tree", 2100}, {"strings", 1660},
	{"slices of records", 1600}, {"buffers", 320}, {"closures", 1210},
	{"map by name", 660}, {"documents", 1150}, {"grid", 1520}, {"odd sizes", 1000}, {"weak and pooled", 1180},
	{"shifting", 1300},
}

// Build builds the mod in dir, and returns its folder and its API. Warnings go to output.
func Build(ctx context.Context, dir string, output io.Writer) (folder string, api runtime.API) {
	src := filepath.Join(dir, "source")
	must.Do(os.CopyFS(src, must.Get(fs.Sub(source, "testdata"))))
	must.Do(os.WriteFile(filepath.Join(src, "go.mod"), []byte("module gopher\n\ngo 1.26\n"), 0o666))
	must.Do(os.WriteFile(filepath.Join(src, "api", "variants.wit"), []byte(variants()), 0o666))

	world := must.Get(must.Get(wit.Load(filepath.Join(src, "api"), wit.Options{})).World(""))
	must.Do(gen.Write(filepath.Join(src, build.BindingsFolder), must.Get(gen.Guest(world, gen.Target{ImportPath: "gopher/bindings"}))))
	built := must.Get(build.Mod(ctx, build.Options{Source: src, Out: filepath.Join(dir, "mods"), WIT: filepath.Join(src, "api"), Output: output}))
	return built.Folder, *must.Get(world.Schema())
}

func variants() string {
	var records strings.Builder
	var cases []string
	for i := range Wide {
		fmt.Fprintf(&records, "record d%d { who: string, x: f64, y: f64, z: f64, stop: bool }\n", i)
		cases = append(cases, fmt.Sprintf("e%d(d%[1]d)", i))
	}
	return fmt.Sprintf("interface variants {\n%svariant narrow { %s }\nvariant wide { %s }\n}\n", &records, strings.Join(cases[:2], ", "), strings.Join(cases, ", "))
}
