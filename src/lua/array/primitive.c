/* Each primitive as an internal function, by the letters of its `arguments`. */
#include "array/eval/assign.h"
#include "array/graph/snippet.h"
#include "array/primitives/table.h"
#include "lua/array/array.h"

#include <math.h>
#include <string.h>

static void read_request(lua_State *L, const char *letters, clc_request *request) {
  const clc_array *first = check_array(L, 1);
  *request = (clc_request){first->engine, first->type, first->shape, {0}, {{0}}, NULL};
  clc_array **input = request->inputs;
  clc_number *parameter = request->parameters;
  for (int index = 1; *letters; letters++, index++) {
    if (*letters == 'a' || (*letters == 'o' && !lua_isnil(L, index)))
      *input++ = check_operand(L, index, company_of(first));
    if (*letters == 'i') parameter++->integer = check_integer(L, index, "a parameter");
    if (*letters == 'n') *parameter++ = check_number(L, index, request->type, "the identity");
    if (*letters == 't') request->type = check_dtype(L, index);
    if (*letters != 'c') continue;
    const char *code = check_text(L, index, "the code");
    check(L, clc_snippet_of_pair(first->engine, code, request->type, new_handle(L, CLC_INTERNAL)));
    request->snippet = peek_object(L, -1);
  }
}

static int call_primitive(lua_State *L) {
  const clc_primitive *primitive = lua_touserdata(L, lua_upvalueindex(3));
  clc_request request;
  lua_settop(L, (int)strlen(primitive->arguments));
  if (*primitive->arguments == 'w') free_for_writing(L, 1, NULL);
  read_request(L, primitive->arguments, &request);
  if (*primitive->arguments == 'w') {
    check(L, clc_array_update(primitive, &request, check_writable(L, 1)));
    return settle_arrays(L, request.engine, 0);
  }
  clc_array **first = new_array(L), **second = new_array(L), *results[2] = {NULL, NULL};
  clc_status status = clc_array_primitive(primitive, &request, results);
  *first = results[0];
  *second = results[1];
  check(L, status);
  if (*second) return return_arrays(L, 2);
  lua_pop(L, 1);
  return check_code(L, request.engine, request.snippet, INFINITY, return_array);
}

void set_primitives(lua_State *L) {
  static const struct {
    entry function;
    const clc_primitive *primitive;
  } all[] = {
#define X(name) {{#name, call_primitive, VARARG}, &clc_##name##_primitive},
      CLC_PRIMITIVES(X)
#undef X
  };
  for (size_t i = 0; i < CLC_LENGTH(all); i++) {
    lua_pushlightuserdata(L, (void *)all[i].primitive);
    push_closure(L, &all[i].function, 1);
    lua_setfield(L, -2, all[i].function.name);
  }
}
