package meter

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/pfx-mod/pfx/internal/testing/must"
)

// nativeFrames compiles a module, and returns the stack that each of its functions asks
// for in its prologue: its frame, and the arguments of its widest call.
func nativeFrames(t *testing.T, module []byte) []uint64 {
	t.Helper()
	stackCheck := map[string]func([]byte) (uint64, bool){"amd64": stackCheckAMD64, "arm64": stackCheckARM64}[runtime.GOARCH]
	if stackCheck == nil {
		t.Skip("wazero has no compiler for " + runtime.GOARCH)
	}
	dir, ctx := t.TempDir(), experimental.WithCompilationWorkers(t.Context(), runtime.GOMAXPROCS(0))
	cache := must.Get(wazero.NewCompilationCacheWithDir(dir))
	defer cache.Close(ctx)
	r := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigCompiler().WithCompilationCache(cache).
		WithCoreFeatures(api.CoreFeaturesV2|experimental.CoreFeaturesTailCall))
	defer r.Close(ctx)
	must.Get(r.CompileModule(ctx, module))

	// The one file has a version, the offset of each function, and the code.
	file := must.Get(os.ReadFile(must.Get(filepath.Glob(filepath.Join(dir, "*", "*")))[0]))
	file = bytes.TrimPrefix(file, []byte("WAZEVO"))
	file = file[1+file[0]:]
	frames := make([]uint64, binary.LittleEndian.Uint32(file))
	offsets, code := file[4:], file[4+8*len(frames)+8:]
	for i := range frames {
		var ok bool
		if frames[i], ok = stackCheck(code[binary.LittleEndian.Uint64(offsets[8*i:]):]); !ok {
			t.Fatalf("function %d does not start as wazero's used to", i)
		}
	}
	return frames
}

// stackCheckAMD64 reads `push rbp; mov rbp, rsp; sub rsp, N`.
func stackCheckAMD64(code []byte) (uint64, bool) {
	if rest, ok := bytes.CutPrefix(code, []byte("\x55\x48\x89\xe5\x48\x83\xec")); ok {
		return uint64(rest[0]), true
	}
	rest, ok := bytes.CutPrefix(code, []byte("\x55\x48\x89\xe5\x48\x81\xec"))
	return uint64(binary.LittleEndian.Uint32(rest)), ok
}

// stackCheckARM64 finds `sub x27, sp, N`, where a large N is first put in x27.
func stackCheckARM64(code []byte) (uint64, bool) {
	const prologue = 16 // instructions
	var x27 uint64
	for i := range prologue {
		in := binary.LittleEndian.Uint32(code[4*i:])
		half, shift := uint64(in>>5&0xffff), in>>21&3*16
		switch {
		case in&0xff8003ff == 0xd10003fb: // sub x27, sp, #N
			return uint64(in>>10&0xfff) << (in >> 22 & 1 * 12), true
		case in == 0xcb3b63fb: // sub x27, sp, x27
			return x27, true
		case in&0xff80001f == 0xd280001b: // movz
			x27 = half << shift
		case in&0xff80001f == 0xf280001b: // movk
			x27 |= half << shift
		case in&0xffc003ff == 0xb24003fb: // orr x27, xzr, #ones
			x27 = bits.RotateLeft64(1<<(in>>10&63+1)-1, -int(in>>16&63))
		}
	}
	return 0, false
}
