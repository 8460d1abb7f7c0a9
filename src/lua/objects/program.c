#include "lua/objects/program.h"

#include "core/kernel/kernel.h"
#include "lua/objects/classes.h"
#include "lua/support/value.h"
#include "lua/support/wait.h"

#include <math.h>

#define BUILD_OPTIONS "options defines include headers types cache"

/* Making programs */

/* Pushes the event. The context, the source and the options are at 1, 2 and 3. */
static void start(lua_State *L, clc_recipe recipe,
                  void (*read)(lua_State *L, int index, clc_recipe *recipe)) {
  clc_context *context = check_object(L, 1, CLC_CONTEXT);
  read(L, 2, &recipe);
  check(L, clc_build_start(context, &recipe, new_handle(L, CLC_EVENT)));
  publish_handle(L);
  pace_collector(L);
}

/* The script never sees a short form's event, so it is released at once. */
static int return_program(lua_State *L) {
  int event = lua_gettop(L);
  push_object(L, ((clc_event *)check_object(L, event, CLC_EVENT))->result);
  release_handle(L, event);
  return 1;
}

/* ctx:build(source [, options]) -> event */
static int context_build(lua_State *L) {
  check_options(L, 3, BUILD_OPTIONS);
  start(L, (clc_recipe){0}, read_recipe);
  return 1;
}

static int start_and_wait(lua_State *L, clc_recipe recipe,
                          void (*read)(lua_State *L, int index, clc_recipe *recipe),
                          lua_CFunction then) {
  double deadline = opt_deadline(L, 3);
  start(L, recipe, read);
  return wait_for(L, deadline, then);
}

/* ctx:program(source [, options]) -> program */
static int context_program(lua_State *L) {
  check_options(L, 3, BUILD_OPTIONS " timeout");
  return start_and_wait(L, (clc_recipe){0}, read_recipe, return_program);
}

/* ctx:compile(source [, options]) -> program */
static int context_compile(lua_State *L) {
  check_options(L, 3, BUILD_OPTIONS " timeout");
  return start_and_wait(L, (clc_recipe){.compile_only = true}, read_recipe, return_program);
}

/* ctx:link(programs [, options]) -> program */
static int context_link(lua_State *L) {
  check_options(L, 3, "options timeout");
  return start_and_wait(L, (clc_recipe){0}, read_link_recipe, return_program);
}

/* Making kernels */

const clc_signature *check_signature(lua_State *L, int index, clc_program *program,
                                     const char *name) {
  const clc_signature *signature = NULL;
  if (lua_isnil(L, index)) {
    check(L, clc_program_signature(program, name, &signature));
    return signature;
  }
  size_t count = 0;
  int top = lua_gettop(L);
  const char **params = check_texts(L, lua_absindex(L, index), "the signature", &count);
  check(L, clc_program_give_signature(program, name, params, count, &signature));
  lua_settop(L, top);
  return signature;
}

static void push_kernel(lua_State *L, clc_program *program, const clc_signature *signature) {
  check(L, clc_kernel_create(program, signature, new_handle(L, CLC_KERNEL)));
  publish_handle(L);
}

/* The options `name` and `signature` are at 4 and 5. */
static int return_kernel(lua_State *L) {
  int event = lua_gettop(L);
  clc_program *program = ((clc_event *)check_object(L, event, CLC_EVENT))->result;
  const char *name = lua_tostring(L, 4);
  if (!name) check(L, clc_program_only_kernel(program, &name));
  push_kernel(L, program, check_signature(L, 5, program, name));
  release_handle(L, event);
  return 1;
}

int luaopen_clcore_array(lua_State *L);

/* ctx:kernel(source or function [, options]) -> kernel */
static int context_kernel(lua_State *L) {
  if (lua_isfunction(L, 2)) {
    check_object(L, 1, CLC_CONTEXT);
    luaL_requiref(L, "clcore.array", luaopen_clcore_array, false);
    lua_pop(L, 1);
    return call_library(L, "kernel_function");
  }
  check_options(L, 3, BUILD_OPTIONS " name signature timeout");
  if (!opt_text(L, 3, "name")) lua_pushnil(L);
  if (!push_option(L, 3, "signature")) lua_pushnil(L);
  return start_and_wait(L, (clc_recipe){0}, read_recipe, return_kernel);
}

/* program:kernel(name [, signature]) -> kernel */
static int program_kernel(lua_State *L) {
  clc_program *program = check_object(L, 1, CLC_PROGRAM);
  const char *name = check_text(L, 2, "the kernel's name");
  push_kernel(L, program, check_signature(L, 3, program, name));
  return 1;
}

/* program.kernels.NAME, for a name that is not in the table: raises the reason. */
static int missing_kernel(lua_State *L) {
  if (!lua_getmetatable(L, 1)) return 0;
  if (lua_type(L, 2) != LUA_TSTRING) return 0;
  lua_rawgeti(L, -1, 1);
  clc_program *program = check_object(L, lua_gettop(L), CLC_PROGRAM);
  push_kernel(L, program, check_signature(L, 3, program, check_text(L, 2, "the kernel's name")));
  return 1;
}

/* Pushes an empty table whose missing keys go to `find`. Its metatable keeps the program. */
static void push_lookup(lua_State *L, const entry *find) {
  lua_newtable(L);
  lua_createtable(L, 1, 1);
  lua_pushvalue(L, 1);
  lua_rawseti(L, -2, 1);
  push_entry(L, find);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
}

