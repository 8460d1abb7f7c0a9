/* The clcore.array module: the handle of an array, and how its functions wait and return. */
#include "lua/array.h"

#include "lua/classes.h"
#include "lua/wait.h"

#include <math.h>

static void destroy_variable(void *object) {
  clc_release(((clc_variable *)object)->value);
}

static const clc_class variable_class = {CLC_ARRAY, sizeof(clc_variable), sizeof(clc_variable),
                                         destroy_variable, NULL};

clc_array *test_array(lua_State *L, int index) {
  clc_variable *variable = test_object(L, index, CLC_ARRAY);
  return variable ? variable->value : NULL;
}

clc_array *check_array(lua_State *L, int index) {
  return ((clc_variable *)check_object(L, index, CLC_ARRAY))->value;
}

clc_array **check_writable(lua_State *L, int index) {
  clc_variable *variable = check_object(L, index, CLC_ARRAY);
  if (variable->read_only)
    fail(L, "this array is a read-only view of another: write a[{ i, j }] = v in place of "
            "a[i][j] = v, or change a :copy() of it");
  return &variable->value;
}

clc_array **new_array(lua_State *L) {
  clc_variable **variable = new_handle(L, CLC_ARRAY);
  *variable = clc_new(get_runtime(L), &variable_class);
  if (!*variable) fail_core(L);
  return &(*variable)->value;
}

void set_read_only(lua_State *L) {
  ((clc_variable *)peek_object(L, -1))->read_only = true;
}

clc_engine *push_engine(lua_State *L, clc_context *context) {
  if (context)
    push_object(L, context);
  else
    context = push_default_context(L);
  /* The context's handle keeps the compiled kernels for as long as the script can use them. */
  if (lua_getiuservalue(L, -1, 1) == LUA_TNIL) {
    lua_pop(L, 1);
    check(L, clc_engine_get(context, new_handle(L, CLC_INTERNAL)));
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, -3, 1);
  }
  lua_remove(L, -2);
  return context->engine;
}

clc_engine *find_engine(lua_State *L, int first, int last) {
  for (int index = first; index <= last; index++) {
    clc_array *array = test_array(L, index);
    if (array) return array->engine;
  }
  return push_engine(L, NULL);
}

clc_memo *get_memo(lua_State *L, int index) {
  if (lua_gettop(L) < index) check(L, clc_memo_create(get_runtime(L), new_handle(L, CLC_INTERNAL)));
  return peek_object(L, index);
}

/* Moves the event that the engine waits for into a handle. */
static clc_event *push_awaited(lua_State *L, clc_engine *engine) {
  push_spare_handle(L, engine->awaited);
  clc_release(engine->awaited);
  engine->awaited = NULL;
  return peek_object(L, -1);
}

static int run_again(lua_State *L) {
  lua_CFunction again = lua_tocfunction(L, -2);
  recycle_handle(L); /* as garbage, a read's event would keep its pinned memory from the next one */
  lua_pop(L, 1);
  return again(L);
}

int retry_until(lua_State *L, clc_status status, clc_engine *engine, int keep, lua_CFunction again,
                double deadline) {
  if (status != CLC_WAIT) fail_core(L);
  push_awaited(L, engine);
  /* Garbage that refers to an array would make the next write to it copy it. */
  for (int index = keep + 1; index < lua_gettop(L); index++)
    if (handle_kind(L, index) == CLC_INTERNAL && peek_object(L, index) != engine)
      release_handle(L, index);
  lua_insert(L, keep + 1);
  lua_settop(L, keep + 1);
  lua_pushcfunction(L, again);
  lua_insert(L, -2);
  return wait_for(L, deadline, run_again);
}

int retry(lua_State *L, clc_status status, clc_engine *engine, int keep, lua_CFunction again) {
  return retry_until(L, status, engine, keep, again, INFINITY);
}

/* Most arrays are garbage by the next line. Lua sees only their small handles, so it would let them
 * pile up far beyond the processor's caches, and their storage would stay out of the pool. A full
 * collection is cheap enough once they outweigh Lua's own heap. */
