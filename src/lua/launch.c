#include "lua/launch.h"

#include "core/image.h"
#include "core/kernel.h"
#include "core/pipe.h"
#include "lua/array.h"
#include "lua/options.h"
#include "lua/value.h"
#include "lua/wait.h"

#include <math.h>
#include <string.h>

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
  check_keys(L, index, dimensions, "group offset after", NULL);
  range->dimensions = (unsigned)dimensions;
  read_list(L, index, "each size of the range", range->dimensions, range->size);
  range->has_group = opt_sizes(L, index, "group", range->dimensions, range->group);
  opt_sizes(L, index, "offset", range->dimensions, range->offset);
  opt_after(L, index, order);
}

/* The arguments. An error reads on from the parameter's name. */

static void *live_object(lua_State *L, int index, clc_kind kind) {
  void *object = peek_object(L, index);
  return object && ((clc_object *)object)->cls->kind == kind ? object : NULL;
}

static clc_status to_buffer(lua_State *L, int index, const clc_param *param, void **out) {
  const clc_buffer *buffer = *out = live_object(L, index, CLC_BUFFER);
  if (buffer && (buffer->type == param->type || !param->type)) return CLC_OK;
  if (!buffer && lua_touserdata(L, index) == get_module(L)->null) return CLC_OK;
  bool is_array = !buffer && live_object(L, index, CLC_ARRAY);
  if (is_array) buffer = *out = array_argument(L, index);

  const char *want = param->type ? param->type->name : "any type";
  if (!buffer) return CLC_FAIL("needs a buffer of %s, got %s", want, describe(L, index));
  if (!param->type || !clc_type_match(param->type, buffer->type, buffer->nbytes)) return CLC_OK;
  const char *detail = clc_error_message();
  if (!*detail && !clc_type_match(param->type, buffer->type, 0))
    detail = "its length does not divide evenly";
  return CLC_FAIL("needs a buffer of %s, got %s of %s%s%s", want,
                  is_array ? "an array" : "a buffer", buffer->type->name, *detail ? ": " : "",
                  detail);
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

static clc_status to_argument(lua_State *L, int index, const clc_arguments *arguments, size_t i) {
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
    return CLC_FAIL("has a type that cannot be passed from Lua");
  }
}

static _Noreturn void fail_count(lua_State *L, const clc_kernel *kernel, size_t given) {
  size_t count = kernel->signature->count;
  if (given < count) {
    (void)CLC_FAIL("is missing: the kernel takes %zu after the range, got %zu", count, given);
    clc_kernel_blame(kernel, given);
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
    if (prepare_array_argument(L, index, is_global && !param->is_const)) return false;
    order->safe = true; /* the array's own work is on the default queue */
  }
  return true;
}

/* The kernel is at `at`, and the range and the arguments follow. */
static int launch(lua_State *L, clc_order order, int at, lua_CFunction again) {
  clc_kernel *kernel = check_object(L, at, CLC_KERNEL);
  int top = lua_gettop(L);
  int first = at + 2;
  clc_range range;
  read_range(L, at + 1, &range, &order);
  size_t given = (size_t)(top + 1 - first);
  if (given != kernel->signature->count) fail_count(L, kernel, given);
  if (get_runtime(L)->objects[CLC_ARRAY].count && !prepare_arrays(L, kernel, first, &order)) {
    lua_copy(L, -1, top + 1);
    lua_settop(L, top + 1);
    return wait_for(L, INFINITY, again);
  }

  if (order.queue) order.event = new_handle(L, CLC_EVENT);
  int event = order.event ? lua_gettop(L) : 0;
  CLC_ARGUMENTS(arguments, kernel);
  for (size_t i = 0; i < given; i++)
    if (to_argument(L, first + (int)i, &arguments, i)) {
      clc_kernel_blame(kernel, i);
      fail_core_as(L, kernel->signature->name);
    }
  if (!order.queue) check(L, clc_context_queue(kernel->program->context, NULL, &order.queue));
  if (clc_kernel_launch(&order, &range, &arguments)) fail_core_as(L, kernel->signature->name);
  if (order.event) lua_settop(L, event);
  return settle(L, order.queue, order.event != NULL);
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
  return launch(L, (clc_order){.queue = check_object(L, 1, CLC_QUEUE)}, 2, run_again);
}
