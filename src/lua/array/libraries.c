/* What lib/array needs to reach VkFFT and LAPACK. */
#include "array/numerics/lapack.h"
#include "array/numerics/transform.h"
#include "lua/array/array.h"
#include "lua/support/wait.h"

#include <math.h>
#include <string.h>

/* The stack ends with the plan and its build. */
static int run_plan(lua_State *L) {
  clc_transform_plan *plan = peek_object(L, -2);
  check(L, clc_transform(plan, check_array(L, 1), new_array(L)));
  return return_array(L);
}

/* internal.transform(pairs, lengths, skips_first, is_inverse, divides) -> pairs */
static int transform(lua_State *L) {
  const clc_array *pairs = check_array(L, 1);
  clc_shape block = check_shape(L, 2);
  clc_transform_kind kind = {{1, 1, 1},
                             block.rank,
                             pairs->count / 2 / clc_shape_span(&block, 0, block.rank),
                             lua_toboolean(L, 3),
                             pairs->type == CLC_DOUBLE,
                             lua_toboolean(L, 4),
                             lua_toboolean(L, 5)};
  for (unsigned axis = 0; axis < block.rank; axis++)
    kind.lengths[axis] = block.dims[axis];
  check(L, clc_storage_check_size(pairs->engine->context, clc_array_bytes(pairs)));
  check(L, clc_transform_plan_get(pairs->engine, &kind, new_handle(L, CLC_INTERNAL)));
  const clc_transform_plan *plan = peek_object(L, -1);
  push_own_handle(L, plan->build);
  return plan->build->state == CLC_COMPLETE ? run_plan(L) : wait_for(L, INFINITY, run_plan);
}

/* internal.host(like) -> host memory for the elements of such an array, zeroed */
static int host(lua_State *L) {
  const clc_array *like = check_array(L, 1);
  clc_host **memory = new_handle(L, CLC_INTERNAL);
  check(L,
        clc_host_staging(like->engine->context, clc_dtype_stored(like->type), like->count, memory));
  if (like->count) memset((*memory)->data, 0, (*memory)->nbytes);
  return 1;
}

/* internal.upload(host, like) -> array */
static int upload(lua_State *L) {
  const clc_array *like = check_array(L, 2);
  check(L,
        clc_array_upload(like->engine, like->type, &like->shape, peek_object(L, 1), new_array(L)));
  return return_array(L);
}

static clc_lapack_argument to_argument(lua_State *L, int index) {
  switch (lua_type(L, index)) {
  case LUA_TSTRING:
    return (clc_lapack_argument){CLC_LAPACK_LETTER, *lua_tostring(L, index)};
  case LUA_TNUMBER:
    if (lua_tointeger(L, index) > INT32_MAX) fail(L, "the matrix is too large for LAPACK");
    return (clc_lapack_argument){CLC_LAPACK_INTEGER, (int32_t)lua_tointeger(L, index)};
  case LUA_TTABLE:
    return (clc_lapack_argument){CLC_LAPACK_SCRATCH, .nbytes = opt_count(L, index, "nbytes", 0)};
  case LUA_TUSERDATA:
    return (clc_lapack_argument){CLC_LAPACK_MATRIX, .host = peek_object(L, index)};
  default:
    return (clc_lapack_argument){CLC_LAPACK_WORK};
  }
}

/* The stack ends with the INFO of each call, and the event. */
static int find_failure(lua_State *L) {
  const clc_host *infos = peek_object(L, -2);
  for (size_t i = 0; i < infos->count; i++) {
    if (!((const int32_t *)infos->data)[i]) continue;
    lua_pushinteger(L, (lua_Integer)i + 1);
    return 1;
  }
  return 0;
}

/* internal.lapack(near, name, calls, ...) -> the first call whose INFO is not 0, or nothing. An
 * argument is a letter, an integer, host memory, { nbytes = } for scratch, or true for WORK. */
static int lapack(lua_State *L) {
  enum { FIRST = 4 };
  clc_context *context = check_model(L, 1)->engine->context;
  clc_lapack_call call = {check_text(L, 2, "the routine"), check_count(L, 3, "the calls"),
                          (size_t)(lua_gettop(L) - FIRST + 1)};
  for (size_t i = 0; i < call.count; i++)
    call.arguments[i] = to_argument(L, FIRST + (int)i);
  check(L, clc_host_create(get_runtime(L), NULL, clc_scalar_type(CLC_INT), call.calls,
                           new_handle(L, CLC_INTERNAL)));
  call.infos = peek_object(L, -1);
  check(L, clc_lapack_start(context, &call, new_handle(L, CLC_EVENT)));
  return wait_for(L, INFINITY, find_failure);
}

void set_library_internals(lua_State *L) {
  static const entry functions[] = {{"transform", transform, 5}, {"download", download_array, 1},
                                    {"host", host, 1},           {"upload", upload, 2},
                                    {"lapack", lapack, VARARG},  {0}};
  set_entries(L, functions);
}
