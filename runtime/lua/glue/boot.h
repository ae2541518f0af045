// What pfx tells the interpreter: the mod's scripts, and the world that they run in.
// ../boot.go writes these structures, in which every member is one 32-bit word. A member
// that is marked as a cache starts out as zero.
//
// A recording may bring an earlier build of the interpreter, whose fuel depends on every byte of
// this. So a change here needs ../boot.go to go on writing the old form for such builds, and
// Shared may only grow at its end. The samples in golden/testdata/lua hold it to that.

// The values of schema.Kind.
typedef enum {
  K_BOOL = 1, K_S8, K_U8, K_S16, K_U16, K_S32, K_U32, K_S64, K_U64, K_F32, K_F64, K_CHAR,
  K_STRING, K_LIST, K_RECORD, K_TUPLE, K_VARIANT, K_ENUM, K_OPTION, K_RESULT, K_FLAGS, K_OWN, K_BORROW,
} Kind;

typedef struct Type Type;

// A Field is a field, a case, a flag or a parameter.
typedef struct {
  const char *name;
  const char *alias; // a case's name in WIT, if that differs
  Type *type;        // NULL for a case with no payload
  uint32_t offset;
  const char *initial; // the Lua chunk that gives its default, if it has one
  bool32 unknown;      // whether the script is older than it
  TString *key;  // cache: the name
  uint32_t node; // cache: where a copy of the record's template has it, or the globals had it
} Field;

typedef struct {
  const char *name;
  bool32 scripted; // whether the script implements it, and not the game
  // The numbers of the imports that act on its handles.
  uint32_t drop, make, rep;
  Table *metatable; // cache
} Resource;

// A Type says how a value lies in memory. Core parameters and results count as memory
// too, with eight bytes for each, so that one piece of code serves both.
struct Type {
  Kind kind;
  uint32_t size, tag_size;
  uint32_t second; // the offset of a list's length, or of a case's payload
  uint32_t count;
  Field *fields;
  Type *elem;
  Resource *resource;
  Table *table; // cache: a record's template, or the numbers of cases or flags by name
};

// A Need is a capability, and the mod's permissions of which any one gives it.
typedef struct {
  const char *capability;
  uint32_t count;
  const char **permissions;
} Need;

// A Rule bounds a number or a length, somewhere among an import's arguments.
typedef struct {
  const char *text;
  uint32_t step_count;
  uint32_t *steps;    // the number of a field, or anything for a step into a list or an option
  const char *bounds; // the least and the most, in eight bytes each
} Rule;

typedef enum { PLAIN, START, NOTIFICATION, FILTER, SAVE, RESTORE } Role;

typedef struct {
  const char *label; // such as "field.damage"
  Type *place;       // its fields are the keys that lead to it from the globals
  Type *params;      // a record
  Type *result;      // may be NULL
  bool32 params_in_memory, result_in_memory;
  uint32_t slots;     // how many core parameters it has
  Resource *owner;    // of which it is a method, if any
  Role role;          // of an export
  const char *denial; // why the mod may never call this import, if so
  uint32_t need_count;
  Need *needs;
  uint32_t rule_count;
  Rule *rules;
} Function;

typedef struct {
  const char *module; // what require takes
  const char *chunk;  // what messages call it
  const char *text;
  uint32_t size;
} Script;

// A Package is the mod, or one whose scripts it can reach.
typedef struct Package {
  const char *id;
  uint32_t script_count;
  Script *scripts; // sorted by module
  uint32_t dependency_count;
  struct Package **dependencies;
} Package;

typedef struct {
  Script *main;
  Package *package;
  uint32_t type_count;
  Type **types;
  uint32_t import_count;
  Function *imports;
  uint32_t export_count;
  Function *exports;
  int32_t log, granted; // the numbers of those imports, or -1
  uint32_t seed;
  bool32 older; // whether the script is older than the API
} Boot;

// A Thread is a coroutine that is running, or waiting for one that it resumed.
typedef struct Thread {
  lua_State *L;
  struct Thread *resumer;
} Thread;

#define SLOTS 17 // the most core parameters, and the address for a result

// Shared is what pfx reads from the interpreter's memory: see ../stack.go.
typedef struct {
  uint64_t slots[SLOTS]; // an export's core parameters, and then its result
  // The text of an uncaught error, until the next call, or a report on the scripts.
  const char *text;
  uint32_t text_size;
  Thread *running;
  // Where Lua's own structures have what a traceback needs.
  uint32_t state_call, call_function, call_previous, call_pc, closure_proto, string_bytes;
  uint32_t proto_source, proto_first_line, proto_code, proto_deltas, proto_anchors, proto_anchor_count;
} Shared;
