/* The clcore.array module: the handle of an array, and how its functions return. */
#include "lua/array/array.h"

#include "array/eval/assign.h"
#include "array/eval/evaluate.h"
#include "array/eval/retention.h"
#include "array/eval/trim.h"
#include "lua/objects/classes.h"
#include "lua/support/wait.h"

#include <string.h>

enum { WORTH_A_STEP = 256 << 10 }; /* bytes */

void set_variable(clc_variable *variable, clc_array *value) {
  clc_array *old = variable->value;
  variable->value = clc_retain(value);
  clc_release(old);
}

void clear_variable(clc_variable *variable) {
  set_variable(variable, NULL);
  set_scope(variable, NULL);
  for (int which = 0; which < 2; which++) {
    clc_release(variable->parts[which]);
    variable->parts[which] = NULL;
  }
}

static void destroy_variable(void *object) {
  clear_variable(object);
}

static const clc_class variable_class = {
    CLC_ARRAY, sizeof(clc_variable), sizeof(clc_variable), destroy_variable,
    NULL,      CLC_SPARE_VARIABLES};

clc_variable *new_variable(lua_State *L) {
  return clc_new(get_runtime(L), &variable_class);
}

static clc_array *real_value(lua_State *L, const clc_variable *variable) {
  if (variable->parts[0]) refuse_complex(L);
  return variable->value;
}

clc_array *test_array(lua_State *L, int index) {
  const clc_variable *variable = test_object(L, index, CLC_ARRAY);
  return variable ? real_value(L, variable) : NULL;
}

clc_array *check_array(lua_State *L, int index) {
  return real_value(L, check_object(L, index, CLC_ARRAY));
}

static clc_array *model_of(const clc_variable *variable) {
  return (variable->parts[0] ? variable->parts[0] : variable)->value;
}

clc_array *test_model(lua_State *L, int index) {
  const clc_variable *variable = test_object(L, index, CLC_ARRAY);
  return variable ? model_of(variable) : NULL;
}

clc_array *check_model(lua_State *L, int index) {
  return model_of(check_object(L, index, CLC_ARRAY));
}

clc_array **check_writable(lua_State *L, int index) {
  clc_variable *variable = check_object(L, index, CLC_ARRAY);
  if (variable->read_only)
    fail(L, "what indexing, transpose and broadcast_to give is read-only: write a[{ i, j }] = v "
            "in place of a[i][j] = v, or change a :copy() of it");
  /* The call that a finaliser interrupts may be using the value. */
  if (in_finaliser(L)) keep_object(L, variable->value);
  return &variable->value;
}

clc_array **new_array(lua_State *L) {
  clc_variable **variable = new_handle(L, CLC_ARRAY);
  *variable = new_variable(L);
  if (!*variable) fail_core(L);
  set_scope(*variable, current_scope(L));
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
    check(L, clc_engine_get(&get_module(L)->engines, context, new_handle(L, CLC_INTERNAL)));
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, -3, 1);
  }
  lua_remove(L, -2);
  return peek_object(L, -1);
}

company company_of(const clc_array *array) {
  return (company){array ? array->engine : NULL,
                   array && array->type == CLC_DOUBLE ? CLC_DOUBLE : CLC_FLOAT};
}

void join_company(lua_State *L, int index, company *others) {
  company own = company_of(test_model(L, index));
  if (!others->engine) others->engine = own.engine;
  if (own.real == CLC_DOUBLE) others->real = CLC_DOUBLE;
}

company find_company(lua_State *L, int first, int last) {
  company others = company_of(NULL);
  for (int index = first; index <= last; index++)
    join_company(L, index, &others);
  if (!others.engine) others.engine = push_engine(L, NULL);
  return others;
}

void trim(lua_State *L, int index) {
  /* The older turns of the loop are garbage by now, and hold what earlier trims stored. */
  clc_engine *engine = check_array(L, index)->engine;
  if (engine->allocated - engine->allocated_at_step >= WORTH_A_STEP) {
    engine->allocated_at_step = engine->allocated;
    collect_garbage(L, 0);
  }
  check(L, clc_array_trim(check_array(L, index)));
}

int return_value(lua_State *L, clc_array *value) {
  clc_engine *engine = value->engine;
  if (value->depth > CLC_MOST_DEPTH) trim(L, -1);
  throttle_blocking(L, engine->context->default_queues[0]);
  clc_engine_store_summaries(engine);
  return 1;
}

