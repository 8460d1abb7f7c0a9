/* The C side of lib/progress.lua. */
#include "core/runtime/issue.h"
#include "lua/objects/classes.h"

/* internal.is_watched() -> whether the standard error is a terminal */
static int is_watched(lua_State *L) {
  lua_pushboolean(L, clc_system_stderr_is_terminal());
  return 1;
}

/* internal.tails() -> events that end once all that has been enqueued has. A queue that may be
 * waiting for the script is left out. */
static int tails(lua_State *L) {
  /* Handles come first, since making one may run finalisers that change the list. */
  const clc_list *busy = &get_runtime(L)->busy;
  size_t count = busy->count, used = 0;
  clc_event **events[count + 1];
  clc_queue **queues[count + 1];
  for (size_t i = 0; i < count; i++)
    events[i] = new_handle(L, CLC_EVENT);
  for (size_t i = 0; i < count; i++)
    queues[i] = new_handle(L, CLC_INTERNAL);
  size_t found = 0;
  CLC_EACH (clc_queue, queue, busy, link)
    if (found < count && !clc_queue_may_stall(queue)) *queues[found++] = clc_retain(queue);
  for (size_t i = 0; i < found; i++) {
    check(L, clc_queue_tail(*queues[i], events[used]));
    used += *events[used] != NULL;
    release_handle(L, (int)(count + i) + 1);
  }
  lua_settop(L, (int)used);
  return (int)used;
}

void open_progress(lua_State *L) {
  static const entry internal[] = {{"is_watched", is_watched, 0}, {"tails", tails, 0}, {0}};
  set_internals(L, internal);
}
