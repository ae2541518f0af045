package build

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pfx-mod/pfx/internal/filekind"
	"github.com/pfx-mod/pfx/internal/tool/rustgen"
)

var (
	// bareMacro matches bindings that are wit-bindgen's macro and nothing else.
	bareMacro = regexp.MustCompile(`\bmod\s+bindings\s*\{\s*wit_bindgen::generate!\(\s*\{\s*generate_all\s*(?:,\s*features:\s*\[[^\]]*\]\s*)?,?\s*\}\s*\);\s*\}`)

	exportedType   = regexp.MustCompile(`\bbindings::export!\(\s*(\w+)`)
	implementsRoot = regexp.MustCompile(`\bimpl\s+(?:(?:crate::)?bindings::)?Guest\s+for\b`)
	outsidePath    = regexp.MustCompile(`(\bpath\s*=\s*["'])\.\.`)
)

// compileBareRust builds a crate whose bindings are the bare macro. That requires every
// event and knows nothing of save, so if the crate does not compile as it is, a copy of
// it is built with pfx's bindings in their place. Its lines keep their numbers.
func (p *project) compileBareRust(ctx context.Context, root []byte, scratch string) (string, error) {
	var said bytes.Buffer
	module, err := buildCrate(ctx, p, p.dir, &said)
	if err == nil || !bytes.Contains(said.Bytes(), []byte("error[E")) {
		if said.Len() > 0 {
			p.notef("%s", bytes.TrimSpace(said.Bytes()))
		}
		return module, err
	}

	crate, err := realPath(scratch)
	if err != nil {
		return "", err
	}
	crate = filepath.Join(crate, "crate")
	if err := p.copyBareCrate(crate, root); err != nil {
		return "", err
	}
	module, err = buildCrate(ctx, p, crate, p.Output, "--target-dir", cmp.Or(os.Getenv("CARGO_TARGET_DIR"), filepath.Join(p.dir, "target")))
	if err == nil {
		p.notef("note: for cargo and editors to know of events too, replace `mod bindings { … }` in %s with `mod bindings;`", filepath.Join(p.Source, rustRoot))
	}
	return module, err
}

func (p *project) copyBareCrate(to string, root []byte) error {
	bindings, err := rustgen.Bindings(p.ownModel, p.own, p.Features)
	if err != nil {
		return err
	}
	root = bareMacro.ReplaceAllFunc(root, func(macro []byte) []byte {
		return []byte("mod bindings;" + strings.Repeat("\n", bytes.Count(macro, []byte("\n"))))
	})
	source, implemented := os.DirFS(p.dir), false
	err = fs.WalkDir(source, ".", func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case e.IsDir() && name != "." && (name == "target" || isLitter([]string{e.Name()})):
			return fs.SkipDir
		case e.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o777)
		case e.Type()&fs.ModeSymlink != 0:
			return os.Symlink(filepath.Join(p.dir, name), filepath.Join(to, name))
		case filekind.Of(source, name, e.Type()) != filekind.File:
			return nil
		}
		data, err := os.ReadFile(filepath.Join(p.dir, name))
		if name == "Cargo.toml" {
			data = outsidePath.ReplaceAll(data, []byte("${1}"+strings.ReplaceAll(filepath.ToSlash(p.dir), "$", "$$")+"/.."))
		}
		implemented = implemented || strings.HasSuffix(name, ".rs") && implementsRoot.Match(data)
		return errors.Join(err, os.WriteFile(filepath.Join(to, name), data, 0o666))
	})
	if err != nil {
		return err
	}
	// The macro has no trait for a world whose exports are all interfaces.
	if m := exportedType.FindSubmatch(root); m != nil && !implemented {
		root = append(root, "\nimpl bindings::Guest for "+string(m[1])+" {}\n"...)
	}
	copied, err := os.OpenRoot(to) // which follows no link back to the original
	if err != nil {
		return err
	}
	return errors.Join(copied.WriteFile(rustRoot, root, 0o666), copied.WriteFile(rustgen.BindingsFile, bindings, 0o666), copied.Close())
}
