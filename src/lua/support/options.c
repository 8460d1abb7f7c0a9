#include "lua/support/options.h"

#include <math.h>

static const char *const access_names[] = {"read", "write", "read_write", NULL};

static bool has_name(const char *names, const char *name, size_t length) {
  while (names && *names) {
    size_t size = strcspn(names, " ");
    if (size && size == length && !memcmp(names, name, length)) return true;
    names += size + (names[size] == ' ');
  }
  return false;
}

static _Noreturn void fail_key(lua_State *L, int key, const char *names, const char *more_names) {
  if (!more_names) more_names = "";
  const char *all =
      lua_pushfstring(L, "%s%s%s", names, *names && *more_names ? " " : "", more_names);
  const char *listed = *all ? luaL_gsub(L, all, " ", ", ") : "none";
  if (lua_type(L, key) == LUA_TSTRING)
    fail(L, "unknown option '%.80s' (the options are: %s)", lua_tostring(L, key), listed);
  fail(L, "an option's name cannot be %s (the options are: %s)", describe(L, key), listed);
}

static bool is_position(lua_State *L, int index, size_t length) {
  return lua_isinteger(L, index) && (size_t)lua_tointeger(L, index) - 1 < length;
}

void check_keys(lua_State *L, int index, size_t items, const char *names, const char *more_names) {
  if (lua_isnoneornil(L, index)) return;
  if (!lua_istable(L, index)) fail(L, "the options must be a table, got %s", describe(L, index));
  luaL_checkstack(L, 8, NULL);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    if (items && is_position(L, -2, items)) continue;
    size_t length = 0;
    const char *name = lua_type(L, -2) == LUA_TSTRING ? lua_tolstring(L, -2, &length) : "";
    if (!has_name(names, name, length) && !has_name(more_names, name, length))
      fail_key(L, lua_absindex(L, -2), names, more_names);
  }
}

void check_options(lua_State *L, int index, const char *names) {
  check_keys(L, index, 0, names, NULL);
}

bool push_option(lua_State *L, int index, const char *name) {
  if (!lua_istable(L, index)) return false;
  luaL_checkstack(L, 8, NULL);
  lua_pushstring(L, name);
  if (lua_rawget(L, index) != LUA_TNIL) return true;
  lua_pop(L, 1);
  return false;
}

size_t check_count(lua_State *L, int index, const char *what) {
  int whole = 0;
  lua_Integer count = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &whole) : 0;
  if (!whole && lua_type(L, index) == LUA_TNUMBER && lua_tonumber(L, index) >= 0x1p63)
    fail(L, "%s is too large: %s overflows 64 bits", what, describe(L, index));
  if (!whole || count < 0)
    fail(L, "%s must be a whole number that is not negative, got %s", what, describe(L, index));
  return (size_t)count;
}

const char *check_text(lua_State *L, int index, const char *what) {
  if (lua_type(L, index) != LUA_TSTRING)
    fail(L, "%s must be a string, got %s", what, describe(L, index));
  size_t length = 0;
  const char *text = lua_tolstring(L, index, &length);
  if (strlen(text) != length) fail(L, "%s must not contain a zero byte", what);
  return text;
}

static const char *name_at(const void *rows, size_t size, int i) {
  return *(const char *const *)((const char *)rows + i * size);
}

int check_row(lua_State *L, int index, const char *what, const void *rows, size_t size) {
  size_t length = 0;
  const char *text = lua_type(L, index) == LUA_TSTRING ? lua_tolstring(L, index, &length) : NULL;
  for (int i = 0; text && name_at(rows, size, i); i++)
    if (strlen(name_at(rows, size, i)) == length && !strcmp(name_at(rows, size, i), text)) return i;
  const char *got = describe(L, index);
  luaL_Buffer list;
  luaL_buffinit(L, &list);
  for (int i = 0; name_at(rows, size, i); i++) {
    lua_pushfstring(L, "%s\"%s\"",
                    !i                           ? ""
                    : name_at(rows, size, i + 1) ? ", "
                                                 : " or ",
                    name_at(rows, size, i));
    luaL_addvalue(&list);
  }
  luaL_pushresult(&list);
  fail(L, "%s must be %s, got %s", what, lua_tostring(L, -1), got);
}

/* The `n` of table.pack is allowed. */
static bool is_length_field(lua_State *L, size_t length) {
  return lua_type(L, -2) == LUA_TSTRING && !strcmp(lua_tostring(L, -2), "n") &&
         lua_isinteger(L, -1) && (size_t)lua_tointeger(L, -1) == length;
}

