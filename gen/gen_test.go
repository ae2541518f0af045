package gen_test

import (
	"errors"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/pfx-mod/pfx/gen"
	"github.com/pfx-mod/pfx/internal/component/wrap"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
	"github.com/pfx-mod/pfx/internal/wasi"
	"github.com/pfx-mod/pfx/internal/wasm"
	"github.com/pfx-mod/pfx/wit"
)

var (
	update = flag.Bool("update", false, "rewrite the golden files")
	play   = gen.Target{ImportPath: modulePath + "/play"}
	sides  = map[string]generator{"host": gen.Host, "guest": guestWithStub}
)

func TestGolden(t *testing.T) {
	for name, side := range sides {
		t.Run(name, func(t *testing.T) {
			files, err := side(loadWorld(t, "testdata/play.wit"), play)
			must.Do(err)
			var archive txtar.Archive
			for _, name := range slices.Sorted(maps.Keys(files)) {
				if path.Dir(name) != "abi" {
					archive.Files = append(archive.Files, txtar.File{Name: name, Data: files[name]})
				}
			}
			got, golden := txtar.Format(&archive), filepath.Join("testdata", name+".golden")
			if *update {
				must.Do(os.WriteFile(golden, got, 0o666))
			}
			if diff := cmp.Diff(string(read(t, golden)), string(got)); diff != "" {
				t.Errorf("run with -update if this is meant (-want +got):\n%s", diff)
			}
		})
	}
}

// TestHostCompiles vets a game's bindings in a module of their own, and runs the
// tests in testdata/game against them.
func TestHostCompiles(t *testing.T) {
	t.Parallel()
	m := newGameModule(t)
	must.Do(os.CopyFS(m.dir, os.DirFS("testdata/game")))
	for _, name := range []string{"play", "names", "defence"} {
		file := filepath.Join("testdata", name+".wit")
		m.write(t, name+".wit", string(read(t, file)))
		must.Do(m.generate(t, gen.Host, loadWorld(t, file), name))
	}
	must.Do(m.generate(t, gen.Host, multiplying(t), "multiplying"))
	must.Do(m.generate(t, gen.Host, unions(t), "unions"))
	api := must.Get(loadWorld(t, "testdata/defence.wit").Schema())
	m.write(t, "listener/mod.wasm", string(must.Get(wrap.Component(read(t, "testdata/defence.wasm"), api, wrap.Options{}))))
	m.write(t, "listener/mod.toml", "id = 'listener'\nversion = '1.0.0'\napi = '0.1.0'\nentry = 'mod.wasm'\n")
	// A game's own names, in the bindings' package, stay its own.
	m.write(t, "joined/own.go", "package joined\n\nfunc NewHost() {}\n\nvar Imports, EmitKilled = NewHost_[Imports_], EmitKilled_\n")
	must.Do(m.generate(t, gen.Host, loadWorld(t, "testdata/defence.wit"), "joined"))
	m.mustRun(t, "vet", "./...")
	m.mustRun(t, "test", "-vet=off", ".")

	m.write(t, "lacking/main.go", "package main\n\nimport \""+modulePath+"/play\"\n\nvar _ = play.NewHost[struct{}]\n")
	if out, _ := m.run(t, "vet", "./lacking"); !strings.Contains(out, "missing method") {
		t.Errorf("a game that lacks an import: %s", out)
	}
}

// TestGuestCompiles is the same for a mod's, and the tests in testdata/mod.
func TestGuestCompiles(t *testing.T) {
	t.Parallel()
	m := newModModule(t)
	must.Do(os.CopyFS(m.dir, os.DirFS("testdata/mod")))
	must.Do(m.generate(t, guestWithStub, loadWorld(t, "testdata/play.wit"), "play"))
	must.Do(m.generate(t, guestWithStub, loadWorld(t, "testdata/names.wit"), "names"))
	must.Do(m.generate(t, guestWithStub, multiplying(t), "multiplying"))
	must.Do(m.generate(t, guestWithStub, unions(t), "unions"))
	m.mustRun(t, "vet", "./...")
	m.mustRun(t, "test", "-vet=off", ".")
	t.Run("wasip1", func(t *testing.T) {
		testenv.Slow(t)
		m.mustRun(t, "GOOS=wasip1", "GOARCH=wasm", "vet", "./...")
	})
}

