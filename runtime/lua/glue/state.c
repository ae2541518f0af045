// Saving and restoring the global `state`, as docs/reference/formats.md describes. Neither
// recurses: tables are numbered as they are met, and their contents follow in that order.

#define STATE_FORMAT 1

enum { END, IS_FALSE, IS_TRUE, IS_INTEGER, IS_FLOAT, NEW_STRING, NEW_TABLE, SEEN, REGISTERED };

static Table *defined_keys; // those that the script itself puts in `state`

// note_defined_keys follows the script's main chunk, and its @start export.
static void note_defined_keys(lua_State *L) {
  int top = lua_gettop(L);
  push_table(L, defined_keys);
  if (push_global(L, "state") == LUA_TTABLE) {
    for (lua_pushnil(L); lua_next(L, top + 2); lua_pop(L, 1)) {
      if (lua_type(L, -2) > LUA_TSTRING) continue;
      lua_pushvalue(L, -2);
      lua_pushboolean(L, true);
      lua_rawset(L, top + 1);
    }
  }
  lua_settop(L, top);
}

// The stack slots of both save and restore.
enum {
  ROOT = 1,   // `state`
  METATABLES, // their names by table when saving, and the reverse when restoring
  OBJECTS,    // each string and table by its number
  NUMBERS,    // the reverse, when saving
};

typedef struct {
  lua_State *L;
  char *bytes;
  size_t size, capacity;
  lua_Integer objects;
} Writer;

static NOINLINE void make_room(Writer *w, size_t more) {
  w->capacity = w->capacity * 2 + more;
  w->bytes = memcpy(scratch_take(w->capacity), w->bytes, w->size);
}

static void put(Writer *w, const void *bytes, size_t size) {
  if (size > w->capacity - w->size) make_room(w, size);
  memcpy(w->bytes + w->size, bytes, size);
  w->size += size;
}

static void put_byte(Writer *w, int byte) {
  if (w->size == w->capacity) make_room(w, 256);
  w->bytes[w->size++] = (char)byte;
}

static void put_tagged(Writer *w, int tag, uint64_t n) {
  for (put_byte(w, tag); n >= 0x80; n >>= 7) put_byte(w, (int)(n & 0x7f) | 0x80);
  put_byte(w, (int)n);
}

static bool is_name(lua_State *L, int index) {
  size_t size;
  const char *s = lua_type(L, index) == LUA_TSTRING ? lua_tolstring(L, index, &size) : "";
  size_t valid = 0;
  while (lislalnum((unsigned char)s[valid])) valid++;
  return valid > 0 && valid == size && size <= 60 && !lisdigit((unsigned char)s[0]);
}

// push_step pushes how a script would write the key at that index.
static void push_step(lua_State *L, int key) {
  int top = lua_gettop(L);
  if (is_name(L, key)) lua_pushfstring(L, ".%s", lua_tostring(L, key));
  else lua_pushfstring(L, "[%s]", show(L, *index2value(L, key)));
  lua_copy(L, -1, top + 1);
  lua_settop(L, top + 1);
}

// push_path pushes a path from `state` to the table of that number. A table's owner has a
// lower number than it, so one pass back through them finds it.
static const char *push_path(lua_State *L, lua_Integer number) {
  const int longest = 16;
  luaL_checkstack(L, 12, NULL);
  lua_pushliteral(L, "");
  int path = lua_gettop(L), wanted = path + 1, owner = path + 2, key = path + 3, steps = 0;
  for (lua_rawgeti(L, OBJECTS, number); --number > 0 && steps < longest; lua_settop(L, wanted)) {
    if (lua_rawgeti(L, OBJECTS, number) != LUA_TTABLE) continue;
    for (lua_pushnil(L); lua_next(L, owner); lua_pop(L, 1)) {
      if (lua_rawequal(L, -1, wanted) || lua_rawequal(L, key, wanted)) {
        push_step(L, key);
        lua_pushvalue(L, path);
        lua_concat(L, 2);
        lua_replace(L, path);
        lua_copy(L, owner, wanted);
        steps++;
        break;
      }
    }
  }
  lua_pushfstring(L, lua_rawequal(L, wanted, ROOT) ? "state%s" : "state.…%s", lua_tostring(L, path));
  lua_replace(L, path);
  lua_settop(L, path);
  return lua_tostring(L, path);
}

