package lock

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/pfx-mod/pfx/internal/bounded"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
)

const format = 1

const (
	// MaxBytes is the size of the largest file that [Parse] takes.
	MaxBytes = 32 << 20
	// maxWritten is the size of the largest lock that [New] makes: some 35,000 mods. It
	// is still within MaxBytes once it has been saved as UTF-16 with CRLF.
	maxWritten = 14 << 20
)

// size returns a little more than the length of [Lock.Bytes]. A name needs no escapes.
func (l Lock) size() int {
	const perLock, perMod, perList, perName = 200, 320, 40, 14
	size := perLock + 6*len(l.Resolver)
	for _, m := range l.Mods {
		size += perMod + len(m.ID) + len(m.Version) + perList*(min(len(m.Features), 1)+min(len(m.Dependencies), 1)+min(len(m.Providers), 1))
		for _, name := range slices.Concat(m.Features, m.Dependencies) {
			size += perName + len(name)
		}
		for capability, id := range m.Providers {
			size += 2*perName + len(capability) + len(id)
		}
	}
	return size
}

type file struct {
	Format   int                 `json:"format"`
	Resolver string              `json:"resolver,omitempty"`
	Hash     runtime.Fingerprint `json:"hash"`
	Mods     []Mod               `json:"mods"`
}

// Bytes returns the lock as a file, to keep or to send: indented JSON, which
// depends on the lock alone.
func (l Lock) Bytes() []byte {
	data, _ := json.MarshalIndent(l, "", "  ") // nothing in a lock can fail to encode
	return append(data, '\n')
}

// ReadFile is [Parse] for the file at path.
func ReadFile(path string) (Lock, error) {
	f, err := os.Open(path)
	if err != nil {
		return Lock{}, err
	}
	defer f.Close()
	data, err := bounded.Read(f, MaxBytes)
	if err != nil {
		return Lock{}, err
	}
	l, err := Parse(data)
	if err != nil {
		return Lock{}, fmt.Errorf("%s: %w", path, err)
	}
	return l, nil
}

// Parse reads a lock, which may come from a stranger, and checks its hashes
// against each other. It takes UTF-8, or UTF-16 with a byte-order mark.
func Parse(data []byte) (l Lock, err error) {
	if len(data) > MaxBytes {
		return l, fmt.Errorf("the lock is too large: the limit is %d bytes", MaxBytes)
	}
	if data, err = text.Decode(data); err != nil {
		return l, notALock(err)
	}
	err = l.UnmarshalJSON(data)
	return l, err
}

// MarshalJSON lets a lock be part of a larger message.
func (l Lock) MarshalJSON() ([]byte, error) {
	return json.Marshal(file{format, l.Resolver, l.Hash(), append([]Mod{}, l.Mods...)})
}

// UnmarshalJSON checks the lock as [Parse] does.
func (l *Lock) UnmarshalJSON(data []byte) error {
	var head struct{ Format int }
	switch err := json.Unmarshal(data, &head); {
	case err != nil && bytes.Contains(data, []byte("\n<<<<<<<")):
		return errors.New("the lock has the marks of a merge conflict; make it again")
	case err != nil:
		return notALock(err)
	case head.Format > format:
		return fmt.Errorf("the lock is of format %d, but this version of pfx reads format %d", head.Format, format)
	case head.Format != format:
		return notALock(errors.New("it has no `format`"))
	}
	// Each mod is decoded alone, so that a list of a million empty ones ends at the first.
	var f struct {
		file
		Mods modList `json:"mods"`
	}
	if err := strictly(data).Decode(&f); err != nil {
		return notALock(err)
	}
	parsed, err := New(f.Resolver, f.Mods)
	if err != nil {
		return notALock(err)
	}
	for _, m := range f.Mods {
		if want, _ := parsed.Get(m.ID); m.Closure != want.Closure || m.Artifact != want.Artifact {
			return fmt.Errorf("the lock was changed after it was made: the hashes of mod `%s` do not follow from its content and its dependencies", m.ID)
		}
	}
	if f.Hash != parsed.Hash() {
		return errors.New("the lock was changed after it was made: its hash does not match what it says")
	}
	*l = parsed
	return nil
}

type modList []Mod

func (list *modList) UnmarshalJSON(data []byte) error {
	d := strictly(data)
	if open, _ := d.Token(); open != json.Delim('[') {
		return errors.New("`mods` is not a list")
	}
	for d.More() {
		var m Mod
		if err := d.Decode(&m); err != nil {
			return err
		}
		if m.Content == (runtime.Fingerprint{}) {
			return fmt.Errorf("mod %s has no `content`", text.Quote(m.ID))
		}
		*list = append(*list, m)
	}
	return nil
}

func strictly(data []byte) *json.Decoder {
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	return d
}

func notALock(err error) error {
	return errors.New("this is not a valid lock: " + text.Safe(text.Cut(err.Error(), 400)))
}
