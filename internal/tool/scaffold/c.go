package scaffold

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/handler"
	"github.com/pfx-mod/pfx/internal/tool/build"
	"github.com/pfx-mod/pfx/wit"
)

// addC adds wit-bindgen's C for a world, and returns a stub for each export but the handlers.
func (t tree) addC(ctx context.Context, witPath string, world *wit.World, features wit.Options) (stubs string, err error) {
	out := filepath.Join(witPath, "..", build.BindingsFolder)
	handlers, err := handler.Of(world)
	if err != nil {
		return "", err
	}
	symbols, err := build.CBindings(ctx, witPath, handlers, features, out)
	if err != nil {
		return "", err
	}
	for _, name := range []string{"mod.c", "mod.h"} {
		if t[build.BindingsFolder+"/"+name], err = os.ReadFile(filepath.Join(out, name)); err != nil {
			return "", err
		}
	}
	header := cHeader(t[build.BindingsFolder+"/mod.h"])
	return header.stubs(symbols) + header.examples(handlers, symbols), nil
}

var (
	cZero   = regexp.MustCompile(`\((\w+)\)\{0\}`)
	cCalloc = regexp.MustCompile(`calloc\(1, sizeof\((\w+)\)\)`)
)

// asCPP returns stubs as C++ would have them.
func asCPP(stubs string) string {
	stubs = cCalloc.ReplaceAllString(cZero.ReplaceAllString(stubs, "${1}{}"), "new ${1}{}")
	return strings.ReplaceAll(stubs, "  free(rep);", "  delete rep;")
}

// A cHeader is the text that wit-bindgen writes. The stubs take their names and
// signatures from it, so they are right for whichever version is installed.
type cHeader string

var (
	cExports    = regexp.MustCompile(`(?m)^// Exported Functions from .*\n((?:.+\n)*)`)
	cPrototype  = regexp.MustCompile(`(?m)^(\w+) +(\w+)\((.*)\);$`)
	cDestructor = regexp.MustCompile(`(?m)^void \w+_destructor\((\w+) \*rep\);$`)
	cParam      = regexp.MustCompile(`(\w+) +(\*?)(\w+)`)
)

// examples returns a comment on how to listen.
func (h cHeader) examples(handlers *handler.Set, symbols map[*handler.Handler]string) (text string) {
	for _, shown := range handlers.Examples() {
		text += "//   " + h.find(`^(\w+ +`+symbols[shown]+`\(.*\));$`) + "\n"
	}
	if text == "" {
		return ""
	}
	return "\n// To hear an event or keep its state, define any other export in bindings/mod.h:\n" + text
}

func (h cHeader) stubs(handlers map[*handler.Handler]string) string {
	skipped := slices.Collect(maps.Values(handlers))
	var s strings.Builder
	for _, m := range cDestructor.FindAllStringSubmatch(string(h), -1) {
		fmt.Fprintf(&s, "\nstruct %s {\n  int state;\n};\n", m[1])
		fmt.Fprintf(&s, "\n%s {\n  free(rep);\n}\n", strings.TrimSuffix(m[0], ";"))
	}
	for _, section := range cExports.FindAllStringSubmatch(string(h), -1) {
		for _, m := range cPrototype.FindAllStringSubmatch(section[1], -1) {
			if slices.Contains(skipped, m[2]) {
				continue
			}
			fmt.Fprintf(&s, "\n%s {\n", strings.TrimSuffix(m[0], ";"))
			for _, statement := range h.body(m[1], m[3]) {
				fmt.Fprintf(&s, "  %s;\n", statement)
			}
			s.WriteString("}\n")
		}
	}
	return s.String()
}

// body returns statements that release a function's arguments and return zero.
func (h cHeader) body(result, params string) (statements []string) {
	succeeds := false
	for _, m := range cParam.FindAllStringSubmatch(params, -1) {
		typ, pointer, name := m[1], m[2] != "", m[3]
		switch release := h.releaser(typ, pointer); {
		case pointer && name == "err":
			succeeds = true
		case pointer && name == "ret":
			statements = append(statements, "*ret = "+h.zero(typ))
		case release != "" && strings.HasPrefix(name, "maybe_"):
			statements = append(statements, fmt.Sprintf("if (%s) %s(%[1]s)", name, release))
		case release != "":
			statements = append(statements, fmt.Sprintf("%s(%s)", release, name))
		}
	}
	switch {
	case succeeds:
		return append(statements, "return true")
	case result != "void":
		return append(statements, "return "+h.zero(result))
	}
	return statements
}

// releaser returns the function that frees or drops an argument, or "".
func (h cHeader) releaser(typ string, pointer bool) string {
	if pointer {
		return h.find(`^void (\w+_free)\(` + typ + ` \*\w+\);`)
	}
	for typ != "" {
		if drop := h.find(`^extern void (\w+_drop_\w+)\(` + typ + ` handle\);`); drop != "" {
			return drop
		}
		typ = h.aliased(typ)
	}
	return ""
}

var cScalar = regexp.MustCompile(`^(u?int\d+_t|float|double)$`)

func (h cHeader) zero(typ string) string {
	for t := typ; t != ""; t = h.aliased(t) {
		if create := h.find(`^extern ` + t + ` (\w+)_new\(\w+ \*rep\);`); create != "" {
			return fmt.Sprintf("%s_new(calloc(1, sizeof(%[1]s_t)))", create)
		}
		switch {
		case t == "bool":
			return "false"
		case cScalar.MatchString(t):
			return "0"
		}
	}
	return "(" + typ + "){0}"
}

// aliased returns the type that typ is another name for, or "".
func (h cHeader) aliased(typ string) string { return h.find(`^typedef (\w+) ` + typ + `;`) }

// find returns what the group of a pattern matches in the first line that does.
func (h cHeader) find(pattern string) string {
	if m := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(string(h)); m != nil {
		return m[1]
	}
	return ""
}