// put_value writes the value at an index, and reports whether it is one that can be kept.
static bool put_value(Writer *w, int index) {
  lua_State *L = w->L;
  TValue *v = index2value(L, index);
  if (ttisboolean(v)) {
    put_byte(w, ttistrue(v) ? IS_TRUE : IS_FALSE);
  } else if (ttisinteger(v)) {
    put_tagged(w, IS_INTEGER, (uint64_t)ivalue(v) << 1 ^ (uint64_t)(ivalue(v) >> 63));
  } else if (ttisfloat(v)) {
    put_byte(w, IS_FLOAT);
    put(w, &fltvalue(v), sizeof(double));
  } else if (!ttisstring(v) && !ttistable(v)) {
    return false;
  } else {
    const TValue *seen = luaH_get(hvalue(index2value(L, NUMBERS)), v), *name;
    if (!isempty(seen)) {
      put_tagged(w, SEEN, (uint64_t)ivalue(seen));
      return true;
    }
    if (ttisstring(v)) {
      put_tagged(w, NEW_STRING, tsslen(tsvalue(v)));
      put(w, getstr(tsvalue(v)), tsslen(tsvalue(v)));
    } else if (index != ROOT && !isempty(name = luaH_get(hvalue(index2value(L, METATABLES)), v))) {
      put_byte(w, REGISTERED);
      push_value(L, name);
      put_value(w, lua_gettop(L));
      lua_pop(L, 1);
      return true;
    } else {
      put_byte(w, NEW_TABLE);
    }
    lua_pushvalue(L, index);
    lua_rawseti(L, OBJECTS, ++w->objects);
    lua_pushvalue(L, index);
    lua_pushinteger(L, w->objects);
    lua_rawset(L, NUMBERS);
  }
  return true;
}

// put_table writes the metatable and the contents of the table on top of the stack. It
// reports whether that has a metatable which is not registered.
static bool put_table(Writer *w, lua_Integer number) {
  lua_State *L = w->L;
  int table = lua_gettop(L), key = table + 1, value = table + 2;
  bool has = lua_getmetatable(L, table);
  bool named = has && lua_rawget(L, METATABLES) != LUA_TNIL;
  if (named) put_value(w, table + 1);
  else put_byte(w, END);
  lua_settop(L, table);
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
    if (!put_value(w, key)) {
      const char *kind = luaT_objtypename(L, index2value(L, key));
      luaL_error(L, "%s has a %s for a key, which cannot be saved", push_path(L, number), kind);
    }
    if (!put_value(w, value)) {
      const char *kind = luaT_objtypename(L, index2value(L, value)), *path = push_path(L, number);
      push_step(L, key);
      luaL_error(L, "%s%s is a %s, which cannot be saved", path, lua_tostring(L, -1), kind);
    }
  }
  put_byte(w, END);
  return has && !named && !lua_rawequal(L, table, ROOT); // which is refilled in place
}

// push_names pushes the reverse of the global `metatables`.
static void push_names(lua_State *L) {
  lua_newtable(L);
  if (push_global(L, "metatables") == LUA_TTABLE) {
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
      if (lua_type(L, -2) != LUA_TSTRING || !lua_istable(L, -1)) continue;
      lua_pushvalue(L, -1);
      lua_pushvalue(L, -3);
      lua_rawset(L, METATABLES);
    }
  }
  lua_pop(L, 1);
}

// save_state leaves the address of its bytes, and their size, in the export's result.
static int save_state(lua_State *L) {
  int type = push_global(L, "state");
  if (type != LUA_TNIL && type != LUA_TTABLE) luaL_error(L, "state is a %s, but only a table can be saved", luaL_typename(L, ROOT));
  push_names(L);
  lua_newtable(L);
  lua_newtable(L);

  Writer w = {.L = L};
  put_byte(&w, STATE_FORMAT);
  put(&w, generator->s, sizeof generator->s);
  put(&w, &microseconds, sizeof microseconds);
  if (type == LUA_TTABLE) put_value(&w, ROOT);
  else put_byte(&w, END);
  push_table(L, defined_keys);
  for (lua_pushnil(L); lua_next(L, NUMBERS + 1); lua_pop(L, 1)) put_value(&w, NUMBERS + 2);
  put_byte(&w, END);

  lua_Integer first_bare = 0;
  for (lua_Integer n = 1; n <= w.objects; n++) {
    lua_settop(L, NUMBERS);
    if (lua_rawgeti(L, OBJECTS, n) == LUA_TTABLE && put_table(&w, n) && first_bare == 0) first_bare = n;
  }
  if (first_bare == 0) {
    put_byte(&w, END);
  } else {
    push_path(L, first_bare);
    put_value(&w, lua_gettop(L));
  }

  uint32_t *result = scratch_take(8);
  result[0] = (uintptr_t)w.bytes, result[1] = w.size;
  shared.slots[0] = (uintptr_t)result;
  return 0;
}

