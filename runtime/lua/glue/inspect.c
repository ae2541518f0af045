// What pfx asks as it loads a mod: whether the scripts compile, and which exports they define.
// It calls survey and then rehearse in place of run, on an instance that it throws away.

static Table *assigned;  // the globals that the mod's code assigns to
static Table *constants; // its strings
static bool indirect;    // whether it can reach the globals some other way

static void add_name(lua_State *L, Table *set, const TValue *name) {
  push_table(L, set);
  push_value(L, name);
  lua_pushboolean(L, true);
  lua_rawset(L, -3);
  lua_pop(L, 1);
}

static bool is_globals(const Proto *p, int upvalue) { return strcmp(getstr(p->upvalues[upvalue].name), LUA_ENV) == 0; }

static void survey_function(lua_State *L, const Proto *p) {
  for (int i = 0; i < p->sizek; i++) {
    if (!ttisstring(&p->k[i])) continue;
    add_name(L, constants, &p->k[i]);
    const char *s = getstr(tsvalue(&p->k[i]));
    indirect = indirect || strcmp(s, LUA_GNAME) == 0 || strcmp(s, "load") == 0;
  }
  for (int pc = 0; pc < p->sizecode; pc++) {
    Instruction i = p->code[pc];
    if (GET_OPCODE(i) == OP_SETTABUP && is_globals(p, GETARG_A(i))) add_name(L, assigned, &p->k[GETARG_B(i)]);
    if (GET_OPCODE(i) == OP_GETUPVAL && is_globals(p, GETARG_B(i))) indirect = true;
  }
  for (int i = 0; i < p->sizep; i++) survey_function(L, p->p[i]);
}

static void add_line(luaL_Buffer *b, char kind, const TValue *name) {
  if (!ttisshrstring(name) || memchr(getstr(tsvalue(name)), '\n', tsslen(tsvalue(name))) != NULL) return;
  luaL_addchar(b, '\n');
  luaL_addchar(b, kind);
  luaL_addstring(b, getstr(tsvalue(name)));
}

static void add_keys(luaL_Buffer *b, char kind, Table *t) {
  for (int i = 0; i < allocsizenode(t); i++) {
    TValue key;
    getnodekey(b->L, &key, gnode(t, i));
    if (!isempty(gval(gnode(t, i)))) add_line(b, kind, &key);
  }
}

// report leaves a text for pfx, which ../inspect.go describes.
static void report(lua_State *L, void *data) {
  (void)data;
  luaL_Buffer b;
  luaL_buffinit(L, &b);
  luaL_addchar(&b, guessing ? '?' : '!');
  luaL_addchar(&b, indirect ? '?' : '!');
  for (const Function *f = boot->exports; f < boot->exports + boot->export_count; f++) {
    push_function(L, f);
    bool defined = lua_isfunction(L, -1) || lua_istable(L, -1);
    lua_pop(L, 1);
    luaL_addchar(&b, defined ? '1' : '0');
  }
  add_keys(&b, 'g', assigned);
  add_keys(&b, 'k', constants);
  luaL_pushresult(&b);
  shared.text = lua_tostring(L, -1);
  shared.text_size = (uint32_t)lua_rawlen(L, -1);
}

static void survey_scripts(lua_State *L, void *data) {
  L->errfunc = 0; // a syntax error needs no traceback, and nobody reads the main chunk's
  assigned = new_kept_table(L), constants = new_kept_table(L);
  for (uint32_t i = 0; i <= boot->package->script_count; i++) {
    compile(L, i == 0 ? boot->main : &boot->package->scripts[i - 1]);
    survey_function(L, clLvalue(top_value(L))->p);
    lua_pop(L, 1);
  }
  report(L, data);
}

// survey compiles each of the mod's own scripts, and runs none.
EXPORT(survey) bool survey(void) {
  inspecting = guessing = true;
  return protect(survey_scripts, NULL);
}

// rehearse runs the main chunk, as far as it can go without an answer from the game.
EXPORT(rehearse) bool rehearse(void) {
  guessing = false;
  guessing = run() || guessing;
  return protect(report, NULL);
}
