// The game's functions, as a script calls them.

// check_permissions raises the error for an import that the mod may not call. Calling it would stop the mod.
static NOINLINE void check_permissions(lua_State *L, const Function *f) {
  if (f->denial != NULL) luaL_error(L, "%s: %s", f->label, f->denial);
  for (const Need *need = f->needs; need < f->needs + f->need_count && !inspecting; need++) {
    bool held = false;
    for (uint32_t i = 0; i < need->count && !held; i++) {
      held = call_scalar((uint32_t)boot->granted, (uintptr_t)need->permissions[i], strlen(need->permissions[i]));
    }
    if (!held) luaL_error(L, "%s: the mod does not hold the permission `%s`", f->label, need->capability);
  }
}

// fill_arguments gives the parameters that a script has left out, or made nil, their defaults.
static NOINLINE void fill_arguments(lua_State *L, const Type *params) {
  luaL_checkstack(L, (int)params->count + LUA_MINSTACK, NULL);
  lua_settop(L, (int)params->count);
  for (int i = 0; i < (int)params->count; i++) {
    if (params->fields[i].initial != NULL && lua_isnil(L, i + 1)) {
      push_default(L, &params->fields[i]);
      lua_replace(L, i + 1);
    }
  }
}

static int call_game(lua_State *L) {
  const Function *f = pvalue(&clCvalue(s2v(L->ci->func.p))->upvalue[0]);
  const Type *params = f->params;
  if (L->top.p <= L->ci->func.p + params->count) fill_arguments(L, params);

  Mark mark = scratch_mark();
  Crossing crossing = {.L = L, .function = f};
  uint64_t slots[SLOTS];
  for (uint32_t i = 0; i < f->slots; i++) ((volatile uint64_t *)slots)[i] = 0; // and not a call to memset
  char *to = (char *)slots;
  if (f->params_in_memory) slots[0] = (uintptr_t)(to = scratch_take(params->size));
  Path path = {0};
  for (uint32_t i = 0; i < params->count; i++) {
    const Field *p = &params->fields[i];
    path.name = p->name;
    if (ttisnil(s2v(L->ci->func.p + 1 + i)) && p->initial != NULL) fill_arguments(L, params);
    lower(&crossing, p->type, s2v(L->ci->func.p + 1 + i), to + p->offset, &path);
  }
  if (f->need_count > 0) check_permissions(L, f);
  if (f->rule_count > 0) check_rules(&crossing, to);
  if (l_unlikely(inspecting)) {
    scratch_release(mark);
    guessing = guessing || f->result != NULL;
    return f->result != NULL ? luaL_error(L, "there is no game to answer") : 0;
  }

  char *from = (char *)slots;
  if (f->result_in_memory) slots[f->slots - 1] = (uintptr_t)(from = scratch_take(f->result->size));
  if (crossing.moves != NULL) make_moves(crossing.moves);
  call_import((uint32_t)(f - boot->imports), slots);
  int results = f->result != NULL ? push_result(L, f->result, from) : 0;
  scratch_release(mark);
  luaC_checkGC(L);
  return results;
}

// call_with_numbers is a short way through call_game, for a function that takes only 32-bit
// integers and floats, and gives at most a number or a boolean. It leaves anything out of the ordinary to that.
static int call_with_numbers(lua_State *L) {
  StkId arg = L->ci->func.p;
  const Function *f = pvalue(&clCvalue(s2v(arg))->upvalue[0]);
  const Field *p = f->params->fields;
  uint32_t count = f->slots;
  static uint64_t slots[SLOTS]; // which saves C a frame
  if (L->top.p <= arg + count) return call_game(L);
  for (uint32_t i = 0; i < count; i++) {
    const TValue *v = s2v(++arg);
    Kind kind = p[i].type->kind;
    if (kind == K_F32 && ttisfloat(v)) *(float *)&slots[i] = (float)fltvalue(v);
    else if (kind == K_F32 && ttisinteger(v)) *(float *)&slots[i] = (float)(double)ivalue(v);
    else if (ttisinteger(v) && ivalue(v) == (kind == K_U32 ? (int64_t)(uint32_t)ivalue(v) : (int32_t)ivalue(v))) slots[i] = (uint64_t)ivalue(v);
    else return call_game(L);
  }
  if (l_unlikely(inspecting)) return call_game(L);
  call_import((uint32_t)(f - boot->imports), slots);
  if (f->result == NULL) return 0;
  lift(L, f->result, (char *)slots, NULL, s2v(L->top.p++));
  return 1;
}

static bool is_number(const Type *t) { return t->kind == K_U32 || t->kind == K_S32 || t->kind == K_F32; }

static bool has_only_numbers(const Function *f) {
  for (uint32_t i = 0; i < f->params->count; i++) {
    if (!is_number(f->params->fields[i].type)) return false;
  }
  return !f->params_in_memory && f->need_count + f->rule_count == 0 && (f->result == NULL || f->result->kind <= K_F64);
}

static int deny(lua_State *L) {
  check_permissions(L, lua_touserdata(L, lua_upvalueindex(1)));
  return 0;
}

// bind_import puts a function in its place, and a method in its resource's handles too.
static void bind_import(lua_State *L, Function *f) {
  const Field *key = f->place->fields, *last = key + f->place->count - 1;
  for (lua_pushglobaltable(L); key < last; key++) luaL_getsubtable(L, -1, key->name);
  lua_pushlightuserdata(L, f);
  lua_pushcclosure(L, f->denial != NULL ? deny : has_only_numbers(f) ? call_with_numbers : call_game, 1);
  if (f->owner != NULL) {
    push_table(L, f->owner->metatable);
    lua_getfield(L, -1, "__index");
    lua_pushvalue(L, -3);
    lua_setfield(L, -2, last->name);
    lua_pop(L, 2);
  }
  lua_setfield(L, -2, last->name);
  lua_pop(L, (int)f->place->count);
}

static void bind_imports(lua_State *L) {
  for (uint32_t i = 0; i < boot->type_count; i++) {
    Resource *r = boot->types[i]->resource;
    if (r != NULL && !r->scripted) metatable_of(L, r);
  }
  for (uint32_t i = 0; i < boot->import_count; i++) bind_import(L, &boot->imports[i]);
}
