#include "lua/objects/launch.h"

#include "core/kernel/kernel.h"
#include "core/memory/image.h"
#include "core/memory/pipe.h"
#include "lua/support/options.h"
#include "lua/support/value.h"
#include "lua/support/wait.h"

#include <math.h>

/* The range */

static void read_list(lua_State *L, int index, const char *what, unsigned count, size_t *out) {
  for (unsigned d = 0; d < count; d++) {
    lua_rawgeti(L, index, d + 1);
    out[d] = check_count(L, lua_gettop(L), what);
    lua_pop(L, 1);
  }
}

static bool opt_sizes(lua_State *L, int options, const char *name, unsigned count, size_t *out) {
  if (!push_option(L, options, name)) return false;
  int index = lua_gettop(L);
  bool is_list = lua_istable(L, index);
  if ((is_list ? lua_rawlen(L, index) : 1) != count)
    fail(L, "%s must have the range's %u dimension%s, got %s", name, count, count > 1 ? "s" : "",
         describe(L, index));
  if (is_list)
    read_list(L, index, name, count, out);
  else
    *out = check_count(L, index, name);
  lua_pop(L, 1);
  return true;
}

static void read_range(lua_State *L, int index, clc_range *range, clc_order *order) {
  *range = (clc_range){.dimensions = 1};
  if (lua_type(L, index) == LUA_TNUMBER) {
    lua_Integer count = lua_tointeger(L, index);
    range->size[0] = count > 0 ? (size_t)count : check_count(L, index, "the range");
    return;
  }
  size_t dimensions = lua_istable(L, index) ? lua_rawlen(L, index) : 0;
  if (dimensions < 1 || dimensions > 3)
    fail(L, "the range comes first: a count, or a list of one to three sizes, got %s",
         describe(L, index));
  check_keys(L, index, dimensions, "group offset round after", NULL);
  range->dimensions = (unsigned)dimensions;
  read_list(L, index, "each size of the range", range->dimensions, range->size);
  range->has_group = opt_sizes(L, index, "group", range->dimensions, range->group);
  range->round = opt_boolean(L, index, "round", false);
  opt_sizes(L, index, "offset", range->dimensions, range->offset);
  opt_after(L, index, order);
}

/* The arguments. An error reads on from the parameter's name. */

static void *live_object(lua_State *L, int index, clc_kind kind) {
  void *object = peek_object(L, index);
  return object && ((clc_object *)object)->cls->kind == kind ? object : NULL;
}

static clc_status check_elements(const clc_param *param, const clc_type *type, size_t nbytes,
                                 bool is_array) {
  if (!param->type || !clc_type_match(param->type, type, nbytes)) return CLC_OK;
  const char *want = param->type->name, *detail = clc_error_message();
  if (!*detail && !clc_type_match(param->type, type, 0))
    detail = "its length does not divide evenly";
  if (*detail)
    return CLC_FAIL("needs a buffer of %s, got %s of %s: %s", want,
                    is_array ? "an array" : "a buffer", type->name, detail);
  if (is_array)
    return CLC_FAIL("needs a buffer of %s, got an array of %s: a:astype(type) converts its values",
                    want, type->name);
  return CLC_FAIL("needs a buffer of %s, got a buffer of %s: buf:as(type) gives the same bytes as "
                  "another type",
                  want, type->name);
}

static inline clc_status to_buffer(lua_State *L, int index, const clc_param *param, void **out) {
  const clc_buffer *buffer = *out = live_object(L, index, CLC_BUFFER);
  if (buffer && (buffer->type == param->type || !param->type)) return CLC_OK;
  if (!buffer && lua_touserdata(L, index) == get_module(L)->null) return CLC_OK;
  bool is_array = !buffer && live_object(L, index, CLC_ARRAY);
  if (is_array) buffer = *out = get_module(L)->prepared_array(L, index);
  if (buffer) return check_elements(param, buffer->type, buffer->nbytes, is_array);
  return CLC_FAIL("needs a buffer of %s, got %s", param->type ? param->type->name : "any type",
                  describe(L, index));
}

static clc_status to_local(lua_State *L, int index, const clc_param *param, void *out) {
  lua_Integer count = lua_type(L, index) == LUA_TNUMBER ? lua_tointeger(L, index) : 0;
  if (count < 1)
    return CLC_FAIL("needs a count of elements of local memory, from 1, got %s",
                    describe(L, index));
  size_t nbytes = 0;
  if (__builtin_mul_overflow((size_t)count, param->type ? param->type->size : 1, &nbytes))
    return CLC_FAIL("is too much local memory: its size overflows");
  memcpy(out, &nbytes, sizeof nbytes);
  return CLC_OK;
}

