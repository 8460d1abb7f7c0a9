/* The library's operations (array/graph/table.h) as Lua functions: ops.NAME(inputs... [,
 * attributes]). The last inputs may be nil, and an attribute that is not given is zero. */
#include "array/graph/snippet.h"
#include "lua/array/tape.h"
#include "lua/support/wait.h"

#include <math.h>

/* Reads the value on top. `type` is that of numbers and code. */
static void read_attribute(lua_State *L, const clc_attribute *field, clc_engine *engine,
                           clc_dtype *type, void *out) {
  int index = lua_gettop(L);
  const char *name = field->name;
  switch (field->kind) {
  case CLC_BOOLEAN_ATTRIBUTE:
    *(bool *)out = lua_toboolean(L, index);
    break;
  case CLC_INTEGER_ATTRIBUTE:
    *(int64_t *)out = check_integer(L, index, name);
    break;
  case CLC_COUNT_ATTRIBUTE:
    *(size_t *)out = check_count(L, index, name);
    break;
  case CLC_SHAPE_ATTRIBUTE:
    *(clc_shape *)out = check_shape(L, index);
    break;
  case CLC_CHOICE_ATTRIBUTE:
    *(unsigned *)out = (unsigned)check_choice(L, index, name, field->choices);
    break;
  case CLC_TYPE_ATTRIBUTE:
    *(clc_dtype *)out = *type = check_dtype(L, index);
    break;
  case CLC_NUMBER_ATTRIBUTE:
    *(clc_number *)out = check_number(L, index, *type, lua_pushfstring(L, "the %s", name));
    break;
  case CLC_CODE_ATTRIBUTE:
    *(clc_snippet **)out = check_pair_code(L, index, engine, *type);
    break;
  default:
    fail(L, "the attribute %s cannot be given from Lua", name);
  }
}

static int count_inputs(lua_State *L) {
  int count = 1;
  while (count < lua_gettop(L) && handle_kind(L, count + 1) == CLC_ARRAY)
    count++;
  return count;
}

static const clc_operation *current_operation(lua_State *L) {
  return lua_touserdata(L, lua_upvalueindex(3));
}

static int return_results(lua_State *L) {
  return return_arrays(L, 1 + (int)current_operation(L)->more_results);
}

/* Pushes them, and gives the first. */
static clc_array *push_results(lua_State *L, const clc_request *request) {
  unsigned count = 1 + request->operation->more_results;
  clc_array **places[count], *results[count];
  luaL_checkstack(L, (int)count + LUA_MINSTACK, NULL);
  for (unsigned i = 0; i < count; i++)
    places[i] = new_array(L), results[i] = NULL;
  clc_status status = clc_operate(request, results);
  for (unsigned i = 0; i < count; i++)
    *places[i] = results[i];
  check(L, status);
  return results[0];
}

/* The rule for the least or the greatest needs the elements that are replaced, as `before`. */
static int update(lua_State *L, const clc_request *request, int table) {
  if (has_differentiated(L, 1, (int)request->input_count) && push_option(L, table, "combine") &&
      strcmp(lua_tostring(L, -1), "sum") != 0) {
    new_array(L);
    set_variable(peek_object(L, -1), request->inputs[0]);
    lua_setfield(L, table, "before");
  }
  check(L, clc_operate(request, check_writable(L, 1)));
  record_operation(L, request, 1, table);
  return return_written(L);
}

/* The stack begins with the inputs, the attributes, and what has been prepared so far or nil. */
static int apply_operation(lua_State *L) {
  const clc_operation *operation = current_operation(L);
  int count = count_inputs(L), table = count + 1, holder = count + 2;
  lua_settop(L, holder);
  if (operation->updates) free_for_writing(L, 1, NULL, NULL);
  const clc_array *first = check_array(L, 1);
  clc_engine *engine = first->engine;
  clc_dtype type = first->type;
  _Alignas(max_align_t) char attributes[operation->attribute_bytes + 1];
  memset(attributes, 0, sizeof attributes);
  for (const clc_attribute *field = operation->attributes; field && field->name; field++) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (push_option(L, table, field->name))
      read_attribute(L, field, engine, &type, attributes + field->offset);
  }
  clc_array *inputs[count];
  for (int i = 0; i < count; i++)
    inputs[i] = check_operand(L, i + 1, (operand_defaults){engine});
  clc_request request = {operation, inputs, (size_t)count, attributes};

  if (operation->prepare) {
    void **prepared = new_handle(L, CLC_INTERNAL);
    *prepared = clc_retain(peek_object(L, holder));
    if (*prepared) release_handle(L, holder);
    lua_replace(L, holder);
    clc_event **event = new_handle(L, CLC_EVENT);
    check(L, operation->prepare(&request, prepared, event));
    if (*event) return wait_for(L, INFINITY, apply_operation);
    request.prepared = *prepared;
  }
  if (operation->updates) return update(L, &request, table);
  const clc_array *result = push_results(L, &request);
  if (request.prepared) release_handle(L, holder);
  record_operation(L, &request, 1, table);
  return check_code(L, engine, result->snippet, INFINITY, return_results);
}

static int call_operation(lua_State *L) {
  int table = count_inputs(L) + 1;
  if (lua_istable(L, -1)) lua_copy(L, -1, table);
  lua_settop(L, table);
  return apply_operation(L);
}

void push_operations(lua_State *L) {
  static const struct {
    entry function;
    const clc_operation *operation;
  } all[] = {
#define X(name) {{#name, call_operation, VARARG}, &clc_##name##_operation},
      CLC_LIBRARY_OPERATIONS(X)
#undef X
  };
  lua_newtable(L);
  for (size_t i = 0; i < CLC_LENGTH(all); i++) {
    lua_pushlightuserdata(L, (void *)all[i].operation);
    push_closure(L, &all[i].function, 1);
    lua_setfield(L, -2, all[i].function.name);
  }
}
