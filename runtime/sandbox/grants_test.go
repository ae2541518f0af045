package sandbox_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

var (
	sampleGrants = []sandbox.Grant{
		{Mod: "scores", Permission: "files", Folder: "scores"},
		{Mod: "weather", Permission: "net.http:api.example.com", Folder: "weather", Fingerprint: runtime.Fingerprint{0x9f, 0x2c, 31: 0x41}},
	}
	trade = sandbox.Permission{Mod: "m", Name: "trade", Folder: "m"}
)

func read(path string) string { return string(must.Get(os.ReadFile(path))) }

func sample() string {
	return strings.ReplaceAll(read("testdata/permissions.json"), "\r\n", "\n")
}

func fileWith(t *testing.T, contents string) string {
	path := filepath.Join(t.TempDir(), "permissions.json")
	check(t, os.WriteFile(path, []byte(contents), 0o666))
	return path
}

func TestTheSampleIsReadAsPeopleSaveIt(t *testing.T) {
	utf16 := must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample()))
	for _, text := range []string{sample(), "\uFEFF" + strings.ReplaceAll(sample(), "\n", "\r\n"), utf16} {
		if got := must.Get(sandbox.OpenGrants(fileWith(t, text))).List(); !slices.Equal(got, sampleGrants) {
			t.Errorf("got %v", got)
		}
	}
}

func TestTheSampleIsWhatIsWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "permissions.json")
	grants := must.Get(sandbox.OpenGrants(path))
	check(t, grants.Grant(trade, sandbox.Permission{Mod: "scores", Name: "files", Folder: "scores", Fingerprint: runtime.Fingerprint{1}}))
	for _, g := range slices.Backward(sampleGrants) {
		check(t, grants.Grant(sandbox.Permission{Mod: g.Mod, Name: g.Permission, Folder: g.Folder, Fingerprint: g.Fingerprint}))
	}
	if check(t, grants.Revoke("m")); read(path) != sample() {
		t.Errorf("got %s", read(path))
	}
	wantError(t, grants.Grant(sandbox.Permission{Mod: "m", Name: "trade"}), "needs a `folder` or a `fingerprint`")
}

func TestADamagedFileGrantsNothingAndIsKept(t *testing.T) {
	change := func(from, to string) string { return strings.Replace(sample(), from, to, 1) }
	for text, saying := range map[string]string{
		"":                                     "line 1: unexpected end",
		"null":                                 "needs `\"version\": 1`",
		sample()[:200]:                         "unexpected end",
		sample() + sample():                    "line 17",
		change(`"files"`, "7"):                 "line 6: a JSON number does not belong in `grants.permission`",
		change(`"files"`, `"Files"`):           "in grant 1, `Files` is not a permission",
		change(`"fingerprint"`, `"expires"`):   `unknown field "expires"`,
		change("9f2c", "9f"):                   "64 hex digits",
		change(`"folder": "scores"`, `"\x1b"`): "line 7",
	} {
		path := fileWith(t, text)
		grants, err := sandbox.OpenGrants(path)
		wantError(t, err, saying)
		for _, err := range []error{err, grants.Grant(trade), grants.Revoke("scores")} {
			if !errors.Is(err, sandbox.ErrDamaged) || grants.List() != nil || read(path) != text {
				t.Fatalf("%q: got %v and the grants %v", saying, err, grants.List())
			}
		}
	}
}

func TestSetAsideKeepsEveryDamagedFile(t *testing.T) {
	path := fileWith(t, sample())
	grants := must.Get(sandbox.OpenGrants(path))
	if kept := must.Get(grants.SetAside()); kept != "" {
		t.Errorf("a sound file went to %s", kept)
	}
	var kept []string
	for _, text := range []string{"first", "second"} {
		check(t, os.WriteFile(path, []byte(text), 0o666))
		if wantError(t, grants.Reload(), "is damaged"); grants.List() != nil {
			t.Errorf("it still grants %v", grants.List())
		}
		kept = append(kept, must.Get(grants.SetAside()))
		check(t, grants.Grant(trade))
	}
	if read(kept[0]) != "first" || read(kept[1]) != "second" {
		t.Errorf("%q do not hold the damaged files", kept)
	}
}

func TestANewerFileIsLeftAlone(t *testing.T) {
	const text = `{"version": 3, "grants": {}}`
	path := fileWith(t, text)
	grants, err := sandbox.OpenGrants(path)
	_, asideErr := grants.SetAside()
	for _, err := range []error{err, asideErr, grants.Grant(trade)} {
		wantError(t, err, "is of version 3, but this pfx reads only up to 2")
	}
	if read(path) != text {
		t.Error("it was changed")
	}
}

func TestARevocationHoldsEvenIfItCannotBeSaved(t *testing.T) {
	path := fileWith(t, sample())
	grants := must.Get(sandbox.OpenGrants(path))
	check(t, os.WriteFile(path, nil, 0o666))
	if wantError(t, grants.Revoke("weather"), "is damaged"); !slices.Equal(grants.List(), sampleGrants[:1]) {
		t.Errorf("got %v", grants.List())
	}
}

// editorVariable makes the test binary a process that edits the file which it names.
const (
	editorVariable = "PFX_EDIT_GRANTS"
	editsEach      = 10
)

func TestMain(m *testing.M) {
	path := os.Getenv(editorVariable)
	if path == "" {
		os.Exit(m.Run())
	}
	grants, err := sandbox.OpenGrants(path)
	for i := range editsEach {
		err = errors.Join(err, grants.Grant(sandbox.Permission{Mod: fmt.Sprint("m", os.Args[1], "-", i), Name: "trade", Folder: "m"}))
	}
	if err := errors.Join(err, grants.Revoke("weather")); err != nil {
		panic(err)
	}
}

func TestProcessesLoseNoneOfEachOthersChanges(t *testing.T) {
	const editors = 3
	path, self := fileWith(t, sample()), must.Get(os.Executable())
	grants := must.Get(sandbox.OpenGrants(path))
	var group errgroup.Group
	for e := range editors {
		group.Go(func() error {
			editor := exec.CommandContext(t.Context(), self, fmt.Sprint(e))
			editor.Env, editor.Stderr = append(os.Environ(), editorVariable+"="+path), os.Stderr
			return editor.Run()
		})
	}
	check(t, errors.Join(grants.Grant(trade), group.Wait(), grants.Reload()))
	if got := grants.List(); len(got) != editors*editsEach+2 {
		t.Errorf("got %v", got)
	}
}

func TestNoFileIsWrittenThatCannotBeRead(t *testing.T) {
	path := fileWith(t, sample())
	grants := must.Get(sandbox.OpenGrants(path))
	wantError(t, grants.Grant(sandbox.Permission{Mod: "m", Name: "trade", Folder: strings.Repeat("m", 16<<20)}), "pass the limit")
	if check(t, grants.Reload()); !slices.Equal(grants.List(), sampleGrants) {
		t.Errorf("got %d grants", len(grants.List()))
	}
}

func TestVersion2(t *testing.T) {
	saved := strings.ReplaceAll(read("testdata/permissions-2.json"), "\r\n", "\n")
	path := fileWith(t, saved)
	grants := must.Get(sandbox.OpenGrants(path))
	if check(t, grants.Revoke("nobody")); read(path) != saved || grants.List()[0].Origin != "folder:mods/scores" {
		t.Errorf("got %s", read(path))
	}
}
