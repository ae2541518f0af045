package build

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
)

func TestOnlyACertainCallToAStubIsRefused(t *testing.T) {
	const call, warning = "std::thread::sleep(d);", "warning"
	for code, want := range map[string]string{
		"fn f() {\n" + call + "}":                            "lib.rs:2:",
		"/*\n*/ fn f() { g('\"', \"//\"); " + call + " }":    "lib.rs:2:",
		"#[cfg(test)]\nmod t { fn g() {} }\nfn f() {" + call: "lib.rs:3:",

		"/* " + call + " */":                                warning,
		`const HELP: &str = r#"not "` + call + `"#;`:        warning,
		"#[cfg(test)]\nfn f(a: [u8; 1]) { {} " + call + "}": warning,
		"fn f() { #[cfg(unix)] " + call + " }":              warning,
		"#![cfg(unix)]\nuse a;\nfn f() { " + call + " }":    warning,
		`const LINE: &str = "I can't sleep";`:               "",
	} {
		dir := t.TempDir()
		must.Do(os.Mkdir(filepath.Join(dir, "src"), 0o777))
		files := map[string]string{"lib.rs": code, "a.rs": "#[cfg(test)] mod tests;", "tests.rs": call, "main.rs": call}
		for name, code := range files {
			must.Do(os.WriteFile(filepath.Join(dir, "src", name), []byte(code), 0o666))
		}
		var said strings.Builder
		p := &project{Options: Options{Output: &said}, dir: dir, sources: must.Get(listSources(dir))}
		if err := p.checkRustSystem([]byte("can't sleep")); err != nil {
			fmt.Fprint(&said, err)
		}
		if got := said.String(); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s\ngot %q, want %q", code, got, want)
		}
	}
}
