/* What lib/compiler needs from C: a look inside Lua's values, and nodes for its functions. */
#include "array/base/sizes.h"
#include "array/base/thresholds.h"
#include "array/codegen/function.h"
#include "array/graph/snippet.h"
#include "core/kernel/kernel.h"
#include "embedded.h"
#include "lua/array/array.h"
#include "lua/support/value.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* These six are called for each captured value at each launch, so they are not entries. */

/* upvalue(fn, number from 0) -> its value */
static int upvalue(lua_State *L) {
  return lua_getupvalue(L, 1, (int)lua_tointeger(L, 2) + 1) != NULL;
}

/* metatable(value) -> it, even if it is protected */
static int metatable(lua_State *L) {
  if (!lua_getmetatable(L, 1)) lua_pushnil(L);
  return 1;
}

/* Upvalue 1 is the module, as for an entry. */
static const clc_array *peek_array(lua_State *L, clc_kind kind, bool *is_complex) {
  const clc_variable *variable = kind == CLC_ARRAY ? peek_object(L, 1) : NULL;
  *is_complex = variable && variable->parts[0];
  return !variable ? NULL : *is_complex ? variable->parts[0]->value : variable->value;
}

/* layout(value) -> the type and the rank of an array, and whether it is weak; or the type of a
 * buffer; else nil */
static int layout(lua_State *L) {
  clc_kind kind = handle_kind(L, 1);
  bool is_complex = false;
  const clc_array *array = peek_array(L, kind, &is_complex);
  const clc_buffer *buffer = kind == CLC_BUFFER ? peek_object(L, 1) : NULL;
  if (buffer) return push_type(L, buffer->type), 1;
  if (!array) return lua_pushnil(L), 1;
  lua_pushstring(L, is_complex ? complex_type_name(array->type) : clc_dtypes[array->type].name);
  lua_pushinteger(L, array->shape.rank);
  lua_pushboolean(L, ((const clc_variable *)peek_object(L, 1))->is_weak);
  return 3;
}

/* length(array or buffer, axis) -> integer */
static int length(lua_State *L) {
  clc_kind kind = handle_kind(L, 1);
  bool is_complex = false;
  const clc_array *array = peek_array(L, kind, &is_complex);
  const clc_buffer *buffer = kind == CLC_BUFFER ? peek_object(L, 1) : NULL;
  lua_Unsigned axis = (lua_Unsigned)lua_tointeger(L, 2) - 1;
  size_t count = array && axis < array->shape.rank ? array->shape.dims[axis] : 0;
  lua_pushinteger(L, (lua_Integer)(buffer ? buffer->count : count));
  return 1;
}

/* append_items(table, list, count, filler) -> the least and the greatest of the table's integer
 * keys, and "integer" or "float" if its items from the one to the other are all numbers. It puts
 * those after the list's first `count`, with the filler for each hole. It gives nothing if the
 * table has a key that is a float, or is too sparse. */
static int append_items(lua_State *L) {
  enum { MOST_HOLES = 4096 };
  lua_Integer first = LUA_MAXINTEGER, last = LUA_MININTEGER, keys = 0, at = lua_tointeger(L, 3);
  for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) {
    if (lua_type(L, -2) != LUA_TNUMBER) continue;
    if (!lua_isinteger(L, -2)) return 0;
    lua_Integer key = lua_tointeger(L, -2);
    first = key < first ? key : first, last = key > last ? key : last, keys++;
  }
  if (!keys) first = 1, last = 0;
  if (keys && (lua_Unsigned)last - (lua_Unsigned)first > 2 * (lua_Unsigned)keys + MOST_HOLES)
    return 0;
  bool are_numbers = keys, are_whole = true;
  for (lua_Integer i = 0; i <= last - first; i++) {
    int type = lua_rawgeti(L, 1, first + i);
    are_numbers &= type == LUA_TNUMBER;
    are_whole &= lua_isinteger(L, -1);
    if (type == LUA_TNIL) lua_copy(L, 4, -1);
    lua_rawseti(L, 2, ++at);
  }
  lua_pushinteger(L, first);
  lua_pushinteger(L, last);
  lua_pushstring(L, !are_numbers ? NULL : are_whole ? "integer" : "float");
  return 3;
}

