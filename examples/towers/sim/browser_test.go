//go:build browser

package sim

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/browser"
	"github.com/pfx-mod/pfx/internal/testing/must"
)

// inChromium runs this package's own tests there, and returns what they print.
func inChromium(tb testing.TB, args ...string) string {
	var mods bytes.Buffer
	zipper := zip.NewWriter(&mods)
	must.Do(zipper.AddFS(shipped()))
	must.Do(zipper.Close())
	p := browser.Program{Wasm: filepath.Join(tb.TempDir(), "sim.wasm"), Args: args, Stdin: base64.StdEncoding.EncodeToString(mods.Bytes())}
	must.Do(browser.Go(tb.Context(), ".", "test", "-c", "-o", p.Wasm))
	var out strings.Builder
	if err := p.Run(tb.Context(), browser.Chromium, &out); err != nil {
		tb.Fatalf("%v\n%s", err, &out)
	}
	return out.String()
}

func TestOneEndingInChromium(t *testing.T) {
	t.Parallel()
	if out := inChromium(t, "-test.v", "-test.run=^TestOneEnding$/every"); !strings.Contains(out, "--- PASS: TestOneEnding/every") {
		t.Error(out)
	}
}

// BenchmarkChromium prints what BenchmarkSiege does there. Its own time means nothing.
func BenchmarkChromium(b *testing.B) {
	for b.Loop() {
		must.Get(os.Stdout.WriteString(inChromium(b, "-test.run=^$", "-test.bench=Siege", "-test.benchtime=3000x")))
	}
}
