/* What calls do to keep graphs and memory bounded, with the help of Lua's collector. */
#include "array/eval/assign.h"
#include "array/eval/evaluate.h"
#include "array/eval/loops.h"
#include "array/eval/summaries.h"
#include "array/host/place.h"
#include "lua/array/array.h"
#include "lua/support/wait.h"

#include <math.h>

static void cut_if_deep(lua_State *L, clc_array *value) {
  if (!clc_array_is_too_deep(value)) return;
  /* The loop's older iterations are garbage by now, and hold what earlier cuts stored. */
  clc_engine *engine = value->engine;
  keep_object(L, value);
  size_t allocated = engine->allocated - engine->allocated_at_step;
  if (allocated >= CLC_COLLECTOR_STEP_BYTES) {
    engine->allocated_at_step = engine->allocated;
    /* One old handle can hide a loop's summaries, and only a full collection finds it. */
    collect_garbage(L, engine->retention.has_found ? allocated / CLC_BYTES_PER_HEAP_BYTE : 0);
  }
  check(L, clc_array_cut(value));
}

int return_value(lua_State *L, clc_array *value) {
  clc_engine *engine = value->engine;
  check(L, clc_place_node(value));
  cut_if_deep(L, value);
  throttle_blocking(L, engine->context->default_queues[0]);
  clc_engine_store_summaries(engine);
  return 1;
}

int return_arrays(lua_State *L, int count) {
  for (int i = -count; i < -1; i++)
    if (handle_kind(L, i) == CLC_ARRAY) check(L, clc_place_node(check_array(L, i)));
  return_value(L, check_array(L, -1));
  return count;
}

int return_array(lua_State *L) {
  return return_arrays(L, 1);
}

int return_operation(lua_State *L, const clc_operation *operation, clc_array *input,
                     const void *attributes) {
  clc_array **result = new_array(L);
  check(L, clc_operate_on(operation, input, attributes, result));
  return return_value(L, *result);
}

static int return_counted(lua_State *L) {
  int count = (int)lua_tointeger(L, -1);
  lua_pop(L, 1);
  return count;
}

int throttle_arrays(lua_State *L, clc_engine *engine, int count) {
  pace_collector(L);
  clc_engine_store_summaries(engine);
  if (is_turn_over(L, INFINITY)) {
    luaL_checkstack(L, 1, NULL);
    lua_pushinteger(L, count);
    return end_turn(L, return_counted);
  }
  return throttle(L, engine->context->default_queues[0], count);
}

int return_written(lua_State *L) {
  cut_if_deep(L, check_first_part(L, 1));
  const clc_variable *pair = test_complex(L, 1);
  if (pair) cut_if_deep(L, pair->parts[1]->value);
  return throttle_arrays(L, check_first_part(L, 1)->engine, 0);
}

void free_for_writing(lua_State *L, int index, const clc_slices *slices, clc_array *value) {
  const clc_array *array = check_array(L, index);
  /* A copy moves about this many bytes in the time that the collector takes for one. */
  size_t worth = clc_array_bytes(array) / (array->engine->context->on_cpu ? 16 : 256);
  if (clc_array_bytes(array) < CLC_COLLECTOR_STEP_BYTES || clc_is_for_host(array) ||
      !clc_array_is_shared(array, slices))
    return;
  if (value && value->input_count && value->count <= array->count / 4) {
    check(L, clc_arrays_compute(&value, 1));
    if (!clc_array_is_shared(check_array(L, index), slices)) return;
  }
  clc_array_store_summaries(check_array(L, index));
  if (clc_array_is_shared(check_array(L, index), slices)) collect_garbage(L, 0);
  if (clc_array_is_shared(check_array(L, index), slices)) collect_garbage(L, worth);
}
