/* Arrays to and from files, and to text. */
#include "array/files.h"
#include "array/print.h"
#include "lua/array_algorithms.h"
#include "lua/value.h"

/* A.load(path [, placement]) -> array */
static int array_load(lua_State *L) {
  const char *path = check_text(L, 1, "the path");
  clc_dtype type = CLC_NO_DTYPE;
  clc_engine *engine = check_placement(L, 2, &type);
  check(L, clc_array_load(engine, path, new_temporary(L)));
  return return_as(L, type);
}

/* a:save(path) */
static int array_save(lua_State *L) {
  clc_memo *memo = get_memo(L, 3);
  clc_array *array = check_array(L, 1);
  clc_status status = clc_array_save(array, check_text(L, 2, "the path"), memo);
  if (status) return retry(L, status, array->engine, 3, array_save);
  release_handle(L, 3);
  return 0;
}

int array_tostring(lua_State *L) {
  clc_memo *memo = get_memo(L, 2);
  clc_array *array = check_array(L, 1);
  clc_text *text = new_text(L);
  clc_status status = clc_array_print(array, memo, text);
  if (status) return retry(L, status, array->engine, 2, array_tostring);
  lua_pushlstring(L, text->data, text->size);
  release_handle(L, 2);
  return 1;
}

static const entry functions[] = {{"load", array_load, 2}, {0}};
static const entry methods[] = {{"save", array_save, 2}, {0}};

void open_array_files(lua_State *L) {
  add_array_functions(L, functions, false);
  add_array_functions(L, methods, true);
}