// TestOptionalExports builds a mod with and without its optional exports.
func TestOptionalExports(t *testing.T) {
	testenv.Slow(t)
	m, world := newModModule(t), loadWorld(t, "testdata/names.wit")
	must.Do(m.generate(t, guestWithStub, world, "names"))
	m.write(t, "bare/main.go", "package main\n\nimport _ \""+modulePath+"/names\"\n\nfunc main() {}\n")
	api, err := world.Schema()
	must.Do(err)
	for folder, want := range map[string]bool{"./names/stub": true, "./bare": false} {
		m.mustRun(t, "GOOS=wasip1", "GOARCH=wasm", "build", "-buildmode=c-shared", "-trimpath", "-o", "mod.wasm", folder)
		built := read(t, filepath.Join(m.dir, "mod.wasm"))
		_, err := wrap.Component(built, api, wrap.Options{Adapter: wasi.Stubs{}})
		must.Do(err)
		core, err := wasm.Decode(built)
		must.Do(err)
		for _, name := range []string{"main", "test:names/extras@1.2.0#make", "test:names/partial@1.2.0#[method]part.spare"} {
			if got := slices.ContainsFunc(core.Exports, func(e wasm.Export) bool { return e.Name == name }); got != want {
				t.Errorf("%s exports %s: %t", folder, name, got)
			}
		}
	}
}

// multiplying returns a world whose types would each double the last if spelt out.
func multiplying(t *testing.T) *wit.World {
	const levels = 30
	var text strings.Builder
	text.WriteString("package test:dag; world dag {\n")
	for name, shape := range map[string]string{
		"a": "tuple<list<%[1]s>, list<%[1]s>>", "b": "result<list<%[1]s>, list<%[1]s>>",
		"c": "list<tuple<%[1]s, %[1]s>>", "d": "option<list<result<%[1]s, %[1]s>>>",
	} {
		fmt.Fprintf(&text, "type %s0 = u8;\n", name)
		for i := range levels {
			fmt.Fprintf(&text, "type %s%d = %s;\n", name, i+1, fmt.Sprintf(shape, fmt.Sprint(name, i)))
		}
		fmt.Fprintf(&text, "import in-%[1]s: func(x: %[1]s%[2]d) -> %[1]s%[2]d;\n", name, levels)
	}
	return parseWorld(t, text.String()+"}")
}

// unions returns a world whose variants are too large to have a field for each payload.
func unions(t *testing.T) *wit.World {
	var records, cases strings.Builder
	for i := range 30 {
		fmt.Fprintf(&records, "record d%d { who: string, x: f64, y: f64, stop: bool }\n", i)
		fmt.Fprintf(&cases, "e%d(d%[1]d), ", i)
	}
	return parseWorld(t, `package test:unions; world unions {
		resource door;
		enum mood { glad, sad }
		record spot { x: s16, y: f32, name: string, mood: mood }
		record tagged { at: option<spot>, deep: option<option<s8>>, letter: char, on: bool }
		record big { a: tagged, b: tagged, c: tagged, d: tagged }
		variant mixed {
			outcome(result<u8, string>), nothing, spot(spot), tagged(tagged), big(big), pair(tuple<s64, u64>),
			r1(result<u16>), r2(result<u32>), r3(result<u64>), r4(result<f64>),
		}
		variant listed { first(big), spots(list<spot>), inner(mixed), door(door), maybe(option<door>) }
		`+records.String()+"variant wide { "+cases.String()+`}
		import ask: func(a: wide) -> listed;
		export answer: func(a: listed, b: mixed) -> wide;
	}`)
}

func TestOutputGrowsWithTheText(t *testing.T) {
	files, err := gen.Host(multiplying(t), play)
	must.Do(err)
	if size := len(files["api.gen.go"]) + len(files["abi.gen.go"]); size > 200<<10 {
		t.Errorf("120 types take %d bytes", size)
	}
}

func TestSameBytesEveryRun(t *testing.T) {
	for name, side := range sides {
		first, err := side(loadWorld(t, "testdata/names.wit"), play)
		must.Do(err)
		second, err := side(loadWorld(t, "testdata/names.wit"), play)
		must.Do(err)
		if !cmp.Equal(first, second) {
			t.Errorf("the %s's bindings differ between runs", name)
		}
	}
}

func TestCommentsStayComments(t *testing.T) {
	files, err := gen.Host(loadWorld(t, "testdata/names.wit"), play)
	must.Do(err)
	for name, text := range files {
		f, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments)
		must.Do(err)
		for _, group := range f.Comments {
			for _, c := range group.List {
				if c.Text != "//" && !strings.HasPrefix(c.Text, "// ") && !strings.HasPrefix(c.Text, "//\t") {
					t.Errorf("%s has %q", name, c.Text)
				}
			}
		}
		if strings.Contains(string(text), "\nfunc init") {
			t.Errorf("%s has code from a comment", name)
		}
	}
	for _, want := range []string{"// go:embed secret", "\t//\n\t// Deprecated: as of version 1.1.0"} {
		if !strings.Contains(string(files["comments/api.gen.go"]), want) {
			t.Errorf("the comment %q was lost", want)
		}
	}
}