int return_arrays(lua_State *L, int count) {
  return_value(L, check_array(L, -1));
  return count;
}

int return_array(lua_State *L) {
  return return_arrays(L, 1);
}

int settle_arrays(lua_State *L, clc_engine *engine, int count) {
  pace_collector(L);
  clc_engine_store_summaries(engine);
  return throttle(L, engine->context->default_queues[0], count);
}

void free_for_writing(lua_State *L, int index, clc_array *value) {
  const clc_array *array = check_array(L, index);
  /* A copy moves about this many bytes in the time that the collector takes for one. */
  size_t worth = clc_array_bytes(array) / (array->engine->context->on_cpu ? 16 : 256);
  if (clc_array_bytes(array) < WORTH_A_STEP || !clc_array_is_shared(array)) return;
  if (value && value->input_count && value->count <= array->count / 4) {
    check(L, clc_arrays_compute(&value, 1));
    if (!clc_array_is_shared(check_array(L, index))) return;
  }
  collect_garbage(L, 0);
  if (clc_array_is_shared(check_array(L, index))) collect_garbage(L, worth);
}

static int array_shape(lua_State *L) {
  clc_shape shape = check_model(L, 1)->shape;
  lua_createtable(L, (int)shape.rank, 0);
  for (unsigned axis = 0; axis < shape.rank; axis++) {
    lua_pushinteger(L, (lua_Integer)shape.dims[axis]);
    lua_rawseti(L, -2, axis + 1);
  }
  return 1;
}

static int array_type(lua_State *L) {
  clc_dtype type = check_model(L, 1)->type;
  lua_pushstring(L, test_complex(L, 1) ? complex_type_name(type) : clc_dtypes[type].name);
  return 1;
}

static int array_ndim(lua_State *L) {
  lua_pushinteger(L, check_model(L, 1)->shape.rank);
  return 1;
}

static int array_count(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_model(L, 1)->count);
  return 1;
}

static int array_nbytes(lua_State *L) {
  size_t nbytes = clc_array_bytes(check_model(L, 1));
  lua_pushinteger(L, (lua_Integer)(test_complex(L, 1) ? 2 * nbytes : nbytes));
  return 1;
}

static int array_context(lua_State *L) {
  push_object(L, check_model(L, 1)->engine->context);
  return 1;
}

static int array_length(lua_State *L) {
  const clc_shape *shape = &check_model(L, 1)->shape;
  if (!shape->rank) fail(L, "an array of shape {} has no length; its value is :item()");
  lua_pushinteger(L, (lua_Integer)shape->dims[0]);
  return 1;
}

static const char *in_place_of_numpys(const char *name) {
  static const char *const pairs[][2] = {{"dtype", "a.type"},
                                         {"size", "a.count"},
                                         {"tolist", "a:totable()"},
                                         {"ravel", "a:flatten()"}};
  for (size_t i = 0; i < CLC_LENGTH(pairs); i++)
    if (!strcmp(name, pairs[i][0])) return pairs[i][1];
  return NULL;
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
                                         .index = array_index,
                                         .in_place_of = in_place_of_numpys};

void add_array_functions(lua_State *L, const entry *functions, bool methods) {
  set_entries(L, functions);
  if (methods) extend_class(L, &(handle_class){.kind = CLC_ARRAY, .methods = functions});
}

int luaopen_clcore(lua_State *L);

__attribute__((visibility("default"))) int luaopen_clcore_array(lua_State *L) {
  luaL_requiref(L, "clcore", luaopen_clcore, false);
  push_private(L, "array", NULL);
  if (lua_getfield(L, -1, "module") != LUA_TNIL) return 1;

  find_module(L)->prepare_array = prepare_array_argument;
  find_module(L)->array_type = array_argument_type;
  find_module(L)->prepared_array = array_argument;
  lua_newtable(L);
  define_class(L, &array_class);
  open_array_value(L);
  open_array_make(L);
  open_array_elementwise(L);
  open_array_shape(L);
  open_array_reduce(L);
  open_array_files(L);
  open_array_library(L);
  lua_pushvalue(L, -1);
  lua_setfield(L, -4, "module");
  return 1;
}
