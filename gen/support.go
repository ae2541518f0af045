package gen

import (
	"embed"
	"io/fs"
	"path"
	"strings"

	"github.com/pfx-mod/pfx/runtime/abi"
)

// supportFolder is where a mod's bindings keep their copy of package guestabi.
const supportFolder = "abi"

//go:embed guestabi/*.go
var supportSource embed.FS

// addSupport adds the support package to a mod's bindings.
func addSupport(files Files) error {
	add := func(base, text string) {
		name := path.Join(supportFolder, strings.TrimSuffix(base, ".go")+generatedSuffix)
		// A checkout on Windows may have embedded other line endings.
		text = strings.NewReplacer("guestabi", supportFolder, "\r\n", "\n").Replace(text)
		files[name] = []byte(header(name) + "\n\n" + text)
	}
	add("generic.go", abi.GenericSource)
	return fs.WalkDir(supportSource, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := supportSource.ReadFile(name)
		add(entry.Name(), string(text))
		return err
	})
}
