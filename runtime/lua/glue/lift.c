// Lifting makes Lua values of the game's.
//
// A value is written straight to its slot, on the stack or in the table that owns it, before
// its parts are made. No step of the collector comes between, but for an emergency, and that
// moves nothing and runs no script.

static void lift_any(lua_State *L, const Type *t, const char *from, Table *owner, TValue *to);

static INLINE void lift(lua_State *L, const Type *t, const char *from, Table *owner, TValue *to) {
  if (t->kind == K_U32) {
    setivalue(to, *(const uint32_t *)from);
  } else if (t->kind == K_F32) {
    setfltvalue(to, *(const float *)from);
  } else {
    lift_any(L, t, from, owner, to);
  }
}

static INLINE void hold(lua_State *L, Table *owner, TValue *to, GCObject *o) {
  setgcovalue(L, to, o);
  if (owner != NULL && isblack(owner) && iswhite(o)) luaC_barrierback_(L, obj2gco(owner));
}

static INLINE Table *hold_table(lua_State *L, Table *owner, TValue *to) {
  Table *t = luaH_new(L);
  hold(L, owner, to, obj2gco(t));
  return t;
}

static void hold_string(lua_State *L, Table *owner, TValue *to, const char *s, size_t size) {
  hold(L, owner, to, obj2gco(luaS_newlstr(L, s, size)));
}

// hold_copy makes a table with a record's keys, which is far quicker than inserting them.
static INLINE Table *hold_copy(lua_State *L, const Type *record, Table *owner, TValue *to) {
  Table *t = hold_table(L, owner, to);
  const Table *template = record->table;
  size_t count = sizenode(template);
  Node *nodes = luaM_malloc_(L, count * sizeof(Node), 0);
  for (size_t i = 0; i < count; i++) nodes[i] = template->node[i];
  t->node = nodes, t->lsizenode = template->lsizenode, t->lastfree = nodes + (template->lastfree - template->node);
  return t;
}

static INLINE TValue *slot_of(Table *copy, const Field *f) { return gval(gnode(copy, f->node)); }

static Table *hold_sequence(lua_State *L, uint32_t count, Table *owner, TValue *to) {
  Table *t = hold_table(L, owner, to);
  if (count > 0) luaH_resize(L, t, count, 0);
  return t;
}

static void set_field(lua_State *L, Table *t, TString *name, TValue *v) {
  TValue key;
  setsvalue(L, &key, name);
  luaH_set(L, t, &key, v);
}

static INLINE void lift_record(lua_State *L, const Type *t, const char *from, Table *owner, TValue *to) {
  Table *record = hold_copy(L, t, owner, to);
  for (const Field *f = t->fields, *end = f + t->count; f < end; f++) {
    lift(L, f->type, from + f->offset, record, slot_of(record, f));
  }
}

static NOINLINE void lift_list(lua_State *L, const Type *t, const char *from, Table *owner, TValue *to) {
  const char *items = *(const char *const *)from;
  uint32_t count = *(const uint32_t *)(from + t->second);
  if (t->kind == K_STRING || is_bytes(t)) {
    hold_string(L, owner, to, items, count);
    return;
  }
  const Type *elem = t->elem;
  Table *list = hold_sequence(L, count, owner, to);
  for (TValue *slot = list->array, *end = slot + count; slot < end; slot++, items += elem->size) {
    if (elem->kind == K_RECORD) lift_record(L, elem, items, list, slot);
    else lift(L, elem, items, list, slot);
  }
  if (elem->kind == K_OPTION) { // a sequence cannot hold nil
    TValue length;
    setivalue(&length, count);
    set_field(L, list, length_key, &length);
  }
}

// lift_present lifts a payload that nil must not stand for.
static void lift_present(lua_State *L, const Type *t, const char *from, Table *owner, TValue *to) {
  if (t->kind == K_OPTION) {
    owner = hold_copy(L, &boxed, owner, to);
    to = slot_of(owner, &boxed.fields[0]);
  }
  lift_any(L, t, from, owner, to);
}

static void lift_variant(lua_State *L, const Type *t, const char *from, Table *owner, TValue *to) {
  const Field *f = &t->fields[load_tag(from, t->tag_size)];
  Table *variant = hold_copy(L, &tagged, owner, to);
  hold(L, variant, slot_of(variant, &tagged.fields[0]), obj2gco(f->key));
  TValue *payload = slot_of(variant, &tagged.fields[1]);
  if (f->type != NULL) lift_any(L, f->type, from + t->second, variant, payload);
  else setempty(payload);
}

