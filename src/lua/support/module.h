/* What every file of the binding stands on: the module of a Lua state, and its functions.
 *
 * Three rules keep a script from crashing it:
 * - Any Lua call may raise, so nothing is owned from the C stack across one. A new object goes
 *   straight into a handle (new_handle), and scratch memory is a userdata (new_scratch).
 * - An object from check_object stays valid until the function returns, waits or calls Lua code,
 *   even if a finaliser releases its handle. After a wait, check it again.
 * - The script's tables are read raw, so none of its code runs in between. */
#pragma once

#include "core/memory/buffer.h"
#include "lua/support/errors.h"

/* A running call of a function that is written in Lua. Errors inside it bear its name, and the
 * arrays that it makes and does not return are released when it ends. */
typedef struct {
  clc_object object;
  const char *name;
  clc_list temporaries;
} scope;

/* What a Lua state holds outside its heap: the runtime's `weight`, and the part of that which is in
 * buffers and host arrays. */
typedef struct {
  size_t weight, bytes;
} usage;

/* One for each Lua state. */
typedef struct {
  clc_runtime *runtime; /* NULL once the state is closing */
  uint64_t call;        /* counts the calls into clcore that are not made by a finaliser */
  lua_State *main_thread;
  const void *null;     /* cl.null */
  scope *scope;         /* not owned; NULL while that call waits */
  bool has_had_context; /* see restart.h */

  /* clcore.array's. A launch calls the first for an array among its arguments, which evaluates it
   * and, if the kernel `writes`, makes its storage its own. That gives NULL when it is ready; else
   * an event whose handle it has pushed, and it is to be called again after that. */
  clc_event *(*prepare_array)(lua_State *L, int index, bool writes);
  clc_buffer *(*prepared_array)(lua_State *L, int index);
  /* What its buffer will be, without evaluating it. */
  const clc_type *(*array_type)(lua_State *L, int index, size_t *nbytes, clc_context **context);
  clc_list engines;

  /* handle.c's */
  int metatables[CLC_KIND_COUNT]; /* registry references */
  bool has_driver_properties[CLC_KIND_COUNT];
  void (*on_release[CLC_KIND_COUNT])(void *object, bool on_purpose);
  struct deferred_release *deferred_releases; /* references to drop when the next call begins */
  size_t deferred_count;

  size_t callbacks;             /* that are registered */
  usage after_full, after_step; /* the least since collector.c's latest full collection, and step */
  size_t heap_after_full;       /* the same for Lua's heap, in KiB */
  size_t all_live_bytes;        /* at the latest full collection, if that freed none; else 0 */
  double collection_end, collection_time; /* of the latest full one that collector.c ran */
  double last_suspended, last_collected;

  /* For sampler.c: whether a coroutine has suspended for an event and none has gone on since */
  bool has_suspended;
  char suspended_at[POSITION_SIZE];
} module;

#define CLOSING "clcore was released, since the Lua state is closing"

/* A function, method or property. Surplus arguments are refused, and the stack is then padded
 * with nils to `arity` values, which counts `self`. Errors begin with `name`. */
typedef struct {
  const char *name;
  lua_CFunction function;
  int arity;
  size_t offset; /* for MEMBER, in property.h */
} entry;

/* A list of entries. Only for use outside functions, where it lasts for ever. */
#define ENTRIES(...) ((const entry[]){__VA_ARGS__, {0}})

enum { VARARG = -1 };

/* Only inside an entry's function, or a continuation of it. A state has one, so calls can be
 * merged. */
__attribute__((const)) module *get_module(lua_State *L);

static inline clc_runtime *get_runtime(lua_State *L) {
  return get_module(L)->runtime;
}

/* The module of a Lua state, from anywhere. NULL before `require "clcore"`. */
module *find_module(lua_State *L);

/* Pushes this Lua state's module, as a userdata, making it on first use. */
module *push_module(lua_State *L);

/* Whether the current call was made by a finaliser, perhaps in the middle of another. */
static inline bool in_finaliser(lua_State *L) {
  return lua_gc(L, LUA_GCISRUNNING) < 0;
}

static inline scope *current_scope(lua_State *L) {
  scope *running = get_module(L)->scope;
  return running && !in_finaliser(L) ? running : NULL;
}

static inline const entry *current_entry(lua_State *L) {
  return lua_touserdata(L, lua_upvalueindex(2));
}

/* The C function behind every entry. Upvalue 1 is the module, and 2 the entry. */
int run_entry(lua_State *L);

/* Like push_entry. The `count` values on top become its upvalues from 3 on. */
void push_closure(lua_State *L, const entry *function, int count);

/* Pushes the function for a static entry; sets those of a list that ends with {0} in the table
 * on top. Usable in a luaopen_ function too, once `require "clcore"` has run. */
void push_entry(lua_State *L, const entry *function);
void set_entries(lua_State *L, const entry *functions);

/* Pushes a function that is part of the current call, whose name its errors bear. */
void push_step(lua_State *L, lua_CFunction function);

/* Sets them in the private table "internal", which the embedded Lua files get. */
void set_internals(lua_State *L, const entry *functions);

/* Pushes this Lua state's private table called `name`, which is made on first use. `mode` is its
 * __mode, or NULL. */
void push_private(lua_State *L, const char *name, const char *mode);

/* Use as `return call_library(L, name)`: hands the call over to a private function of lib/array. */
int call_library(lua_State *L, const char *name);

/* The same for the function on top. */
int call_with_all(lua_State *L);

/* Refuses arguments past `arity`, and pads the stack to it. */
void check_arity(lua_State *L, int arity);

/* Pushes a userdata of `size` bytes, which lasts as long as it is on the stack. */
void *new_scratch(lua_State *L, size_t size);
