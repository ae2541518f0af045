// Lua's allocator, and the scratch memory in which values cross to and from the game.

#define PAGE 65536

// The allocator fails short of the mod's cap, so that Lua can collect and try again.
static uint32_t most_pages;
static uint32_t refused_pages; // what the last attempt to grow lacked, if it failed

void *sbrk(intptr_t bytes) {
  uint32_t have = __builtin_wasm_memory_size(0), more = (uint32_t)bytes / PAGE;
  if (more > 0 && have + more > most_pages) {
    refused_pages = more;
    return (void *)-1;
  }
  return (void *)(__builtin_wasm_memory_grow(0, more) * PAGE);
}

// out_of_memory passes the cap, which stops the mod.
static NOINLINE _Noreturn void out_of_memory(void) {
  __builtin_wasm_memory_grow(0, refused_pages);
  __builtin_wasm_memory_grow(0, most_pages + 1 - __builtin_wasm_memory_size(0)); // that was more than 4 GiB
  __builtin_trap();
}

// Lua would let pcall catch a lack of memory. A script can raise the same status by its text.
static INLINE void stop_if_out_of_memory(int status) {
  if (status == LUA_ERRMEM && refused_pages > 0) out_of_memory();
}

// Small blocks wait in a list for each size that malloc rounds to, until memory is short.
#define CLASSES 16
#define CLASS_OF(size) (((size) + 3) / 16)
#define SIZE_OF(class) ((class) * 16 + 12)
#define SMALL SIZE_OF(CLASSES - 1)

typedef struct Block {
  struct Block *next;
} Block;

static Block *spare[CLASSES];

static NOINLINE void *resize(void *block, size_t size) {
  void *resized = realloc(block, size);
  if (resized == NULL) {
    for (int class = 0; class < CLASSES; class++) {
      while (spare[class] != NULL) {
        Block *b = spare[class];
        spare[class] = b->next;
        free(b);
      }
    }
    resized = realloc(block, size);
  }
  refused_pages = resized != NULL ? 0 : size / PAGE + 1 > refused_pages ? size / PAGE + 1 : refused_pages;
  return resized;
}

static INLINE void *take(size_t size) {
  if (size > SMALL) return resize(NULL, size);
  Block *b = spare[CLASS_OF(size)];
  if (b == NULL) return resize(NULL, SIZE_OF(CLASS_OF(size)));
  spare[CLASS_OF(size)] = b->next;
  return b;
}

static INLINE void give_back(void *block, size_t size) {
  if (size > SMALL) {
    free(block);
    return;
  }
  Block *b = block;
  b->next = spare[CLASS_OF(size)];
  spare[CLASS_OF(size)] = b;
}

static NOINLINE void *move_block(void *block, size_t old, size_t size) {
  if (old > SMALL && size > SMALL) return resize(block, size);
  if (CLASS_OF(old) == CLASS_OF(size)) return block;
  void *moved = take(size);
  if (moved != NULL) {
    memcpy(moved, block, old < size ? old : size);
    give_back(block, old);
  }
  return moved;
}

static void *allocate(void *data, void *block, size_t old, size_t size) {
  (void)data;
  if (block == NULL) return size == 0 ? NULL : take(size);
  if (size > 0) return move_block(block, old, size);
  give_back(block, old);
  return NULL;
}

// allocate_or_collect is allocate for a thread, whose garbage it collects if it must.
static void *allocate_or_collect(void *thread, void *block, size_t old, size_t size) {
  void *resized = allocate(NULL, block, old, size);
  if (resized == NULL && size > 0) {
    luaC_fullgc(thread, 1);
    if ((resized = allocate(NULL, block, old, size)) == NULL) out_of_memory();
  }
  return resized;
}

// Scratch memory is a stack: a fixed buffer, and then blocks of their own.
typedef struct Overflow {
  struct Overflow *below;
  size_t size;
} Overflow;

typedef struct {
  size_t used;
  Overflow *overflow;
} Mark;

static _Alignas(8) char scratch[8192];
static Mark scratch_top;

static NOINLINE void *scratch_overflow(uint64_t size) {
  size = size < UINT32_MAX - PAGE ? size + sizeof(Overflow) : UINT32_MAX - PAGE;
  Overflow *o = allocate_or_collect(shared.running->L, NULL, 0, (size_t)size);
  *o = (Overflow){scratch_top.overflow, (size_t)size};
  scratch_top.overflow = o;
  return o + 1;
}

static INLINE void *scratch_take(uint64_t size) {
  if (size > sizeof scratch - scratch_top.used) return scratch_overflow(size);
  void *taken = scratch + scratch_top.used;
  scratch_top.used += ((size_t)size + 7) & ~7u;
  return taken;
}

static INLINE Mark scratch_mark(void) { return scratch_top; }

static NOINLINE void release_overflow(Overflow *keep) {
  while (scratch_top.overflow != keep && scratch_top.overflow != NULL) {
    Overflow *o = scratch_top.overflow;
    scratch_top.overflow = o->below;
    give_back(o, o->size);
  }
}

static INLINE void scratch_release(Mark mark) {
  scratch_top.used = mark.used;
  if (scratch_top.overflow != mark.overflow) release_overflow(mark.overflow);
}

// The game's strings and lists arrive as UTF-8, so none is ever resized.
EXPORT(cabi_realloc) void *cabi_realloc(void *old, size_t old_size, size_t align, size_t size) {
  (void)old, (void)old_size, (void)align;
  return scratch_take(size);
}
