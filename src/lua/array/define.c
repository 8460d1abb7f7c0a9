/* The C side of lib/define.lua, by which the library's functions are written in Lua. */
#include "lua/array/tape.h"

#include "array_library.h"

static const clc_class scope_class = {CLC_INTERNAL, sizeof(scope), 0, NULL, NULL};

void set_scope(clc_variable *variable, scope *owner) {
  scope *old = variable->scope;
  if (old) clc_list_remove(&old->temporaries, &variable->link);
  variable->scope = clc_retain(owner);
  if (owner) clc_list_append(&owner->temporaries, &variable->link);
  clc_release(old);
}

/* The stack has the call's scope, that of its caller or nil, and the results or the error. */
static int end_call(lua_State *L, int status, lua_KContext unused) {
  (void)unused;
  scope *own = peek_object(L, 1), *outer = peek_object(L, 2);
  get_module(L)->scope = outer;
  for (int i = 3; i <= lua_gettop(L); i++) {
    clc_variable *result = handle_kind(L, i) == CLC_ARRAY ? peek_object(L, i) : NULL;
    if (result && result->scope == own) set_scope(result, outer);
  }
  /* As garbage they would keep their inputs shared, and the next write to one would copy it. */
  while (own && own->temporaries.count)
    clear_variable(CLC_OWNER(own->temporaries.first, clc_variable, link));
  if (status != LUA_OK && status != LUA_YIELD) return lua_error(L);
  return lua_gettop(L) - 2;
}

/* A defined function's own upvalues. The one before these is the memory of its entry. */
enum { FUNCTION = 4, FIRST_BOUND };

static int call_defined(lua_State *L) {
  module *self = get_module(L);
  int count = lua_gettop(L);
  scope **own = new_handle(L, CLC_INTERNAL);
  *own = clc_new(self->runtime, &scope_class);
  if (!*own) fail_core(L);
  if (self->scope)
    push_own_handle(L, self->scope);
  else
    lua_pushnil(L);
  const scope *outer = current_scope(L);
  (*own)->name = outer ? outer->name : current_entry(L)->name;
  lua_pushvalue(L, lua_upvalueindex(FUNCTION));
  for (int i = FIRST_BOUND; !lua_isnone(L, lua_upvalueindex(i)); i++)
    lua_pushvalue(L, lua_upvalueindex(i));
  lua_rotate(L, 1, lua_gettop(L) - count);
  self->scope = *own;
  return end_call(L, lua_pcallk(L, lua_gettop(L) - 3, LUA_MULTRET, 0, 0, end_call), 0);
}

static int call_mean(lua_State *L) {
  return push_usual_mean(L) ? return_array(L) : call_defined(L);
}

/* internal.define(name, arity, function, is_method[, file, key]) -> the function for scripts.
 * The last two are passed to `function` before the arguments. */
static int define(lua_State *L) {
  const char *name = check_text(L, 1, "the name");
  size_t size = strlen(name) + 1;
  entry *function = new_scratch(L, sizeof *function + size);
  *function = (entry){memcpy(function + 1, name, size), call_defined, (int)lua_tointeger(L, 2)};
  if (lua_toboolean(L, 4) && !strcmp(name, "mean")) function->function = call_mean;
  lua_pushvalue(L, 3);
  int bound = lua_isnil(L, 5) ? 0 : 2;
  for (int i = 0; i < bound; i++)
    lua_pushvalue(L, 5 + i);
  push_closure(L, function, 2 + bound);
  if (lua_toboolean(L, 4)) add_method(L, CLC_ARRAY, name);
  return 1;
}

/* internal.array(value), which raises unless it is an array */
static int array(lua_State *L) {
  check_first_part(L, 1);
  return 0;
}

/* internal.axis(axis, rank) -> the axis from 1 */
static int axis(lua_State *L) {
  lua_pushinteger(L, check_axis(L, 1, (unsigned)lua_tointeger(L, 2)) + 1);
  return 1;
}

/* internal.integer(value, what) -> integer */
static int integer(lua_State *L) {
  lua_pushinteger(L, check_integer(L, 1, lua_tostring(L, 2)));
  return 1;
}

/* internal.options(value, names) */
static int options(lua_State *L) {
  check_options(L, 1, lua_tostring(L, 2));
  opt_deadline(L, 1);
  return 0;
}

/* internal.describe(value) -> its words in an error */
static int describe_value(lua_State *L) {
  lua_pushstring(L, describe(L, 1));
  return 1;
}

/* internal.raise(message) */
static int raise_message(lua_State *L) {
  fail_text(L, lua_tostring(L, 1));
}

/* internal.load(file, globals) -> the file's chunk, and the parameters of its functions */
static int load(lua_State *L) {
  const char *name = check_text(L, 1, "the file");
  for (size_t i = 0; i < CLC_LENGTH(library_files); i++) {
    if (strcmp(library_files[i].name, name) != 0) continue;
    load_embedded(L, lua_pushfstring(L, "%s.lua", name), library_files[i].source);
    lua_pushvalue(L, 2);
    lua_setupvalue(L, -2, 1);
    load_embedded(L, "array_library.h", library_files[i].parameters);
    lua_call(L, 0, 1);
    return 2;
  }
  fail(L, "the library has no file %s.lua", name);
}

/* internal.modules() -> by module, the declarations of its functions */
static int modules(lua_State *L) {
  load_embedded(L, "array_library.h", library_modules);
  lua_call(L, 0, 1);
  return 1;
}

void open_array_library(lua_State *L) {
  static const entry internal[] = {{"define", define, 6},
                                   {"load", load, 2},
                                   {"modules", modules, 0},
                                   {"array", array, 1},
                                   {"axis", axis, 2},
                                   {"integer", integer, 2},
                                   {"options", options, 2},
                                   {"raise", raise_message, 1},
                                   {"describe", describe_value, 1},
                                   {0}};
  load_embedded(L, "define.lua", clc_embedded_define_lua);
  lua_pushvalue(L, -2);
  lua_newtable(L);
  set_entries(L, internal);
  set_entries(L, array_internals);
  set_entries(L, complex_internals);
  set_entries(L, elementwise_internals);
  set_entries(L, list_internals);
  set_entries(L, mask_internals);
  set_entries(L, reduce_internals);
  set_compiler_internals(L);
  set_tape_internals(L);
  set_count(L, "MAX_RANK", CLC_MAX_RANK);
  push_operations(L);
  lua_setfield(L, -2, "ops");
  push_private(L, "array", NULL);
  push_private(L, "internal", NULL);
  load_embedded(L, "array_library.h", library_functions);
  lua_call(L, 0, 1);
  lua_call(L, 5, 0);
}
