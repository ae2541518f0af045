// Package homefile keeps one of a player's small JSON files, which several processes may
// change and a person may edit.
package homefile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pfx-mod/pfx/internal/strictjson"
	"github.com/pfx-mod/pfx/internal/text"
)

const maxBytes = 16 << 20

// ErrDamaged is for a file that cannot be understood.
var ErrDamaged = errors.New("is damaged")

// A Format is a kind of file, whose contents decode to a T. That has a field for the key "version".
type Format[T any] struct {
	Version int // the latest
	// Without is what follows from having no such file, as in "it grants nothing".
	Without string
	// Check, if it is set, finds what is wrong with contents that decode.
	Check func(T) error
}

// Read returns the contents of a file, which are the zero T if there is none or on an error.
func (f Format[T]) Read(file File) (contents T, _ error) {
	data, err := file.read()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return contents, nil
	case errors.Is(err, errNotPlain):
		return contents, fmt.Errorf("%s is not a plain file, so %s", file, f.Without)
	case err != nil:
		return contents, err
	case len(data) > maxBytes:
		return contents, fmt.Errorf("%s %w, so %s: it is over %d bytes", file, ErrDamaged, f.Without, maxBytes)
	}
	parsed, version, err := f.parse(data)
	switch {
	case version > f.Version:
		return contents, fmt.Errorf("%s is of version %d, but this pfx reads only up to %d, so %s", file, version, f.Version, f.Without)
	case err != nil:
		return contents, fmt.Errorf("%s %w, so %s: %s", file, ErrDamaged, f.Without, text.Safe(text.Cut(err.Error(), 500)))
	}
	return parsed, nil
}

// parse returns the file's version even with an error, if it gets that far.
func (f Format[T]) parse(data []byte) (contents T, version int, err error) {
	if data, err = text.Decode(data); err != nil {
		return contents, 0, err
	}
	var head struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return contents, 0, explain(data, err)
	}
	// A key that came twice, or meant nothing here, would be lost at the next change.
	if err := strictjson.Check(data, func(int, []byte) error { return nil }); err != nil {
		return contents, head.Version, err
	}
	// Package json takes a key in any letter case.
	if e, ok := errors.AsType[*jsontext.SyntacticError](jsonv2.Unmarshal(data, new(T), jsonv2.MatchCaseInsensitiveNames(true))); ok && errors.Is(e, jsontext.ErrDuplicateName) {
		return contents, head.Version, strictjson.At(data, e.ByteOffset, "%s appears twice in one object", text.Quote(e.JSONPointer.LastToken()))
	}
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	switch err := strict.Decode(&contents); {
	case err != nil:
		return contents, head.Version, explain(data, err)
	case head.Version < 1:
		return contents, 0, errors.New("it needs `\"version\": 1`")
	case f.Check != nil:
		return contents, head.Version, f.Check(contents)
	}
	return contents, head.Version, nil
}

// explain adds a line number, and leaves out Go's types.
func explain(data []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n")) }
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", line(e.Offset), e)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: a JSON %s does not belong in `%s`", line(e.Offset), e.Value, cmp.Or(e.Field, "the file"))
	}
	return errors.New(strings.TrimPrefix(err.Error(), "json: "))
}

// Change reads the file again, edits it and replaces it atomically, so that processes lose
// none of each other's changes. It returns the new contents.
func (f Format[T]) Change(file File, edit func(*T)) (contents T, err error) {
	err = file.locked(func(file File) (err error) {
		if contents, err = f.Read(file); err != nil {
			return err
		}
		edit(&contents)
		data, err := json.MarshalIndent(contents, "", "  ")
		switch {
		case err != nil:
		case len(data) >= maxBytes:
			err = fmt.Errorf("it would pass the limit of %d bytes", maxBytes)
		default:
			err = file.write(append(data, '\n'))
		}
		if err != nil {
			return fmt.Errorf("cannot save %s: %w", file, err)
		}
		return nil
	})
	return contents, err
}

// SetAside moves a damaged file to a new name beside it, and returns that name. It
// returns "" if the file is not damaged.
func (f Format[T]) SetAside(file File) (kept string, err error) {
	err = file.locked(func(file File) error {
		if _, err := f.Read(file); !errors.Is(err, ErrDamaged) {
			return err
		}
		for n := 1; ; n++ {
			kept = fmt.Sprintf("%s.damaged-%d", file, n)
			if err := file.moveTo(kept); !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	})
	if err != nil {
		return "", err
	}
	return kept, nil
}
