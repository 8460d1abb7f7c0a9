#include "lua/support/errors.h"

#include "lua/support/handle.h"

static const char embedded_prefix[] = "=[clcore] ";

void load_embedded(lua_State *L, const char *name, const char *source) {
  const char *chunk = lua_pushfstring(L, "%s%s", embedded_prefix, name);
  if (luaL_loadbufferx(L, source, strlen(source), chunk, "t")) lua_error(L);
  lua_remove(L, -2);
}

const char *find_position(lua_State *L, int level, char *position, size_t size) {
  lua_Debug frame;
  const char *embedded = NULL;
  *position = '\0';
  for (; lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Sl", &frame);
    if (!strncmp(frame.source, embedded_prefix, sizeof embedded_prefix - 1)) {
      if (!embedded) embedded = frame.source + sizeof embedded_prefix - 1;
    } else if (frame.currentline > 0) {
      snprintf(position, size, "%s:%d:", frame.short_src, frame.currentline);
      break;
    }
  }
  return embedded;
}

void fail_with_top(lua_State *L) {
  luaL_checkstack(L, 4, NULL);
  char position[POSITION_SIZE];
  find_position(L, 1, position, sizeof position);
  lua_pushstring(L, position);
  lua_pushstring(L, *position ? " " : "");
  lua_pushvalue(L, -3);
  lua_concat(L, 3);
  lua_error(L);
  abort();
}

static _Noreturn void fail_named(lua_State *L, const char *name, const char *message) {
  if (current_scope(L)) name = current_scope(L)->name;
  bool shown = name && strncmp(name, "__", 2) != 0;
  luaL_checkstack(L, 2, NULL);
  lua_pushfstring(L, "%s%s%s", shown ? name : "", shown ? ": " : "", message);
  fail_with_top(L);
}

void fail_text(lua_State *L, const char *message) {
  fail_named(L, current_entry(L)->name, message);
}

void fail_core_as(lua_State *L, const char *name) {
  /* A copy, since a finaliser may set another error while this one is pushed. */
  char message[4608];
  const char *file = strstr(clc_error_file(), "src/");
  if (get_runtime(L) && get_runtime(L)->debug)
    snprintf(message, sizeof message, "[%s:%d] %s", file ? file : clc_error_file(),
             clc_error_line(), clc_error_message());
  else
    snprintf(message, sizeof message, "%s", clc_error_message());
  fail_named(L, name, message);
}

void fail_core(lua_State *L) {
  fail_core_as(L, current_entry(L)->name);
}

const char *article(const char *noun) {
  return *noun && strchr("aeio", *noun) ? "an" : "a";
}

static const char *describe_handle(lua_State *L, int index, clc_kind kind) {
  const char *name = clc_kind_names[kind];
  void *object = peek_object(L, index);
  if (!object) return lua_pushfstring(L, "a released %s", name);
  const clc_type *type = kind == CLC_BUFFER ? ((clc_buffer *)object)->type
                         : kind == CLC_HOST ? ((clc_host *)object)->type
                                            : NULL;
  return lua_pushfstring(L, "%s %s%s%s", article(name), name, type ? " of " : "",
                         type ? type->name : "");
}

const char *describe(lua_State *L, int index) {
  luaL_checkstack(L, 4, NULL);
  clc_kind kind = handle_kind(L, index);
  if (kind < CLC_INTERNAL) return describe_handle(L, index, kind);
  switch (lua_type(L, index)) {
  case LUA_TNONE:
  case LUA_TNIL:
    return "nil";
  case LUA_TBOOLEAN:
    return lua_toboolean(L, index) ? "true" : "false";
  case LUA_TNUMBER:
    if (lua_isinteger(L, index))
      return lua_pushfstring(L, "the number %I", lua_tointeger(L, index));
    return lua_pushfstring(L, "the number %f", lua_tonumber(L, index));
  case LUA_TSTRING: {
    size_t length = 0;
    const char *text = lua_tolstring(L, index, &length);
    if (length <= 40 && strlen(text) == length)
      return lua_pushfstring(L, "the string \"%s\"", text);
    return lua_pushfstring(L, "a string of %I bytes", (lua_Integer)length);
  }
  case LUA_TTABLE:
    if (!lua_rawlen(L, index)) return "a table";
    return lua_pushfstring(L, "a list of %I", (lua_Integer)lua_rawlen(L, index));
  default:
    if (lua_touserdata(L, index) == get_module(L)->null) return "cl.null";
    return lua_pushfstring(L, "a %s", luaL_typename(L, index));
  }
}
