package wit_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/wit"
)

// A file in testdata/errors holds cases between lines of `---`. In each, a comment
//
//	//   ^ message
//
// points at the line above it, and gives part of the message that is due there.
var expectation = regexp.MustCompile(`(?m)^( *// *)\^ (.+)\n`)

type errorCase struct{ name, text, pos, message string }

func errorCases(tb testing.TB) (cases []errorCase) {
	files, _ := filepath.Glob("testdata/errors/*.wit")
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			tb.Fatal(err)
		}
		line := 1
		for text := range strings.SplitSeq(strings.ReplaceAll(string(data), "\r\n", "\n"), "---\n") {
			m := expectation.FindStringSubmatchIndex(text)
			if m == nil {
				tb.Fatalf("%s:%d: this case expects nothing", file, line)
			}
			header := "package my:api@1.0.0;\n"
			if strings.HasPrefix(text, "package") {
				header = ""
			}
			before := header + text[:m[0]]
			cases = append(cases, errorCase{
				name:    fmt.Sprint(filepath.Base(file), ":", line),
				text:    before + text[m[1]:],
				pos:     fmt.Sprintf("case.wit:%d:%d", strings.Count(before, "\n"), m[3]-m[2]+1),
				message: text[m[4]:m[5]],
			})
			line += strings.Count(text, "\n") + 1
		}
	}
	if cases == nil {
		tb.Fatal("found no cases")
	}
	return cases
}

// firstError parses text and lowers all its worlds.
func firstError(text string) error {
	model, err := wit.Parse("case.wit", text, wit.Options{})
	if err != nil {
		return err
	}
	for _, w := range model.Root.Worlds {
		if _, err := w.Lower(); err != nil {
			return err
		}
	}
	return nil
}

func TestErrors(t *testing.T) {
	for _, c := range errorCases(t) {
		t.Run(c.name, func(t *testing.T) {
			err := firstError(c.text)
			e, ok := errors.AsType[*wit.Error](err)
			if !ok || e.Pos.String() != c.pos || !strings.Contains(e.Msg, c.message) {
				t.Fatalf("got %v\nwant %s: %s", err, c.pos, c.message)
			}
			if off := strings.HasPrefix(c.name, "features"); off != (e.Feature != "") || !strings.Contains(e.Msg, e.Feature) {
				t.Errorf("got the feature %q for %v", e.Feature, err)
			}
		})
	}
}

func TestErrorText(t *testing.T) {
	long := strings.Repeat(" ", 500)
	for _, c := range []struct{ text, want string }{
		{"package a:b;\r\n\t/* é */ wrld w {}\r\n", "case.wit:2:10: expected `interface`, `world`, `use` or `package`, found `wrld`; did you mean `world`?\n" +
			"   2 | \t/* é */ wrld w {}\n     | \t        ^"},
		{"// \x1b[2J\a", "case.wit:1:4: WIT does not allow the control character U+001B\n   1 | // \ufffd[2J\ufffd\n     |    ^"},
		{"// \u202eab", "case.wit:1:4: WIT does not allow U+202E, which changes the direction of text\n   1 | // \ufffdab\n     |    ^"},
		{"// a\rb", "case.wit:1:1: this comment runs on past a carriage return, which does not end a line; save the file with LF or CRLF\n   1 | // a\ufffdb\n     | ^"},
		{"// \u0149", "case.wit:1:4: WIT does not allow U+0149, which Unicode discourages\n   1 | // \u0149\n     |    ^"},
		{"// caf\xe9", "case.wit:1:7: byte 0xE9 is not valid UTF-8; save the file as UTF-8\n   1 | // caf\ufffd\n     |       ^"},
		{"p\x00a\x00", "case.wit:1:2: this file holds a zero byte, so it is UTF-16 or not text at all; save it as UTF-8\n   1 | p\ufffda\ufffd\n     |  ^"},
		{"package a:b;\nworld w {\n", "case.wit:3:1: expected `import`, `export`, `include`, `use`, `type`, `record`, `variant`, `enum`, " +
			"`flags`, `resource` or `}`, found the end of the file\n   3 | \n     | ^"},
		{long + "?" + long + "x", "case.wit:1:501: unexpected character U+003F '?'\n   1 | …" + long[:100] + "?" + long[:99] + "…\n     | " + long[:101] + "^"},
	} {
		if err := firstError(c.text); err == nil || err.Error() != c.want {
			t.Errorf("%q: got\n%v\nwant\n%s", c.text, err, c.want)
		}
	}
}
