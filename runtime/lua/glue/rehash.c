// Lua's tables, with a cheaper way to move their entries as they grow. That happens in one call,
// which for 131,072 keys would cost a whole bank of fuel.

static void move_entries(lua_State *L, Table *from, Table *to);

// This turns Lua's call of reinsert into one of move_entries. Its definition is told from the
// call by the first word of its parameters.
#define reinsert(first, from, to) reinsert_##first, from, to)
#define reinsert_lua_State __attribute__((unused)) stock_reinsert(lua_State
#define reinsert_L move_entries(L
#include "ltable.c"

// move_entries leaves each entry where reinsert would, but does not look for its key first.
static void move_entries(lua_State *L, Table *from, Table *to) {
  for (Node *old = from->node, *end = old + sizenode(from); old < end; old++) {
    if (isempty(gval(old))) continue;
    TValue key;
    getnodekey(L, &key, old);
    if (keyisinteger(old) && l_castS2U(keyival(old)) - 1 < to->alimit) {
      setobj2t(L, &to->array[keyival(old) - 1], gval(old));
      continue;
    }
    Node *home = keyisshrstr(old)    ? hashstr(to, keystrval(old))
                 : keyisinteger(old) ? hashint(to, keyival(old))
                                     : mainpositionTV(to, &key);
    if (isempty(gval(home)) && !isdummy(to)) {
      *home = *old;
      gnext(home) = 0;
    } else {
      luaH_newkey(L, to, &key, gval(old));
    }
  }
}