typedef struct {
  lua_State *L;
  const char *at, *end;
  lua_Integer objects;
  bool finalizers; // whether a table waits for add_finalizers
} Reader;

static NOINLINE void damaged(Reader *r) { luaL_error(r->L, "the saved state is damaged"); }

static const char *get(Reader *r, uint64_t size) {
  if (size > (uint64_t)(r->end - r->at)) damaged(r);
  r->at += size;
  return r->at - size;
}

static uint64_t get_number(Reader *r) {
  uint64_t n = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    uint8_t byte = (uint8_t)*get(r, 1);
    n |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) return n;
  }
  damaged(r);
  return 0;
}

// push_registered replaces the name on top of the stack with its metatable. If the script no
// longer has one, an empty table stands in, and the log says so once.
static void push_registered(lua_State *L) {
  lua_pushvalue(L, -1);
  if (lua_rawget(L, METATABLES) != LUA_TTABLE) {
    int name = lua_gettop(L) - 1;
    lua_pushfstring(L, "the saved state uses metatables.%s, which this script does not set", lua_tostring(L, name));
    log_top(L);
    lua_settop(L, name);
    lua_newtable(L);
    lua_pushvalue(L, name);
    lua_pushvalue(L, -2);
    lua_rawset(L, METATABLES);
  }
  lua_remove(L, -2);
}

// get_value pushes the next value, unless it is the end of a run of them.
static bool get_value(Reader *r) {
  lua_State *L = r->L;
  int tag = (uint8_t)*get(r, 1);
  uint64_t n = tag == IS_INTEGER || tag == NEW_STRING || tag == SEEN ? get_number(r) : 0;
  double real;
  switch (tag) {
  case END: return false;
  case IS_FALSE:
  case IS_TRUE: lua_pushboolean(L, tag == IS_TRUE); return true;
  case IS_INTEGER: lua_pushinteger(L, (lua_Integer)(n >> 1 ^ (0 - (n & 1)))); return true;
  case IS_FLOAT:
    memcpy(&real, get(r, sizeof real), sizeof real);
    lua_pushnumber(L, real);
    return true;
  case SEEN:
    if (lua_rawgeti(L, OBJECTS, (lua_Integer)n) == LUA_TNIL) damaged(r);
    return true;
  case REGISTERED:
    if (r->at == r->end || *r->at == REGISTERED || !get_value(r) || lua_type(L, -1) != LUA_TSTRING) damaged(r);
    push_registered(L);
    return true;
  case NEW_STRING: lua_pushlstring(L, get(r, n), (size_t)n); break;
  case NEW_TABLE:
    if (r->objects == 0 && lua_istable(L, ROOT)) lua_pushvalue(L, ROOT);
    else lua_newtable(L);
    break;
  default: damaged(r);
  }
  lua_pushvalue(L, -1);
  lua_rawseti(L, OBJECTS, ++r->objects);
  return true;
}

// skip_value passes over a value, and returns its tag and any number that it has.
static INLINE int skip_value(Reader *r, uint64_t *n) {
  int tag = (uint8_t)*get(r, 1);
  if (tag == REGISTERED) tag = (uint8_t)*get(r, 1); // that of its name
  *n = tag == IS_INTEGER || tag == NEW_STRING || tag == SEEN ? get_number(r) : 0;
  if (tag == IS_FLOAT || tag == NEW_STRING) get(r, tag == IS_FLOAT ? sizeof(double) : *n);
  return tag;
}

// make_room_for sizes a table for the keys and values that come next.
static void make_room_for(Reader ahead, Table *t) {
  unsigned items = 0, others = 0;
  uint64_t n;
  for (int tag; (tag = skip_value(&ahead, &n)) != END; skip_value(&ahead, &n)) {
    if (tag == IS_INTEGER && n == (uint64_t)(items + 1) << 1) items++;
    else others++;
  }
  if (items + others > 0) luaH_resize(ahead.L, t, items, others + (isdummy(t) ? 0 : (unsigned)sizenode(t)) + luaH_realasize(t));
}

