package build

import (
	"io/fs"
	"path"

	"github.com/pfx-mod/pfx/internal/filename"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/script"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

// CheckNames refuses a mod that some player could not unpack into a folder. Loading is
// more lenient, since packages with such names exist. dir is for the message.
func CheckNames(mod *runtime.Source, dir string) error {
	var scripts []string
	for _, f := range inner.Of(mod).Scripts {
		scripts = append(scripts, path.Join(script.Folder, f.Name))
	}
	return inFolder(checkNames(mod.Assets(), append(scripts, mod.Manifest().Entry)...), dir)
}

// checkNames checks the paths of the assets, and of other files.
func checkNames(assets fs.FS, files ...string) error {
	err := fs.WalkDir(assets, ".", func(name string, _ fs.DirEntry, err error) error {
		files = append(files, path.Join(assetsName, name))
		return err
	})
	if err != nil {
		return err
	}
	seen := map[string]string{}
	for _, file := range files {
		for name := path.Clean(file); name != "."; name = path.Dir(name) {
			fold := filename.Fold(name)
			if other, ok := seen[fold]; other == name {
				break
			} else if ok {
				return runtime.RefusedLayout.Because("has %+q and %+q, which are one name on some systems; rename one", other, name)
			}
			seen[fold] = name
			if err := filename.Check(path.Base(name)); err != nil {
				return runtime.RefusedLayout.Because("has %s, whose name would not work on every system, since %v; rename it", text.Quote(name), err)
			}
		}
	}
	return nil
}
