/* The arguments of ctx:build and its relatives. A finaliser may change the script's tables in any
 * allocation, so what a recipe borrows from them is first put in a private copy. */
#include "lua/objects/literal.h"
#include "lua/objects/program.h"

#include <math.h>

enum { MAX_CALLERS = 8 };

/* Pushes a copy of a list, and returns its length. */
static size_t copy_list(lua_State *L, int index, const char *what) {
  size_t count = check_list(L, index, what);
  lua_newtable(L);
  for (size_t i = 1; i <= count; i++) {
    if (lua_rawgeti(L, index, (lua_Integer)i) == LUA_TNIL) fail(L, "%s has no item %zu", what, i);
    lua_rawseti(L, -2, (lua_Integer)i);
  }
  lua_pushnil(L);
  for (size_t seen = 0; lua_next(L, index); lua_pop(L, 1))
    if (++seen > count) fail(L, "%s must be a list, but it has other keys", what);
  return count;
}

const char **check_texts(lua_State *L, int index, const char *what, size_t *count) {
  *count = copy_list(L, index, what);
  const char **texts = (const char **)new_scratch(L, *count * sizeof *texts);
  for (size_t i = 0; i < *count; i++) {
    if (lua_rawgeti(L, -2, (lua_Integer)i + 1) != LUA_TSTRING)
      fail(L, "item %zu of %s must be a string, got %s", i + 1, what, describe(L, lua_gettop(L)));
    texts[i] = check_text(L, lua_gettop(L), what);
    lua_pop(L, 1);
  }
  return texts;
}

static void *check_objects(lua_State *L, int index, clc_kind kind, const char *what,
                           size_t *count) {
  *count = copy_list(L, index, what);
  void **objects = (void **)new_scratch(L, *count * sizeof *objects);
  for (size_t i = 0; i < *count; i++) {
    lua_rawgeti(L, -2, (lua_Integer)i + 1);
    objects[i] = test_object(L, lua_gettop(L), kind);
    if (!objects[i])
      fail(L, "item %zu of %s must be a %s, got %s", i + 1, what, clc_kind_names[kind],
           describe(L, lua_gettop(L)));
    lua_pop(L, 1);
  }
  return (void *)objects;
}

const clc_type **opt_types(lua_State *L, int index, size_t *count) {
  *count = 0;
  if (!push_option(L, index, "types")) return NULL;
  return (const clc_type **)check_objects(L, lua_gettop(L), CLC_STRUCT, "the option 'types'",
                                          count);
}

static clc_bytes check_bytes(lua_State *L, int index, const char *what) {
  clc_bytes bytes;
  if (lua_type(L, index) != LUA_TSTRING)
    fail(L, "%s must be a string, got %s", what, describe(L, index));
  bytes.data = lua_tolstring(L, index, &bytes.size);
  return bytes;
}

/* The shortest digits that read back as the same number, with a point whatever the locale. */
static void push_float(lua_State *L, double value) {
  char digits[40];
  if (!isfinite(value)) {
    lua_pushstring(L, isnan(value) ? "NAN" : value < 0 ? "-INFINITY" : "INFINITY");
    return;
  }
  for (int precision = 15; precision <= 17; precision++) {
    (void)snprintf(digits, sizeof digits, "%.*g", precision, value);
    if (strtod(digits, NULL) == value) break;
  }
  size_t whole = strspn(digits, "-0123456789");
  const char *rest = digits + whole + strcspn(digits + whole, "0123456789e");
  digits[whole] = digits[whole] == 'e' ? 'e' : 0;
  if (rest == digits + whole && *rest)
    lua_pushstring(L, digits);
  else
    lua_pushfstring(L, "%s.%s", digits, *rest ? rest : "0");
}

/* Each of these pushes the text for the value on top, or nil to leave it out. */
static void push_define(lua_State *L, const char *name) {
  int value = lua_gettop(L);
  if (lua_isinteger(L, value))
    lua_pushfstring(L, "%I", (LUAI_UACINT)lua_tointeger(L, value));
  else if (lua_type(L, value) == LUA_TNUMBER)
    push_float(L, lua_tonumber(L, value));
  else if (lua_isboolean(L, value))
    lua_pushstring(L, lua_toboolean(L, value) ? "1" : NULL);
  else if (lua_isstring(L, value))
    lua_pushstring(L, check_text(L, value, "a value of the option 'defines'"));
  else
    fail(L, "%s in the option 'defines' must be a number, a string or a boolean, got %s", name,
         describe(L, value));
}

static void push_header(lua_State *L, const char *name) {
  if (lua_type(L, -1) != LUA_TSTRING)
    fail(L, "%s in the option 'headers' must be a string, got %s", name,
         describe(L, lua_gettop(L)));
  lua_pushvalue(L, -1);
}

/* Sorted, so that the order of a table does not change the cache's key. */
static const clc_named_text *opt_named(lua_State *L, int index, const char *option,
                                       void (*push_text)(lua_State *, const char *),
                                       size_t *count) {
  if (!push_option(L, index, option)) return NULL;
  int table = lua_gettop(L), copy = table + 1;
  if (!lua_istable(L, table))
    fail(L, "the option '%s' must be a table, got %s", option, describe(L, table));
  lua_newtable(L);
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
    if (lua_type(L, copy + 1) != LUA_TSTRING)
      fail(L, "the keys of the option '%s' must be names, got %s", option, describe(L, copy + 1));
    push_text(L, check_text(L, copy + 1, "a name"));
    lua_pushvalue(L, copy + 1);
    lua_insert(L, -2);
    *count += !lua_isnil(L, -1);
    lua_rawset(L, copy);
  }
  clc_named_text *items = new_scratch(L, *count * sizeof *items);
  *count = 0;
  for (lua_pushnil(L); lua_next(L, copy); lua_pop(L, 1)) {
    clc_named_text *item = &items[(*count)++];
    item->name = lua_tostring(L, -2);
    item->text = lua_tolstring(L, -1, &item->size);
  }
  qsort(items, *count, sizeof *items, clc_by_name);
  return items;
}

