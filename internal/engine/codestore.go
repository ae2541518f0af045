package engine

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync"

	"github.com/tetratelabs/wazero"
)

// A codeStore stands in for the folder of wazero's compilation cache, for the modules of
// one program in the order that they are compiled. It either records their machine code
// or replays it.
//
// wazero's API offers only a real folder, whose files it trusts and reads eight bytes at
// a time. So the store is put in a private field: see [codeStore.newCache].
type codeStore struct {
	// replay makes a miss an error, so that wazero never compiles a skeleton.
	replay bool
	// done is set once the groups are compiled. Side modules come later, and are not stored.
	done    bool
	modules [][]byte
	// lastKey is wazero's for the last module: a hash of its bytes and the CPU's features.
	lastKey [sha256.Size]byte
}

var (
	errNoCodeStore = errors.New("this version of wazero does not let pfx store machine code")
	errStaleCode   = errors.New("wazero does not accept the stored machine code")
)

// storeField is the field of a [wazero.CompilationCache] that holds its folder.
var storeField = "fileCache"

// newCache returns a cache of wazero's that is backed by s.
func (s *codeStore) newCache() (wazero.CompilationCache, error) {
	cache := wazero.NewCompilationCache()
	fields := reflect.Indirect(reflect.ValueOf(cache))
	if fields.Kind() != reflect.Struct || !fields.CanAddr() {
		return nil, errNoCodeStore
	}
	field := fields.FieldByName(storeField)
	if !field.IsValid() || !reflect.TypeFor[*codeStore]().AssignableTo(field.Type()) {
		return nil, errNoCodeStore
	}
	reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Set(reflect.ValueOf(s))
	return cache, nil
}

// Get is called by wazero before it compiles a module.
func (s *codeStore) Get([sha256.Size]byte) (io.ReadCloser, bool, error) {
	switch {
	case !s.replay || s.done:
		return nil, false, nil
	case len(s.modules) == 0:
		return nil, false, errStaleCode
	}
	code := s.modules[0]
	s.modules[0], s.modules = nil, s.modules[1:] // wazero keeps the store, which must not keep the code
	return readCloser{bytes.NewReader(code)}, true, nil
}

// readCloser saves [io.NopCloser]'s indirect call, on each of millions of reads.
type readCloser struct{ *bytes.Reader }

func (readCloser) Close() error { return nil }

// Add is called by wazero once it has compiled a module.
func (s *codeStore) Add(key [sha256.Size]byte, content io.Reader) error {
	if s.done {
		return nil
	}
	var code bytes.Buffer
	_, err := io.Copy(&code, content)
	s.modules, s.lastKey = append(s.modules, code.Bytes()), key
	return err
}

// Delete is called by wazero for code that it will not use. The error keeps it from compiling.
func (*codeStore) Delete([sha256.Size]byte) error { return errStaleCode }

// take returns the recorded code, which the store lets go of.
func (s *codeStore) take() (modules [][]byte) {
	modules, s.modules = s.modules, nil
	return modules
}

// compilerIdentity returns a hash that differs with wazero's version and with the CPU's
// features. Its error says that a [codeStore] does not work with this wazero.
var compilerIdentity = sync.OnceValues(identifyCompiler)

func identifyCompiler() (string, error) {
	ctx, store := context.Background(), &codeStore{}
	cache, err := store.newCache()
	if err != nil {
		return "", err
	}
	defer cache.Close(ctx)
	r := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigCompiler().WithCompilationCache(cache))
	defer r.Close(ctx)
	if _, err := r.CompileModule(ctx, countdown()); err != nil || len(store.modules) != 1 {
		return "", errors.Join(errNoCodeStore, err)
	}
	return fmt.Sprintf("%x", sha256.Sum256(append(store.lastKey[:], store.modules[0]...))), nil
}
