// The part of Lua's library that a mod gets.

// The mod's own clock starts at the year 2000, and moves a microsecond at each reading.
static uint64_t microseconds;

static time_t clock_seconds(void) { return (time_t)(946684800 + ++microseconds / 1000000); }

static int read_clock(lua_State *L) {
  lua_pushnumber(L, (lua_Number)++microseconds / 1e6);
  return 1;
}

// log_top logs each line of the string on top of the stack. Bytes that are not UTF-8 become escapes.
static void log_top(lua_State *L) {
  if (boot->log < 0 || inspecting) return;
  size_t size;
  const char *s = lua_tolstring(L, -1, &size);
  if (valid_prefix(s, size) < size) {
    luaL_Buffer b;
    luaL_buffinit(L, &b);
    for (size_t at = 0; at < size; at++) {
      size_t valid = valid_prefix(s + at, size - at);
      luaL_addlstring(&b, s + at, valid);
      if ((at += valid) < size) {
        static const char hex[] = "0123456789abcdef";
        luaL_addlstring(&b, (char[]){'\\', 'x', hex[(unsigned char)s[at] >> 4], hex[s[at] & 15]}, 4);
      }
    }
    luaL_pushresult(&b);
    s = lua_tolstring(L, -1, &size);
  }
  for (const char *end = s + size; s <= end;) {
    const char *stop = memchr(s, '\n', (size_t)(end - s));
    stop = stop != NULL ? stop : end;
    call_scalar((uint32_t)boot->log, (uintptr_t)s, (uint32_t)(stop - s));
    s = stop + 1;
  }
}

static int print_to_log(lua_State *L) {
  int count = lua_gettop(L);
  luaL_Buffer b;
  luaL_buffinit(L, &b);
  for (int i = 1; i <= count; i++) {
    if (i > 1) luaL_addchar(&b, ' '); // the log would spell out a tab
    luaL_tolstring(L, i, NULL);
    luaL_addvalue(&b);
  }
  luaL_pushresult(&b);
  log_top(L);
  return 0;
}

// warn_to_log logs what warn is given, and errors in finalizers. It runs inside the
// collector, so it must not allocate.
static void warn_to_log(void *data, const char *piece, int continued) {
  static char line[512];
  static size_t size;
  (void)data;
  size_t more = strnlen(piece, sizeof line - 1 - size);
  memcpy(line + size, piece, more);
  line[size += more] = '\0';
  if (continued) return;
  if (boot->log >= 0 && !inspecting && line[0] != '@') {
    call_scalar((uint32_t)boot->log, (uintptr_t)line, valid_prefix(line, size));
  }
  size = 0;
}

static int load_text(lua_State *L) {
  bool text = strchr(luaL_optstring(L, 3, "t"), 't') != NULL;
  if (lua_gettop(L) < 3) lua_settop(L, 3);
  lua_pushstring(L, text ? "t" : "");
  lua_replace(L, 3);
  return luaB_load(L);
}

static int open_base(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"assert", luaB_assert},
      {"collectgarbage", luaB_collectgarbage},
      {"error", luaB_error},
      {"getmetatable", luaB_getmetatable},
      {"ipairs", luaB_ipairs},
      {"load", load_text},
      {"next", luaB_next},
      {"pairs", luaB_pairs},
      {"pcall", luaB_pcall},
      {"print", print_to_log},
      {"rawequal", luaB_rawequal},
      {"rawget", luaB_rawget},
      {"rawlen", luaB_rawlen},
      {"rawset", luaB_rawset},
      {"select", luaB_select},
      {"setmetatable", luaB_setmetatable},
      {"tonumber", luaB_tonumber},
      {"tostring", luaB_tostring},
      {"type", luaB_type},
      {"warn", luaB_warn},
      {"xpcall", luaB_xpcall},
      {NULL, NULL},
  };
  lua_pushglobaltable(L);
  luaL_setfuncs(L, functions, 0);
  lua_pushliteral(L, LUA_VERSION);
  lua_setfield(L, -2, "_VERSION");
  return 1;
}

static int open_string(lua_State *L) {
  luaopen_string(L);
  lua_pushnil(L);
  lua_setfield(L, -2, "dump");
  return 1;
}

static RanState *generator; // of math.random

static int open_math(lua_State *L) {
  luaopen_math(L);
  lua_getfield(L, -1, "random");
  lua_getupvalue(L, -1, 1);
  generator = lua_touserdata(L, -1);
  keep(L);
  setseed(L, generator->s, boot->seed, 0);
  lua_pop(L, 3); // the function, and the two seeds
  return 1;
}

static int open_os(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"clock", read_clock}, {"date", os_date}, {"difftime", os_difftime}, {"time", os_time}, {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}

static int open_debug(lua_State *L) {
  static const luaL_Reg functions[] = {{"traceback", db_traceback}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}

static void open_library(lua_State *L) {
  static const luaL_Reg parts[] = {
      {LUA_GNAME, open_base}, {"coroutine", luaopen_coroutine}, {"debug", open_debug},    {"math", open_math},
      {"os", open_os},        {"string", open_string},          {"table", luaopen_table}, {"utf8", luaopen_utf8},
  };
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
    luaL_requiref(L, parts[i].name, parts[i].func, 1);
    lua_pop(L, 1);
  }
  lua_setwarnf(L, warn_to_log, NULL);
}