/* read_fields(rows, count, key, filler) -> a list of each table's field, with the filler for nil
 * and a hole where the rows have one; and "integer" or "float" if the fields are all numbers */
static int read_fields(lua_State *L) {
  lua_Integer count = lua_tointeger(L, 2), tables = 0, numbers = 0, integers = 0;
  lua_createtable(L, (int)clc_at_most((size_t)count, INT_MAX), 2);
  for (lua_Integer i = 1; i <= count; i++, lua_pop(L, 1)) {
    if (lua_rawgeti(L, 1, i) != LUA_TTABLE) continue;
    lua_pushvalue(L, 3);
    int type = lua_rawget(L, -2);
    tables++, numbers += type == LUA_TNUMBER, integers += lua_isinteger(L, -1);
    if (type == LUA_TNIL) lua_copy(L, 4, -1);
    lua_rawseti(L, 5, i);
  }
  lua_pushstring(L, !tables || numbers < tables ? NULL : integers == tables ? "integer" : "float");
  return 2;
}

typedef struct {
  bool has_begun;
  luaL_Buffer text;
} dump_state;

static int add_to_dump(lua_State *L, const void *bytes, size_t size, void *data) {
  dump_state *state = data;
  if (!state->has_begun) luaL_buffinit(L, &state->text);
  state->has_begun = true;
  /* Lua 5.5 ends with a call for nothing, and then restores the stack, but for its first value. */
  if (bytes) return luaL_addlstring(&state->text, bytes, size), 0;
  luaL_pushresult(&state->text);
  lua_replace(L, 1);
  return 0;
}

/* dump(fn) -> its bytecode, or nil for a function of C */
static int dump(lua_State *L) {
  dump_state state = {false};
  if (lua_iscfunction(L, 1)) return 0;
  lua_pushvalue(L, 1);
  lua_dump(L, add_to_dump, &state, false);
  if (lua_version(L) > 504)
    lua_settop(L, 1);
  else
    luaL_pushresult(&state.text);
  return 1;
}

/* Writes the items of the column on top into their records. True is 1, and any other value that is
 * no number 0. */