// get_table fills the table on top of the stack.
static void get_table(Reader *r) {
  lua_State *L = r->L;
  int table = lua_gettop(L);
  Table *t = hvalue(top_value(L));
  if (get_value(r)) {
    if (lua_type(L, -1) != LUA_TSTRING) damaged(r);
    if (t->metatable == NULL) { // `state` keeps one that the script has just given it
      push_registered(L);
      if (fasttm(L, hvalue(top_value(L)), TM_GC) == NULL || lua_rawequal(L, table, ROOT)) {
        lua_setmetatable(L, table);
      } else {
        t->metatable = hvalue(top_value(L));
        luaC_objbarrier(L, t, t->metatable);
        r->finalizers = true;
      }
    }
  }
  make_room_for(*r, t);
  while (get_value(r)) {
    if (!get_value(r)) damaged(r);
    lua_rawset(L, table);
  }
}

// add_finalizers gives the restored tables theirs, in one pass through the list of objects. For
// each, lua_setmetatable would search that from its head, so here each is the head for a moment.
static void add_finalizers(lua_State *L) {
  global_State *g = G(L);
  lua_newtable(L);
  GCObject *head = g->allgc, *oldest = gcvalue(index2value(L, OBJECTS));
  for (GCObject *before = head, *o; (o = before->next) != oldest;) {
    g->allgc = o;
    if (o->tt == LUA_VTABLE) check_finalizer(L, o, gco2t(o)->metatable);
    if (g->allgc == o) before = o;
    else before->next = g->allgc;
  }
  g->allgc = head;
  lua_pop(L, 1);
}

// restore_state takes the saved bytes as a string. It has twice the budget of a save, and must
// keep within that: so it sizes each table once, and holds off the collector.
static int restore_state(lua_State *L) {
  size_t size;
  const char *bytes = lua_tolstring(L, 1, &size);
  Reader r = {L, bytes, bytes + size, 0, false};
  int format = (uint8_t)*get(&r, 1);
  if (format != STATE_FORMAT) luaL_error(L, "the saved state is not a Lua mod's, or is from a later version of the game");
  bool collecting = lua_gc(L, LUA_GCISRUNNING);
  lua_gc(L, LUA_GCSTOP);
  push_global(L, "state");
  lua_newtable(L);
  lua_newtable(L);
  lua_rotate(L, 1, -1); // the bytes go above the slots
  int top = lua_gettop(L);
  if (push_global(L, "metatables") == LUA_TTABLE) {
    for (lua_pushnil(L); lua_next(L, -2); lua_rawset(L, METATABLES)) lua_pushvalue(L, -2), lua_insert(L, -2);
  }

  memcpy(generator->s, get(&r, sizeof generator->s), sizeof generator->s);
  memcpy(&microseconds, get(&r, sizeof microseconds), sizeof microseconds);
  if (get_value(&r)) {
    if (!lua_istable(L, -1)) damaged(&r);
    lua_replace(L, ROOT);
    lua_pushglobaltable(L);
    lua_pushliteral(L, "state");
    lua_pushvalue(L, ROOT);
    lua_rawset(L, -3);
  }
  // What the saving script defined and then deleted stays deleted.
  for (lua_settop(L, top); get_value(&r); lua_settop(L, top)) {
    lua_pushnil(L);
    if (lua_istable(L, ROOT)) lua_rawset(L, ROOT);
  }
  for (lua_Integer n = 1; n <= r.objects; n++, lua_settop(L, top)) {
    if (lua_rawgeti(L, OBJECTS, n) == LUA_TTABLE) get_table(&r);
  }
  if (r.finalizers) add_finalizers(L);
  if (get_value(&r)) {
    lua_pushfstring(L, "%s has lost its metatable; to keep one, give it a name, as in metatables.Enemy = Enemy", lua_tostring(L, -1));
    log_top(L);
  }
  if (r.at != r.end) damaged(&r);
  if (collecting) lua_gc(L, LUA_GCRESTART);
  if (push_global(L, "on_restored") == LUA_TFUNCTION) lua_call(L, 0, 0);
  return 0;
}
