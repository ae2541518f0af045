package archive_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
)

func TestAModAtEveryLimitCanBePackedAndRead(t *testing.T) {
	manifest := []byte("id = 'full'\nversion = '1.0.0'\napi = '1.0.0'\nentry = 'full.wasm'")
	limits := runtime.DefaultLimits()
	limits.ManifestBytes, limits.ComponentBytes, limits.AssetBytes = int64(len(manifest)), 1, int64(limits.AssetFiles)
	files := []txtar.File{{Name: "mod.toml", Data: manifest}, {Name: "full.wasm", Data: []byte{0}}, {Name: "assets/mod.toml", Data: []byte{0}}}
	for i := range limits.AssetFiles - 1 {
		files = append(files, txtar.File{Name: fmt.Sprintf("assets/%05d%s", i, strings.Repeat("a", 1012)), Data: []byte{0}})
	}
	mod := must.Get(runtime.ReadFS(must.Get(txtar.FS(&txtar.Archive{Files: files})), limits))
	var packed bytes.Buffer
	must.Do(archive.Write(&packed, mod))
	if again, err := archive.Read(bytes.NewReader(packed.Bytes()), int64(packed.Len()), limits); err != nil || again.Fingerprint() != mod.Fingerprint() {
		t.Errorf("got %v, or other bytes", err)
	}
}