static clc_status to_object(lua_State *L, int index, clc_kind kind, void **out) {
  const char *name = clc_kind_names[kind];
  *out = live_object(L, index, kind);
  return *out ? CLC_OK : CLC_FAIL("needs %s %s, got %s", article(name), name, describe(L, index));
}

static inline clc_status to_argument(lua_State *L, int index, const clc_arguments *arguments,
                                     size_t i) {
  const clc_param *param = &arguments->kernel->signature->params[i];
  void **object = &arguments->objects[i];
  switch (param->kind) {
  case CLC_PARAM_VALUE:
    return to_value(L, index, param->type, clc_argument(arguments, i));
  case CLC_PARAM_GLOBAL:
  case CLC_PARAM_CONSTANT:
    return to_buffer(L, index, param, object);
  case CLC_PARAM_LOCAL:
    return to_local(L, index, param, clc_argument(arguments, i));
  case CLC_PARAM_SAMPLER:
    return to_object(L, index, CLC_SAMPLER, object);
  case CLC_PARAM_IMAGE:
    CLC_TRY(to_object(L, index, CLC_IMAGE, object));
    return clc_image_check_argument(*object, param);
  case CLC_PARAM_PIPE:
    CLC_TRY(to_object(L, index, CLC_PIPE, object));
    return clc_pipe_check_argument(*object, param);
  default:
    return CLC_FAIL("has a type that cannot be passed from Lua: say what it is with a signature, "
                    "in program:kernel(name, signature) or the option of ctx:kernel");
  }
}

static _Noreturn void fail_count(lua_State *L, const clc_kernel *kernel, size_t given) {
  size_t count = kernel->signature->count - (kernel->binding ? kernel->binding->late_count : 0);
  if (given < count) {
    size_t missing = 0;
    for (size_t seen = 0; clc_kernel_late(kernel, missing) || seen++ < given;)
      missing++;
    (void)CLC_FAIL("is missing: the kernel takes %zu after the range, got %zu", count, given);
    clc_kernel_blame(kernel, missing);
  } else {
    (void)CLC_FAIL("too many arguments: the kernel takes %zu after the range, got %zu", count,
                   given);
  }
  fail_core_as(L, kernel->signature->name);
}

/* Returns false, with an event pushed, if an array is not ready. */
static bool prepare_arrays(lua_State *L, const clc_kernel *kernel, int first, clc_order *order) {
  for (size_t i = 0; i < kernel->signature->count; i++) {
    const clc_param *param = &kernel->signature->params[i];
    bool is_global = param->kind == CLC_PARAM_GLOBAL;
    int index = first + (int)i;
    if ((!is_global && param->kind != CLC_PARAM_CONSTANT) || !live_object(L, index, CLC_ARRAY))
      continue;
    if (get_module(L)->prepare_array(L, index, is_global && !param->is_const)) return false;
    order->safe = true; /* the array's own work is on the default queue */
  }
  return true;
}

/* An array's storage changes with its value, so a bound one is passed anew at each launch. Returns
 * where the whole list begins. */
static int push_with_bound_arrays(lua_State *L, const clc_kernel *kernel, int given) {
  int first = lua_gettop(L) + 1;
  luaL_checkstack(L, (int)kernel->signature->count + LUA_MINSTACK, NULL);
  for (size_t i = 0; i < kernel->signature->count; i++) {
    if (clc_kernel_late(kernel, i))
      push_own_handle(L, clc_kernel_late(kernel, i));
    else
      lua_pushvalue(L, given++);
  }
  return first;
}

