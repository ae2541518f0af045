package manager

import (
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/builtin"
	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tomlfile"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
	"github.com/pfx-mod/pfx/runtime/files"
	"github.com/pfx-mod/pfx/runtime/internal/events"
	"github.com/pfx-mod/pfx/runtime/internal/settings"
	"github.com/pfx-mod/pfx/runtime/layers"
	filesapi "github.com/pfx-mod/pfx/runtime/mods/files"
	settingsapi "github.com/pfx-mod/pfx/runtime/mods/settings"
	timersapi "github.com/pfx-mod/pfx/runtime/mods/timers"
	"github.com/pfx-mod/pfx/runtime/sandbox"
)

// extensionsBeside returns what the world needs and the host's own extensions lack.
func (c *core) extensionsBeside(hosts []runtime.Extension) (more []runtime.Extension) {
	hasLayers, hasFiles := false, false
	for _, e := range hosts {
		switch e := e.(type) {
		case *sandbox.Policy:
			c.policy = e
		case layers.Extension, *layers.Extension:
			hasLayers = true
		case *files.Extension:
			hasFiles = true
		}
	}
	if c.policy == nil {
		c.policy = sandbox.New(sandbox.Config{})
		more = append(more, c.policy)
	}
	if !hasLayers {
		more = append(more, layers.Extension{})
	}
	if !hasFiles && c.imports(filesapi.Interface) {
		more = append(more, files.New(files.Config{}))
	}
	return append(more, extension{c})
}

func (c *core) imports(i *schema.Interface) bool {
	return schema.FindInterface(c.api.Imports, i.Name) != nil
}

// An extension is the manager's own part in loading a mod.
type extension struct{ *core }

func (extension) Tables() []string { return []string{settings.Table, events.Table} }

func (e extension) Provides() []*schema.Interface {
	return slices.DeleteFunc([]*schema.Interface{timersapi.Interface, settingsapi.Interface}, func(i *schema.Interface) bool { return !e.imports(i) })
}

func (e extension) Admit(c *runtime.Candidate) error {
	doc, err := tomlfile.Parse(c.Manifest().Bytes())
	if err != nil {
		return err
	}
	declared, err := settings.Declared(doc)
	if err != nil {
		return runtime.RefusedManifest.Because("has a bad mod.toml: in `[%s]`, %v", settings.Table, err)
	}
	if err := events.Admit(c, doc); err != nil {
		return runtime.RefusedManifest.Because("has a bad mod.toml: in `[%s]`, %v", events.Table, err)
	}
	if inner.Of(c).KnowsLocal = true; c.Manifest().Local {
		if err := checkLocal(c); err != nil {
			return err
		}
	}

	id := c.Manifest().ID
	if len(declared) > 0 {
		inner.Of(c).SyncNow = append(inner.Of(c).SyncNow, func() []byte { return e.members[id].settings.Append(nil) })
	}
	timersapi.AddToLinker(c.Linker, func(*runtime.Mod) timersapi.Host { return (*timersHost)(e.members[id]) })
	settingsapi.AddToLinker(c.Linker, func(*runtime.Mod) settingsapi.Host { return (*settingsHost)(e.members[id]) })
	askFor(c, builtin.OnTimer)
	askFor(c, builtin.OnSetting)
	return nil
}

// askFor makes an export callable if the mod has one of that name. One of another type is then refused.
func askFor(c *runtime.Candidate, f *schema.Func) {
	has := func(exports []*schema.Interface) bool {
		own := schema.FindInterface(exports, "")
		return own != nil && own.Func(f.Name) != nil
	}
	if has(c.World.Exports) && !has(c.API.Exports) {
		c.API.Exports = append(c.API.Exports, &schema.Interface{Funcs: []*schema.Func{f}})
	}
}

// checkLocal refuses a local mod that could change what peers share.
func checkLocal(c *runtime.Candidate) error {
	for _, wanted := range c.World.Imports {
		offered := schema.FindInterface(c.API.Imports, wanted.Name)
		if offered == nil || strings.HasPrefix(wanted.Name, "pfx:mods/") {
			continue // linking has the say
		}
		for _, f := range wanted.Funcs {
			if own := offered.Func(f.Name); own != nil && !annotation.Has(offered.Meta, "local") && !annotation.Has(own.Meta, "local") {
				return runtime.RefusedImport.Because("is local, so it cannot import %s, which the game has not marked `@local`", text.Quote(wanted.Qualify(f.Name)))
			}
		}
	}
	for _, asked := range c.API.Exports {
		own := schema.FindInterface(c.World.Exports, asked.Name)
		for _, f := range asked.Funcs {
			if own != nil && own.Func(f.Name) != nil && events.Is(f) && f.Result != nil {
				return runtime.RefusedExport.Because("is local, so it cannot filter `%s`", f.Name)
			}
		}
	}
	if l, _ := layers.Read(c.Source); l != nil && l.Band() != layers.PersonalOverride { // package layers refuses a bad one
		return runtime.RefusedManifest.Because("is local, so its layer must have the band `%s`", layers.PersonalOverride)
	}
	return nil
}
