package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/annotation"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tomlfile"
	"github.com/pfx-mod/pfx/runtime"
)

const (
	table = "sandbox"
	// maxPermissions keeps a mod's list to what a player might read.
	maxPermissions = 64
	maxName        = 300
)

// A Declaration is the [sandbox] table of a manifest.
type Declaration struct {
	Tier Tier
	// Required are the permissions that the mod cannot load without, and Optional
	// the rest. Both are sorted.
	Required, Optional []string
	Limits             Limits
}

// Declared returns what a manifest asks for. Its error is a [*runtime.Refusal].
func Declared(m runtime.Manifest) (Declaration, error) {
	d, err := parseDeclaration(m)
	if err != nil {
		r := runtime.RefusedManifest.Because("has a bad mod.toml: in `[%s]`, %v", table, err)
		r.ID = m.ID
		return Declaration{}, r
	}
	return d, nil
}

func parseDeclaration(m runtime.Manifest) (d Declaration, err error) {
	var file struct {
		Sandbox struct {
			Tier     string      `toml:"tier"`
			Required []string    `toml:"permissions"`
			Optional []string    `toml:"optional-permissions"`
			Limits   limitsTable `toml:"limits"`
		} `toml:"sandbox"`
	}
	doc, err := tomlfile.Parse(m.Bytes())
	if err == nil {
		doc, err = doc.SpeltFor(&file)
	}
	if err != nil {
		return d, err
	}
	if err := checkKeys(doc); err != nil {
		return d, err
	}
	if err := doc.Decode(&file); err != nil {
		return d, err
	}
	s := file.Sandbox
	d = Declaration{Tier: Scripted, Required: sortedSet(s.Required), Optional: sortedSet(s.Optional)}
	if doc.Has(table, "tier") {
		if d.Tier, err = ParseTier(s.Tier); err != nil {
			return d, err
		}
	} else if m.Entry == "" {
		d.Tier = DataOnly
	}
	if d.Tier == DataOnly && m.Entry != "" {
		return d, errors.New("the tier `data-only` is for a mod with no code, but this one has an `entry`")
	}
	if err := s.Limits.finish(doc, table, "limits"); err != nil {
		return d, err
	}
	d.Limits = s.Limits.Limits
	return d, d.checkPermissions()
}

func checkKeys(doc *tomlfile.Document) error {
	keys := []string{"tier", "permissions", "optional-permissions", "limits"}
	for _, key := range doc.Keys(table) {
		switch {
		case slices.Contains(limitKeys(), spell.AsAmong(key, limitKeys())):
			return fmt.Errorf("`%s` belongs beneath a line `[%s.limits]`", key, table)
		case !slices.Contains(keys, key):
			return tomlfile.UnknownKey(key, keys)
		}
	}
	return nil
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func (d Declaration) checkPermissions() error {
	all := slices.Concat(d.Required, d.Optional)
	if len(all) > maxPermissions {
		return fmt.Errorf("there are %d permissions, but the limit is %d", len(all), maxPermissions)
	}
	for _, name := range all {
		if err := cmp.Or(checkName(name), checkHost(name)); err != nil {
			return err
		}
		if slices.Contains(d.Required, name) && slices.Contains(d.Optional, name) {
			return fmt.Errorf("`%s` is in both `permissions` and `optional-permissions`", name)
		}
	}
	return nil
}

// validName allows only ASCII, so that no name looks like another to a player.
var validName = regexp.MustCompile(`^` + annotation.CapabilityName + `(?::(?:\*|[a-z0-9._:\[\]-]+))?$`)

func checkName(name string) error {
	if len(name) > maxName {
		return fmt.Errorf("the permission %s is longer than %d bytes", text.Quote(name), maxName)
	}
	if validName.MatchString(name) {
		return nil
	}
	if mended := strings.ToLower(strings.Join(strings.Fields(name), "")); validName.MatchString(mended) {
		return fmt.Errorf("%s is not a permission; did you mean `%s`?", text.Quote(name), mended)
	}
	return fmt.Errorf("%s is not a permission, which looks like `files`, `net.http:example.com` or `net.http:*`", text.Quote(name))
}
