package tree_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/pfx-mod/pfx/internal/filekind"
	"github.com/pfx-mod/pfx/internal/testing/must"
)

func TestEveryLinkResolves(t *testing.T) {
	for _, link := range brokenLinks(os.DirFS(root)) {
		t.Error(link, "leads nowhere")
	}
}

func TestBrokenLinksAreNoticed(t *testing.T) {
	const docs = "docs" // apart, so that this file names no page
	got := brokenLinks(fstest.MapFS{
		docs + "/a.md": {Data: []byte("# The `mod.toml` file\n```sh\n# comment\nf[0](x)\n```\n" +
			"[ok](#the-modtoml-file) [ok](../b.go) [ok](https://example.com/c.md) `g[0](y)`\n" +
			"[no](#comment) [no](A.md) ![no](c.png)\n")},
		"b.go": {Data: []byte("// " + docs + "/a.md#the-modtoml-file, " + docs + "/a.md#c and " + docs + "/c.md.\n")},
	})
	want := []string{
		"b.go: " + docs + "/a.md#c", "b.go: " + docs + "/c.md",
		docs + "/a.md: #comment", docs + "/a.md: A.md", docs + "/a.md: c.png",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

var (
	fence      = regexp.MustCompile("(?ms)^```.*?^```")
	codeSpan   = regexp.MustCompile("`[^`\n]*`")
	relative   = regexp.MustCompile(`\]\(([^\s:{)]+)\)`) // neither a URL nor a template's action
	manualPage = regexp.MustCompile(`\bdocs/[\w/-]+\.md(#[\w-]+)?`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)`)
	unanchored = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// brokenLinks checks the relative links of each Markdown file, and the pages of the manual
// that any other text names.
func brokenLinks(repo fs.FS) (broken []string) {
	// Paths come from listings, so that letter case counts on every system.
	var names []string
	exists := map[string]bool{}
	must.Do(fs.WalkDir(repo, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if d.IsDir() && slices.Contains([]string{".git", "dist", "node_modules", "target"}, d.Name()) {
			return fs.SkipDir
		}
		if exists[name] = true; filekind.Of(repo, name, d.Type()) == filekind.File {
			names = append(names, name)
		}
		return nil
	}))
	check := func(from, dir, link string) {
		file, anchor, _ := strings.Cut(link, "#")
		to := path.Join(dir, file)
		if file == "" {
			to = from
		}
		if !exists[to] || anchor != "" && !slices.Contains(anchors(repo, to), anchor) {
			broken = append(broken, fmt.Sprintf("%s: %s", from, link))
		}
	}
	for _, name := range names {
		switch data := must.Get(fs.ReadFile(repo, name)); {
		case path.Ext(name) == ".md":
			prose := codeSpan.ReplaceAll(fence.ReplaceAll(data, nil), nil)
			for _, link := range relative.FindAllSubmatch(prose, -1) {
				check(name, path.Dir(name), string(link[1]))
			}
		case bytes.Contains(data, []byte("docs/")) && !bytes.Contains(data, []byte{0}):
			for _, link := range manualPage.FindAll(data, -1) {
				check(name, ".", string(link))
			}
		}
	}
	return broken
}

// anchors returns those of a page's headings, as GitHub spells them.
func anchors(repo fs.FS, page string) (list []string) {
	data, _ := fs.ReadFile(repo, page) // a folder has none
	for _, h := range heading.FindAllSubmatch(fence.ReplaceAll(data, nil), -1) {
		title := unanchored.ReplaceAllString(strings.ToLower(string(h[1])), "")
		list = append(list, strings.ReplaceAll(title, " ", "-"))
	}
	return list
}
