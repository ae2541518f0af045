package runtime

import (
	"cmp"
	"errors"
	"path/filepath"

	"github.com/pfx-mod/pfx/internal/disk"
	"github.com/pfx-mod/pfx/internal/diskcache"
	"github.com/pfx-mod/pfx/internal/engine"
)

// An Option changes how a [Host] runs mods, but never what they compute.
type Option func(*options)

type options struct {
	engine engine.Config
}

// WithInterpreter runs mods on wazero's interpreter, for a platform that
// forbids generated machine code. It is many times slower.
func WithInterpreter() Option { return func(o *options) { o.engine.Interpreter = true } }

// WithProfiling compiles mods so that package profile can count their fuel by
// function. They then run many times slower.
func WithProfiling() Option { return func(o *options) { o.engine.Trace = true } }

// WithCache keeps compiled mods in dir, which processes may share, so that a
// large mod loads quickly the next time. An empty dir means a folder named pfx
// in the user's cache folder, if there is one. What is in there is machine code:
// whoever can write it can do anything that the game can.
//
// An entry is keyed by the component's bytes, the functions that the API calls, whether the
// limits make mods yield, a Go mod's memory limit, the platform, the CPU's features, and the
// versions of pfx and wazero. One that fails its checksum is built again, and never run.
// Sharing takes no locks, the folder may be read-only, and pfx removes no file but its own.
//
// A mod still loads if the cache is full or cannot be written, or if the game's go.mod selects
// a wazero that the cache does not work with. [Package.CacheError] then says why it was not kept.
func WithCache(dir string) Option {
	return func(o *options) { o.engine.Cache.Path = cmp.Or(dir, diskcache.UserFolder()) }
}

// WithCacheBytes bounds the size of the cache. The default is 1 GiB. The entries used
// longest ago go first, but a cache that is a little too small loses only the mods that do not fit.
func WithCacheBytes(n int64) Option { return func(o *options) { o.engine.Cache.MaxBytes = n } }

// WithCacheOnly refuses a mod that is not in the cache, for a server that is to
// compile nothing. `pfxgen check --cache` fills one, on the same kind of machine
// and with the same pfx and limits.
func WithCacheOnly() Option { return func(o *options) { o.engine.Cache.Only = true } }

func newOptions(list []Option) (o options, err error) {
	o.engine.Cache.MaxBytes = diskcache.DefaultMaxBytes
	for _, option := range list {
		option(&o)
	}
	switch {
	case o.engine.Cache.Path != "" && disk.Exists():
		o.engine.Cache.Path, err = filepath.Abs(o.engine.Cache.Path) // the game may change its folder later
	case o.engine.Cache.Only:
		err = errors.New("WithCacheOnly needs a folder from WithCache")
	default:
		o.engine.Cache.Path = ""
	}
	return o, err
}