/* The kernel is at `at`, and the range and the arguments follow. */
static int launch(lua_State *L, clc_order order, int at, lua_CFunction again) {
  clc_kernel *kernel = check_object(L, at, CLC_KERNEL);
  int top = lua_gettop(L);
  int first = at + 2;
  clc_range range;
  read_range(L, at + 1, &range, &order);
  size_t given = (size_t)(top + 1 - first);
  size_t late = kernel->binding ? kernel->binding->late_count : 0;
  if (given + late != kernel->signature->count) fail_count(L, kernel, given);
  if (late) first = push_with_bound_arrays(L, kernel, first);
  if (kernel->object.runtime->objects[CLC_ARRAY].count &&
      !prepare_arrays(L, kernel, first, &order)) {
    lua_copy(L, -1, top + 1);
    lua_settop(L, top + 1);
    return wait_for(L, INFINITY, again);
  }

  if (order.queue) order.event = new_handle(L, CLC_EVENT);
  int event = order.event ? lua_gettop(L) : 0;
  CLC_ARGUMENTS(arguments, kernel);
  for (size_t i = 0; i < given + late; i++)
    if (to_argument(L, first + (int)i, &arguments, i)) {
      clc_kernel_blame(kernel, i);
      fail_core_as(L, kernel->signature->name);
    }
  if (!order.queue) check(L, clc_context_queue(kernel->program->context, NULL, &order.queue));
  if (clc_kernel_launch(&order, &range, &arguments)) fail_core_as(L, kernel->signature->name);
  if (order.event) lua_settop(L, event);
  return throttle(L, order.queue, order.event != NULL);
}

static int call_again(lua_State *L) {
  lua_pop(L, 1);
  return kernel_call(L);
}

int kernel_call(lua_State *L) {
  return launch(L, (clc_order){.safe = true}, 1, call_again);
}

static int run_again(lua_State *L) {
  lua_pop(L, 1);
  return queue_run(L);
}

int queue_run(lua_State *L) {
  /* A kernel of a Lua function comes back here with the one that it has compiled. */
  if (lua_istable(L, 2) && luaL_getmetafield(L, 2, "__run") != LUA_TNIL) return call_with_all(L);
  return launch(L, (clc_order){.queue = check_object(L, 1, CLC_QUEUE)}, 2, run_again);
}

static size_t find_param(lua_State *L, const clc_kernel *kernel, int key) {
  const char *name = check_text(L, key, "a parameter's name");
  const clc_signature *signature = kernel->signature;
  for (size_t i = 0; *name && i < signature->count; i++)
    if (!strcmp(signature->params[i].name, name) && !clc_kernel_late(kernel, i)) return i;
  luaL_Buffer names;
  luaL_buffinit(L, &names);
  for (size_t i = 0; i < signature->count; i++) {
    if (clc_kernel_late(kernel, i) || !*signature->params[i].name) continue;
    luaL_addstring(&names, luaL_bufflen(&names) ? ", " : "");
    luaL_addstring(&names, signature->params[i].name);
  }
  luaL_addstring(&names, luaL_bufflen(&names) ? "" : "no name left to bind");
  luaL_pushresult(&names);
  fail(L, "%s has no parameter '%.64s'; it has %s", signature->name, name, lua_tostring(L, -1));
}

static clc_status check_bound_array(lua_State *L, int index, const clc_kernel *kernel, size_t i) {
  size_t nbytes = 0;
  clc_context *context = NULL;
  const clc_type *type = get_module(L)->array_type(L, index, &nbytes, &context);
  if (context != kernel->program->context) return CLC_FAIL("belongs to another context");
  return check_elements(&kernel->signature->params[i], type, nbytes, true);
}

/* kernel:bind { name = value, ... } -> kernel */
int kernel_bind(lua_State *L) {
  clc_kernel *kernel = check_object(L, 1, CLC_KERNEL);
  if (!lua_istable(L, 2))
    fail(L, "needs a table of arguments by name, such as { n = 4 }, got %s", describe(L, 2));
  size_t count = kernel->signature->count;
  clc_kernel **result = new_handle(L, CLC_KERNEL);
  CLC_ARGUMENTS(arguments, kernel);
  bool chosen[count + 1];
  void *late[count + 1];
  memset(chosen, 0, sizeof chosen);
  memset((void *)late, 0, sizeof late);
  memset(arguments.values, 0, kernel->values_size);
  for (lua_pushnil(L); lua_next(L, 2); lua_settop(L, 4)) {
    size_t i = find_param(L, kernel, 4), local_bytes = 0;
    clc_param_kind kind = kernel->signature->params[i].kind;
    chosen[i] = true;
    if (kind == CLC_PARAM_GLOBAL || kind == CLC_PARAM_CONSTANT)
      late[i] = live_object(L, 5, CLC_ARRAY);
    if (late[i] ? check_bound_array(L, 5, kernel, i)
                : to_argument(L, 5, &arguments, i) ||
                      clc_arguments_check(&arguments, i, &local_bytes)) {
      clc_kernel_blame(kernel, i);
      fail_core(L);
    }
  }
  check(L, clc_kernel_bind(&arguments, chosen, late, result));
  publish_handle(L);
  return 1;
}
