// Package gopatch fits Go's runtime to a sandbox, as a mod is built.
//
// A mod runs only during calls, on fuel that comes a little at each tick, and Go has no settings
// for that. So `go build -overlay` adds the files of the folder added to package runtime. A
// function there replaces Go's of the same name, which it can call as stock_NAME. Nothing
// in the author's installation of Go is changed, and the compiler checks every use of its insides.
package gopatch

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Tag is the build tag that the added files have, and by which bindings know of them.
const Tag = "pfxgen"

// Version is the release of Go that this is tested with. Any other serves if the files compile with it.
const Version = "1.26"

//go:embed added/*.go
var added embed.FS

// An edit replaces text that occurs once in a file of package runtime. None moves a line.
type edit struct{ file, old, new string }

// replaced renames the function whose declaration starts so.
func replaced(file, start, name string) edit {
	return edit{file, "\n" + start + name + "(", "\n" + start + "stock_" + name + "("}
}

var edits = []edit{
	replaced("malloc.go", "func ", "deductAssistCredit"),
	replaced("mbitmap.go", "func ", "bulkBarrierPreWriteSrcOnly"),
	replaced("mgc.go", "func ", "gcShouldScheduleWorker"),
	replaced("mgcpacer.go", "func (c *gcControllerState) ", "trigger"),
	replaced("proc.go", "func ", "runqputslow"),
	replaced("stack.go", "func ", "newstack"),
	// In execute, which gives a goroutine its turn.
	{"proc.go", "gp.stackguard0 = gp.stack.lo + stackGuard\n\tif !inheritTime", "gp.stackguard0 = modGuard(gp, gp.sched.sp)\n\tif !inheritTime"},
}

// ErrUnknown is the error for a Go whose runtime is not as the edits expect.
var ErrUnknown = errors.New("its runtime has changed")

// Overlay writes to dir the files for the Go in goroot, and returns the one to give to -overlay.
func Overlay(goroot, dir string) (string, error) {
	source := filepath.Join(goroot, "src", "runtime")
	files := map[string]string{}
	for _, e := range edits {
		if files[e.file] == "" {
			text, err := os.ReadFile(filepath.Join(source, e.file))
			if err != nil {
				return "", fmt.Errorf("%w: %w", ErrUnknown, err)
			}
			files[e.file] = string(text)
		}
		if strings.Count(files[e.file], e.old) != 1 {
			return "", fmt.Errorf("%w: %s lacks %q", ErrUnknown, e.file, strings.TrimSpace(e.old))
		}
		files[e.file] = strings.Replace(files[e.file], e.old, e.new, 1)
	}
	names, _ := fs.Glob(added, "added/*.go") // the pattern is well formed
	for _, name := range names {
		text, _ := added.ReadFile(name) // and the files are embedded
		files["pfx_"+filepath.Base(name)] = string(text)
	}

	var overlay struct{ Replace map[string]string }
	overlay.Replace = map[string]string{}
	for name, text := range files {
		overlay.Replace[filepath.Join(source, name)] = filepath.Join(dir, name)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			return "", err
		}
	}
	text, err := json.Marshal(overlay)
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, text, 0o666)
}
