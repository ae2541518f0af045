package folder

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/filename"
)

func free(uint64) error { return nil }

func TestRuleRefuses(t *testing.T) {
	refused := func(a area, path string) {
		if _, err := a.parse(free, path); !errors.Is(err, ErrBadPath) {
			t.Errorf("%q in %s: got %v", path, a, err)
		}
	}
	for _, name := range []string{
		"/", "/etc/passwd", "a//b", "a/", "C:/a", `C:\a`, `\\server\share\a`, `\\?\C:\a`, `a\b`,
		".", "..", "../mod.toml", "a/../b", "a/./b", `..\mod.toml`, "C:a", "...", ".. ",
		"con", "CON", "Nul.txt", "aux.tar.gz", "prn .txt", "com1", "COM0.log", "lpt9", "COM¹", "lpt².txt", "com³", "CONIN$", "conout$.a", "nul/a", "ｎｕｌ",
		"a:b", "a.txt::$DATA", "a:", "PROGRA~1", "SAVEGA~2.TXT", "a.", "a ", " a", "a./b", "a.txt. .", ".git/config", ".draft-a",
		"a*", "a?", `a"`, "a<", "a>", "a|b", "a\x00b", "a\nb", "\x1b[2J", "a\x7f", "a\u202etxt", "a\u200cb", "a\xff", "a\u00a0",
		strings.Repeat("a", filename.MaxBytes+1), strings.Repeat("a/", maxDepth) + "a", strings.Repeat(strings.Repeat("a", 210)+"/", 5) + "a",
	} {
		refused(inData, name)
		refused(inAssets, name)
	}
	for _, name := range []string{
		"a.exe", "a.EXE", "a.txt.eXe", "a.exe.", "a.exe ", "a.dll", "a.bat", "a.cmd", "a.ps1", "a.com", "a.scr", "a.msi", "a.vbs", "a.js",
		"a.jar", "a.sh", "a.so", "a.dylib", "liba.so.6.1", "a.lnk", "a.desktop", "A.app/Contents/a", "a.ｅｘｅ", "a.ſh", "a.mſı",
		"Desktop.ini", "a.{ED7BA470-8E54-465E-825C-99712043E01C}/b",
	} {
		refused(inData, name)
	}
}

func TestRuleAllows(t *testing.T) {
	for _, path := range []string{
		"best", "Saves/Slot 1.json", "console.txt", "com10", "my.con", "exe", "a.exe.txt", "a..b", "example.com.json", "save.001",
		"a~b", "セーブ.dat", "café", "game.ini", strings.Repeat("a", filename.MaxBytes), strings.Repeat("a/", maxDepth-1) + "a",
	} {
		if name, err := inData.parse(free, path); err != nil || name != path {
			t.Errorf("%q: got %q, %v", path, name, err)
		}
	}
	if _, err := inAssets.parse(free, "ai/chase.js"); err != nil {
		t.Errorf("a script among the assets: %v", err)
	}
}

// On Windows, this holds the rule against Go's own list of what is reserved there.
func TestWhatPassesIsLocal(t *testing.T) {
	pieces := []string{"/", "/", ".", "..", " ", "a", "b", "é", `\`, ":", "nul", "COM", "1", "¹", "~", "txt"}
	rng, passed := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		var b strings.Builder
		for range 1 + rng.IntN(5) {
			b.WriteString(pieces[rng.IntN(len(pieces))])
		}
		path := b.String()
		if rest, err := inData.parse(free, path); err == nil {
			passed++
			if _, err := filepath.Localize(rest); err != nil || !fs.ValidPath(rest) || !filepath.IsLocal(rest) {
				t.Errorf("%q passed", path)
			}
		}
	}
	if passed < 1000 {
		t.Errorf("only %d paths passed", passed)
	}
}
