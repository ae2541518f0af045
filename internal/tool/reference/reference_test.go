package reference

import (
	"bytes"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/testing/must"
)

func TestMarkdown(t *testing.T) {
	const golden = "testdata/town.txt"
	got := must.Get(pageOf(gamesAt(t, "testdata/town.wit")[0]).Markdown())
	if os.Getenv("PFX_MOD_BLESS") != "" {
		must.Do(os.WriteFile(golden, got, 0o666))
	}
	if diff := cmp.Diff(string(unixLines(must.Get(os.ReadFile(golden)))), string(got)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestEveryLinkLeadsToOnePlace(t *testing.T) {
	for _, path := range samples {
		page := string(must.Get(pageOf(gamesAt(t, path)[0]).HTML()))
		for _, m := range regexp.MustCompile(`href="#([^"]*)"`).FindAllStringSubmatch(page, -1) {
			if n := strings.Count(page, ` id="`+m[1]+`"`); n != 1 && m[1] != "top" {
				t.Errorf("in %s, %q leads to %d places", path, m[1], n)
			}
		}
	}
}

// commentedWith returns the page of an API in which everything has the same doc comment.
func commentedWith(t *testing.T, comment string) *Page {
	path := filepath.Join(t.TempDir(), "api.wit")
	text := "#package a:b;\n#interface i {\n#record r {\n#x: u8 }\n#f: func(\n#r: r); }\n#world w {\n#import i; }"
	must.Do(os.WriteFile(path, []byte(strings.ReplaceAll(text, "#", "/// "+strings.ReplaceAll(comment, "\n", "\n/// ")+"\n")), 0o666))
	return pageOf(gamesAt(t, path)[0])
}

func TestACommentStaysText(t *testing.T) {
	tags := func(page []byte) [][]byte {
		return regexp.MustCompile(`<[^>]*>`).FindAll(page[:len(page)-len(sign(nil))], -1)
	}
	harmless := tags(must.Get(commentedWith(t, "words").HTML()))
	for comment, markdown := range map[string]string{
		`</p><script>alert("x")</script> &amp;`: `\</p\>\<script\>alert("x")\</script\> \&amp;`,
		`<!-- {{.Title}}`:                       `\<!-- \{\{.Title\}\}`,
		`![a](https://b.example) www.c.example`: `!\[a\](https\://b.example) www\.c.example`,
		`# *a* _b_ ~c~ | $d$ \`:                 `\# \*a\* \_b\_ \~c\~ \| \$d\$ \\`,
		`1. a`:                                  `1\. a`,
		`---`:                                   `\---`,
		"a ` b":                                 "a \\` b",
	} {
		p := commentedWith(t, comment)
		page := must.Get(p.HTML())
		if !slices.EqualFunc(tags(page), harmless, bytes.Equal) || strings.Count(html.UnescapeString(string(page)), "<p>"+comment+"</p>") != 8 {
			t.Errorf("%q is not text, 8 times, in:\n%s", comment, page)
		}
		if got := string(must.Get(p.Markdown())); strings.Count(got, "\n"+markdown+"\n") != 8 {
			t.Errorf("want %q, 8 times, in:\n%s", markdown, got)
		}
	}
}

func TestCodeInACommentCannotEndItsBlock(t *testing.T) {
	for comment, want := range map[string]string{
		"a\n\n    x ```\n    <b>": "\n````text\nx ```\n<b>\n````\n",
		"```\n<b> unclosed":       "\n```text\n<b> unclosed\n```\n",
		"``a`<b>``":               "\n`` a`<b> ``\n",
	} {
		if got := string(must.Get(commentedWith(t, comment).Markdown())); !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestAnEditIsNoticed(t *testing.T) {
	page := must.Get(commentedWith(t, "words").Markdown())
	if !Unedited(page) || Unedited(bytes.Replace(page, []byte("words"), []byte("ours"), 1)) || Unedited(append(page, "ours\n"...)) {
		t.Error("Unedited does not tell the file from an edited copy")
	}
}
