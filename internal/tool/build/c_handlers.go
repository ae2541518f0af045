package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/handler"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/wit"
)

// cExport matches the head of a core function in wit-bindgen's C: the attribute that
// exports it, the export's name, and the function of the mod's that it calls.
var cExport = regexp.MustCompile(`(__attribute__\(\(__export_name__\("([^"]+)"\)\)\))\s[^(]*\b__wasm_export_(\w+)\(`)

// CBindings writes into out the C for a world of the WIT at path, with its implied
// handlers, and returns the function that a mod defines for each handler.
func CBindings(ctx context.Context, path string, handlers *handler.Set, features wit.Options, out string) (map[*handler.Handler]string, error) {
	text, world := handlers.Text()
	extra := filepath.Join(out, "handlers.wit")
	if err := errors.Join(os.MkdirAll(out, 0o777), os.WriteFile(extra, []byte(text), 0o666)); err != nil {
		return nil, err
	}
	if err := runBindgen(ctx, world, features, out, path, extra); err != nil {
		return nil, err
	}
	code, err := os.ReadFile(generatedFile(out, ".c"))
	byExport, symbols := map[string]string{}, map[*handler.Handler]string{}
	for _, m := range cExport.FindAllStringSubmatch(string(code), -1) {
		byExport[m[2]] = m[3]
	}
	for _, h := range handlers.All {
		if symbols[h] = byExport[h.Export]; symbols[h] == "" && err == nil {
			err = fmt.Errorf("wit-bindgen wrote no function for `%s` that pfxgen knows. To install a version that does:\n\t%s", h.Export, witBindgen.howToInstall())
		}
	}
	return symbols, err
}

// generatedFile returns the path of the one file in dir with that extension.
func generatedFile(dir, extension string) string {
	names, _ := fs.Glob(os.DirFS(dir), "*"+extension) // the pattern is well formed
	return filepath.Join(dir, strings.Join(names, ""))
}

// llvmFunction matches the definition of a function that other files can call.
var llvmFunction = regexp.MustCompile(`(?m)^define (internal )?[^@\n]*@(\w+)\(`)

// cFunctions returns the external functions that the sources define, as the compiler
// sees them: after macros and conditions.
func cFunctions(ctx context.Context, clang tool, in invocation, flags, sources []string) (names []string, err error) {
	for _, source := range sources {
		out, err := clang.run(ctx, in, slices.Concat(flags, []string{"-w", "-O0", "-g0", "-S", "-emit-llvm", source, "-o", "-"})...)
		if err != nil {
			return nil, err
		}
		for _, m := range llvmFunction.FindAllSubmatch(out, -1) {
			if m[1] == nil {
				names = append(names, string(m[2]))
			}
		}
	}
	return names, nil
}

// keepCHandlers has the bindings export only the handlers that are defined, so that the
// linker drops the others, and returns those.
func (p *project) keepCHandlers(ctx context.Context, bindings string, symbols map[*handler.Handler]string, defined []string) (omitted []string, err error) {
	header, err := os.ReadFile(generatedFile(bindings, ".h"))
	if err != nil {
		return nil, err
	}
	p.warnOfCSlips(string(header), symbols, defined)
	implies := false
	for _, h := range p.handlers.All {
		if slices.Contains(defined, symbols[h]) {
			implies = implies || h.Implied
		} else {
			omitted = append(omitted, h.Export)
		}
	}
	// The module carries its world, which should not grow with pfx's list of handlers.
	if !implies {
		if err := runBindgen(ctx, handler.WorldPath(p.own), p.Features, bindings, p.ownPath); err != nil {
			return nil, err
		}
	}
	path := generatedFile(bindings, ".c")
	code, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	code = cExport.ReplaceAllFunc(code, func(head []byte) []byte {
		if m := cExport.FindSubmatch(head); slices.Contains(omitted, string(m[2])) {
			return bytes.TrimPrefix(head, m[1])
		}
		return head
	})
	return omitted, os.WriteFile(path, code, 0o666)
}

// warnOfCSlips warns of each function that looks meant for the game, which will not call it.
func (p *project) warnOfCSlips(header string, symbols map[*handler.Handler]string, defined []string) {
	meantBy := map[string]string{}
	for h, symbol := range symbols {
		if slices.Contains(defined, symbol) {
			continue
		}
		// A helper may well be called save, but hardly on_killed.
		if meantBy[symbol] = symbol; strings.Contains(h.Method, "-") {
			meantBy[strings.ReplaceAll(h.Method, "-", "_")] = symbol
		}
	}
	names := slices.Sorted(maps.Keys(meantBy))
	for _, name := range defined {
		switch meant := meantBy[spell.Slip(name, names)]; {
		case strings.Contains(header, " "+name+"("):
		case meant != "":
			p.notef("warning: the game will never call `%s`; did you mean `%s`?", name, meant)
		case strings.HasPrefix(name, "exports_"):
			p.notef("warning: the game will never call `%s`, which is not among the exports in the bindings' header", name)
		}
	}
}
