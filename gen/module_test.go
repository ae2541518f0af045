package gen_test

import (
	"bytes"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"

	"github.com/pfx-mod/pfx/gen"
	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/wit"
)

const modulePath = "example.com/game"

// A module is a Go module outside the checkout.
type module struct{ dir string }

// newGameModule returns a module that depends on this checkout of pfx.
func newGameModule(t *testing.T) module {
	t.Helper()
	checkout, err := filepath.Abs("..")
	must.Do(err)
	goMod, err := modfile.Parse("go.mod", read(t, filepath.Join(checkout, "go.mod")), nil)
	must.Do(err)
	pfx := goMod.Module.Mod.Path
	must.Do(goMod.AddModuleStmt(modulePath))
	must.Do(goMod.AddRequire(pfx, "v0.0.0"))
	must.Do(goMod.AddReplace(pfx, "", checkout, ""))
	m := module{t.TempDir()}
	m.write(t, "go.mod", string(modfile.Format(goMod.Syntax)))
	m.write(t, "go.sum", string(read(t, filepath.Join(checkout, "go.sum"))))
	return m
}

func (m module) write(t *testing.T, name, text string) {
	t.Helper()
	file := filepath.Join(m.dir, name)
	must.Do(os.MkdirAll(filepath.Dir(file), 0o777))
	must.Do(os.WriteFile(file, []byte(text), 0o666))
}

type generator func(*wit.World, gen.Target) (gen.Files, error)

// generate writes bindings to a folder of the module, and checks their formatting.
func (m module) generate(t *testing.T, side generator, world *wit.World, folder string) error {
	t.Helper()
	dir := filepath.Join(m.dir, folder)
	target, err := gen.Locate(dir)
	must.Do(err)
	files, err := side(world, target)
	if err != nil {
		return err
	}
	for name, text := range files {
		if formatted, err := format.Source(text); err != nil || !bytes.Equal(formatted, text) {
			t.Errorf("gofmt would change %s/%s (%v)", folder, name, err)
		}
	}
	return gen.Write(dir, files)
}

// run runs the go command. Leading arguments with = in them are its environment.
func (m module) run(t *testing.T, args ...string) (string, error) {
	t.Helper()
	env := append(os.Environ(), "GOWORK=off", "GOFLAGS=-buildvcs=false")
	for strings.Contains(args[0], "=") {
		env, args = append(env, args[0]), args[1:]
	}
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env = m.dir, env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (m module) mustRun(t *testing.T, args ...string) {
	t.Helper()
	if out, err := m.run(t, args...); err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}

func loadWorld(tb testing.TB, path string) *wit.World {
	tb.Helper()
	model, err := wit.Load(path, wit.Options{})
	must.Do(err)
	world, err := model.World("")
	must.Do(err)
	return world
}

func parseWorld(tb testing.TB, text string) *wit.World {
	tb.Helper()
	model, err := wit.Parse("test.wit", text, wit.Options{})
	must.Do(err)
	world, err := model.World("")
	must.Do(err)
	return world
}

func read(tb testing.TB, file string) []byte {
	tb.Helper()
	text, err := os.ReadFile(file)
	must.Do(err)
	return text
}

// newModModule returns a module that has only the standard library.
func newModModule(t *testing.T) module {
	m := module{t.TempDir()}
	m.write(t, "go.mod", "module "+modulePath+"\n\ngo 1.24\n")
	return m
}

// guestWithStub is gen.Guest, with the stub in the folder stub.
func guestWithStub(world *wit.World, target gen.Target) (gen.Files, error) {
	files, err := gen.Guest(world, target)
	if err != nil {
		return nil, err
	}
	files["stub/main.go"], err = gen.Stub(world, target)
	return files, err
}
