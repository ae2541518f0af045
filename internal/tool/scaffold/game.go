package scaffold

import (
	"regexp"
	"strings"

	"golang.org/x/mod/module"

	"github.com/pfx-mod/pfx/gen"
	"github.com/pfx-mod/pfx/wit"
)

// Game writes a small game into dir, which builds against the given copy of pfx.
func Game(dir string, pfx Source) error {
	name, err := newFolder(dir)
	if err != nil {
		return err
	}
	data := struct{ Name, Module string }{Module: modulePath(name)}
	data.Name = data.Module[strings.LastIndexByte(data.Module, '/')+1:]

	files := tree{}
	if err := files.render("game", data); err != nil {
		return err
	}
	if files["go.mod"], files["go.sum"], err = pfx.moduleFiles(data.Module); err != nil {
		return err
	}
	// pfxgen has its own copy of pfx:mods, but other tools that read WIT need this one.
	if err := files.copyWIT(wit.Builtins(), builtinFolder); err != nil {
		return err
	}
	const api = "wit/play.wit"
	model, err := wit.Parse(api, string(files[api]), wit.Options{})
	if err != nil {
		return err
	}
	bindings, err := gen.Host(model.Root.Worlds[0], gen.Target{ImportPath: data.Module + "/play"})
	if err != nil {
		return err
	}
	files.add("play", bindings)
	return files.write(dir)
}

var unfitForPath = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// modulePath returns the path of a Go module in a folder of the given name. One
// without a domain could be that of a standard package.
func modulePath(name string) string {
	const domain = "example.com/"
	name = strings.Trim(unfitForPath.ReplaceAllString(name, "-"), "-")
	if module.CheckPath(domain+name) != nil || name == "vendor" || name == "internal" {
		name += "x"
	}
	return domain + name
}
