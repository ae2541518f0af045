package manager

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/pfx-mod/pfx/internal/inner"
	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/internal/homefile"
	"github.com/pfx-mod/pfx/runtime/internal/owner"
	"github.com/pfx-mod/pfx/runtime/internal/reconcile"
)

// The files under [Config.Home].
const (
	choicesName  = "mods.json"
	grantsName   = "permissions.json"
	embeddedName = "embedded" // has a folder for the data of each mod that has none
)

// file returns where one of the player's files is kept, or nil if it is not.
func (c Config) file(name string) homefile.File {
	switch {
	case c.Storage != nil:
		return homefile.In(c.Storage, name)
	case c.Home != "":
		return homefile.Path(filepath.Join(c.Home, name))
	}
	return nil
}

// choices are the player's, as mods.json has them.
type choices struct {
	Version  int      `json:"version"`
	Order    []string `json:"order,omitempty"`
	Off      []string `json:"off,omitempty"`
	Settings []chosen `json:"settings,omitempty"`
}

// chosen are the settings of one mod. Those of another that has claimed its id stand beside them.
type chosen struct {
	Mod string `json:"mod"`
	owner.Mark
	Values map[string]value `json:"values"`
}

// A value is a setting's, as text. A person who edits the file may leave out the quotes.
type value string

func (v *value) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(v))
	case '{', '[', 'n':
		return errors.New("a setting must be true, false, a number or text")
	}
	*v = value(data)
	return nil
}

var choicesFormat = homefile.Format[choices]{Version: 1, Without: "the mods have their defaults"}

func (c choices) clone() choices {
	c.Order, c.Off, c.Settings = slices.Clone(c.Order), slices.Clone(c.Off), slices.Clone(c.Settings)
	return c
}

func (c *choices) setOff(id string, off bool) {
	if c.Off = slices.DeleteFunc(c.Off, func(other string) bool { return other == id }); off {
		c.Off = append(c.Off, id)
		slices.Sort(c.Off)
	}
}

// reorder puts the listed mods in that order. One that is not there now keeps its place.
func (c *choices) reorder(listed []string) {
	isListed, order := setOf(listed), []string(nil)
	for _, id := range c.Order {
		if !isListed[id] {
			order = append(order, id)
		} else if len(listed) > 0 {
			order, listed = append(order, listed[0]), listed[1:]
		}
	}
	c.Order = slices.Concat(order, listed)
}

// find returns the place of the settings that belong to a mod, or -1.
func (c *choices) find(l *listed, paths owner.Paths) int {
	return slices.IndexFunc(c.Settings, func(s chosen) bool { return s.belongTo(l, paths) })
}

func (s chosen) belongTo(l *listed, paths owner.Paths) bool {
	// Those with no mark were written by hand, for whichever mod has the id.
	return s.Mod == l.id && l.owner != nil && (s.Mark == owner.Mark{} || l.owner.Owns(s.Mark, paths))
}

func (c *choices) setValue(l *listed, paths owner.Paths, key, to string) {
	i := c.find(l, paths)
	if i < 0 {
		i, c.Settings = len(c.Settings), append(c.Settings, chosen{Mod: l.id})
	}
	s := &c.Settings[i]
	s.Mark = l.owner.Mark(paths)
	values := map[string]value{}
	maps.Copy(values, s.Values)
	maps.DeleteFunc(values, func(other string, _ value) bool { return spell.Hyphenated(other) == spell.Hyphenated(key) })
	values[key], s.Values = value(to), values
}

// homePaths spells the mods folders from Home, as the grants do, since games with other
// folders may share it.
func (c *core) homePaths() owner.Paths { return owner.Paths{Base: c.config.Home} }

// markSettings has the settings of the mods that were updated or moved follow them.
func (c *core) markSettings(all []*listed) {
	paths := c.homePaths()
	changed := slices.DeleteFunc(slices.Clone(all), func(l *listed) bool {
		i := c.choices.find(l, paths)
		return i < 0 || c.lineupDecides(l) || c.choices.Settings[i].Mark == l.owner.Mark(paths)
	})
	if len(changed) == 0 {
		return
	}
	mark := func(all *choices) {
		for _, l := range changed {
			if i := all.find(l, paths); i >= 0 {
				all.Settings[i].Mark = l.owner.Mark(paths)
			}
		}
	}
	c.choices = c.choices.clone()
	mark(&c.choices)
	_ = c.saveChoices(mark) // the old marks still fit these builds
}

// chooseSettings gives a mod's settings the values that the lineup or the player has for them.
func (c *core) chooseSettings(l *listed) {
	if len(l.settings) == 0 {
		return
	}
	values := map[string]string{}
	if c.lineupDecides(l) {
		values = c.config.Lineup.Settings[l.id]
	} else if i := c.choices.find(l, c.homePaths()); i >= 0 {
		for key, v := range c.choices.Settings[i].Values {
			values[key] = string(v)
		}
	}
	var problems []error
	l.settings, problems = l.settings.With(values)
	for _, problem := range problems {
		l.problems = append(l.problems, problem.Error())
	}
}

// wishes returns the choices as package reconcile takes them.
func (c *core) wishes() reconcile.Wishes {
	off, order := setOf(c.choices.Off), c.choices.Order
	if c.config.Lineup == nil {
		return reconcile.Wishes{Order: order, Off: func(m runtime.Manifest) bool { return off[m.ID] }}
	}
	var ids []string
	for _, m := range c.config.Lineup.Mods {
		ids = append(ids, m.ID)
	}
	inLineup := setOf(ids)
	return reconcile.Wishes{Order: append(ids, order...), Off: func(m runtime.Manifest) bool {
		return !inLineup[m.ID] && (!m.Local || off[m.ID])
	}}
}

// saveChoices makes a change to the file of choices, if there is one.
func (c *core) saveChoices(change func(*choices)) error {
	file := c.config.file(choicesName)
	if file == nil {
		return nil
	}
	_, err := choicesFormat.Change(file, func(all *choices) {
		all.Version = choicesFormat.Version
		change(all)
	})
	if err != nil {
		return fmt.Errorf("the choice holds only for this run: %w", err)
	}
	return nil
}

// openHome reads the player's choices and grants. A file that is damaged is set aside.
func (c *core) openHome() (err error) {
	defer func() { c.granted = c.grantsByMod() }()
	file, grants := c.config.file(choicesName), inner.Of(c.policy)
	if file == nil {
		return nil
	}
	c.choices, err = choicesFormat.Read(file)
	c.warnOfFile(err, func() (string, error) { return choicesFormat.SetAside(file) })
	if err := grants.KeepIn(c.config.file(grantsName)); err != nil {
		return err
	}
	c.warnOfFile(grants.Reload(), grants.SetAside)
	return nil
}

// warnOfFile gives a notice for a file that could not be read, and moves it if it is damaged.
func (c *core) warnOfFile(err error, setAside func() (kept string, _ error)) {
	if errors.Is(err, homefile.ErrDamaged) {
		if kept, _ := setAside(); kept != "" { // else it stays, and no change is written over it
			err = fmt.Errorf("%w; it is now %s", err, filepath.Base(kept))
		}
	}
	if err != nil {
		c.warn(err)
	}
}

func setOf(ids []string) map[string]bool {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}