/* One table for the program, in which released kernels are made again. */
static int program_kernels(lua_State *L) {
  clc_program *program = check_object(L, 1, CLC_PROGRAM);
  static const entry missing = {"kernels", missing_kernel, 3};
  if (lua_getiuservalue(L, 1, 1) != LUA_TTABLE) {
    push_lookup(L, &missing);
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, 1, 1);
  }
  int table = lua_gettop(L);
  for (size_t i = 0; i < program->manifest.signatures.count; i++, lua_settop(L, table)) {
    const clc_signature *signature = &program->manifest.signatures.items[i];
    lua_pushstring(L, signature->name);
    lua_pushvalue(L, -1);
    lua_rawget(L, table);
    if (signature->unknown || peek_object(L, table + 2)) continue;
    lua_pop(L, 1);
    /* One that cannot be made must not hide the others. It raises when it is asked for. */
    if (clc_kernel_create(program, signature, new_handle(L, CLC_KERNEL))) continue;
    publish_handle(L);
    lua_rawset(L, table);
  }
  return 1;
}

/* The program is at 3. */
static int return_type(lua_State *L) {
  const clc_type *type = clc_program_type(check_object(L, 3, CLC_PROGRAM), lua_tostring(L, 2));
  if (!type) fail(L, "not enough host memory");
  push_type(L, type);
  return 1;
}

/* program.types.NAME */
static int find_type(lua_State *L) {
  if (lua_type(L, 2) != LUA_TSTRING || !lua_getmetatable(L, 1)) return 0;
  lua_rawgeti(L, -1, 1);
  lua_remove(L, 3);
  clc_program *program = check_object(L, 3, CLC_PROGRAM);
  const char *name = check_text(L, 2, "the type's name");
  if (clc_program_type(program, name)) return return_type(L);
  check(L, clc_program_learn_type(program, name, new_handle(L, CLC_EVENT)));
  publish_handle(L);
  return wait_for(L, INFINITY, return_type);
}

static int program_types(lua_State *L) {
  static const entry find = {"types", find_type, 2};
  check_object(L, 1, CLC_PROGRAM);
  push_lookup(L, &find);
  return 1;
}

/* Properties */

static int program_log(lua_State *L) {
  const clc_program *program = check_object(L, 1, CLC_PROGRAM);
  lua_pushstring(L, program->manifest.log.size ? program->manifest.log.data : "");
  return 1;
}

static int with_binary(lua_State *L, lua_CFunction then) {
  clc_program *program = check_object(L, 1, CLC_PROGRAM);
  if (program->binary.size) return then(L);
  check(L, clc_program_fetch_binary(program, new_handle(L, CLC_EVENT)));
  publish_handle(L);
  return wait_for(L, INFINITY, then);
}

static int return_binary(lua_State *L) {
  const clc_program *program = check_object(L, 1, CLC_PROGRAM);
  lua_pushlstring(L, program->binary.data, program->binary.size);
  return 1;
}

static int return_codes(lua_State *L, bool only_sizes) {
  const clc_program *program = check_object(L, 1, CLC_PROGRAM);
  size_t count = program->context->device_count;
  clc_bytes *codes = new_scratch(L, count * sizeof *codes);
  check(L, clc_program_codes(program, codes));
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    if (only_sizes)
      lua_pushinteger(L, (lua_Integer)codes[i].size);
    else
      lua_pushlstring(L, codes[i].data, codes[i].size);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int return_binaries(lua_State *L) {
  return return_codes(L, false);
}

static int return_binary_sizes(lua_State *L) {
  return return_codes(L, true);
}

/* In place of OpenCL's own, which would compile on the script's thread. */
static int program_binary_sizes(lua_State *L) {
  return with_binary(L, return_binary_sizes);
}

static int program_binary(lua_State *L) {
  return with_binary(L, return_binary);
}

static int program_binaries(lua_State *L) {
  return with_binary(L, return_binaries);
}

/* program<add, scale> on NVIDIA H100 */
static int program_tostring(lua_State *L) {
  const clc_program *program = check_object(L, 1, CLC_PROGRAM);
  const clc_signatures *signatures = &program->manifest.signatures;
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  luaL_addstring(&text, program->manifest.is_object ? "program<compiled, not linked" : "program<");
  for (size_t i = 0; i < signatures->count; i++) {
    luaL_addstring(&text, i ? ", " : "");
    luaL_addstring(&text, signatures->items[i].name);
  }
  luaL_addstring(&text, "> on ");
  luaL_addstring(&text, program->context->devices[0]->name);
  luaL_pushresult(&text);
  return 1;
}

const handle_class program_class = {
    .kind = CLC_PROGRAM,
    .methods = ENTRIES({"kernel", program_kernel, 3}),
    .properties =
        ENTRIES({"kernels", program_kernels, 1}, {"types", program_types, 1},
                {"log", program_log, 1}, {"binary", program_binary, 1},
                {"binaries", program_binaries, 1}, {"binary_sizes", program_binary_sizes, 1},
                MEMBER("cached", clc_program, cached), MEMBER("context", clc_program, context)),
    .context_methods = ENTRIES({"build", context_build, 3}, {"program", context_program, 3},
                               {"kernel", context_kernel, 3}, {"compile", context_compile, 3},
                               {"link", context_link, 3}),
    .tostring = program_tostring,
};
