// What the rest of the glue needs of pfx, and of text.

// call_import calls the import of that number with the core parameters in slots, and
// leaves its result in the first. ../stubs.go writes it for each world.
__attribute__((import_module("pfx"), import_name("call_import"))) void call_import(uint32_t number, uint64_t *slots);

// While pfx inspects the scripts there is no game. guessing is set once that has cut them short.
static bool inspecting, guessing;

// call_scalar calls an import that takes one or two words, and gives at most one.
static uint32_t call_scalar(uint32_t number, uint32_t a, uint32_t b) {
  uint64_t slots[2] = {a, b};
  call_import(number, slots);
  return (uint32_t)slots[0];
}

// decode returns the end of the UTF-8 character at s, or NULL. s is part of a Lua string,
// which has a zero after it.
static INLINE const char *decode(const char *s, utfint *code) { return utf8_decode(s, code, 1); }

// valid_prefix returns how many of a string's bytes are UTF-8.
static size_t valid_prefix(const char *s, size_t size) {
  const char *at = s, *end = s + size;
  while (at < end) {
    const char *next = (unsigned char)*at < 0x80 ? at + 1 : decode(at, NULL);
    if (next == NULL) break;
    at = next;
  }
  return (size_t)(at - s);
}

static int format_integer(char *buffer, long long n) {
  char digits[20];
  int count = 0, size = 0;
  unsigned long long rest = n < 0 ? 0 - (unsigned long long)n : (unsigned long long)n;
  do {
    digits[count++] = (char)('0' + rest % 10);
  } while ((rest /= 10) > 0);
  if (n < 0) buffer[size++] = '-';
  while (count > 0) buffer[size++] = digits[--count];
  buffer[size] = '\0';
  return size;
}

static int format_as(char *buffer, size_t size, const char *format, long long n) {
  return strcmp(format, LUA_INTEGER_FMT) == 0 ? format_integer(buffer, n) : snprintf(buffer, size, format, n);
}

static int format_float(char *buffer, size_t size, double n) {
  bool whole = n != 0 && fabs(n) < 1e14 && n == floor(n); // zero has a sign
  return whole ? format_integer(buffer, (long long)n) : snprintf(buffer, size, LUA_NUMBER_FMT, n);
}

// push_global pushes a global, without asking any metatable that the script has given them.
static int push_global(lua_State *L, const char *name) {
  lua_pushglobaltable(L);
  lua_pushstring(L, name);
  int type = lua_rawget(L, -2);
  lua_remove(L, -2);
  return type;
}

// keep pops a value that is to last as long as the mod, and returns its address.
static void *keep(lua_State *L) {
  void *address = gcvalue(s2v(L->top.p - 1));
  lua_rawsetp(L, LUA_REGISTRYINDEX, address);
  return address;
}

static Table *new_kept_table(lua_State *L) {
  lua_newtable(L);
  return keep(L);
}

static INLINE void push_table(lua_State *L, Table *t) {
  sethvalue2s(L, L->top.p, t);
  L->top.p++;
}

static INLINE void push_value(lua_State *L, const TValue *v) {
  setobj2s(L, L->top.p, v);
  L->top.p++;
}

static INLINE TValue *top_value(lua_State *L) { return s2v(L->top.p - 1); }
