// See unwind.h.

#include "unwind.h"

__attribute__((export_name("unwind_throw"))) void unwind_throw(void) {}

void note_return(void) {}