static void lift_flags(lua_State *L, const Type *t, const char *from, Table *owner, TValue *to) {
  Table *flags = hold_table(L, owner, to);
  uint32_t bits = load_tag(from, t->size);
  TValue yes;
  setbtvalue(&yes);
  for (uint32_t i = 0; i < t->count; i++) {
    if (bits >> i & 1) set_field(L, flags, t->fields[i].key, &yes);
  }
}

static bool taking_back; // whether a resource of the script's is being dropped only to hand it its object

// The representation of a resource that the script implements is a reference to its object.
static void lift_object(lua_State *L, const Type *t, uint32_t index, Table *owner, TValue *to) {
  uint32_t rep = t->kind == K_OWN ? call_scalar(t->resource->rep, index, 0) : index;
  setobj(L, to, luaH_getint(hvalue(&G(L)->l_registry), rep));
  if (owner != NULL) luaC_barrierback(L, obj2gco(owner), to);
  if (t->kind == K_OWN) {
    taking_back = true;
    call_scalar(t->resource->drop, index, 0);
    taking_back = false;
  }
}

static void lift_handle(lua_State *L, const Type *t, uint32_t index, Table *owner, TValue *to) {
  Udata *u = luaS_newudata(L, sizeof(Handle), 0);
  *(Handle *)getudatamem(u) = (Handle){.index = index, .owned = t->kind == K_OWN, .resource = t->resource};
  u->metatable = t->resource->metatable;
  hold(L, owner, to, obj2gco(u));
  if (t->kind == K_OWN) {
    check_finalizer(L, obj2gco(u), u->metatable);
  } else {
    luaH_setint(L, borrowed, ++borrowed_count, to);
    luaC_barrierback(L, obj2gco(borrowed), to);
  }
}

static void lift_any(lua_State *L, const Type *t, const char *from, Table *owner, TValue *to) {
  switch (t->kind) {
  case K_BOOL: settt_(to, *from ? LUA_VTRUE : LUA_VFALSE); break;
  case K_S8: setivalue(to, *(const int8_t *)from); break;
  case K_U8: setivalue(to, *(const uint8_t *)from); break;
  case K_S16: setivalue(to, *(const int16_t *)from); break;
  case K_U16: setivalue(to, *(const uint16_t *)from); break;
  case K_S32: setivalue(to, *(const int32_t *)from); break;
  case K_U32: setivalue(to, *(const uint32_t *)from); break;
  case K_S64:
  case K_U64: setivalue(to, *(const int64_t *)from); break;
  case K_F32: setfltvalue(to, *(const float *)from); break;
  case K_F64: setfltvalue(to, *(const double *)from); break;
  case K_CHAR: {
    static char bytes[UTF8BUFFSZ];
    int size = luaO_utf8esc(bytes, *(const uint32_t *)from);
    hold_string(L, owner, to, bytes + UTF8BUFFSZ - size, (size_t)size);
    break;
  }
  case K_STRING:
  case K_LIST: lift_list(L, t, from, owner, to); break;
  case K_RECORD: lift_record(L, t, from, owner, to); break;
  case K_TUPLE: {
    Table *tuple = hold_sequence(L, t->count, owner, to);
    for (uint32_t i = 0; i < t->count; i++) lift_any(L, t->fields[i].type, from + t->fields[i].offset, tuple, &tuple->array[i]);
    break;
  }
  case K_ENUM: hold(L, owner, to, obj2gco(t->fields[load_tag(from, t->tag_size)].key)); break;
  case K_OPTION:
    if (*from) lift_present(L, t->elem, from + t->second, owner, to);
    else settt_(to, owner != NULL ? LUA_VEMPTY : LUA_VNIL);
    break;
  case K_VARIANT:
  case K_RESULT: lift_variant(L, t, from, owner, to); break;
  case K_FLAGS: lift_flags(L, t, from, owner, to); break;
  case K_OWN:
  case K_BORROW: (t->resource->scripted ? lift_object : lift_handle)(L, t, *(const uint32_t *)from, owner, to); break;
  }
}

// push_slot makes room on the stack for a value that is about to be lifted.
static INLINE TValue *push_slot(lua_State *L) {
  TValue *slot = s2v(L->top.p++);
  setnilvalue(slot);
  return slot;
}

// push_result pushes what an import returned, and says how many values that is.
static INLINE int push_result(lua_State *L, const Type *t, const char *from) {
  if (t->kind != K_RESULT) {
    lift(L, t, from, NULL, push_slot(L));
    return 1;
  }
  bool failed = *from;
  const Type *payload = t->fields[failed].type;
  if (failed) push_slot(L);
  if (payload != NULL) lift_present(L, payload, from + t->second, NULL, push_slot(L));
  else if (!failed) lua_pushboolean(L, true);
  return 1 + (failed && payload != NULL);
}
