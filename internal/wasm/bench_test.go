package wasm_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/pfx-mod/pfx/internal/wasm"
)

// BenchmarkDecode decodes and validates a real Go program: gofmt.
func BenchmarkDecode(b *testing.B) {
	path := filepath.Join(b.TempDir(), "gofmt.wasm")
	build := exec.Command("go", "build", "-o", path, "cmd/gofmt")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	module, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(len(module)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := wasm.Decode(module); err != nil {
			b.Fatal(err)
		}
	}
}
