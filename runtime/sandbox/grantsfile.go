package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/pfx-mod/pfx/internal/atomicfile"
	"github.com/pfx-mod/pfx/internal/filekind"
	"github.com/pfx-mod/pfx/internal/text"
)

const (
	// Version 2 added `origin`. A file that has none is still written as version 1.
	fileVersion  = 2
	maxFileBytes = 16 << 20
)

// ErrDamaged is for a file of grants that cannot be understood. It grants nothing,
// and is not written to until it is mended or [Grants.SetAside] has moved it.
var ErrDamaged = errors.New("is damaged")

type grantsFile struct {
	Version int     `json:"version"`
	Grants  []Grant `json:"grants"`
}

// OpenGrants returns the grants that are kept in a file, usually permissions.json,
// which need not exist yet. Keep it out of the mods folder, where players unpack
// strangers' archives.
//
// The result is usable even if there is an error: it then grants nothing.
func OpenGrants(path string) (*Grants, error) {
	if path == "" {
		return new(Grants), errors.New("the file of grants has no name")
	}
	absolute, err := filepath.Abs(path) // the game may change its folder later
	if err != nil {
		return new(Grants), err
	}
	g := &Grants{path: absolute}
	return g, g.Reload()
}

// Reload reads the file again, to see what another process has done to it. So does
// every change. After an error nothing is granted.
func (g *Grants) Reload() error {
	if g.path == "" {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	list, err := readGrants(g.path)
	g.set(list)
	return err
}

// SetAside moves a damaged file to a new name beside it, and returns that name, so
// that the player can start afresh. It returns "" if the file is not damaged.
func (g *Grants) SetAside() (kept string, err error) {
	if g.path == "" {
		return "", nil
	}
	err = g.locked(func(path string) error {
		if _, err := readGrants(path); !errors.Is(err, ErrDamaged) {
			return err
		}
		for n := 1; ; n++ {
			kept = fmt.Sprintf("%s.damaged-%d", path, n)
			if _, err := os.Lstat(kept); err != nil {
				return os.Rename(path, kept)
			}
		}
	})
	if err != nil {
		return "", err
	}
	return kept, nil
}

// locked keeps other processes from changing the file while do runs. The lock is
// on a file of its own, since each change replaces this one.
func (g *Grants) locked(do func(path string) error) error {
	target, _ := filepath.EvalSymlinks(g.path)
	path := cmp.Or(target, g.path)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	busy := flock.New(path+".lock", flock.SetPermissions(0o666))
	if err := busy.Lock(); err != nil {
		return fmt.Errorf("cannot lock %s: %w", path, err)
	}
	defer busy.Close()
	return do(path)
}

func (g *Grants) changeFile(edit func([]Grant) []Grant) error {
	return g.locked(func(path string) error {
		list, err := readGrants(path)
		if err != nil {
			return err
		}
		list = sorted(edit(list))
		if err := writeGrants(path, list); err != nil {
			return fmt.Errorf("cannot save %s: %w", path, err)
		}
		g.set(list)
		return nil
	})
}

func writeGrants(path string, list []Grant) error {
	file := grantsFile{1, append([]Grant{}, list...)}
	if slices.ContainsFunc(list, func(g Grant) bool { return g.Origin != "" }) {
		file.Version = fileVersion
	}
	data, err := json.MarshalIndent(file, "", "  ")
	if err != nil {
		return err
	}
	if len(data) >= maxFileBytes {
		return fmt.Errorf("%d grants pass the limit of %d bytes", len(list), maxFileBytes)
	}
	return atomicfile.WriteFile(path, append(data, '\n'))
}

func readGrants(path string) ([]Grant, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !filekind.IsFile(info):
		return nil, fmt.Errorf("%s is not a plain file, so it grants nothing", path)
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s %w, so it grants nothing: it is over %d bytes", path, ErrDamaged, maxFileBytes)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := parseGrants(data)
	switch {
	case file.Version > fileVersion:
		return nil, fmt.Errorf("%s is of version %d, but this pfx reads only up to %d, so it grants nothing", path, file.Version, fileVersion)
	case err != nil:
		return nil, fmt.Errorf("%s %w, so it grants nothing: %s", path, ErrDamaged, text.Safe(text.Cut(err.Error(), 500)))
	}
	return file.Grants, nil
}

// parseGrants returns the file's version even with an error, if it gets that far.
func parseGrants(data []byte) (file grantsFile, err error) {
	if data, err = text.Decode(data); err != nil {
		return file, err
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return file, explainJSON(data, err)
	}
	// A key that meant nothing here would be lost at the next change.
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	if err := strict.Decode(new(grantsFile)); err != nil {
		return file, explainJSON(data, err)
	}
	if file.Version < 1 {
		return file, errors.New("it needs `\"version\": 1`")
	}
	for i, grant := range file.Grants {
		if err := grant.check(); err != nil {
			return file, fmt.Errorf("in grant %d, %w", i+1, err)
		}
	}
	return file, nil
}

// explainJSON adds a line number, and leaves out Go's types.
func explainJSON(data []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n")) }
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", line(e.Offset), e)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: a JSON %s does not belong in `%s`", line(e.Offset), e.Value, cmp.Or(e.Field, "the file"))
	}
	return errors.New(strings.TrimPrefix(err.Error(), "json: "))
}
