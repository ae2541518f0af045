// See unwind.h.

#include "lua.h"

#include "unwind.h"

__attribute__((export_name("unwind_try"))) void unwind_try(lua_State *L, void *data, void (*f)(lua_State *, void *)) {
  f(L, data);
}

__attribute__((export_name("unwind_throw"))) void unwind_throw(void) {}

void note_return(void) {}
