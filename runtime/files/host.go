package files

import (
	"context"
	"errors"
	"math"

	"github.com/pfx-mod/pfx/runtime"
	"github.com/pfx-mod/pfx/runtime/abi"
	"github.com/pfx-mod/pfx/runtime/internal/folder"
	api "github.com/pfx-mod/pfx/runtime/mods/files"
)

// A host answers one mod.
type host struct {
	mod     *runtime.Mod
	onError func(*runtime.Mod, error)
}

func (h host) assets() folder.Tree { return folder.Assets{FS: h.mod.Package().Assets()} }

func (h host) data() *folder.Data {
	data, _ := folder.Key.Get(h.mod.Package()) // Admit refuses a mod that could get here without one
	return data
}

func (h host) ReadAsset(_ context.Context, path string) (abi.Result[[]byte, api.Error], error) {
	return h.read(h.assets(), path, 0, math.MaxUint64)
}

func (h host) ReadAssetPart(_ context.Context, path string, offset uint64, length uint32) (abi.Result[[]byte, api.Error], error) {
	return h.read(h.assets(), path, offset, uint64(length))
}

func (h host) ListAssets(_ context.Context, path string) (abi.Result[[]api.Entry, api.Error], error) {
	return h.list(h.assets(), path)
}

func (h host) Read(_ context.Context, path string) (abi.Result[[]byte, api.Error], error) {
	return h.read(h.data(), path, 0, math.MaxUint64)
}

func (h host) ReadPart(_ context.Context, path string, offset uint64, length uint32) (abi.Result[[]byte, api.Error], error) {
	return h.read(h.data(), path, offset, uint64(length))
}

func (h host) ListFolder(_ context.Context, path string) (abi.Result[[]api.Entry, api.Error], error) {
	return h.list(h.data(), path)
}

func (h host) Write(_ context.Context, path string, contents []byte) (abi.Result[abi.Unit, api.Error], error) {
	return answer(h, abi.Unit{}, h.data().Write(h.mod.Charge, path, contents))
}

func (h host) Remove(_ context.Context, path string) (abi.Result[abi.Unit, api.Error], error) {
	return answer(h, abi.Unit{}, h.data().Remove(h.mod.Charge, path))
}

func (h host) read(from folder.Tree, path string, offset, length uint64) (abi.Result[[]byte, api.Error], error) {
	part, err := from.Read(h.mod.Charge, path, offset, length)
	return answer(h, part, err)
}

func (h host) list(from folder.Tree, path string) (abi.Result[[]api.Entry, api.Error], error) {
	found, err := from.List(h.mod.Charge, path)
	entries := make([]api.Entry, len(found))
	for i, e := range found {
		entries[i] = api.Entry{Name: e.Name, IsFolder: e.Folder, Size: uint64(e.Size)}
	}
	return answer(h, entries, err)
}

// answer gives a mod no more of an error than its kind, since the text may have
// the player's paths in it.
func answer[T any](h host, value T, err error) (abi.Result[T, api.Error], error) {
	kind := api.ErrorIO
	switch {
	case err == nil:
		return abi.OK[T, api.Error](value), nil
	case errors.Is(err, runtime.CauseFuel):
		return abi.Result[T, api.Error]{}, err
	case errors.Is(err, folder.ErrBadPath):
		kind = api.ErrorBadPath
	case errors.Is(err, folder.ErrNotFound):
		kind = api.ErrorNotFound
	case errors.Is(err, folder.ErrWrongKind):
		kind = api.ErrorWrongKind
	case errors.Is(err, folder.ErrNameTaken):
		kind = api.ErrorNameTaken
	case errors.Is(err, folder.ErrTooLarge):
		kind = api.ErrorTooLarge
	case errors.Is(err, folder.ErrFull):
		kind = api.ErrorFull
	case h.onError != nil:
		h.onError(h.mod, err)
	}
	return abi.Err[T](kind), nil
}
