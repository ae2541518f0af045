// Lowering checks Lua values against their types, and lays them out for the game.

// A Path leads to the value that is being lowered, from its last step back.
typedef struct Path {
  const struct Path *up;
  const char *name; // or else it is an index
  uint32_t index;
} Path;

// A Move is a resource that changes hands, once all of a crossing's values have proved right.
typedef struct Move {
  struct Move *next;
  Handle *handle;     // one of the game's; or else
  Resource *resource; // one of the script's, whose handle goes to
  uint32_t *to;
} Move;

typedef struct {
  lua_State *L;
  const Function *function;
  Move *moves;
  uint32_t serial; // 0 until it has met a handle
  int original;    // the stack slot of a filter's argument as it came in, if the script is older than the API
} Crossing;

static void add_path(luaL_Buffer *b, const Path *p) {
  if (p->up != NULL) add_path(b, p->up);
  if (p->name == NULL) lua_pushfstring(b->L, "[%I]", (lua_Integer)p->index);
  else lua_pushfstring(b->L, p->up != NULL ? ".%s" : "%s", p->name);
  luaL_addvalue(b);
}

// complain raises an error such as "field.damage: hit.amount: expected a number, got nil".
static NOINLINE _Noreturn void complain(Crossing *c, const Path *path, const char *format, ...) {
  lua_State *L = c->L;
  luaL_checkstack(L, 6, NULL);
  luaL_Buffer b;
  luaL_buffinit(L, &b);
  add_path(&b, path);
  luaL_pushresult(&b);
  va_list args;
  va_start(args, format);
  const char *trouble = lua_pushvfstring(L, format, args);
  va_end(args);
  luaL_error(L, "%s: %s: %s", c->function->label, lua_tostring(L, -2), trouble);
  __builtin_unreachable();
}

// show pushes a short description of a value.
static const char *show(lua_State *L, TValue v) {
  luaL_checkstack(L, 6, NULL);
  if (ttisnil(&v)) return "nil";
  push_value(L, &v);
  if (ttisnumber(&v) || ttisboolean(&v)) return luaL_tolstring(L, -1, NULL);
  if (ttisstring(&v) && tsslen(tsvalue(&v)) <= 40) return lua_pushfstring(L, "\"%s\"", getstr(tsvalue(&v)));
  return lua_pushfstring(L, "a %s", luaT_objtypename(L, &v));
}

static NOINLINE _Noreturn void mismatch(Crossing *c, const Path *path, const char *wanted, const TValue *v) {
  complain(c, path, "expected %s, got %s", wanted, show(c->L, *v));
}

static NOINLINE _Noreturn void unknown_name(Crossing *c, const Path *path, const Type *t, const TValue *v) {
  const uint32_t most = 12;
  const char *got = show(c->L, *v);
  luaL_Buffer b;
  luaL_buffinit(c->L, &b);
  for (uint32_t i = 0; i < t->count && i <= most; i++) {
    luaL_addstring(&b, i == 0 ? "" : i + 1 == t->count || i == most ? " or " : ", ");
    lua_pushfstring(c->L, i == most ? "another" : "\"%s\"", t->fields[i].name);
    luaL_addvalue(&b);
  }
  luaL_pushresult(&b);
  complain(c, path, "expected %s%s, got %s", t->kind == K_FLAGS ? "the flag " : "", lua_tostring(c->L, -1), got);
}

static void lower_any(Crossing *c, const Type *t, const TValue *v, char *to, const Path *path);

static INLINE void lower(Crossing *c, const Type *t, const TValue *v, char *to, const Path *path) {
  if (t->kind == K_U32 && ttisinteger(v) && (lua_Unsigned)ivalue(v) <= UINT32_MAX) *(uint32_t *)to = (uint32_t)ivalue(v);
  else if (t->kind == K_F32 && ttisfloat(v)) *(float *)to = (float)fltvalue(v);
  else lower_any(c, t, v, to, path);
}

static int64_t integer_in(Crossing *c, const TValue *v, int64_t least, int64_t most, const Path *path) {
  lua_Integer n;
  if (!ttisnumber(v) || !luaV_tointegerns(v, &n, F2Ieq)) mismatch(c, path, "an integer", v);
  if (n < least || n > most) complain(c, path, "expected an integer from %I to %I, got %I", least, most, n);
  return n;
}

static double number_in(Crossing *c, const TValue *v, const Path *path) {
  if (!ttisnumber(v)) mismatch(c, path, "a number", v);
  return nvalue(v);
}

