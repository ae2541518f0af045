package live

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tomlfile"
)

const projectName = "project.toml"

// A File is where a gameplay module is built.
type File struct{ ID, Path string }

// ReadProject returns the modules that the project.toml in dir names, in order:
//
//	[authoring.pfx]
//	modules = ["target/wasm32-unknown-unknown/release/brain.wasm"]
//
// Each path is from dir, and a module's id is its file's name without the
// extension. The rest of the file is the game's business.
func ReadProject(dir string) ([]File, error) {
	name := filepath.Join(dir, projectName)
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	files, err := parseProject(dir, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return files, nil
}

func parseProject(dir string, data []byte) ([]File, error) {
	doc, err := tomlfile.Parse(data)
	if err != nil {
		return nil, err
	}
	for _, key := range doc.Keys("authoring", "pfx") {
		if key != "modules" && strings.HasPrefix(strings.ToLower(key), "module") {
			return nil, fmt.Errorf("in `[authoring.pfx]`, %w", tomlfile.UnknownKey(key, []string{"modules"}))
		}
	}
	var project struct {
		Authoring struct {
			Pfx struct {
				Modules []string `toml:"modules"`
			} `toml:"pfx"`
		} `toml:"authoring"`
	}
	if err := doc.Decode(&project); err != nil {
		return nil, err
	}
	var files []File
	for _, name := range project.Authoring.Pfx.Modules {
		// A project that was written on Windows works elsewhere too.
		name = strings.ReplaceAll(name, `\`, "/")
		if name == "" || strings.HasSuffix(name, "/") {
			return nil, fmt.Errorf("the module %s must be the path of a file", text.Quote(name))
		}
		f := File{strings.TrimSuffix(path.Base(name), path.Ext(name)), filepath.FromSlash(name)}
		if !filepath.IsAbs(f.Path) {
			f.Path = filepath.Join(dir, f.Path)
		}
		files = append(files, f)
	}
	return files, checkUnique(files)
}

func checkUnique(files []File) error {
	paths := map[string]string{}
	for _, f := range files {
		if other, taken := paths[f.ID]; taken {
			return fmt.Errorf("the modules %s and %s have the same id, %s", text.Quote(other), text.Quote(f.Path), text.Quote(f.ID))
		}
		paths[f.ID] = f.Path
	}
	return nil
}