static const char *const *opt_folders(lua_State *L, int index, size_t *count) {
  if (!push_option(L, index, "include")) return NULL;
  if (lua_type(L, -1) == LUA_TSTRING) {
    lua_newtable(L);
    lua_insert(L, -2);
    lua_rawseti(L, -2, 1);
  }
  return check_texts(L, lua_gettop(L), "the option 'include'", count);
}

/* Each path lives as long as its function, which is running. */
static const clc_caller *find_callers(lua_State *L, size_t *count) {
  clc_caller *callers = new_scratch(L, MAX_CALLERS * sizeof *callers);
  lua_Debug frame;
  for (int level = 1; level <= MAX_CALLERS && lua_getstack(L, level, &frame); level++)
    if (lua_getinfo(L, "Sl", &frame) && frame.source[0] == '@')
      callers[(*count)++] = (clc_caller){(char *)frame.source + 1, frame.currentline};
  return callers;
}

static bool looks_like_path(clc_bytes text) {
  return text.size > 3 && !strpbrk(text.data, "\n{;#*") && !strstr(text.data, "//") &&
         !strcmp(text.data + text.size - 3, ".cl");
}

static void read_text(lua_State *L, int index, clc_recipe *recipe) {
  clc_bytes text = check_bytes(L, index, "the source");
  if (looks_like_path(text))
    fail(L, "the source must be OpenCL C; to build a file, give { file = \"%s\" }", text.data);
  recipe->parts.main = (clc_named_text){.text = text.data, .size = text.size};
  recipe->parts.callers = find_callers(L, &recipe->parts.caller_count);
  recipe->parts.find_literal = find_literal;
}

static void read_file(lua_State *L, int index, clc_recipe *recipe) {
  recipe->parts.main.name = check_text(L, index, "'file'");
}

static void read_input(lua_State *L, int index, clc_recipe *recipe) {
  clc_bytes *input = new_scratch(L, sizeof *input);
  *input = check_bytes(L, index, recipe->origin == CLC_FROM_IL ? "'il'" : "'binary'");
  recipe->inputs = input;
  recipe->input_count = 1;
}

static void read_codes(lua_State *L, int index, clc_recipe *recipe) {
  recipe->input_count = copy_list(L, index, "'binaries'");
  clc_bytes *inputs = new_scratch(L, recipe->input_count * sizeof *inputs);
  for (size_t i = 0; i < recipe->input_count; i++) {
    lua_rawgeti(L, -2, (lua_Integer)i + 1);
    inputs[i] = check_bytes(L, lua_gettop(L), "each of 'binaries'");
    lua_pop(L, 1);
  }
  recipe->inputs = inputs;
}

static const struct {
  const char *key;
  clc_origin origin;
  void (*read)(lua_State *L, int index, clc_recipe *recipe);
} forms[] = {
    {"file", CLC_FROM_TEXT, read_file},
    {"binary", CLC_FROM_BINARY, read_input},
    {"binaries", CLC_FROM_CODES, read_codes},
    {"il", CLC_FROM_IL, read_input},
};

static void read_form(lua_State *L, int index, clc_recipe *recipe) {
  if (!lua_istable(L, index))
    fail(L, "the source must be a string or a table such as { file = path }, got %s",
         describe(L, index));
  check_options(L, index, "file binary binaries il");
  int found = 0;
  for (size_t i = 0; i < CLC_LENGTH(forms); i++) {
    if (!push_option(L, index, forms[i].key) || found++) continue;
    recipe->origin = forms[i].origin;
    forms[i].read(L, lua_gettop(L), recipe);
  }
  if (found != 1) fail(L, "the source must have exactly one of file, binary, binaries and il");
}

void read_recipe(lua_State *L, int index, clc_recipe *recipe) {
  int options = index + 1;
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  (lua_type(L, index) == LUA_TSTRING ? read_text : read_form)(L, index, recipe);
  clc_source_parts *parts = &recipe->parts;
  recipe->options = opt_text(L, options, "options");
  recipe->cache = opt_boolean(L, options, "cache", true);
  recipe->types = opt_types(L, options, &recipe->type_count);
  parts->defines = opt_named(L, options, "defines", push_define, &parts->define_count);
  parts->headers = opt_named(L, options, "headers", push_header, &parts->header_count);
  parts->folders = opt_folders(L, options, &parts->folder_count);
  if (recipe->origin != CLC_FROM_TEXT &&
      (parts->define_count || parts->header_count || parts->folder_count))
    fail(L, "the options 'defines', 'include' and 'headers' are only for OpenCL C source");
  if (recipe->origin == CLC_FROM_BINARY && recipe->options)
    fail(L, "a binary keeps the compiler options that it was built with, and takes no others");
}

void read_link_recipe(lua_State *L, int index, clc_recipe *recipe) {
  recipe->origin = CLC_FROM_OBJECTS;
  recipe->objects = (clc_program **)check_objects(L, index, CLC_PROGRAM, "the list of programs",
                                                  &recipe->object_count);
  recipe->options = opt_text(L, index + 1, "options");
}