static INLINE Table *table_in(Crossing *c, const TValue *v, const Path *path) {
  if (!ttistable(v)) mismatch(c, path, "a table", v);
  return hvalue(v);
}

// push_member pushes a table's value for a key, or else for an index, as a script would see it.
static TValue *push_member(lua_State *L, Table *t, TString *key, lua_Integer index) {
  luaL_checkstack(L, 3, NULL);
  push_table(L, t);
  if (key != NULL) lua_getfield(L, -1, getstr(key));
  else lua_geti(L, -1, index);
  lua_remove(L, -2);
  return top_value(L);
}

// push_original pushes what a filter was given at a path, or nil.
static void push_original(Crossing *c, const Path *path) {
  lua_State *L = c->L;
  if (path->up == NULL) {
    luaL_checkstack(L, 3, NULL);
    lua_pushvalue(L, c->original);
    return;
  }
  push_original(c, path->up);
  if (!lua_istable(L, -1)) lua_pushnil(L);
  else if (path->name != NULL) lua_getfield(L, -1, path->name);
  else lua_geti(L, -1, path->index);
  lua_remove(L, -2);
}

// lower_absent lowers a member that a table does not have itself.
static NOINLINE void lower_absent(Crossing *c, const Type *t, Table *owner, const Field *f, char *to, const Path *path) {
  push_member(c->L, owner, f != NULL ? f->key : NULL, path->index);
  if (lua_isnil(c->L, -1) && f != NULL && f->unknown && c->original != 0) {
    c->L->top.p--;
    push_original(c, path);
  }
  if (lua_isnil(c->L, -1) && f != NULL && f->initial != NULL) {
    c->L->top.p--;
    push_default(c->L, f);
  }
  lower_any(c, t, top_value(c->L), to, path);
  c->L->top.p--;
}

static INLINE void lower_field(Crossing *c, const Type *t, Table *owner, const Field *f, char *to, const Path *path) {
  const TValue *v = get_field(owner, f->key);
  if (isempty(v)) lower_absent(c, t, owner, f, to, path);
  else lower(c, t, v, to, path);
}

static INLINE void lower_item(Crossing *c, const Type *t, Table *owner, char *to, const Path *path) {
  const TValue *v = path->index - 1 < owner->alimit ? &owner->array[path->index - 1] : luaH_getint(owner, path->index);
  if (isempty(v)) lower_absent(c, t, owner, NULL, to, path);
  else lower(c, t, v, to, path);
}

static void lower_string(Crossing *c, const Type *t, const TValue *v, char *to, const Path *path) {
  if (!ttisstring(v)) mismatch(c, path, "a string", v);
  const char *s = getstr(tsvalue(v));
  size_t size = tsslen(tsvalue(v)), valid = t->kind == K_STRING ? valid_prefix(s, size) : size;
  if (valid < size) complain(c, path, "expected UTF-8 text, but byte %I is not", (lua_Integer)valid + 1);
  // An argument stays on the stack, but nothing need keep what a metamethod gave.
  *(const char **)to = path->up == NULL ? s : memcpy(scratch_take(size), s, size);
  *(uint32_t *)(to + t->second) = size;
}

// length_of returns that of a list. One of options may have gaps, and so has n, or ends at its highest index.
static NOINLINE lua_Integer length_of(Crossing *c, const Type *t, Table *list, const Path *path) {
  lua_State *L = c->L;
  bool gaps = t->elem->kind == K_OPTION;
  const TValue *n = luaH_getshortstr(list, length_key);
  if (gaps && isempty(n) && list->metatable != NULL) {
    n = push_member(L, list, length_key, 0);
    L->top.p--; // n is read before anything else is pushed
  }
  bool counted = !isempty(n);
  if (gaps && counted) return integer_in(c, n, 0, INT32_MAX, &(Path){.up = path, .name = "n"});
  luaL_checkstack(L, 3, NULL);
  push_table(L, list);
  lua_Integer length = luaL_len(L, -1);
  if ((gaps || length == 0) && fasttm(L, list->metatable, TM_LEN) == NULL) {
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
      const TValue *key = s2v(L->top.p - 2);
      if (gaps && ttisinteger(key) && ivalue(key) > 0) length = ivalue(key) > length ? ivalue(key) : length;
      else if (!counted && list->metatable == NULL) complain(c, path, "expected a sequence, got a table with the key %s", show(L, *key));
    }
    // A function for __index may answer for any key, so only a table shows that items would be lost.
    const TValue *behind = fasttm(L, list->metatable, TM_INDEX);
    if (length == 0 && behind != NULL && ttistable(behind) && !isempty(luaH_getint(hvalue(behind), 1))) {
      complain(c, path, "expected a sequence, got a table that has items through __index, but no __len");
    }
  }
  lua_pop(L, 1);
  if (length < 0 || length > INT32_MAX) complain(c, path, "a list cannot have the length %I", length);
  return length;
}

