// WebAssembly has no longjmp, so ../internal/unwind adds one once the module is linked.

// unwind_throw makes every function return, as far as the latest that CATCHES. It is in
// another unit, so that the compiler cannot see that it does nothing.
void unwind_throw(void);

// CATCHES marks a function that returns as usual when something that it calls throws.
#define CATCHES(name) __attribute__((export_name("catches " #name), noinline))

// note_return does nothing, and is in that unit too.
void note_return(void);