// publicNames lists what a game or a mod can refer to, with the kind of each.
func publicNames(files gen.Files) map[string]bool {
	names := map[string]bool{}
	for name, text := range files {
		f, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		must.Do(err)
		ast.FileExports(f)
		ast.Inspect(f, func(n ast.Node) bool {
			var ids []*ast.Ident
			switch n := n.(type) {
			case *ast.FuncDecl:
				ids = append(ids, n.Name)
			case *ast.TypeSpec:
				ids = append(ids, n.Name)
			case *ast.ValueSpec:
				ids = n.Names
			case *ast.Field:
				ids = n.Names
			}
			for _, id := range ids {
				if id.IsExported() {
					names[fmt.Sprintf("%s: %T %s", path.Dir(name), n, id.Name)] = true
				}
			}
			return true
		})
	}
	return names
}

func TestAddingRenamesNothing(t *testing.T) {
	const template = `package test:grow@1.1.0;
		interface things {
			%[1]s
			enum color { red }
			variant a-b { c }
			record vec2 { x: u8 }
			resource car { steer: func(); }
			seed: func();
		}
		interface other { seed: func(); }
		world w {
			%[2]s
			import things;
			import dep:lib/types@1.0.0;
			export bump: func();
			export other;
		}
		package dep:lib@1.0.0 { interface types { type t = u8; } interface things { f: func(); } }
		package dep:lib@2.0.0 { interface types { type t = u16; } }`
	before := parseWorld(t, fmt.Sprintf(template, "", ""))
	after := parseWorld(t, fmt.Sprintf(template, `
		record a-b-c { x: u8 }
		record vec-2 { x: u8 }
		@since(version = 1.1.0) record color-red { x: u8 }
		@since(version = 1.1.0) car-steer: func();`, `
		import other;
		import dep:lib/types@2.0.0;
		import dep:lib/things@1.0.0;
		import things: interface { f: func(); }
		export things;
		export dep:lib/things@1.0.0;
		export seed: func();`))
	for name, side := range map[string]generator{"host": gen.Host, "guest": gen.Guest} {
		old, err := side(before, play)
		must.Do(err)
		grown, err := side(after, play)
		must.Do(err)
		have := publicNames(grown)
		for public := range publicNames(old) {
			if !have[public] {
				t.Errorf("the %s lost %s", name, public)
			}
		}
	}
}

func TestParametersKeepTheirNames(t *testing.T) {
	world := parseWorld(t, `package a:b;
		interface i { resource r { f: func(m: u8, e: u8, v: u8); } f: func(m: u8, e: u8, v: u8); }
		world w { import i; export i; export f: func(m: u8, e: u8, v: u8); }`)
	for name, side := range sides {
		files, err := side(world, play)
		must.Do(err)
		for file, text := range files {
			for line := range strings.Lines(string(text)) {
				if strings.Contains(line, "v uint8") != strings.Contains(strings.Replace(line, "m []", "m ", 1), "m uint8, e uint8, v uint8") && path.Dir(file) != "abi" {
					t.Errorf("%s, %s: %s", name, file, line)
				}
			}
		}
	}
	stub, err := gen.Stub(parseWorld(t, "package a:b; world w { export f: func(c: u8, err: u8, uint8: u8); }"), play)
	must.Do(err)
	if want := "F(c uint8, err uint8, uint8_ uint8)"; !strings.Contains(string(stub), want) {
		t.Errorf("no %s in\n%s", want, stub)
	}
}

func TestRefusesFeatures(t *testing.T) {
	world := parseWorld(t, "package a:b; world w { export f: func() -> stream<u8>; }")
	for name, side := range sides {
		_, err := side(world, play)
		if refusal, ok := errors.AsType[*wit.Error](err); !ok || refusal.Feature != "stream" {
			t.Errorf("%s: got %v, want a refusal of streams", name, err)
		}
	}
}

func TestWorldPackageName(t *testing.T) {
	world := parseWorld(t, "package a:b; world my-world {}")
	for folder, want := range map[string]string{
		"api": "api", "Mod-API": "modapi", "api_test": "apitest", "3d": "myworld", "v2": "myworld", "_": "myworld", "func": "func_",
	} {
		files, err := gen.Host(world, gen.Target{ImportPath: modulePath + "/" + folder})
		must.Do(err)
		if !strings.Contains(string(files["api.gen.go"]), "\npackage "+want+"\n") {
			t.Errorf("the package in %s is not named %s", folder, want)
		}
	}
}

func TestBuiltinsAreCurrent(t *testing.T) {
	model, err := wit.LoadFS(wit.Builtins(), ".", wit.Options{})
	must.Do(err)
	dir := filepath.Join("..", "runtime", "mods")
	target, err := gen.Locate(dir)
	must.Do(err)
	files, err := gen.Builtins(model.Root, target)
	must.Do(err)
	if len(files) == 0 {
		t.Fatal("no files")
	}
	for name, text := range files {
		if string(read(t, filepath.Join(dir, name))) != string(text) {
			t.Errorf("runtime/mods/%s is stale: run go generate", name)
		}
	}
}
