package deps

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/modid"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tomlfile"
	"github.com/pfx-mod/pfx/runtime"
)

var (
	validName = regexp.MustCompile(`^` + modid.Pattern + `(\.` + modid.Pattern + `){0,7}$`)

	dependencyKeys = []string{"version", "optional", "features", "conflict"}
)

// Parse reads the three tables of m. Its error is a [*runtime.Refusal].
func Parse(m runtime.Manifest) (Needs, error) {
	p := parser{id: m.ID, needs: Needs{Features: map[string]Feature{Default: {}}}}
	if err := p.parse(m); err != nil {
		return Needs{}, &runtime.Refusal{Kind: runtime.RefusedManifest, ID: m.ID, Reason: text.Safe("has a bad mod.toml: " + err.Error())}
	}
	return p.needs, nil
}

type parser struct {
	id    string
	doc   *tomlfile.Document
	needs Needs
}

func (p *parser) parse(m runtime.Manifest) (err error) {
	if p.needs.Version, err = ParseVersion(m.Version); err != nil {
		return err
	}
	if p.doc, err = tomlfile.Parse(m.Bytes()); err != nil {
		return err
	}
	for _, table := range []struct {
		name string
		line func(key string) error
	}{{"dependencies", p.dependency}, {"features", p.feature}, {"provides", p.capability}} {
		for _, key := range p.doc.Keys(table.name) {
			if err := table.line(key); err != nil {
				return fmt.Errorf("in `[%s]`, at %s: %w", table.name, text.Quote(key), err)
			}
		}
	}
	return nil
}

func (p *parser) dependency(name string) (err error) {
	switch {
	case !validName.MatchString(name):
		return fmt.Errorf("a mod's id is made of %s, and a capability of such words with dots between", modid.Characters)
	case name == p.id:
		return errors.New("a mod cannot name itself")
	}
	d := Dependency{Name: name}
	if p.doc.IsTable("dependencies", name) {
		err = p.options(&d)
	} else {
		d.Range, err = p.versions("dependencies", name)
	}
	d.Range.asRelease = d.Kind == Conflict // a beta clashes as its release does
	p.needs.Dependencies = append(p.needs.Dependencies, d)
	return err
}

func (p *parser) versions(path ...string) (Range, error) {
	s, ok := p.doc.String(path...)
	if !ok {
		return Range{}, errors.New(`the range of versions must be in quotes, as in "^1.2.0"`)
	}
	return ParseRange(s)
}

// options reads a dependency that is written as a table.
func (p *parser) options(d *Dependency) (err error) {
	for _, key := range p.doc.Keys("dependencies", d.Name) {
		path := []string{"dependencies", d.Name, key}
		switch key {
		case "version":
			d.Range, err = p.versions(path...)
		case "features":
			d.Features, err = p.featureNames(path...)
		case "optional":
			err = p.kind(d, Optional, path)
		case "conflict":
			err = p.kind(d, Conflict, path)
		default:
			err = fmt.Errorf("%w (a capability's name goes in quotes, as in %q)", tomlfile.UnknownKey(key, dependencyKeys), d.Name+"."+key)
		}
		if err != nil {
			return err
		}
	}
	if len(d.Features) > 0 && (d.Kind == Conflict || IsCapability(d.Name)) {
		return errors.New("features can be asked only of a mod that is named by its id, and is no conflict")
	}
	return nil
}

// kind gives d the kind k, if the value at path is true.
func (p *parser) kind(d *Dependency, k Kind, path []string) error {
	switch on, ok := p.doc.Bool(path...); {
	case !ok:
		return fmt.Errorf("`%s` must be true or false, with no quotes", path[len(path)-1])
	case on && d.Kind != Required:
		return errors.New("it cannot be both optional and a conflict")
	case on:
		d.Kind = k
	}
	return nil
}

func (p *parser) featureNames(path ...string) ([]string, error) {
	names, ok := p.doc.Strings(path...)
	if !ok || slices.ContainsFunc(names, func(name string) bool { return !modid.Valid(name) }) {
		return nil, fmt.Errorf("`features` must be a list such as [\"icons\"], of names made of %s", modid.Characters)
	}
	return union(names, nil), nil
}

func (p *parser) feature(name string) error {
	items, ok := p.doc.Strings("features", name)
	switch {
	case !modid.Valid(name):
		return fmt.Errorf("a feature's name is made of %s", modid.Characters)
	case !ok:
		return errors.New(`a feature is a list of what it turns on, such as ["weather"] or []`)
	}
	var f Feature
	requires := map[string]Dependency{}
	for _, item := range items {
		// A feature often has the name of the dependency that it turns on.
		if p.doc.Has("features", item) && (item != name || p.needs.index(item) < 0) {
			f.Features = append(f.Features, item)
			continue
		}
		d, err := p.turnedOn(item)
		if err != nil {
			return err
		}
		d.Features = union(d.Features, requires[d.Name].Features)
		requires[d.Name] = d
	}
	for _, name := range slices.Sorted(maps.Keys(requires)) {
		f.Requires = append(f.Requires, requires[name])
	}
	p.needs.Features[name] = f
	return nil
}

// turnedOn reads an item of a feature: weather, dep:weather or weather/storms.
func (p *parser) turnedOn(item string) (Dependency, error) {
	name, feature, asks := strings.Cut(strings.TrimPrefix(item, "dep:"), "/")
	i := p.needs.index(name)
	if i < 0 {
		return Dependency{}, fmt.Errorf("%s is in neither `[features]` nor `[dependencies]`", text.Quote(name))
	}
	d := p.needs.Dependencies[i]
	switch {
	case d.Kind == Conflict:
		return d, fmt.Errorf("`%s` is a conflict, which no feature can turn on", name)
	case asks && (IsCapability(name) || !modid.Valid(feature)):
		return d, fmt.Errorf("%s must be a mod's id, a slash and one of that mod's features", text.Quote(item))
	case asks:
		d.Features = union(d.Features, []string{feature})
	}
	d.Kind = Required
	return d, nil
}

func (p *parser) capability(name string) error {
	version, ok := p.doc.String("provides", name)
	if !ok || !IsCapability(name) || !validName.MatchString(name) {
		return fmt.Errorf("a line is a capability and its version, both in quotes, as in `\"render.surface\" = \"1.0.0\"`; "+
			"the name is two or more words of %s, with dots between", modid.Characters)
	}
	if p.needs.Provides == nil {
		p.needs.Provides = map[string]Version{}
	}
	var err error
	p.needs.Provides[name], err = ParseVersion(version)
	return err
}
