// Package settings reads the [settings] of a manifest, and holds values to them.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/pfx-mod/pfx/internal/spell"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/internal/wire"
)

// A Type is the kind of value that a setting has. Each is named for the function of
// pfx:mods/settings that reads it.
type Type string

// The types.
const (
	Boolean Type = "boolean"
	Integer Type = "integer"
	Number  Type = "number"
	Choice  Type = "choice"
	Text    Type = "text"
)

// A Setting is one that a mod declares, with its value. All its text is safe to print.
type Setting struct {
	Key, Label, Description string
	Type                    Type
	// Value and Default are spelt in the one way that [Setting.Parse] gives.
	Value, Default string
	// Min and Max bound a number, or the characters in text. They may be infinite.
	Min, Max float64
	Choices  []string
}

// Parse returns the one spelling of a value, or says why the setting cannot have it.
func (s Setting) Parse(value string) (string, error) {
	trimmed := strings.TrimSpace(value)
	switch s.Type {
	case Boolean:
		if b, err := strconv.ParseBool(trimmed); err == nil {
			return strconv.FormatBool(b), nil
		}
		return "", fmt.Errorf("%s is not `true` or `false`", text.Quote(value))
	case Integer:
		n, err := strconv.ParseInt(strings.TrimSuffix(trimmed, ".0"), 10, 64)
		if err != nil {
			return "", fmt.Errorf("%s is not a whole number", text.Quote(value))
		}
		return strconv.FormatInt(n, 10), s.checkBounds(text.Quote(trimmed), float64(n))
	case Number:
		f, err := strconv.ParseFloat(trimmed, 64)
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return "", fmt.Errorf("%s is not a number, such as 2.5", text.Quote(value))
		}
		return FormatNumber(f), s.checkBounds(text.Quote(trimmed), f)
	case Choice:
		i := slices.Index(s.Choices, value)
		if i < 0 { // an accent may be stored apart from its letter
			composed := norm.NFC.String(value)
			i = slices.IndexFunc(s.Choices, func(choice string) bool { return norm.NFC.String(choice) == composed })
		}
		if i < 0 {
			return "", fmt.Errorf("%s is not one of the choices%s", text.Quote(value), spell.Hint(value, s.Choices))
		}
		return s.Choices[i], nil
	}
	if text.Safe(value) != value {
		return "", errors.New("the text must be one line, with no control characters")
	}
	n := utf8.RuneCountInString(value)
	return value, s.checkBounds(fmt.Sprintf("the text's length, %d,", n), float64(n))
}

// FormatNumber returns the one spelling of a number.
func FormatNumber(f float64) string { return strconv.FormatFloat(cmp.Or(f, 0), 'f', -1, 64) } // Or makes -0 into 0

func (s Setting) checkBounds(what string, f float64) error {
	switch {
	case f < s.Min:
		return fmt.Errorf("%s is less than the least allowed, %s", what, FormatNumber(s.Min))
	case f > s.Max:
		return fmt.Errorf("%s is more than the most allowed, %s", what, FormatNumber(s.Max))
	}
	return nil
}

// A List is a mod's settings, sorted by key. It is immutable.
type List []Setting

// Find returns the setting with that key, whose hyphens and underscores may differ.
func (l List) Find(key string) (*Setting, error) {
	i, ok := slices.BinarySearchFunc(l, key, func(s Setting, key string) int { return cmp.Compare(s.Key, key) })
	if !ok {
		meant := spell.Hyphenated(key)
		i = slices.IndexFunc(l, func(s Setting) bool { return len(s.Key) == len(key) && spell.Hyphenated(s.Key) == meant })
	}
	if i >= 0 {
		return &l[i], nil
	}
	var keys []string
	for _, s := range l {
		keys = append(keys, s.Key)
	}
	return nil, fmt.Errorf("there is no setting %s%s", text.Quote(key), spell.Hint(key, keys))
}

// With returns the settings with the chosen values. One that is not allowed keeps its
// default, and has an error that says so. So has a key that seems a slip; any other may be
// from another version of the mod.
func (l List) With(chosen map[string]string) (_ List, problems []error) {
	l = slices.Clone(l)
	given := map[string][]string{} // the spellings of each key
	for _, key := range slices.Sorted(maps.Keys(chosen)) {
		given[spell.Hyphenated(key)] = append(given[spell.Hyphenated(key)], key)
	}
	var unset []string
	for i, s := range l {
		keys := given[spell.Hyphenated(s.Key)]
		if delete(given, spell.Hyphenated(s.Key)); len(keys) == 0 {
			unset = append(unset, s.Key)
			continue
		}
		value, err := s.Parse(chosen[keys[0]])
		if err = cmp.Or(spell.Distinct(keys), err); err == nil {
			l[i].Value = value
		} else {
			problems = append(problems, fmt.Errorf("has the setting `%s` back at its default, %s, since %w", s.Key, text.Quote(s.Default), err))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if meant := spell.Slip(key, unset); meant != "" {
			problems = append(problems, fmt.Errorf("has no setting %s, for which a value was chosen; did you mean `%s`?", text.Quote(given[key][0]), meant))
		}
	}
	return l, problems
}

// Append appends the values, for a hash.
func (l List) Append(b []byte) []byte {
	for _, s := range l {
		b = wire.AppendBytes(b, s.Value)
	}
	return b
}
