#include "core/memory/pipe.h"

#include "lua/objects/classes.h"
#include "lua/support/options.h"
#include "lua/support/value.h"
#include "lua/support/wait.h"

/* ctx:pipe(type, count) -> pipe */
static int context_pipe(lua_State *L) {
  clc_context *context = check_object(L, 1, CLC_CONTEXT);
  const clc_type *type = check_type(L, 2);
  size_t count = check_count(L, 3, "the count");
  check(L, clc_pipe_create(context, type, count, new_handle(L, CLC_PIPE)));
  return throttle(L, NULL, 1);
}

static int pipe_tostring(lua_State *L) {
  const clc_pipe *pipe = check_object(L, 1, CLC_PIPE);
  lua_pushfstring(L, "pipe<%s>[%I] on %s", pipe->type->name, (lua_Integer)pipe->count,
                  pipe->memory.context->devices[0]->name);
  return 1;
}

const handle_class pipe_class = {
    .kind = CLC_PIPE,
    .properties = ENTRIES(MEMBER("type", clc_pipe, type), MEMBER("count", clc_pipe, count),
                          MEMBER("context", clc_pipe, memory.context)),
    .context_methods = ENTRIES({"pipe", context_pipe, 3}),
    .tostring = pipe_tostring,
};
