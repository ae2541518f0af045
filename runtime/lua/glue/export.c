// The script's functions, as the game calls them.

static Thread main_thread;

// The main thread keeps the handler of uncaught errors in its first slot, and what the last
// call returned or raised above that, for the game to read.
#define HANDLER 1

// show_error describes the value in the first slot, and a table by a few of its fields.
static const char *show_error(lua_State *L) {
  enum { ERROR = 1, TEXT, KEY, VALUE };
  const int most = 8;
  lua_settop(L, ERROR);
  lua_pushfstring(L, "the error is %s", show(L, *index2value(L, ERROR)));
  lua_copy(L, -1, TEXT);
  lua_settop(L, TEXT);
  lua_pushnil(L);
  for (int shown = 0; lua_istable(L, ERROR) && shown < most && lua_next(L, ERROR); shown++, lua_settop(L, KEY)) {
    const char *key = is_name(L, KEY) ? lua_tostring(L, KEY) : lua_pushfstring(L, "[%s]", show(L, *index2value(L, KEY)));
    const char *value = lua_type(L, VALUE) == LUA_TSTRING ? lua_pushfstring(L, "\"%s\"", lua_tostring(L, VALUE)) : show(L, *index2value(L, VALUE));
    lua_pushfstring(L, "%s%s %s = %s", lua_tostring(L, TEXT), shown == 0 ? " with" : ",", key, value);
    lua_replace(L, TEXT);
  }
  return lua_tostring(L, TEXT);
}

static int add_traceback(lua_State *L) {
  const char *message = lua_tostring(L, 1);
  if (message == NULL && luaL_callmeta(L, 1, "__tostring")) message = lua_tostring(L, -1);
  if (message == NULL) message = show_error(L);
  luaL_traceback(L, L, message, 1);
  return 1;
}

// Errors on the main thread end here. That is set up once, and not by lua_pcall for each call.
static struct lua_longjmp outermost;

// recover does what lua_pcall does after an error, and leaves its text for pfx.
static NOINLINE void recover(lua_State *L) {
  const ptrdiff_t top = (HANDLER + 1) * sizeof(StackValue);
  int status = outermost.status;
  outermost.status = LUA_OK;
  L->nCcalls = 0, L->ci = &L->base_ci, L->allowhook = 1;
  incnny(L);
  status = luaD_closeprotected(L, top, status);
  luaD_seterrorobj(L, status, restorestack(L, top));
  luaD_shrinkstack(L);
  scratch_release((Mark){0});
  size_t size;
  shared.text = lua_tolstring(L, -1, &size);
  shared.text_size = size;
}

// raised reports whether the function that has just returned was cut short by an error.
static INLINE bool raised(lua_State *L) {
  if (l_likely(outermost.status == LUA_OK)) return false;
  recover(L);
  return true;
}

// protect calls f, and reports whether it raised an error.
static bool protect(Pfunc f, void *data) {
  lua_State *L = main_thread.L;
  L->top.p = L->stack.p + HANDLER + 1;
  unwind_try(L, data, f);
  return raised(L);
}

// call_script is lua_call, with a short way to a Lua function.
static INLINE void call_script(lua_State *L, StkId callee) {
  const Proto *p = ttisLclosure(s2v(callee)) ? clLvalue(s2v(callee))->p : NULL;
  if (p == NULL || L->top.p - callee <= p->numparams || L->stack_last.p - L->top.p <= p->maxstacksize) {
    luaD_callnoyield(L, callee, LUA_MULTRET);
    return;
  }
  CallInfo *ci = prepCallInfo(L, callee, LUA_MULTRET, FRESH, callee + 1 + p->maxstacksize);
  ci->u.l.savedpc = p->code;
  luaV_execute(L, ci);
}

// push_function pushes what the script has in an export's place.
static INLINE void push_function(lua_State *L, const Function *f) {
  Field *key = f->place->fields, *last = key + f->place->count - 1;
  // The globals change little, so the node that held it last time most likely still does.
  Table *globals = hvalue(getGtable(L));
  const Node *last_time = gnode(globals, key->node & (sizenode(globals) - 1u));
  const TValue *v = gval(last_time);
  if (!keyisshrstr(last_time) || keystrval(last_time) != key->key) {
    v = get_field(globals, key->key);
    if (!isempty(v)) key->node = (uint32_t)(nodefromval(v) - globals->node);
  }
  if (isempty(v)) push_slot(L);
  else push_value(L, v);
  while (key++ < last && !lua_isnil(L, -1)) {
    if (lua_istable(L, -1)) lua_getfield(L, -1, key->name);
    else lua_pushnil(L);
    lua_remove(L, -2);
  }
}

