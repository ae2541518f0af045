// require, which finds only the scripts that pfx has handed over.

static int require(lua_State *L);

// push_require pushes the require that a package's scripts have.
static void push_require(lua_State *L, Package *p) {
  lua_pushlightuserdata(L, p);
  lua_pushcclosure(L, require, 1);
}

static void compile(lua_State *L, const Script *s) {
  if (luaL_loadbufferx(L, s->text, s->size, s->chunk, "t") != LUA_OK) lua_error(L);
}

static Package *find_package(lua_State *L, Package *from, const char *name, size_t size) {
  for (uint32_t i = 0; i <= from->dependency_count; i++) {
    Package *p = i == 0 ? from : from->dependencies[i - 1];
    if (strlen(p->id) == size && memcmp(p->id, name, size) == 0) return p;
  }
  luaL_error(L, "module '%s' not found: '%s' is not a running mod in the [dependencies] of '%s'", name,
             lua_pushlstring(L, name, size), from->id);
  return NULL;
}

static int compare_module(const void *name, const void *script) { return strcmp(name, ((const Script *)script)->module); }

static int not_found(lua_State *L, const Package *p, const char *name, const char *module) {
  size_t size = strlen(module);
  const char *hint = "";
  if (strpbrk(module, "/\\") != NULL || (size > 4 && strcmp(module + size - 4, ".lua") == 0)) {
    hint = "; write require \"a.b\" for scripts/a/b.lua";
  } else {
    for (uint32_t i = 0; i < p->script_count; i++) {
      const char *near = p->scripts[i].module;
      if (strcasecmp(near, module) == 0) hint = lua_pushfstring(L, "; did you mean '%s'?", near);
    }
  }
  return luaL_error(L, "module '%s' not found: mod '%s' has no scripts/%s.lua%s", name, p->id, luaL_gsub(L, module, ".", "/"), hint);
}

// is_loading reports whether an outer call to require has the script, which each keeps in its second slot.
static bool is_loading(lua_State *L, const Script *s) {
  for (CallInfo *ci = L->ci->previous; ci != NULL; ci = ci->previous) {
    const TValue *f = s2v(ci->func.p), *slot = s2v(ci->func.p + 2);
    if (ttisCclosure(f) && clCvalue(f)->f == require && ttislightuserdata(slot) && pvalue(slot) == s) return true;
  }
  return false;
}

static int require(lua_State *L) {
  size_t size;
  const char *name = luaL_checklstring(L, 1, &size), *module = name, *colon = strchr(name, ':');
  luaL_argcheck(L, strlen(name) == size, 1, "the name has a zero byte");
  Package *p = lua_touserdata(L, lua_upvalueindex(1));
  if (colon != NULL) {
    p = find_package(L, p, name, (size_t)(colon - name));
    module = colon + 1;
  }
  Script *s = bsearch(module, p->scripts, p->script_count, sizeof *s, compare_module);
  if (s == NULL) return not_found(L, p, name, module);
  lua_settop(L, 1);
  lua_pushlightuserdata(L, s);
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, s) != LUA_TNIL) return 1;
  if (is_loading(L, s)) return luaL_error(L, "module '%s' requires itself, directly or through another", name);

  compile(L, s);
  lua_pushstring(L, s->module);
  lua_pushstring(L, s->chunk + 1);
  if (p != boot->package) push_require(L, p); // which a line that pfx puts first makes a local
  lua_call(L, p != boot->package ? 3 : 2, 1);
  if (lua_isnil(L, -1)) lua_pushboolean(L, true);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, s);
  return 1;
}
