package runtime

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/modfolder"
	"github.com/pfx-mod/pfx/internal/modid"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tomlfile"
	"github.com/pfx-mod/pfx/runtime/abi/schema"
)

const manifestName = "mod.toml"

// A Manifest is a mod's mod.toml.
type Manifest struct {
	// ID is 1 to 64 of a-z, 0-9, - and _, starting with a letter or a digit.
	ID string `toml:"id"`
	// Version is the mod's own, and API the one of the game's API that it was
	// made for. Both are semantic versions.
	Version string `toml:"version"`
	API     string `toml:"api"`
	// Entry is the name of the file that holds its code, beside mod.toml. Only a
	// data-only mod, one that has a table for an [Extension], may lack one.
	Entry string `toml:"entry"`
	// Local marks a mod that is one player's own, such as a HUD, which peers need not
	// share. So nothing that it returns may reach a shared simulation.
	Local bool `toml:"local"`
	// HotReload is false for a mod whose new builds must not take over while it runs.
	HotReload bool  `toml:"hot_reload"`
	About     About `toml:"about"`

	text string
	doc  *tomlfile.Document
}

// Bytes returns the file as it was shipped, for an [Extension] to read its tables from.
func (m Manifest) Bytes() []byte { return []byte(m.text) }

// About is the [about] table of a manifest. Its text is safe to print.
type About struct {
	Name        string   `toml:"name"`
	Description string   `toml:"description"`
	Authors     []string `toml:"authors"`
}

// GameTable decodes the manifest's [game] table, whose contents are the game's
// business, as go-toml would. Without one it returns the zero T.
func GameTable[T any](m Manifest) (T, error) {
	var file struct {
		Game T `toml:"game"`
	}
	if m.doc == nil {
		return file.Game, nil
	}
	if err := m.doc.Decode(&file); err != nil {
		return file.Game, fmt.Errorf("mod `%s` has a bad %s: %w", m.ID, manifestName, err)
	}
	return file.Game, nil
}

var (
	manifestKeys = []string{"id", "version", "api", "entry", "local", "hot_reload", "about", "game"}
	aboutKeys    = []string{"name", "description", "authors"}
	coreTables   = []string{"about", "game"}
	entryName    = regexp.MustCompile(`^[^.].*\.[a-z0-9]+$`)
)

var errNoEntry = errors.New("`entry` is missing; it needs a line such as `entry = \"counter.wasm\"` above any `[table]`, " +
	"or a line `[layer]` if it has only data")

// ParseManifest reads a mod.toml. Its error is a [*Refusal].
func ParseManifest(data []byte) (Manifest, error) { return refused(parseManifest(data)) }

func parseManifest(data []byte) (m Manifest, _ *Refusal) {
	if err := m.parse(data); err != nil {
		r := RefusedManifest.Because("has a bad %s: %v", manifestName, err)
		if r.Err = err; modid.Valid(m.ID) {
			r.ID = m.ID
		}
		return Manifest{}, r
	}
	m.About.Name = text.Safe(m.About.Name)
	m.About.Description = text.SafeLines(m.About.Description)
	for i, author := range m.About.Authors {
		m.About.Authors[i] = text.Safe(author)
	}
	return m, nil
}

func (m *Manifest) parse(data []byte) (err error) {
	if m.doc, err = tomlfile.Parse(data); err != nil {
		return err
	}
	m.text, m.HotReload = string(data), true
	m.ID, _ = m.doc.String("id")
	if m.doc, err = m.doc.SpeltFor(m); err != nil {
		return err
	}
	for _, check := range []func() error{m.checkKeys, m.checkStrings, func() error { return m.doc.Decode(m) }, m.checkValues} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (m *Manifest) checkKeys() error {
	for _, key := range m.doc.Keys() {
		switch {
		case slices.Contains(manifestKeys, key):
		case m.doc.IsTable(key) && spell.Slip(key, coreTables) == "": // an extension may claim it
		case slices.Contains(modfolder.Tables, key):
			return fmt.Errorf("`%s` must be a table: write the line `[%[1]s]` once, and each `name = value` under it", key)
		case slices.Contains(aboutKeys, key) || key == "author":
			return fmt.Errorf("`%s` is not allowed at the top; %s go in an `[about]` table", key, text.List(aboutKeys))
		default:
			return tomlfile.UnknownKey(key, manifestKeys)
		}
	}
	for _, table := range coreTables {
		if m.doc.Has(table) && !m.doc.IsTable(table) {
			return fmt.Errorf("`%s` must be a table, written `[%[1]s]`", table)
		}
	}
	for _, key := range m.doc.Keys("about") {
		if !slices.Contains(aboutKeys, key) {
			return fmt.Errorf("in `[about]`, %w", tomlfile.UnknownKey(key, aboutKeys))
		}
	}
	return nil
}

func (m *Manifest) checkStrings() error {
	for _, key := range [][2]string{{"id", "counter"}, {"version", "1.0.0"}, {"api", "0.1.0"}, {"entry", "counter.wasm"}} {
		if _, ok := m.doc.String(key[0]); ok || key[0] == "entry" && m.dataOnly() {
			continue
		}
		if m.doc.Has(key[0]) {
			return fmt.Errorf("`%s` must be in quotes, as in `%[1]s = %q`", key[0], key[1])
		}
		if key[0] == "entry" && len(m.tables()) == 0 && !m.doc.Has("about", "entry") {
			return errNoEntry
		}
		return fmt.Errorf("`%s` is missing; it needs a line such as `%[1]s = %q` above any `[table]`", key[0], key[1])
	}
	return nil
}

func (m *Manifest) dataOnly() bool {
	return !m.doc.Has("entry") && len(m.tables()) > 0 && !slices.ContainsFunc(m.tables(), func(table string) bool {
		return m.doc.Has(table, "entry") // which was written beneath a [table] by mistake
	})
}

// tables returns those that are for extensions.
func (m *Manifest) tables() []string {
	return slices.DeleteFunc(m.doc.Keys(), func(key string) bool { return slices.Contains(manifestKeys, key) })
}

func (m *Manifest) checkValues() error {
	if !modid.Valid(m.ID) {
		return fmt.Errorf("the id %s must be %s", text.Quote(m.ID), modid.Rule)
	}
	if err := errors.Join(checkVersion("version", m.Version), checkVersion("api", m.API)); err != nil {
		return errors.New(strings.ReplaceAll(err.Error(), "\n", ", and "))
	}
	switch entry := text.Quote(m.Entry); {
	case m.dataOnly():
	case strings.ContainsAny(m.Entry, `/\:`):
		return fmt.Errorf("the entry %s must be a file's name with no folder: the file lies beside %s", entry, manifestName)
	case strings.HasSuffix(strings.ToLower(m.Entry), ".wat"):
		return fmt.Errorf("the entry %s is %s", entry, isText)
	case !entryName.MatchString(m.Entry):
		return fmt.Errorf("the entry %s must be a name that ends in `.wasm`, or in another extension that the game runs, in lower case", entry)
	}
	return nil
}

func checkVersion(key, version string) error {
	if schema.ValidVersion(version) {
		return nil
	}
	want := "1.0.0"
	for _, padding := range []string{"", ".0", ".0.0"} {
		if mended := strings.TrimLeft(strings.TrimSpace(version), "vV^~=") + padding; schema.ValidVersion(mended) {
			want = mended
			break
		}
	}
	return fmt.Errorf("`%s` is %.60q, which is not a semantic version of three numbers, such as %q", key, version, want)
}
