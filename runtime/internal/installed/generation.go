package installed

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pfx-mod/pfx/internal/filekind"
	"github.com/pfx-mod/pfx/internal/text"
	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/packages/archive"
	"github.com/pfx-mod/pfx/runtime/packages/lock"
)

// The store's folder in a mods folder, and those inside it.
const (
	Dir         = ".store"
	Objects     = "objects"
	Generations = "generations"
	Histories   = "histories"
)

const format = 1

// A Generation is the stored form of a store.Generation, to which it converts. Once
// written it never changes, and the one with the highest number is current.
type Generation struct {
	Number   int       `json:"number"`
	Previous int       `json:"previous"`
	Action   string    `json:"action"`
	Requests []request `json:"requests"`
	Lock     lock.Lock `json:"lock"`
}

type request = struct {
	ID       string   `json:"id"`
	Range    string   `json:"range"`
	Features []string `json:"features"`
}

type generationFile struct {
	Format int                 `json:"format"`
	Hash   runtime.Fingerprint `json:"hash"`
	Generation
}

func (g Generation) hash() runtime.Fingerprint {
	data, _ := json.Marshal(g) // nothing in it can fail to encode
	return sha256.Sum256(data)
}

// Encode returns a generation's file, unless [Read] would refuse that.
func Encode(g Generation) ([]byte, error) {
	data, err := encode(generationFile{format, g.hash(), g})
	if err != nil {
		return nil, fmt.Errorf("%d mods are too many for one store: %w", len(g.Lock.Mods), err)
	}
	if _, err := decode(data, g.Number); err != nil {
		return nil, fmt.Errorf("the next generation could not be read back: %w", err)
	}
	return data, nil
}

// GenerationPath returns where in the store a generation is.
func GenerationPath(number int) string { return fmt.Sprintf("%s/%d.json", Generations, number) }

// ObjectPath returns where in the store the package with that fingerprint is.
func ObjectPath(content runtime.Fingerprint) string {
	return Objects + "/" + content.String() + archive.Ext
}

// Numbers returns the numbers of the generations that are kept, in order.
func Numbers(root *os.Root) (numbers []int, err error) {
	entries, err := fs.ReadDir(root.FS(), Generations)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, e := range entries {
		n, err := strconv.ParseInt(strings.TrimSuffix(e.Name(), ".json"), 10, 31)
		if err == nil && n > 0 && GenerationPath(int(n)) == Generations+"/"+e.Name() {
			numbers = append(numbers, int(n))
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}

// Newest returns the number of the current generation.
func Newest(root *os.Root) (int, error) {
	numbers, err := Numbers(root)
	return slices.Max(append(numbers, 0)), err
}

// ErrNewer marks a generation that a later version of pfx wrote.
var ErrNewer = errors.New("it needs a newer version of pfx")

// Read returns a generation.
func Read(root *os.Root, number int) (Generation, error) {
	if number == 0 {
		return Generation{Previous: -1}, nil
	}
	g, err := read(root, number)
	if err != nil {
		return Generation{}, fmt.Errorf("generation %d of the store cannot be read: %w", number, err)
	}
	return g, nil
}

func read(root *os.Root, number int) (g Generation, _ error) {
	data, err := readFile(root, GenerationPath(number))
	if err != nil {
		return g, err
	}
	return decode(data, number)
}

func decode(data []byte, number int) (g Generation, _ error) {
	var head struct{ Format int }
	if json.Unmarshal(data, &head) == nil && head.Format > format {
		return g, fmt.Errorf("it is of format %d, and not %d; %w", head.Format, format, ErrNewer)
	}
	var f generationFile
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&f); err != nil {
		return g, fmt.Errorf("it was changed after it was written (%s)", text.Safe(text.Cut(err.Error(), 400)))
	}
	if !json.Valid(data) || f.Format != format || f.Hash != f.hash() || f.Number != number || f.Previous >= number {
		return g, errors.New("it was changed after it was written")
	}
	f.Action = text.Safe(f.Action)
	for _, r := range f.Requests {
		if _, ok := f.Lock.Get(r.ID); !ok || text.Safe(r.Range) != r.Range {
			return g, fmt.Errorf("its request for %s does not fit its lock", text.Quote(r.ID))
		}
	}
	return f.Generation, nil
}

// View calls look with the current generation, and again for as long as another
// has taken its place meanwhile. A collection spares the current generation, so
// the last call found all of its packages in place. It takes no lock, and so
// never waits and needs no right to write.
func View(root *os.Root, look func(Generation)) error {
	number, err := Newest(root)
	for err == nil {
		g, readErr := Read(root, number)
		if readErr == nil {
			look(g)
		}
		seen := number
		if number, err = Newest(root); err == nil && number == seen {
			return readErr
		}
	}
	return err
}

// ErrNoObject is the error of [OpenObject] for a package that is not there.
var ErrNoObject = errors.New("its package is missing")

// OpenObject opens a package, and returns its size. A file that is opened through
// a Root may be deleted while it is open and still be read, on Windows too.
func OpenObject(root *os.Root, content runtime.Fingerprint) (*os.File, int64, error) {
	name := ObjectPath(content)
	switch info, err := root.Lstat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, 0, ErrNoObject
	case err != nil:
		return nil, 0, err
	case filekind.Of(root.FS(), name, info.Mode()) != filekind.File: // opening a pipe would wait for ever
		return nil, 0, fmt.Errorf("%w, with something else in its place", ErrNoObject)
	default:
		file, err := root.Open(name)
		if errors.Is(err, fs.ErrNotExist) { // a collection came in between
			err = ErrNoObject
		}
		return file, info.Size(), err
	}
}
