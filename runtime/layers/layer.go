// Package layers composes the game's data with what mods add to it, and keeps
// track of which layer supplied each field.
//
// A [Layer] is a tree of data from TOML or JSON. [Compose] applies layers band by
// band, and within a band in the order given, to give a [View]: tables merge, and
// anything else replaces what was there. A [Realm] gives each player a view of their own.
package layers

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tomlfile"
	"github.com/pfx-mod/pfx/runtime"
)

const (
	// maxBytes is the most that the files of one layer may hold.
	maxBytes = 1 << 20
	// maxTOMLBytes is the most that one TOML file may hold. The time that go-toml
	// takes grows with the square of a table's keys.
	maxTOMLBytes = 64 << 10
)

// A Layer is data that applies on top of other layers. It is immutable.
type Layer struct {
	id      string
	band    Band
	files   []*file
	fromMod bool
	own     bool // one player's, and so above all that a realm shares
}

// A file is one of a layer's. It keeps its text, to find a fault's line.
type file struct {
	name string
	text []byte
	root *node
}

// ID returns the layer's id, which for a mod's layer is the mod's.
func (l *Layer) ID() string { return l.id }

// Band returns the layer's band.
func (l *Layer) Band() Band { return l.band }

// height orders layers where the order that they were given in does not.
func (l *Layer) height() int {
	switch {
	case l.own:
		return math.MaxInt
	case !l.fromMod && l.band <= BaseGame:
		return 2 * int(l.band)
	}
	return 2*int(l.band) + 1
}

// Parse returns a layer of one file, whose name ends in .toml or .json.
//
// The file is UTF-8, or UTF-16 with a byte-order mark. Integers are exact to 64 bits, a TOML
// date becomes a string, and nan and inf are refused. In JSON, null removes a field.
//
// A layer may hold 1 MiB and nest 32 deep, and a table's path may be 1,024 bytes long. One
// TOML file may hold 64 KiB, since go-toml's time grows with the square of a table's keys.
func Parse(id string, band Band, name string, data []byte) (*Layer, error) {
	l := &Layer{id: id, band: band}
	if err := l.add(name, data, maxBytes); err != nil {
		return nil, err
	}
	return l, nil
}

func (l *Layer) add(name string, data []byte, room int) (err error) {
	var root *node
	switch ext := strings.ToLower(path.Ext(name)); {
	case len(data) > room:
		err = fmt.Errorf("a layer's files may hold only %d bytes", maxBytes)
	case ext == ".toml":
		root, err = parseTOML(data)
	case ext == ".json":
		root, err = parseJSON(data)
	default:
		err = errors.New("its name must end in `.toml` or `.json`")
	}
	if err != nil {
		return fmt.Errorf("in %s, %w", text.Quote(name), err)
	}
	l.files = append(l.files, &file{name, slices.Clone(data), root})
	return nil
}

// Read returns the layer that a mod's [layer] table describes, or nil if it has
// no such table.
func Read(mod *runtime.Source) (*Layer, error) {
	doc, err := tomlfile.Parse(mod.Manifest().Bytes())
	if err != nil {
		return nil, err
	}
	if !doc.Has("layer") {
		return nil, nil
	}
	table, err := readTable(doc)
	if err != nil {
		return nil, err
	}
	l := &Layer{id: mod.Manifest().ID, band: ContentPack, fromMod: true}
	if table.Band != "" {
		if err := l.band.UnmarshalText([]byte(table.Band)); err != nil {
			return nil, err
		}
	}
	if table.Files == nil {
		if table.Files, err = defaultFile(mod.Assets()); err != nil {
			return nil, err
		}
	}
	room := maxBytes
	for _, name := range table.Files {
		data, err := fs.ReadFile(mod.Assets(), name)
		if err != nil {
			return nil, fmt.Errorf("there is no file %s in `assets`; paths start inside that folder, use `/`, and match letter case%s",
				text.Quote(name), misnamed(mod.Assets(), name))
		}
		if err := l.add(name, data, room); err != nil {
			return nil, err
		}
		room -= max(len(data), 1024) // so that a list of empty files has an end too
	}
	return l, nil
}

type layerTable struct {
	Band  string   `toml:"band"`
	Files []string `toml:"files"`
}

func readTable(doc *tomlfile.Document) (*layerTable, error) {
	for _, key := range doc.Keys("layer") {
		if key != "band" && key != "files" {
			return nil, fmt.Errorf("in `[layer]`, %w", tomlfile.UnknownKey(key, []string{"band", "files"}))
		}
	}
	var file struct {
		Layer layerTable `toml:"layer"`
	}
	if err := doc.Decode(&file); err != nil {
		return nil, err
	}
	return &file.Layer, nil
}
