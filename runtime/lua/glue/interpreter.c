// The interpreter that package lua embeds: stock Lua 5.4 and pfx's glue, as one unit so
// that the glue can use Lua's internals and the compiler can inline across both.
// .ci/lua builds it. No file of Lua's is changed: this one configures them with macros.

#define LUA_CORE
#define LUA_LIB
#define LUA_COMPAT_5_3 // math.pow and the like, as Lua's own makefile has it
#define LUA_USE_JUMPTABLE 0
#include "lprefix.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "luaconf.h"

#undef LUAI_FUNC
#undef LUAI_DDEC
#undef LUAI_DDEF
#define LUAI_FUNC static
#define LUAI_DDEC(declaration) static declaration
#define LUAI_DDEF static

// Runaway recursion is to be Lua's error before it can pass one of the sandbox's limits.
#undef LUAI_MAXSTACK
#define LUAI_MAXSTACK 100000
#define LUAI_MAXCCALLS 100

// Nothing may differ from one run to the next.
#define luai_makeseed(L) 0x2545f491u
#define l_randomizePivot() (~0u)
#define time(t) clock_seconds()
static time_t clock_seconds(void);

// Whole numbers are written without printf, which is many times as slow.
#undef l_sprintf
#undef lua_integer2str
#undef lua_number2str
#define l_sprintf(buffer, size, format, n)                                                                             \
  _Generic(n, long long : format_as, default : snprintf)(buffer, size, format, n)
#define lua_integer2str(buffer, size, n) format_integer(buffer, n)
#define lua_number2str(buffer, size, n) format_float(buffer, size, n)
static int format_as(char *buffer, size_t size, const char *format, long long n);
static int format_integer(char *buffer, long long n);
static int format_float(char *buffer, size_t size, double n);

// There are no streams, and no signals.
#define lua_writestring(s, size) ((void)(s), (void)(size))
#define lua_writeline() ((void)0)
#define lua_writestringerror(format, s) ((void)(s))
#define l_signalT int

#include "lua.h"

#include "lstate.h"

typedef uint32_t bool32;
#include "boot.h"
#include "unwind.h"

#define EXPORT(name) __attribute__((export_name(#name)))
#define NOINLINE __attribute__((noinline))
#define INLINE inline __attribute__((always_inline))

static Boot *boot;
Shared shared = {
    .state_call = offsetof(lua_State, ci),
    .call_function = offsetof(CallInfo, func),
    .call_previous = offsetof(CallInfo, previous),
    .call_pc = offsetof(CallInfo, u.l.savedpc),
    .closure_proto = offsetof(LClosure, p),
    .string_bytes = offsetof(TString, contents),
    .proto_source = offsetof(Proto, source),
    .proto_first_line = offsetof(Proto, linedefined),
    .proto_code = offsetof(Proto, code),
    .proto_deltas = offsetof(Proto, lineinfo),
    .proto_anchors = offsetof(Proto, abslineinfo),
    .proto_anchor_count = offsetof(Proto, sizeabslineinfo),
};

#include "lgc.h"
#include "memory.c"
#include "pace.c"

CATCHES(try) void unwind_try(lua_State *L, void *data, void (*f)(lua_State *, void *)) { f(L, data); }

// f and ud are the parameters of the one function that tries.
#define luai_jmpbuf int
#define LUAI_THROW(L, jump) (stop_if_out_of_memory((jump)->status), unwind_throw(), __builtin_unreachable())
#define LUAI_TRY(L, jump, action)                                                                                      \
  Mark mark = scratch_mark();                                                                                          \
  unwind_try(L, ud, f);                                                                                                \
  if ((jump)->status != LUA_OK) scratch_release(mark)

// A profile sees only WebAssembly's calls, so each call to a Lua function has to be one.
static NOINLINE CallInfo *luaD_precall(lua_State *L, StkId func, int results);
static NOINLINE int luaD_pretailcall(lua_State *L, CallInfo *ci, StkId func, int args, int delta);

#define luaC_checkfinalizer check_finalizer
#include "lapi.c"
#undef luaC_checkfinalizer
#include "lcode.c"
#include "lctype.c"
#include "ldebug.c"
#include "ldo.c"
#include "lfunc.c"
#include "collect.c" // which includes lgc.c
#include "llex.c"
#include "lmem.c"
#include "lobject.c"
#include "lopcodes.c"
// The parser's frames are small, so source may nest as deeply as in any Lua.
#define luaE_incCstack(L) (++(L)->nCcalls, getCcalls(L) < 200 ? (void)0 : luaX_syntaxerror(ls, "too many syntax levels"))
#include "lparser.c"
#undef luaE_incCstack
#include "lstate.c"
// The table of short strings is rehashed in one call, and holds the dead ones too. So it stops
// growing at a bucket for each 512 bytes of the mod's cap, or at 262,144, and its chains lengthen.
#pragma push_macro("luaM_limitN")
#undef luaM_limitN
#define luaM_limitN(n, type) (most_pages > 2048 ? most_pages * (PAGE / 512) : 1 << 18)
#include "lstring.c"
#pragma pop_macro("luaM_limitN")
#include "rehash.c" // which includes ltable.c
#include "ltm.c"
#include "lzio.c"

// A stop can come at any instruction, and pfx then reads the line from savedpc, which Lua
// keeps only where an error can. So each jump saves it too.
#undef GETARG_sJ
#undef GETARG_Bx
#define GETARG_sJ(i) (ci->u.l.savedpc = pc, getarg(i, POS_sJ, SIZE_sJ) - OFFSET_sJ)
#define GETARG_Bx(i) (ci->u.l.savedpc = pc, getarg(i, POS_Bx, SIZE_Bx))
// For a profile, each return makes a call too, as it tests this flag.
enum { FRESH = CIST_FRESH };
#undef CIST_FRESH
#define CIST_FRESH (note_return(), FRESH)
#include "lvm.c"

// Binary chunks are neither read nor written.
static LClosure *luaU_undump(lua_State *L, ZIO *z, const char *name) {
  (void)z, (void)name;
  luaG_runerror(L, "attempt to load a binary chunk");
}

static int luaU_dump(lua_State *L, const Proto *f, lua_Writer writer, void *data, int strip) {
  (void)L, (void)f, (void)writer, (void)data, (void)strip;
  return 1;
}

// The library's buffers do not collect garbage when memory is short, as the core does.
#define lua_getallocf(L, data) (*(data) = (L), allocate_or_collect)
#include "lauxlib.c"

static int resume_noted(lua_State *L, lua_State *from, int args, int *results) {
  Thread thread = {L, shared.running};
  shared.running = &thread;
  int status = lua_resume(L, from, args, results);
  shared.running = thread.resumer;
  return status;
}

#define lua_resume resume_noted
#include "lcorolib.c"

#include "lbaselib.c"
#include "ldblib.c"
#include "lmathlib.c"
#include "loslib.c"
#include "lstrlib.c"
#include "ltablib.c"
#include "lutf8lib.c"

// The glue, each part after those that it uses.
#include "host.c"
#include "library.c"
#include "require.c"
#include "types.c"
#include "lift.c"
#include "lower.c"
#include "rules.c"
#include "import.c"
#include "state.c"
#include "export.c"
#include "start.c"
#include "inspect.c"
