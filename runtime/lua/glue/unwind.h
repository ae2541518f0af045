// Functions that the compiler must not see into. unwind.c has stand-ins, and
// ../internal/unwind gives the first two their meaning once the module is linked.

// unwind_try calls f, and is where unwinding ends.
void unwind_try(lua_State *L, void *data, void (*f)(lua_State *, void *));

// unwind_throw makes every function return, as far as the latest unwind_try.
void unwind_throw(void);

// note_return does nothing.
void note_return(void);
