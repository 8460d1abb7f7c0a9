/* Arrays to and from files, and to text. */
#include "array/elementwise.h"
#include "array/files.h"
#include "array/print.h"
#include "lua/array_algorithms.h"

/* A.load(path [, placement]) -> array */
static int array_load(lua_State *L) {
  const char *path = check_text(L, 1, "the path");
  clc_dtype type = CLC_NO_DTYPE;
  clc_engine *engine = check_placement(L, 2, &type);
  clc_array **stored = new_temporary(L), **result = new_array(L);
  check(L, clc_array_load(engine, path, stored));
  check(L, clc_array_cast(*stored, type == CLC_NO_DTYPE ? (*stored)->type : type, result));
  release_handle(L, lua_gettop(L) - 1);
  return return_arrays(L, 1);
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

typedef struct {
  clc_object object;
  clc_text text;
} held_text;

static void free_text(void *object) {
  clc_text_free(&((held_text *)object)->text);
}

static const clc_class text_class = {
    .kind = CLC_INTERNAL, .size = sizeof(held_text), .destroy = free_text};

int array_tostring(lua_State *L) {
  clc_memo *memo = get_memo(L, 2);
  clc_array *array = check_array(L, 1);
  held_text **holder = new_handle(L, CLC_INTERNAL);
  *holder = clc_new(get_runtime(L), &text_class);
  if (!*holder) fail_core(L);
  clc_status status = clc_array_print(array, memo, &(*holder)->text);
  if (status) return retry(L, status, array->engine, 2, array_tostring);
  lua_pushlstring(L, (*holder)->text.data, (*holder)->text.size);
  release_handle(L, 2);
  return 1;
}

static const entry functions[] = {{"load", array_load, 2}, {0}};
static const entry methods[] = {{"save", array_save, 2}, {0}};

void open_array_files(lua_State *L) {
  add_array_functions(L, functions, false);
  add_array_functions(L, methods, true);
}
