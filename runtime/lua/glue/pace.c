// The pace of Lua's collector. A mod's fuel comes a little at each tick, so no call can pay
// for a whole cycle of a large heap.

// STEP_MULTIPLIER is an eighth of Lua's own.
#define STEP_MULTIPLIER 12

// MOST_DEBT is the most bytes that one step pays for. A large table that doubles would buy a whole cycle.
#define MOST_DEBT (64 << 10)

static NOINLINE void paced_step(lua_State *L) {
  if (G(L)->GCdebt > MOST_DEBT) luaE_setdebt(G(L), MOST_DEBT);
  luaC_step(L);
}

#undef luaC_condGC
#define luaC_condGC(L, before, after)                                                                                  \
  if (G(L)->GCdebt > 0) {                                                                                              \
    before;                                                                                                            \
    paced_step(L);                                                                                                     \
    after;                                                                                                             \
  }

// shorten_pause is how the collector sets its debt. Lua would wait for the heap to double, and
// if that is past the cap it would then collect all at once. Small blocks take half as much
// again as Lua counts.
static void shorten_pause(global_State *g, l_mem debt) {
  int64_t heap = (int64_t)gettotalbytes(g), room = (int64_t)most_pages * PAGE * 2 / 3 - heap;
  int64_t longest = room / 2 > heap / 16 ? room / 2 : heap / 16;
  luaE_setdebt(g, debt < -longest ? (l_mem)-longest : debt);
}

// FINALIZER_DEBT is how many more bytes an object counts for if it has a finalizer. It lasts a cycle
// longer than other garbage, which lengthens the next pause, and all such are marked in one step.
#define FINALIZER_DEBT 512

static NOINLINE void add_finalizer(lua_State *L, GCObject *o, Table *metatable) {
  global_State *g = G(L);
  // If the sweep is at this object, Lua would move it on to the next that is alive, in one step.
  if (g->sweepgc == &o->next) g->sweepgc = &g->allgc;
  luaC_checkfinalizer(L, o, metatable);
  luaE_setdebt(g, g->GCdebt + FINALIZER_DEBT);
}

// check_finalizer takes the place of luaC_checkfinalizer.
static INLINE void check_finalizer(lua_State *L, GCObject *o, Table *metatable) {
  if (fasttm(L, metatable, TM_GC) != NULL && !tofinalize(o)) add_finalizer(L, o, metatable);
}