// lower_returned lowers the values from the stack slot first onwards, as a result.
static NOINLINE void lower_returned(Crossing *c, const Type *t, int first, char *to) {
  lua_State *L = c->L;
  const Type *ok = t->fields[0].type, *err = t->fields[1].type;
  bool silent = lua_gettop(L) < first;
  lua_settop(L, first + 1);
  bool falsy = ok == NULL || ok->kind != K_BOOL ? !lua_toboolean(L, first) : lua_isnil(L, first);
  bool refuses = ok == NULL && lua_isboolean(L, first); // false, which must not pass for success
  bool failed = falsy && (ok != NULL || !silent) && (err == NULL || refuses || !lua_isnil(L, first + 1));
  const Type *payload = (*(bool *)to = failed) ? err : ok;
  if (payload != NULL) {
    lower_present(c, payload, index2value(L, first + failed), to + t->second, &(Path){.name = failed ? "error" : "result"});
  }
}

// lower_filtered lowers a filter's answer. Its first argument is in the slot beneath.
static NOINLINE void lower_filtered(Crossing *c, const Type *t, int first, char *to) {
  lua_State *L = c->L;
  lua_settop(L, first);
  const TValue *answer = index2value(L, first);
  if (!(*(bool *)to = !ttisfalse(answer))) return;
  bool passed = ttisnil(answer) || (ttistrue(answer) && t->elem->kind != K_BOOL);
  Path path = {.name = passed ? c->function->params->fields[0].name : "result"};
  lower_any(c, t->elem, index2value(L, first - passed), to + t->second, &path);
}

static NOINLINE void serve_state(lua_State *L, const Function *f, const char *from) {
  lua_pushcfunction(L, f->role == SAVE ? save_state : restore_state);
  if (f->role == RESTORE) lift(L, f->params->fields[0].type, from, NULL, push_slot(L));
  scratch_release((Mark){0});
  lua_call(L, f->role == RESTORE, 0);
}

CATCHES(serve) void serve(lua_State *L, const Function *f) {
  const Type *params = f->params, *t = f->result;
  const char *from = f->params_in_memory ? (char *)(uintptr_t)shared.slots[0] : (char *)shared.slots;
  if (l_unlikely(f->role >= SAVE)) {
    serve_state(L, f, from);
    return;
  }

  // A filter's first argument as it came in, and as the script has it; the function, and then its results.
  enum { ORIGINAL = HANDLER + 1, ARGUMENT, FIRST };
  TValue *original = push_slot(L);
  if (l_unlikely(boot->older) && f->role == FILTER) lift_any(L, params->fields[0].type, from, NULL, original);
  push_slot(L);
  push_function(L, f);
  for (const Field *p = params->fields, *end = p + params->count; p < end; p++) {
    lift(L, p->type, from + p->offset, NULL, push_slot(L));
  }
  scratch_release((Mark){0});
  if (f->role == FILTER) lua_copy(L, FIRST + 1, ARGUMENT);
  luaC_checkGC(L);
  StkId callee = L->stack.p + FIRST;
  if (l_likely(!ttisnil(s2v(callee)))) call_script(L, callee);
  else if (f->role != PLAIN) L->top.p = callee;
  else luaL_error(L, "%s is nil, but the game needs it to be a function", f->label);

  if (f->role == START) note_defined_keys(L);
  if (t == NULL) return;
  Crossing crossing = {.L = L, .function = f};
  uint64_t slot = 0;
  char *to = f->result_in_memory ? scratch_take(t->size) : (char *)&slot;
  if (f->role == FILTER) {
    crossing.original = boot->older ? ORIGINAL : 0;
    lower_filtered(&crossing, t, FIRST, to);
  } else if (t->kind == K_RESULT) {
    lower_returned(&crossing, t, FIRST, to);
  } else {
    if (L->top.p == L->stack.p + FIRST) push_slot(L);
    lower(&crossing, t, s2v(L->stack.p + FIRST), to, &(Path){.name = "result"});
  }
  if (crossing.moves != NULL) make_moves(crossing.moves);
  shared.slots[0] = f->result_in_memory ? (uintptr_t)to : slot;
}

// call_export serves the export of that number, whose core parameters are in the shared
// slots. It reports whether the script raised an error.
EXPORT(call_export) bool call_export(uint32_t number) {
  lua_State *L = main_thread.L;
  L->top.p = L->stack.p + HANDLER + 1;
  serve(L, &boot->exports[number]);
  bool failed = raised(L);
  if (l_unlikely(borrowed_count > 0)) return_borrowed();
  return failed;
}

static void destroy_object(lua_State *L, void *rep) {
  luaL_checkstack(L, 3, NULL);
  lua_rawgeti(L, LUA_REGISTRYINDEX, (intptr_t)rep);
  luaL_unref(L, LUA_REGISTRYINDEX, (int)(intptr_t)rep);
  if (lua_getfield(L, -1, "drop") != LUA_TNIL) {
    lua_insert(L, -2);
    lua_call(L, 1, 0);
  }
}

// destroy is the destructor of every resource that the script implements.
EXPORT(destroy) bool destroy(intptr_t rep) {
  lua_State *L = main_thread.L;
  if (taking_back) {
    luaL_unref(L, LUA_REGISTRYINDEX, (int)rep);
    return false;
  }
  return protect(destroy_object, (void *)rep);
}
