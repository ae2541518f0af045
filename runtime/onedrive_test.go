package runtime_test

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/testing/onedrive"
	"github.com/pfx-mod/pfx/runtime"
)

func TestAModInOneDrive(t *testing.T) {
	files := fstest.MapFS{
		"mod.toml": {Data: []byte("id = 'm'\nversion = '1.0.0'\napi = '0.1.0'\nentry = 'm.wasm'")},
		"m.wasm":   {Data: []byte("code")}, "assets/art/car": {Data: []byte("red")},
	}
	limits := runtime.DefaultLimits()
	if must.Get(runtime.ReadFS(onedrive.FS(files), limits)).Fingerprint() != must.Get(runtime.ReadFS(files, limits)).Fingerprint() {
		t.Error("it has another fingerprint there")
	}
	files["assets/junction"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("art")}
	if _, err := runtime.ReadFS(onedrive.FS(files), limits); err == nil || !strings.Contains(err.Error(), "`assets/junction` as a link") {
		t.Errorf("with a junction, got %v", err)
	}
}
