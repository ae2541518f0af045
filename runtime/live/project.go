package live

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/spell"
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
	if project.Authoring.Pfx.Modules == nil {
		if stray := strayModules(doc, nil); stray != nil {
			return nil, fmt.Errorf("%s names a module, but is not read; did you mean `modules`, under `[authoring.pfx]`?",
				text.Quote(strings.Join(stray, ".")))
		}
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

// strayModules returns the keys that lead to a .wasm file where a slip would put it.
// Likeness alone is not enough: [authoring.sfx] may well be the game's.
func strayModules(doc *tomlfile.Document, table []string) []string {
	inOurs := strings.EqualFold(strings.Join(table, "."), "authoring.pfx")
	for _, key := range doc.Keys(table...) {
		at := append(slices.Clip(table), key)
		if len(table) < 2 && doc.IsTable(at...) && resembles(key, "authoring", "pfx", "authoring.pfx", "pfx-mod") {
			if stray := strayModules(doc, at); stray != nil {
				return stray
			}
		}
		names, _ := doc.Strings(at...)
		name, _ := doc.String(at...)
		if (inOurs || resembles(key, "modules")) && slices.ContainsFunc(append(names, name), isWasm) {
			return at
		}
	}
	return nil
}

func resembles(key string, names ...string) bool { return spell.Slip(key, names) != "" }

func isWasm(name string) bool { return strings.EqualFold(path.Ext(name), ".wasm") }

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
