package crosscheck_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"text/template"

	"github.com/pfx-mod/pfx/gen"
	"github.com/pfx-mod/pfx/internal/testing/crosscheck"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/testenv"
)

var (
	firstSeed = flag.Uint64("seed", 2, "the seed of TestManyWorlds's first world")
	worlds    = flag.Uint64("worlds", 20, "how many worlds TestManyWorlds tries")
)

func TestOneWorld(t *testing.T) { checkWorlds(t, 1, 1) }

func TestManyWorlds(t *testing.T) {
	testenv.Slow(t)
	checkWorlds(t, *firstSeed, *worlds)
}

// program is where the generated program seems to lie. It is only in an overlay,
// which lets it use this module's packages and their cached builds.
const program = "github.com/pfx-mod/pfx/internal/testing/crosscheck/program"

var mainTemplate = template.Must(template.New("").Parse(`package main

import (
	"fmt"
	"slices"

	"github.com/pfx-mod/pfx/internal/testing/crosscheck"
	"github.com/pfx-mod/pfx/runtime/abi"
{{range .}}
	world{{.}} "` + program + `/world{{.}}"
	calls{{.}} "` + program + `/world{{.}}/calls"
	types{{.}} "` + program + `/world{{.}}/types"
{{end}}
)

func main() {
	report := func(b crosscheck.Bindings) {
		if calls, err := crosscheck.Check(b); err != nil {
			_, text := crosscheck.World(b.Seed)
			fmt.Printf("seed %d, %v\n%s", b.Seed, err, text)
		} else {
			fmt.Printf("agreed on %d calls\n", calls)
		}
	}
{{range .}}
	report(crosscheck.Bindings{
		Seed: {{.}},
		API:  world{{.}}.API,
		Link: func(l *abi.Linker[*crosscheck.Game]) {
			calls{{.}}.AddToLinker(l, func(g *crosscheck.Game) calls{{.}}.Host { return calls{{.}}.Relay(g.Serve) })
		},
		Exports:      func(m abi.Callee) any { return calls{{.}}.ExportsOf(m) },
		Constructors: slices.Concat(types{{.}}.Constructors, calls{{.}}.Constructors),
	})
{{end}}
}
`))

func checkWorlds(t *testing.T, first, count uint64) {
	// The go command does not know that the program uses these packages. Listing
	// them here makes it forget a cached pass when one of them changes.
	for _, dir := range []string{"../..", "../../../runtime"} {
		must.Do(filepath.WalkDir(dir, func(string, fs.DirEntry, error) error { return nil }))
	}

	var seeds []uint64
	files := gen.Files{}
	for seed := first; seed < first+count; seed++ {
		dir := fmt.Sprint("world", seed)
		world, text := crosscheck.World(seed)
		bindings, err := gen.Host(world, gen.Target{ImportPath: path.Join(program, dir)})
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, text)
		}
		for name, source := range bindings {
			if path.Base(name) == "api.gen.go" {
				source = append(source, glue(source)...)
			}
			files[path.Join(dir, name)] = source
		}
		seeds = append(seeds, seed)
	}
	var main strings.Builder
	must.Do(mainTemplate.Execute(&main, seeds))
	files["main.go"] = []byte(main.String())

	out, err := exec.CommandContext(t.Context(), "go", "run", "-overlay", overlay(t, files), program).CombinedOutput()
	if err != nil {
		t.Fatalf("go run: %v\n%s", err, out)
	}
	if agreed := regexp.MustCompile(`(?m)^agreed on [1-9]\d* calls$`).FindAll(out, -1); len(agreed) != len(seeds) {
		t.Fatalf("%d of %d worlds agreed:\n%s", len(agreed), len(seeds), out)
	}
}

// glue returns what to add to a generated file, so that reflection can use it: a
// list of its constructors, and a Host that hands every call to one function.
func glue(source []byte) string {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	must.Do(err)
	var constructors, methods string
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv == nil && node.Type.TypeParams == nil && strings.HasPrefix(node.Name.Name, "New") {
				constructors += node.Name.Name + ", "
			}
		case *ast.InterfaceType:
			for _, method := range node.Methods.List {
				if f, ok := method.Type.(*ast.FuncType); ok { // and not an embedded interface
					methods += relay(method.Names[0].Name, f)
				}
			}
		}
	}
	return "\nvar Constructors = []any{" + constructors + "}\n\ntype Relay func(result any, args ...any) error\n" + methods
}

func relay(name string, f *ast.FuncType) string {
	params, args := "_ context.Context", ""
	for i, param := range f.Params.List[1:] {
		params += fmt.Sprintf(", arg%d %s", i, types.ExprString(param.Type))
		args += fmt.Sprintf(", arg%d", i)
	}
	results, result := "err error", "nil"
	if len(f.Results.List) == 2 {
		results, result = "result "+types.ExprString(f.Results.List[0].Type)+", err error", "&result"
	}
	return fmt.Sprintf("\nfunc (r Relay) %s(%s) (%s) { err = r(%s%s); return }\n", name, params, results, result, args)
}

// overlay returns the path of a file that puts files in the folder program.
func overlay(t *testing.T, files gen.Files) string {
	dir, replace := t.TempDir(), map[string]string{}
	for name, source := range files {
		seeming, err := filepath.Abs(filepath.Join(path.Base(program), name))
		must.Do(err)
		replace[seeming] = filepath.Join(dir, strconv.Itoa(len(replace))+".go")
		must.Do(os.WriteFile(replace[seeming], source, 0o666))
	}
	encoded, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	must.Do(err)
	name := filepath.Join(dir, "overlay.json")
	must.Do(os.WriteFile(name, encoded, 0o666))
	return name
}
