package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/tomlfile"
)

// Table is the table of the manifest that declares them.
const Table = "settings"

// maxText is the most characters that a setting's text may have.
const maxText = 1024

var (
	validKey  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)
	bareValue = regexp.MustCompile(`^(?i:true|false|[+-]?[0-9]+([.,][0-9]+)?)$`)
	fields    = []string{"default", "type", "min", "max", "choices", "label", "description"}
	types     = []string{string(Boolean), string(Integer), string(Number), string(Choice), string(Text)}
)

// Declared returns the settings of a manifest, each at its default:
//
//	[settings.factor]
//	label = "Damage factor"
//	default = 2.0
//	min = 1
//	max = 10
func Declared(manifest *tomlfile.Document) (list List, _ error) {
	tree, _ := manifest.Tree()[Table].(map[string]any)
	if err := spell.Distinct(manifest.Keys(Table)); err != nil {
		return nil, err
	}
	for _, key := range manifest.Keys(Table) {
		if !validKey.MatchString(key) {
			return nil, fmt.Errorf("the key %s must be 1 to 64 letters, digits, `-` and `_`", text.Quote(key))
		}
		table, ok := tree[key].(map[string]any)
		if !ok {
			return nil, fmt.Errorf("`%s` must be a table: write `[%s.%[1]s]`, and `default = …` beneath it", key, Table)
		}
		s, err := declaration(table).setting(key)
		if err != nil {
			return nil, fmt.Errorf("for `%s`, %w", key, err)
		}
		list = append(list, s)
	}
	return list, nil
}

// A declaration is one setting's table, as TOML gives it.
type declaration map[string]any

func (d declaration) setting(key string) (s Setting, err error) {
	for _, field := range slices.Sorted(maps.Keys(d)) {
		if !slices.Contains(fields, field) {
			return s, tomlfile.UnknownKey(field, fields)
		}
	}
	s = Setting{Key: key, Min: math.Inf(-1), Max: math.Inf(1)}
	var typeName string
	if err := cmp.Or(d.text("label", &s.Label), d.text("description", &s.Description), d.text("type", &typeName), d.choices(&s.Choices)); err != nil {
		return s, err
	}
	s.Label, s.Description = text.Safe(cmp.Or(s.Label, key)), text.SafeLines(s.Description)
	if s.Type, err = d.typ(typeName); err != nil {
		return s, err
	}
	if err := d.bounds(&s); err != nil {
		return s, err
	}
	value := fmt.Sprint(d["default"])
	if f, ok := d["default"].(float64); ok {
		value = FormatNumber(f)
	}
	if s.Default, err = s.Parse(value); err != nil {
		return s, fmt.Errorf("the default is not allowed: %w", err)
	}
	s.Value = s.Default
	return s, nil
}

// typ returns the type that is named, or else the one that the rest implies.
func (d declaration) typ(named string) (implied Type, _ error) {
	switch d["default"].(type) {
	case bool:
		implied = Boolean
	case int64:
		implied = Integer
		if _, low := d["min"].(float64); low || named == string(Number) {
			implied = Number
		} else if _, high := d["max"].(float64); high {
			implied = Number
		}
	case float64:
		implied = Number
	case string:
		if implied = Text; d["choices"] != nil {
			implied = Choice
		}
	case nil:
		return "", errors.New("`default` is missing")
	default:
		return "", errors.New("`default` must be true, false, a number or text in quotes")
	}
	switch {
	case named != "" && !slices.Contains(types, named):
		return "", fmt.Errorf("there is no type %s%s", text.Quote(named), spell.Hint(named, types))
	case named == string(Choice) && d["choices"] == nil:
		return "", errors.New("the type is `choice`, but `choices` is missing")
	case named != "" && Type(named) != implied:
		return "", fmt.Errorf("the type is `%s`, but its other values are those of the type `%s`", named, implied)
	case named == "" && implied == Text && bareValue.MatchString(d["default"].(string)):
		return "", fmt.Errorf("the quotes make the default %s text; remove them, or add `type = \"text\"`", text.Quote(d["default"].(string)))
	case implied != Choice && d["choices"] != nil:
		return "", errors.New("with `choices`, the default must be text in quotes")
	}
	return implied, nil
}

func (d declaration) bounds(s *Setting) error {
	if s.Type == Text {
		s.Min, s.Max = 0, maxText
	}
	for field, bound := range []*float64{&s.Min, &s.Max} {
		name := [...]string{"min", "max"}[field]
		switch v := d[name].(type) {
		case nil:
			continue
		case int64:
			*bound = float64(v)
		case float64:
			*bound = v
		default:
			*bound = math.NaN()
		}
		switch {
		case s.Type == Boolean || s.Type == Choice:
			return fmt.Errorf("`%s` means nothing for the type `%s`", name, s.Type)
		case math.IsNaN(*bound):
			return fmt.Errorf("`%s` must be a number, with no quotes", name)
		case s.Type == Text && *bound > maxText:
			return fmt.Errorf("`%s` is %s, but text may have at most %d characters", name, FormatNumber(*bound), maxText)
		}
	}
	return nil
}

func (d declaration) text(field string, to *string) error {
	var ok bool
	if *to, ok = d[field].(string); !ok && d[field] != nil {
		return fmt.Errorf("`%s` must be in quotes", field)
	}
	return nil
}

func (d declaration) choices(to *[]string) error {
	items, ok := d["choices"].([]any)
	for _, item := range items {
		choice, isText := item.(string)
		*to, ok = append(*to, choice), ok && isText && text.Safe(choice) == choice
	}
	if !ok && d["choices"] != nil {
		return errors.New("`choices` must be a list of lines of text, as in `choices = [\"easy\", \"hard\"]`")
	}
	return nil
}
