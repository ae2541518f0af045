// Starting a mod. pfx calls reserve, copies the boot data to where that says, and calls
// open and then run.

EXPORT(reserve) void *reserve(size_t size, uint32_t pages) {
  most_pages = pages;
  if ((boot = resize(NULL, size)) == NULL) out_of_memory();
  return boot;
}

static void open_world(lua_State *L, void *data) {
  (void)data;
  open_library(L);
  push_require(L, boot->package);
  lua_setglobal(L, "require");
  lua_newtable(L);
  lua_setglobal(L, "metatables");
  defined_keys = new_kept_table(L);
  prepare_types(L);
  bind_imports(L);
  uint32_t widest = 0;
  for (const Function *f = boot->exports; f < boot->exports + boot->export_count; f++) {
    widest = f->params->count > widest ? f->params->count : widest;
  }
  luaL_checkstack(L, (int)widest + LUA_MINSTACK, NULL);
}

// open_state makes the Lua state. Like the exports that follow, it reports whether it raised an error.
EXPORT(open) bool open_state(void) {
  lua_State *L = main_thread.L = lua_newstate(allocate, NULL);
  if (L == NULL) out_of_memory();
  shared.running = &main_thread;
  lua_pushcfunction(L, add_traceback);
  L->errfunc = HANDLER * sizeof(StackValue), L->errorJmp = &outermost;
  lua_gc(L, LUA_GCINC, 0, STEP_MULTIPLIER, 0);
  lua_gc(L, LUA_GCSTOP); // there is no garbage yet
  bool failed = protect(open_world, NULL);
  lua_gc(L, LUA_GCRESTART);
  return failed;
}

static void run_main(lua_State *L, void *data) {
  (void)data;
  compile(L, boot->main);
  lua_call(L, 0, 0);
  note_defined_keys(L);
}

EXPORT(run) bool run(void) {
  return protect(run_main, NULL);
}
