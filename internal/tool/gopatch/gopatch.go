// Package gopatch fits Go's runtime to a sandbox, as a mod is built.
//
// A mod runs only during calls, on fuel that comes a little at each tick, and Go has no settings
// for that. So `go build -overlay` adds the files under _added to the standard library. A
// function there replaces Go's of the same name, which it can call as stock_NAME. The author's
// installation of Go is not changed, and only a [Release] that has been tested is adapted.
package gopatch

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Tag is the build tag that the added files have, and by which bindings know of them.
const Tag = "pfxgen"

// A Release is a version of Go that the added files have been tested with. Compiling is not
// proof enough, since the marker depends on how the heap is laid out.
type Release struct {
	// Experiment is to be added to GOEXPERIMENT, if it is not empty.
	Experiment string
	assistFile string
}

var releases = map[string]Release{
	"go1.26": {assistFile: "runtime/malloc.go"},
	// Its specialized allocators have their own copies of deductAssistCredit.
	"go1.27": {assistFile: "runtime/malloc_stubs.go", Experiment: "nosizespecializedmalloc"},
}

// Newest is a toolchain that can be adapted, for GOTOOLCHAIN.
const Newest = "go1.27.0"

// Find returns the release of a GOVERSION.
func Find(goVersion string) (Release, error) {
	name, _, _ := strings.Cut(goVersion, " ")
	r, ok := releases[version.Lang(name)]
	if !ok {
		return r, fmt.Errorf("%w: it is %s", ErrUnknown, goVersion)
	}
	return r, nil
}

const addedFolder = "_added"

//go:embed all:_added
var added embed.FS

// An edit replaces text that occurs once in a file of the standard library. None moves a line.
type edit struct{ file, old, new string }

// replaced renames a function, or a method of the receiver.
func replaced(file, receiver, name string) edit {
	start := "\nfunc "
	if receiver != "" {
		start += "(" + receiver + ") "
	}
	return edit{file, start + name + "(", start + "stock_" + name + "("}
}

var edits = []edit{
	replaced("runtime/malloc.go", "", "mallocgcLarge"),
	replaced("runtime/malloc.go", "", "memclrNoHeapPointersChunked"),
	replaced("runtime/mbitmap.go", "", "bulkBarrierPreWriteSrcOnly"),
	replaced("runtime/mgc.go", "", "gcShouldScheduleWorker"),
	replaced("runtime/mgcmark.go", "", "gcDrain"),
	replaced("runtime/mgcmark_greenteagc.go", "", "tryDeferToSpanScan"),
	replaced("runtime/mgcpacer.go", "c *gcControllerState", "trigger"),
	replaced("runtime/mgcsweep.go", "", "deductSweepCredit"),
	replaced("runtime/proc.go", "", "runqputslow"),
	replaced("runtime/stack.go", "", "newstack"),
	{"runtime/memclr_wasm.s", "TEXT runtime·", "TEXT runtime·stock_"},
	{"runtime/memmove_wasm.s", "TEXT runtime·", "TEXT runtime·stock_"},
	// This is in gcSweep. The background sweeper would work at each call, and a tick may have thousands.
	{"runtime/mgc.go", "if sweep.parked {", "if false {"},
	// These are in memclrHasPointers and typedslicecopy.
	{"runtime/mbarrier.go", "bulkBarrierPreWrite(uintptr(ptr), 0, n, nil)", "modShade(uintptr(ptr), n, nil)"},
	{"runtime/mbarrier.go", "bulkBarrierPreWrite(uintptr(dstPtr), uintptr(srcPtr), pwsize, typ)", "modCopyBarrier(uintptr(dstPtr), uintptr(srcPtr), pwsize, typ)"},
	// This is in growslice.
	{"runtime/slice.go", ":= nextslicecap(newLen, oldCap)", ":= modSliceCap(nextslicecap(newLen, oldCap), oldCap, et.Size_)"},
	// This is in execute, which gives a goroutine its turn.
	{"runtime/proc.go", "gp.stack.lo + stackGuard\n\tif !inheritTime", "modGuard(gp, gp.sched.sp)\n\tif !inheritTime"},

	replaced("internal/runtime/maps/map.go", "m *Map", "installTableSplit"),
	replaced("internal/runtime/maps/table.go", "t *table", "maxGrowthLeft"),
	replaced("internal/runtime/maps/table.go", "t *table", "tombstones"),
	// These are in uncheckedPutSlot.
	{"internal/runtime/maps/table.go", "else {\n\t\t\t\ttypedmemmove(typ.Key", "else {\n\t\t\t\tt.moveIn(typ.Key"},
	{"internal/runtime/maps/table.go", "else {\n\t\t\t\ttypedmemmove(typ.Elem", "else {\n\t\t\t\tt.moveIn(typ.Elem"},
	// The new field takes a byte of padding.
	{"internal/runtime/maps/table.go", "\tlocalDepth uint8\n", "\tlocalDepth, early uint8\n"},
}

// ErrUnknown is the error for a Go whose runtime is not as the edits expect.
var ErrUnknown = errors.New("its runtime is not one that pfxgen knows")

// Overlay writes to dir the files for the Go in goroot, and returns the one to give to -overlay.
func (r Release) Overlay(goroot, dir string) (string, error) {
	source := filepath.Join(goroot, "src")
	files := addedFiles()
	for _, e := range append([]edit{replaced(r.assistFile, "", "deductAssistCredit")}, edits...) {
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

	replace := map[string]string{}
	for name, text := range files {
		written := filepath.Join(dir, strings.ReplaceAll(name, "/", "_"))
		if err := os.WriteFile(written, []byte(text), 0o666); err != nil {
			return "", err
		}
		replace[filepath.Join(source, name)] = written
	}
	text, _ := json.Marshal(struct{ Replace map[string]string }{replace}) // strings cannot fail
	overlay := filepath.Join(dir, "overlay.json")
	return overlay, os.WriteFile(overlay, text, 0o666)
}

// addedFiles returns the new files, by their names in the standard library.
func addedFiles() map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(added, addedFolder, func(name string, _ fs.DirEntry, _ error) error { // embedded files cannot fail
		if text, err := added.ReadFile(name); err == nil {
			folder, base := path.Split(strings.TrimPrefix(name, addedFolder+"/"))
			files[folder+"pfx_"+base] = string(text)
		}
		return nil
	})
	return files
}
