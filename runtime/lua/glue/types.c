// What lifting and lowering share: the caches in each type, and handles.

static TString *tag_key, *value_key, *length_key;
// The templates of {tag = …, value = …} and {value = …}.
static Type tagged, boxed;

// A Handle is the userdata for one of the game's resources.
typedef struct {
  uint32_t index; // 0 once it is dropped or given away
  bool owned;
  bool moving;       // whether that crossing gives it away
  uint32_t crossing; // the last that it was part of
  Resource *resource;
} Handle;

static Table *borrowed; // the handles that were lent to the current export
static lua_Integer borrowed_count;

static TString *intern(lua_State *L, const char *name) {
  lua_pushstring(L, name);
  return keep(L);
}

static INLINE const TValue *get_field(Table *t, TString *key) {
  return key->tt == LUA_VSHRSTR ? luaH_getshortstr(t, key) : luaH_getstr(t, key);
}

static INLINE bool is_bytes(const Type *t) { return t->kind == K_LIST && t->elem->kind == K_U8; }

// prepare_type fills a type's caches.
static void prepare_type(lua_State *L, Type *t) {
  if (t->count == 0 || t->kind == K_TUPLE) return;
  lua_createtable(L, 0, (int)t->count);
  for (uint32_t i = 0; i < t->count; i++) {
    Field *f = &t->fields[i];
    f->key = intern(L, f->name);
    lua_pushinteger(L, i);
    lua_setfield(L, -2, f->name);
    if (f->alias != NULL) {
      lua_pushinteger(L, i);
      lua_setfield(L, -2, f->alias);
    }
  }
  t->table = keep(L);
  for (uint32_t i = 0; i < t->count; i++) {
    t->fields[i].node = (uint32_t)(nodefromval(luaH_getstr(t->table, t->fields[i].key)) - t->table->node);
  }
}

static void prepare_types(lua_State *L) {
  static Field both[] = {{.name = "tag"}, {.name = "value"}}, one[] = {{.name = "value"}};
  prepare_type(L, (tagged = (Type){.kind = K_RECORD, .count = 2, .fields = both}, &tagged));
  prepare_type(L, (boxed = (Type){.kind = K_RECORD, .count = 1, .fields = one}, &boxed));
  tag_key = both[0].key, value_key = both[1].key, length_key = intern(L, "n");
  borrowed = new_kept_table(L);
  for (uint32_t i = 0; i < boot->type_count; i++) prepare_type(L, boot->types[i]);
}

// push_default pushes a new copy of a field's default.
static void push_default(lua_State *L, const Field *f) {
  luaL_checkstack(L, 2, NULL);
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, f) == LUA_TNIL) {
    lua_pop(L, 1);
    compile(L, &(Script){.chunk = "=default", .text = f->initial, .size = strlen(f->initial)});
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, f);
  }
  lua_call(L, 0, 1);
}

static void drop(Handle *h) {
  uint32_t index = h->index;
  h->index = 0;
  if (index != 0) call_scalar(h->resource->drop, index, 0);
}

// drop_handle is a handle's drop, __close and __gc.
static int drop_handle(lua_State *L) {
  Resource *r = lua_touserdata(L, lua_upvalueindex(1));
  const TValue *v = index2value(L, 1);
  if (!ttisfulluserdata(v) || uvalue(v)->metatable != r->metatable) return luaL_typeerror(L, 1, r->name);
  drop(lua_touserdata(L, 1));
  return 0;
}

// metatable_of returns that of a resource's handles. Its __index has the methods.
static Table *metatable_of(lua_State *L, Resource *r) {
  if (r->metatable != NULL) return r->metatable;
  luaL_checkstack(L, 4, NULL);
  lua_createtable(L, 0, 5);
  lua_pushstring(L, r->name);
  lua_setfield(L, -2, "__name");
  lua_pushstring(L, r->name);
  lua_setfield(L, -2, "__metatable");
  lua_newtable(L);
  lua_pushlightuserdata(L, r);
  lua_pushcclosure(L, drop_handle, 1);
  lua_pushvalue(L, -1);
  lua_setfield(L, -4, "__gc");
  lua_pushvalue(L, -1);
  lua_setfield(L, -4, "__close");
  lua_setfield(L, -2, "drop");
  lua_setfield(L, -2, "__index");
  return r->metatable = keep(L);
}

// return_borrowed drops the handles that an export was lent, as it must before it ends.
static NOINLINE void return_borrowed(void) {
  for (; borrowed_count > 0; borrowed_count--) {
    TValue *slot = cast(TValue *, luaH_getint(borrowed, borrowed_count));
    drop((Handle *)getudatamem(uvalue(slot)));
    setempty(slot);
  }
}

static INLINE uint32_t load_tag(const char *at, uint32_t size) {
  return size == 1 ? *(const uint8_t *)at : size == 2 ? *(const uint16_t *)at : *(const uint32_t *)at;
}

static INLINE void store_tag(char *at, uint32_t size, uint32_t tag) {
  if (size == 1) *(uint8_t *)at = (uint8_t)tag;
  else if (size == 2) *(uint16_t *)at = (uint16_t)tag;
  else *(uint32_t *)at = tag;
}
