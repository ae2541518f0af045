// Lua's collector, with less left for its atomic phase, which is one step however long it takes.

static lu_mem small_step(lua_State *L);

// This turns Lua's calls of singlestep into ones of small_step, as rehash.c does for reinsert.
#define singlestep(first) singlestep_##first)
#define singlestep_lua_State stock_step(lua_State
#define singlestep_L small_step(L
#define luaE_setdebt shorten_pause
#include "lgc.c"
#undef luaE_setdebt

// regray_weak_tables takes those with weak keys back from what Lua has put off for the atomic phase.
static void regray_weak_tables(global_State *g) {
  for (GCObject **link = &g->grayagain, *o; (o = *link) != NULL;) {
    GCObject **next = getgclist(o);
    const TValue *mode = o->tt == LUA_VTABLE ? gfasttm(g, gco2t(o)->metatable, TM_MODE) : NULL;
    if (mode != NULL && ttisshrstring(mode) && strchr(getstr(tsvalue(mode)), 'k') != NULL) {
      *link = *next, *next = g->gray, g->gray = o;
    } else {
      link = next;
    }
  }
}

// small_step goes through tables with weak keys a second time, once all else is marked. Lua may meet
// one before its keys, and would then mark all that its values hold in the atomic phase.
static lu_mem small_step(lua_State *L) {
  static bool again;
  global_State *g = G(L);
  if (g->gcstate == GCSpause) {
    again = true;
  } else if (g->gcstate == GCSpropagate && g->gray == NULL && again) {
    regray_weak_tables(g);
    again = false;
  }
  return stock_step(L);
}