static NOINLINE void lower_list(Crossing *c, const Type *t, const TValue *v, char *to, const Path *path) {
  Table *list = table_in(c, v, path);
  const Type *elem = t->elem;
  uint32_t count = (uint32_t)length_of(c, t, list, path);
  char *items = scratch_take((uint64_t)count * elem->size);
  *(char **)to = items;
  *(uint32_t *)(to + t->second) = count;
  for (Path item = {path, NULL, 1}; item.index <= count; item.index++, items += elem->size) {
    lower_item(c, elem, list, items, &item);
  }
}

static uint32_t case_in(Crossing *c, const Type *t, const TValue *v, const Path *path) {
  const TValue *number = ttisstring(v) ? get_field(t->table, tsvalue(v)) : NULL;
  if (number == NULL || isempty(number)) unknown_name(c, path, t, v);
  return (uint32_t)ivalue(number);
}

// lower_present is the reverse of lift_present.
static void lower_present(Crossing *c, const Type *t, const TValue *v, char *to, const Path *path) {
  if (t->kind == K_OPTION) {
    lower_field(c, t, table_in(c, v, path), &boxed.fields[0], to, &(Path){.up = path, .name = "value"});
  } else {
    lower_any(c, t, v, to, path);
  }
}

static NOINLINE void lower_variant(Crossing *c, const Type *t, const TValue *v, char *to, const Path *path) {
  if (!ttistable(v)) mismatch(c, path, "a table with a tag", v);
  Table *variant = hvalue(v);
  const TValue *name = luaH_getshortstr(variant, tag_key);
  bool inherited = isempty(name);
  uint32_t tag = case_in(c, t, inherited ? push_member(c->L, variant, tag_key, 0) : name, &(Path){.up = path, .name = "tag"});
  c->L->top.p -= inherited;
  store_tag(to, t->tag_size, tag);
  if (t->fields[tag].type != NULL) {
    lower_field(c, t->fields[tag].type, variant, &boxed.fields[0], to + t->second, &(Path){.up = path, .name = "value"});
  }
}

static NOINLINE void lower_flags(Crossing *c, const Type *t, const TValue *v, char *to, const Path *path) {
  lua_State *L = c->L;
  Table *flags = table_in(c, v, path);
  uint32_t bits = 0;
  luaL_checkstack(L, 3, NULL);
  push_table(L, flags);
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    uint32_t flag = case_in(c, t, s2v(L->top.p - 2), path);
    if (!lua_isboolean(L, -1)) mismatch(c, &(Path){.up = path, .name = t->fields[flag].name}, "a boolean", top_value(L));
    bits |= (uint32_t)lua_toboolean(L, -1) << flag;
  }
  lua_pop(L, 1);
  for (uint32_t i = 0; i < t->count && flags->metatable != NULL; i++) {
    const TValue *set = push_member(L, flags, t->fields[i].key, 0);
    if (!ttisnil(set) && !ttisboolean(set)) mismatch(c, &(Path){.up = path, .name = t->fields[i].name}, "a boolean", set);
    bits |= (uint32_t)ttistrue(set) << i;
    lua_pop(L, 1);
  }
  for (uint32_t i = 0; i < t->count && c->original != 0; i++) {
    if (!t->fields[i].unknown) continue;
    push_original(c, &(Path){.up = path, .name = t->fields[i].name});
    bits |= (uint32_t)lua_toboolean(L, -1) << i;
    lua_pop(L, 1);
  }
  store_tag(to, t->size, bits);
}

static void add_move(Crossing *c, Move move) {
  move.next = c->moves;
  *(c->moves = scratch_take(sizeof move)) = move;
}

// lower_object keeps the script's object in the registry, until the game drops it.
static NOINLINE void lower_object(Crossing *c, const Type *t, const TValue *v, char *to, const Path *path) {
  if (!ttistable(v)) mismatch(c, path, "a table", v);
  Table *object = hvalue(v);
  luaL_checkstack(c->L, 3, NULL);
  push_table(c->L, object);
  *(uint32_t *)to = (uint32_t)luaL_ref(c->L, LUA_REGISTRYINDEX);
  add_move(c, (Move){.resource = t->resource, .to = (uint32_t *)to});
}

