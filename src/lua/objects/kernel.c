#include "core/kernel/kernel.h"

#include "lua/objects/classes.h"
#include "lua/objects/launch.h"
#include "lua/support/value.h"

static clc_kernel *check_kernel(lua_State *L) {
  return check_object(L, 1, CLC_KERNEL);
}

/* A kernel keeps no arguments between launches but the bound ones. */
static int kernel_clone(lua_State *L) {
  const clc_kernel *kernel = check_kernel(L);
  if (kernel->binding) {
    lua_settop(L, 1);
    lua_newtable(L);
    return kernel_bind(L);
  }
  check(L, clc_kernel_create(kernel->program, kernel->signature, new_handle(L, CLC_KERNEL)));
  return 1;
}

static int kernel_name(lua_State *L) {
  lua_pushstring(L, check_kernel(L)->signature->name);
  return 1;
}

static void push_param(lua_State *L, const clc_param *param) {
  static const char *const addresses[CLC_PARAM_UNSUPPORTED + 1] = {
      [CLC_PARAM_VALUE] = "private",     [CLC_PARAM_GLOBAL] = "global",
      [CLC_PARAM_CONSTANT] = "constant", [CLC_PARAM_LOCAL] = "local",
      [CLC_PARAM_IMAGE] = "global",      [CLC_PARAM_SAMPLER] = "private",
      [CLC_PARAM_PIPE] = "global",       [CLC_PARAM_UNSUPPORTED] = "private"};
  static const char *const accesses[] = {"read_only", "write_only", "read_write"};
  lua_createtable(L, 0, 4);
  set_text(L, "name", *param->name ? param->name : NULL);
  set_text(L, "type", param->type_name);
  set_text(L, "address", addresses[param->kind]);
  size_t access = param->access - CL_KERNEL_ARG_ACCESS_READ_ONLY;
  if (access < CLC_LENGTH(accesses)) set_text(L, "access", accesses[access]);
  lua_pushboolean(L, param->is_const);
  lua_setfield(L, -2, "const");
}

static int kernel_args(lua_State *L) {
  const clc_kernel *kernel = check_kernel(L);
  const clc_signature *signature = kernel->signature;
  lua_createtable(L, (int)signature->count, 0);
  for (size_t i = 0, listed = 0; i < signature->count; i++) {
    if (clc_kernel_late(kernel, i)) continue;
    push_param(L, &signature->params[i]);
    lua_rawseti(L, -2, (lua_Integer)++listed);
  }
  return 1;
}

static int kernel_tostring(lua_State *L) {
  const clc_kernel *kernel = check_kernel(L);
  const clc_signature *signature = kernel->signature;
  lua_pushfstring(L, "kernel %s(", signature->name);
  for (size_t i = 0, listed = 0; i < signature->count; i++) {
    if (clc_kernel_late(kernel, i)) continue;
    char text[256];
    clc_param_describe(&signature->params[i], text, sizeof text);
    lua_pushfstring(L, "%s%s", listed++ ? ", " : "", text);
    lua_concat(L, 2);
  }
  lua_pushliteral(L, ")");
  lua_concat(L, 2);
  return 1;
}

const handle_class kernel_class = {
    .kind = CLC_KERNEL,
    .methods = ENTRIES({"clone", kernel_clone, 1}, {"bind", kernel_bind, 2}),
    .properties = ENTRIES({"name", kernel_name, 1}, {"args", kernel_args, 1},
                          MEMBER("program", clc_kernel, program)),
    .metamethods = ENTRIES({"__call", kernel_call, VARARG}),
    .tostring = kernel_tostring,
};
