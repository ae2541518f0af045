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
	"strconv"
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

// These match, in LLVM's text, the definition of a function, the name that an attribute exports
// one by, and the name within that of a C++ function that has no C linkage.
var (
	llvmFunction = regexp.MustCompile(`(?m)^define (internal )?[^@\n]*@(\w+)\(`)
	llvmExport   = regexp.MustCompile(`"wasm-export-name"="([^"]+)"`)
	mangledName  = regexp.MustCompile(`^_Z\w*?(\d+)(exports_\w+)`)
)

// cDefinitions are what a mod's own sources define.
type cDefinitions struct {
	functions []string // that other files can call
	exports   []string // those that go round the bindings, by the attribute export_name
}

// definitions reads the sources as the compiler sees them: after macros and conditions.
func (c *cBuild) definitions(ctx context.Context, sources []string) (d cDefinitions, err error) {
	for _, source := range sources {
		out, err := c.compile(ctx, source, "-w", "-O0", "-g0", "-S", "-emit-llvm", "-o", "-")
		if err != nil {
			return d, err
		}
		for _, m := range llvmFunction.FindAllSubmatch(out, -1) {
			if m[1] == nil {
				d.functions = append(d.functions, string(m[2]))
			}
		}
		for _, m := range llvmExport.FindAllSubmatch(out, -1) {
			d.exports = append(d.exports, string(m[1]))
		}
	}
	return d, nil
}

// checkLinkage refuses a C++ function that has the name of an export, and is not that
// export. To C++ it is only an overload.
func (d cDefinitions) checkLinkage(header string) error {
	for _, symbol := range d.functions {
		m := mangledName.FindStringSubmatch(symbol)
		if m == nil {
			continue
		}
		length, _ := strconv.Atoi(m[1]) // they are digits
		name := m[2][:min(length, len(m[2]))]
		if prototype := regexp.MustCompile(`(?m)^.* ` + name + `\(.*\)`).FindString(header); prototype != "" && !slices.Contains(d.functions, name) {
			return fmt.Errorf("the game would never call `%s`: include the bindings' header, and define it outside any namespace as\n\t%s", name, prototype)
		}
	}
	return nil
}

// cPostReturn is like [cExport], for the function that frees an export's result.
var cPostReturn = regexp.MustCompile(`(__attribute__\(\(__weak__, __export_name__\("cabi_post_([^"]+)"\)\)\))`)

// keepCHandlers has the bindings export only the handlers that are defined, so that the
// linker drops the others, and returns those. Nor do they export what the mod itself does.
func (p *project) keepCHandlers(ctx context.Context, bindings string, symbols map[*handler.Handler]string, defined cDefinitions) (omitted []string, err error) {
	header, err := os.ReadFile(generatedFile(bindings, ".h"))
	if err != nil {
		return nil, err
	}
	if err := defined.checkLinkage(string(header)); err != nil {
		return nil, err
	}
	p.warnOfCSlips(string(header), symbols, defined.functions)
	implies := false
	for _, h := range p.handlers.All {
		if slices.Contains(defined.functions, symbols[h]) || slices.Contains(defined.exports, h.Export) {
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
	for _, m := range cExport.FindAllSubmatch(code, -1) {
		if slices.Contains(defined.exports, string(m[2])) && slices.Contains(defined.functions, string(m[3])) {
			return nil, fmt.Errorf("`%s` is defined twice: as `%s`, and with export_name", m[2], m[3])
		}
	}
	code = unexport(code, cExport, slices.Concat(omitted, defined.exports))
	return omitted, os.WriteFile(path, unexport(code, cPostReturn, defined.exports), 0o666)
}

// unexport removes the attribute that exports each of names. The pattern's first groups are an
// attribute and the name in it.
func unexport(code []byte, pattern *regexp.Regexp, names []string) []byte {
	return pattern.ReplaceAllFunc(code, func(head []byte) []byte {
		if m := pattern.FindSubmatch(head); slices.Contains(names, string(m[2])) {
			return bytes.TrimPrefix(head, m[1])
		}
		return head
	})
}

// warnOfCSlips warns of each function that looks meant for the game, which will not call it.
func (p *project) warnOfCSlips(header string, symbols map[*handler.Handler]string, defined []string) {
	meantBy := map[string]string{}
	for _, h := range p.handlers.All {
		symbol := symbols[h]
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
