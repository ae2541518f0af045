package gen

import (
	"embed"
	"io/fs"
	"path"
	"strings"
)

// supportFolder is where a mod's bindings keep their copy of package guestabi.
const supportFolder = "abi"

//go:embed internal/guestabi/*.go
var supportSource embed.FS

// genericSource gives mods the game's own Option, Result and tuples. It is a copy,
// since importing package abi would link the engine into the generator.
//
//go:generate cp ../runtime/abi/generic.go generic.gen.txt
//go:embed generic.gen.txt
var genericSource string

// addSupport adds the support package to a mod's bindings.
func addSupport(files Files) error {
	add := func(base, text string) {
		name := path.Join(supportFolder, strings.TrimSuffix(base, ".go")+generatedSuffix)
		// A checkout on Windows may have embedded other line endings.
		text = strings.NewReplacer("guestabi", supportFolder, "\r\n", "\n").Replace(text)
		files[name] = []byte(header(name) + "\n\n" + text)
	}
	add("generic.go", genericSource)
	return fs.WalkDir(supportSource, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := supportSource.ReadFile(name)
		add(entry.Name(), string(text))
		return err
	})
}