static void pack_column(lua_State *L, char *at, size_t count, size_t record_bytes) {
  lua_getfield(L, -1, "offset");
  lua_getfield(L, -2, "type");
  at += lua_tointeger(L, -2);
  char kind = *lua_tostring(L, -1);
  lua_pop(L, 2);
  lua_Integer least = LUA_MAXINTEGER, most = LUA_MININTEGER;
  lua_getfield(L, -1, "rows");
  for (size_t i = 0; i < count; i++, at += record_bytes) {
    int type = lua_rawgeti(L, -1, (lua_Integer)i + 1);
    union {
      lua_Integer integer;
      double wide;
      float narrow;
    } item = {type == LUA_TBOOLEAN && lua_toboolean(L, -1)};
    if (type == LUA_TNUMBER && kind == 'l') item.integer = lua_tointeger(L, -1);
    if (type == LUA_TNUMBER && kind == 'd') item.wide = lua_tonumber(L, -1);
    if (type == LUA_TNUMBER && kind == 'f') item.narrow = (float)lua_tonumber(L, -1);
    if (item.integer < least) least = item.integer;
    if (item.integer > most) most = item.integer;
    memcpy(at, &item, kind == 'f' ? sizeof item.narrow : sizeof item);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  lua_pushinteger(L, least);
  lua_setfield(L, -2, "least");
  lua_pushinteger(L, most);
  lua_setfield(L, -2, "most");
}

/* pack(columns, count, words) -> so many records of so many longs, padded to a multiple of 16
 * bytes; see clcore.Packed in lib/compiler/bind.lua */
static int pack(lua_State *L) {
  size_t count = (size_t)lua_tointeger(L, 2), record_bytes = 8 * (size_t)lua_tointeger(L, 3);
  size_t size = clc_round_up(count * record_bytes, 16);
  luaL_Buffer text;
  char *records = memset(luaL_buffinitsize(L, &text, size), 0, size);
  for (lua_Integer i = 1; lua_rawgeti(L, 1, i) != LUA_TNIL; i++) {
    pack_column(L, records, count, record_bytes);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  luaL_pushresultsize(&text, size);
  return 1;
}

/* upload(bytes, context) -> an array of longs, which is never to be written */
static int upload(lua_State *L) {
  size_t size = 0;
  const char *bytes = lua_tolstring(L, 1, &size);
  clc_engine *engine = push_engine(L, check_object(L, 2, CLC_CONTEXT));
  clc_shape shape = clc_shape_1d(size / 8);
  clc_host **host = new_handle(L, CLC_INTERNAL);
  int holder = lua_gettop(L);
  check(L, clc_host_staging(engine->context, clc_scalar_type(CLC_LONG), size / 8, host));
  memcpy((*host)->data, bytes, size);
  clc_array **array = new_array(L);
  check(L, clc_array_upload(engine, CLC_LONG, &shape, *host, array));
  clc_array_make_table(*array);
  release_handle(L, holder);
  return 1;
}

static lua_Integer integer_field(lua_State *L, const char *name) {
  return push_option(L, 1, name) ? lua_tointeger(L, -1) : 0;
}

/* snippet { name, head, tail, cost, whole_count, checks, is_call, and the types of the results } ->
 * a handle; see array/graph/snippet.h */
static int snippet(lua_State *L) {
  clc_snippet **holder = new_handle(L, CLC_INTERNAL);
  clc_snippet *made = *holder = clc_snippet_new(get_runtime(L));
  if (!made) fail_core(L);
  made->more_results = (unsigned)lua_rawlen(L, 1) - 1;
  if (made->more_results >= CLC_MAX_OPERANDS)
    fail(L, "a function may give at most %d results", CLC_MAX_OPERANDS);
  for (unsigned i = 0; i <= made->more_results; i++) {
    lua_rawgeti(L, 1, i + 1);
    *(i ? &made->more_types[i - 1] : &made->type) = check_dtype(L, lua_gettop(L));
    lua_pop(L, 1);
  }
  snprintf(made->name, sizeof made->name, "%s", opt_text(L, 1, "name"));
  clc_text_printf(&made->head, "%s", opt_text(L, 1, "head"));
  clc_text_printf(&made->tail, "%s", opt_text(L, 1, "tail"));
  check(L, clc_text_check(&made->head) || clc_text_check(&made->tail));
  made->cost = (unsigned)integer_field(L, "cost");
  made->whole_count = (unsigned)integer_field(L, "whole_count");
  made->vector_count = (unsigned)integer_field(L, "vector_count");
  made->may_loop = opt_boolean(L, 1, "may_loop", false);
  made->checks = opt_boolean(L, 1, "checks", false);
  made->is_call = opt_boolean(L, 1, "is_call", false);
  lua_settop(L, 2);
  return 1;
}

/* call(snippet, context, type of floats, inputs...) -> arrays. An input may be a Lua number. */
static int call(lua_State *L) {
  enum { FIRST = 4 };
  clc_snippet *code = peek_object(L, 1);
  int count = lua_gettop(L) + 1 - FIRST, total = 1 + (int)code->more_results;
  clc_dtype real = check_dtype(L, 3);
  luaL_checkstack(L, count + total + LUA_MINSTACK, NULL);
  clc_engine *engine = push_engine(L, check_object(L, 2, CLC_CONTEXT));
  clc_array *inputs[CLC_MAX_OPERANDS], **places[CLC_MAX_OPERANDS], *results[CLC_MAX_OPERANDS] = {0};
  for (int i = 0; i < count; i++) {
    if (lua_type(L, FIRST + i) != LUA_TNUMBER) {
      inputs[i] = check_array(L, FIRST + i);
      continue;
    }
    bool is_whole = lua_isinteger(L, FIRST + i);
    clc_number number = {lua_tointeger(L, FIRST + i)};
    if (!is_whole) number.real = lua_tonumber(L, FIRST + i);
    clc_array **constant = new_array(L);
    check(L, clc_array_constant(engine, is_whole ? CLC_LONG : real, NULL, number, constant));
    inputs[i] = *constant;
  }
  for (int i = 0; i < total; i++)
    places[i] = new_array(L);
  clc_status status =
      clc_operate(&(clc_request){&clc_call_operation, inputs, (size_t)count, &code}, results);
  for (int i = 0; i < total; i++)
    *places[i] = results[i];
  check(L, status);
  return return_arrays(L, total);
}

/* broadcast(shape, array) -> the shape that both broadcast to */
static int broadcast(lua_State *L) {
  clc_shape shape = check_shape(L, 1);
  check(L, clc_shape_broadcast(&shape, &check_first_part(L, 2)->shape, &shape));
  lua_createtable(L, (int)shape.rank, 0);
  for (unsigned axis = 0; axis < shape.rank; axis++) {
    lua_pushinteger(L, (lua_Integer)shape.dims[axis]);
    lua_rawseti(L, -2, axis + 1);
  }
  return 1;
}

/* traits(context) -> what compiled code depends on; see lib/compiler/bind.lua */
static int traits(lua_State *L) {
  const clc_engine *engine = push_engine(L, check_object(L, 1, CLC_CONTEXT));
  const clc_context *context = engine->context;
  lua_pushboolean(L, engine->has_double);
  lua_pushboolean(L, engine->cpu_shaped && engine->has_double && context->on_cpu);
  lua_pushboolean(L, context->quirks.cuts_loops && context->on_cpu);
  lua_pushboolean(L, context->quirks.runs_in_flush);
  return 4;
}

/* vector_math(context, source) -> what such a kernel needs of codegen/math.cl */
static int vector_math(lua_State *L) {
  const clc_engine *engine = push_engine(L, check_object(L, 1, CLC_CONTEXT));
  clc_snippet *holder = *(clc_snippet **)new_handle(L, CLC_INTERNAL) =
      clc_snippet_new(get_runtime(L));
  if (!holder) fail_core(L);
  clc_generate_math(&holder->head, engine, CLC_CPU_LANES, lua_tostring(L, 2));
  check(L, clc_text_check(&holder->head));
  lua_pushfstring(L, "%s%s", holder->head.size ? clc_embedded_macros_cl : "",
                  holder->head.size ? holder->head.data : "");
  return 1;
}

/* checking(kernel) -> it, once it is given the record of faults at each launch */
static int checking(lua_State *L) {
  ((clc_kernel *)check_object(L, 1, CLC_KERNEL))->checks = true;
  return 1;
}

/* fail(name, message) */
static int fail_as(lua_State *L) {
  (void)CLC_FAIL("%s", lua_tostring(L, 2));
  fail_core_as(L, lua_tostring(L, 1));
}

void set_compiler_internals(lua_State *L) {
  static const entry functions[] = {{"dump", dump, 1},
                                    {"pack", pack, 3},
                                    {"upload", upload, 2},
                                    {"snippet", snippet, 1},
                                    {"call", call, VARARG},
                                    {"traits", traits, 1},
                                    {"checking", checking, 1},
                                    {"vector_math", vector_math, 2},
                                    {"broadcast", broadcast, 2},
                                    {"fail", fail_as, 2},
                                    {0}};
  static const luaL_Reg quick[] = {{"append_items", append_items},
                                   {"read_fields", read_fields},
                                   {"upvalue", upvalue},
                                   {"metatable", metatable},
                                   {"layout", layout},
                                   {"length", length},
                                   {0}};
  set_entries(L, functions);
  push_module(L);
  luaL_setfuncs(L, quick, 1);
  lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  lua_setfield(L, -2, "loaded");
  push_private(L, "internal", NULL);
  lua_getfield(L, -1, "heavy_doubles");
  lua_setfield(L, -3, "heavy_doubles");
  lua_pop(L, 1);
  set_count(L, "MAX_OPERANDS", CLC_MAX_OPERANDS);
  lua_pushstring(L, clc_math_functions);
  lua_setfield(L, -2, "MATH_FUNCTIONS");
}