static void collect_temporaries(lua_State *L, clc_engine *engine) {
  enum { FEWEST = 1024 };
  uint64_t made = engine->serial - engine->collected_at;
  if (made < FEWEST || lua_gc(L, LUA_GCISRUNNING) <= 0 ||
      made * sizeof(clc_array) / 1024 < (uint64_t)lua_gc(L, LUA_GCCOUNT))
    return;
  engine->collected_at = engine->serial;
  lua_gc(L, LUA_GCCOLLECT);
}

/* The stack ends with the results and their count. */
static int trim_results(lua_State *L) {
  int top = lua_gettop(L), count = (int)lua_tointeger(L, top);
  clc_array *array = check_array(L, top - 1);
  clc_status status = clc_array_trim(array);
  if (status) return retry(L, status, array->engine, top, trim_results);
  lua_pop(L, 1);
  clc_engine *engine = array->engine;
  collect_temporaries(L, engine);
  return settle(L, engine->context->default_queues[0], count);
}

int return_arrays(lua_State *L, int count) {
  lua_pushinteger(L, count);
  return trim_results(L);
}

clc_event *prepare_array_argument(lua_State *L, int index, bool writes) {
  clc_array *array = check_array(L, index);
  clc_engine *engine = array->engine;
  clc_status status = writes ? clc_array_own(check_writable(L, index)) : clc_array_evaluate(array);
  if (status == CLC_WAIT) return push_awaited(L, engine);
  check(L, status);
  return NULL;
}

clc_buffer *array_argument(lua_State *L, int index) {
  return clc_array_buffer(check_array(L, index));
}

static int array_shape(lua_State *L) {
  clc_shape shape = check_array(L, 1)->shape;
  lua_createtable(L, (int)shape.rank, 0);
  for (unsigned axis = 0; axis < shape.rank; axis++) {
    lua_pushinteger(L, (lua_Integer)shape.dims[axis]);
    lua_rawseti(L, -2, axis + 1);
  }
  return 1;
}

static int array_type(lua_State *L) {
  lua_pushstring(L, clc_dtypes[check_array(L, 1)->type].name);
  return 1;
}

static int array_ndim(lua_State *L) {
  lua_pushinteger(L, check_array(L, 1)->shape.rank);
  return 1;
}

static int array_count(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_array(L, 1)->count);
  return 1;
}

static int array_nbytes(lua_State *L) {
  const clc_array *array = check_array(L, 1);
  lua_pushinteger(L, (lua_Integer)array->count * clc_dtypes[array->type].size);
  return 1;
}

static int array_context(lua_State *L) {
  push_object(L, check_array(L, 1)->engine->context);
  return 1;
}

static int array_length(lua_State *L) {
  const clc_shape *shape = &check_array(L, 1)->shape;
  if (!shape->rank) fail(L, "an array of shape {} has no length; its value is :item()");
  lua_pushinteger(L, (lua_Integer)shape->dims[0]);
  return 1;
}

static const entry properties[] = {{"shape", array_shape, 1},
                                   {"type", array_type, 1},
                                   {"ndim", array_ndim, 1},
                                   {"count", array_count, 1},
                                   {"nbytes", array_nbytes, 1},
                                   {"context", array_context, 1},
                                   {0}};

static const entry metamethods[] = {
    {"__len", array_length, 2}, {"__newindex", array_assign, 3}, {0}};

static const handle_class array_class = {.kind = CLC_ARRAY,
                                         .properties = properties,
                                         .metamethods = metamethods,
                                         .tostring = array_tostring,
                                         .index = array_index};

void add_array_functions(lua_State *L, const entry *functions, bool methods) {
  set_entries(L, functions);
  if (methods) extend_class(L, &(handle_class){.kind = CLC_ARRAY, .methods = functions});
}

int luaopen_clcore(lua_State *L);

__attribute__((visibility("default"))) int luaopen_clcore_array(lua_State *L) {
  luaL_requiref(L, "clcore", luaopen_clcore, false);
  push_private(L, "array", NULL);
  if (lua_getfield(L, -1, "module") != LUA_TNIL) return 1;

  lua_newtable(L);
  define_class(L, &array_class);
  open_array_value(L);
  open_array_make(L);
  open_array_elementwise(L);
  open_array_shape(L);
  open_array_reduce(L);
  open_array_algorithms(L);
  lua_pushvalue(L, -1);
  lua_setfield(L, -4, "module");
  return 1;
}
