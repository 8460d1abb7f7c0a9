#include "core/memory/pipe.h"

#include "lua/objects/classes.h"
#include "lua/support/options.h"
#include "lua/support/value.h"
#include "lua/support/wait.h"

static clc_pipe *check_pipe(lua_State *L) {
  return check_object(L, 1, CLC_PIPE);
}

/* ctx:pipe(type, count) -> pipe */
static int context_pipe(lua_State *L) {
  clc_context *context = check_object(L, 1, CLC_CONTEXT);
  const clc_type *type = check_type(L, 2);
  size_t count = check_count(L, 3, "the count");
  check(L, clc_pipe_create(context, type, count, new_handle(L, CLC_PIPE)));
  return throttle(L, NULL, 1);
}

static int pipe_type(lua_State *L) {
  push_type(L, check_pipe(L)->type);
  return 1;
}

static int pipe_count(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_pipe(L)->count);
  return 1;
}

static int pipe_context(lua_State *L) {
  push_object(L, check_pipe(L)->memory.context);
  return 1;
}

static int pipe_tostring(lua_State *L) {
  const clc_pipe *pipe = check_pipe(L);
  lua_pushfstring(L, "pipe<%s>[%I] on %s", pipe->type->name, (lua_Integer)pipe->count,
                  pipe->memory.context->devices[0]->name);
  return 1;
}

static const entry properties[] = {
    {"type", pipe_type, 1}, {"count", pipe_count, 1}, {"context", pipe_context, 1}, {0}};

static const entry of_context[] = {{"pipe", context_pipe, 3}, {0}};

void open_pipe(lua_State *L) {
  define_class(L, &(handle_class){.kind = CLC_PIPE,
                                  .properties = properties,
                                  .context_methods = of_context,
                                  .tostring = pipe_tostring});
}