static NOINLINE void lower_handle(Crossing *c, const Type *t, const TValue *v, char *to, const Path *path) {
  static uint32_t crossings;
  const char *name = t->resource->name;
  if (!ttisfulluserdata(v) || uvalue(v)->metatable != t->resource->metatable) {
    complain(c, path, "expected a %s, got %s", name, show(c->L, *v));
  }
  Handle *h = (Handle *)getudatamem(uvalue(v));
  bool moving = t->kind == K_OWN;
  if (c->serial == 0) c->serial = crossings = crossings % UINT32_MAX + 1;
  if (h->index == 0) complain(c, path, "the %s has been dropped or given away, or was lent for an earlier call", name);
  if (moving && !h->owned) complain(c, path, "the %s is only borrowed, and cannot be given away", name);
  if (h->crossing == c->serial && (moving || h->moving)) complain(c, path, "the %s is passed twice, and given away", name);
  h->crossing = c->serial, h->moving = moving;
  *(uint32_t *)to = h->index;
  if (moving) add_move(c, (Move){.handle = h});
}

static NOINLINE void make_moves(Move *m) {
  for (; m != NULL; m = m->next) {
    if (m->handle != NULL) m->handle->index = 0;
    else *m->to = call_scalar(m->resource->make, *m->to, 0);
  }
}

static void lower_any(Crossing *c, const Type *t, const TValue *v, char *to, const Path *path) {
  switch (t->kind) {
  case K_BOOL:
    if (!ttisboolean(v)) mismatch(c, path, "a boolean", v);
    *to = ttistrue(v);
    break;
  case K_S8: *(int8_t *)to = (int8_t)integer_in(c, v, INT8_MIN, INT8_MAX, path); break;
  case K_U8: *(uint8_t *)to = (uint8_t)integer_in(c, v, 0, UINT8_MAX, path); break;
  case K_S16: *(int16_t *)to = (int16_t)integer_in(c, v, INT16_MIN, INT16_MAX, path); break;
  case K_U16: *(uint16_t *)to = (uint16_t)integer_in(c, v, 0, UINT16_MAX, path); break;
  case K_S32: *(int32_t *)to = (int32_t)integer_in(c, v, INT32_MIN, INT32_MAX, path); break;
  case K_U32: *(uint32_t *)to = (uint32_t)integer_in(c, v, 0, UINT32_MAX, path); break;
  case K_S64:
  case K_U64: *(int64_t *)to = integer_in(c, v, INT64_MIN, INT64_MAX, path); break;
  case K_F32: *(float *)to = (float)number_in(c, v, path); break;
  case K_F64: *(double *)to = number_in(c, v, path); break;
  case K_CHAR: {
    const TString *s = ttisstring(v) ? tsvalue(v) : NULL;
    if (s == NULL || decode(getstr(s), (utfint *)to) != getstr(s) + tsslen(s)) mismatch(c, path, "one character", v);
    break;
  }
  case K_STRING:
  case K_LIST:
    if (t->kind == K_STRING || is_bytes(t)) lower_string(c, t, v, to, path);
    else lower_list(c, t, v, to, path);
    break;
  case K_RECORD: {
    Table *record = table_in(c, v, path);
    Path field = {.up = path};
    for (const Field *f = t->fields, *end = f + t->count; f < end; f++) {
      field.name = f->name;
      lower_field(c, f->type, record, f, to + f->offset, &field);
    }
    break;
  }
  case K_TUPLE: {
    Table *tuple = table_in(c, v, path);
    for (Path item = {path, NULL, 1}; item.index <= t->count; item.index++) {
      const Field *f = &t->fields[item.index - 1];
      lower_item(c, f->type, tuple, to + f->offset, &item);
    }
    break;
  }
  case K_ENUM: store_tag(to, t->tag_size, case_in(c, t, v, path)); break;
  case K_OPTION:
    if ((*(bool *)to = !ttisnil(v))) lower_present(c, t->elem, v, to + t->second, path);
    break;
  case K_VARIANT:
  case K_RESULT: lower_variant(c, t, v, to, path); break;
  case K_FLAGS: lower_flags(c, t, v, to, path); break;
  case K_OWN:
  case K_BORROW:
    if (t->resource->scripted) lower_object(c, t, v, to, path);
    else lower_handle(c, t, v, to, path);
    break;
  }
}