size_t check_list(lua_State *L, int index, const char *what) {
  if (!lua_istable(L, index)) fail(L, "%s must be a list, got %s", what, describe(L, index));
  luaL_checkstack(L, 8, NULL);
  size_t length = lua_rawlen(L, index);
  if (!length && luaL_getmetafield(L, index, "__len") != LUA_TNIL)
    fail(L, "%s must be a plain list: its __len is not used", what);

  /* In the usual list nothing follows the last item, which spares a walk over them all. */
  if (length)
    lua_pushinteger(L, (lua_Integer)length);
  else
    lua_pushnil(L);
  if (!lua_next(L, index)) return length;
  lua_pop(L, 2);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    if (is_position(L, -2, length) || is_length_field(L, length)) continue;
    if (lua_isinteger(L, -2) && lua_tointeger(L, -2) > 0)
      fail(L, "%s has a hole: element %zu is nil", what, length + 1);
    fail(L, "%s must be a list, but one of its keys is %s", what, describe(L, lua_absindex(L, -2)));
  }
  return length;
}

void *read_objects(lua_State *L, int index, size_t count,
                   void *(*check_item)(lua_State *L, int index)) {
  void **objects = new_scratch(L, count * sizeof *objects);
  for (size_t i = 0; i < count; i++) {
    if (lua_istable(L, index))
      lua_rawgeti(L, index, (lua_Integer)i + 1);
    else
      lua_pushvalue(L, index);
    objects[i] = check_item(L, lua_gettop(L));
    lua_pop(L, 1);
  }
  return objects;
}

double check_deadline(lua_State *L, int index) {
  if (lua_isnoneornil(L, index)) return INFINITY;
  if (lua_type(L, index) != LUA_TNUMBER || !(lua_tonumber(L, index) >= 0))
    fail(L, "the timeout must be a number of seconds that is not negative, got %s",
         describe(L, index));
  return clc_clock() + lua_tonumber(L, index);
}

size_t opt_count(lua_State *L, int index, const char *name, size_t otherwise) {
  if (!push_option(L, index, name)) return otherwise;
  size_t count = check_count(L, lua_gettop(L), name);
  lua_pop(L, 1);
  return count;
}

bool opt_boolean(lua_State *L, int index, const char *name, bool otherwise) {
  if (!push_option(L, index, name)) return otherwise;
  if (!lua_isboolean(L, -1))
    fail(L, "%s must be true or false, got %s", name, describe(L, lua_gettop(L)));
  bool value = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return value;
}

int opt_row(lua_State *L, int index, const char *name, const void *rows, size_t size,
            int otherwise) {
  if (!push_option(L, index, name)) return otherwise;
  int choice = check_row(L, lua_gettop(L), name, rows, size);
  lua_pop(L, 1);
  return choice;
}

double opt_deadline(lua_State *L, int index) {
  if (!push_option(L, index, "timeout")) return INFINITY;
  double deadline = check_deadline(L, lua_gettop(L));
  lua_pop(L, 1);
  return deadline;
}

const char *opt_text(lua_State *L, int index, const char *name) {
  return push_option(L, index, name) ? check_text(L, lua_gettop(L), name) : NULL;
}

void *opt_object(lua_State *L, int index, const char *name, clc_kind kind) {
  if (!push_option(L, index, name)) return NULL;
  void *object = test_object(L, -1, kind);
  if (!object)
    fail(L, "%s must be %s %s, got %s", name, article(clc_kind_names[kind]), clc_kind_names[kind],
         describe(L, lua_gettop(L)));
  return object;
}

static void *check_awaited(lua_State *L, int index) {
  void *event = test_object(L, index, CLC_EVENT);
  if (!event) fail(L, "after must be an event or a list of events, got %s", describe(L, index));
  return event;
}

void opt_after(lua_State *L, int index, clc_order *order) {
  if (!push_option(L, index, "after")) return;
  int after = lua_gettop(L);
  size_t count = lua_istable(L, after) ? check_list(L, after, "after") : 1;
  if (count > (size_t)1 << 24) fail(L, "after has too many events");
  order->after = read_objects(L, after, count, check_awaited);
  order->after_count = count;
}

cl_mem_flags opt_kernel_access(lua_State *L, int index) {
  static const cl_mem_flags flags[] = {CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE};
  return flags[opt_choice(L, index, "kernel_access", access_names, 2)];
}

cl_map_flags opt_map_access(lua_State *L, int index) {
  static const cl_map_flags flags[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE};
  return flags[opt_choice(L, index, "access", access_names, 2)];
}

bool opt_coordinates(lua_State *L, int index, const char *name, size_t rest, size_t out[3]) {
  if (!push_option(L, index, name)) return false;
  int list = lua_gettop(L);
  size_t count = check_list(L, list, name);
  if (count < 1 || count > 3) fail(L, "%s needs one to three numbers, got %zu", name, count);
  for (size_t i = 0; i < 3; i++) {
    lua_rawgeti(L, list, (lua_Integer)i + 1);
    out[i] = i < count ? check_count(L, list + 1, name) : rest;
    lua_settop(L, list);
  }
  lua_pop(L, 1);
  return true;
}
