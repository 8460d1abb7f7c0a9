#include "lua/support/wait.h"

#include "core/runtime/progress.h"
#include "lua/support/dispatch.h"
#include "lua/support/interrupt.h"
#include "lua/support/options.h"

#include <math.h>

/* All in seconds. Under a scheduler, a command that is about to end is cheaper to poll for than to
 * suspend for, but the other coroutines must still get their turn. */
static const double longest_spin = 50e-6;
static const double longest_turn = 1e-3;
static const double stuck_after = 0.1;

/* What a wait makes of its event's failure. One with no continuation says whether it has ended. */
typedef enum { RAISES, IGNORES, READS, GOES_ON } wait_mode;

/* Schedulers: the private table "schedulers" lists each one's `owns` and `suspend` in turn. */

static int cl_scheduler(lua_State *L) {
  if (!lua_istable(L, 1)) fail(L, "needs a table with owns and suspend, got %s", describe(L, 1));
  check_options(L, 1, "owns suspend");
  if (!push_option(L, 1, "owns") || !push_option(L, 1, "suspend") || !lua_isfunction(L, 2) ||
      !lua_isfunction(L, 3))
    fail(L, "owns and suspend must both be functions");
  push_private(L, "schedulers", NULL);
  lua_Integer last = (lua_Integer)lua_rawlen(L, -1) / 2 * 2;
  for (int i = 1; i <= 2; i++) {
    lua_pushvalue(L, 1 + i);
    lua_rawseti(L, -2, last + i);
  }
  return 0;
}

/* Pushes `suspend` of the scheduler that owns this coroutine, if it can yield now; else nil. */
static bool push_suspend(lua_State *L) {
  if (lua_isyieldable(L)) {
    push_private(L, "schedulers", NULL);
    for (lua_Integer i = (lua_Integer)lua_rawlen(L, -1) / 2 * 2; i > 0; i -= 2) {
      lua_rawgeti(L, -1, i - 1);
      lua_pushthread(L);
      lua_call(L, 1, 1);
      bool owns = lua_toboolean(L, -1);
      lua_pop(L, 1);
      if (!owns) continue;
      lua_rawgeti(L, -1, i);
      lua_remove(L, -2);
      return true;
    }
    lua_pop(L, 1);
  }
  lua_pushnil(L);
  return false;
}

bool can_suspend(lua_State *L) {
  luaL_checkstack(L, 4, NULL);
  bool is_owned = push_suspend(L);
  lua_pop(L, 1);
  return is_owned;
}

/* Waiting. Above the event's handle, the stack has: */
enum { EVENT = -5, SCOPE = -4, DEADLINE = -3, MODE = -2, SUSPEND = -1 };

/* A dropped user event fails only when it is collected, and a blocked script makes no garbage. */
static void collect_if_stuck(lua_State *L, double now) {
  module *self = get_module(L);
  double idle = now - self->runtime->last_activity;
  if (!self->runtime->user_events || idle < stuck_after ||
      now - self->last_collected < fmin(idle / 2, 5) || lua_gc(L, LUA_GCISRUNNING) <= 0)
    return;
  lua_gc(L, LUA_GCCOLLECT);
  self->last_collected = clc_clock();
}

static bool is_about_to_end(const clc_event *event) {
  return event->listed && event->handle && event->queue->in_flight.count <= 2;
}

static int conclude(lua_State *L, const clc_event *event, lua_CFunction then) {
  wait_mode mode = (wait_mode)lua_tointeger(L, MODE);
  bool ended = event->state != CLC_PENDING;
  get_module(L)->scope = lua_touserdata(L, SCOPE);
  lua_pop(L, 4);
  if (!then) {
    lua_pushboolean(L, ended);
    return 1;
  }
  if (mode == GOES_ON) return then(L);
  if (!ended) {
    if (mode == READS && event->fills_host) event->queue->abandoned = event->number;
    return return_timeout(L);
  }
  if (mode != IGNORES && event->queue) check(L, clc_queue_take_error(event->queue));
  if (mode != IGNORES && event->state == CLC_FAILED) fail_text(L, clc_event_error(event));
  return then(L);
}

static int keep_waiting(lua_State *L, int status, lua_KContext then) {
  (void)status;
  module *self = get_module(L);
  if (!self->runtime) fail(L, CLOSING);
  double deadline = lua_tonumber(L, DEADLINE);
  for (double start = 0;;) {
    self->has_suspended = false;
    dispatch(L);
    const clc_event *event = check_object(L, EVENT, CLC_EVENT);
    double now = event->state == CLC_PENDING ? clc_clock() : INFINITY;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a continuation's context is an integer
    if (now >= deadline) return conclude(L, event, (lua_CFunction)then);
    if (start == 0) start = now;

    if (lua_isnil(L, SUSPEND)) {
      take_interrupt(L);
      collect_if_stuck(L, now);
      if (!self->runtime->ready.count && event == peek_object(L, EVENT) &&
          event->state == CLC_PENDING)
        clc_progress_sleep(self->runtime, deadline);
    } else if (is_about_to_end(event) && now - start < longest_spin &&
               now - self->last_suspended < longest_turn) {
      clc_progress_sleep(self->runtime, now);
    } else {
      self->last_suspended = now;
      self->has_suspended = self->runtime->profile;
      if (self->has_suspended) find_position(L, 1, self->suspended_at, POSITION_SIZE);
      lua_pushvalue(L, SUSPEND);
      lua_pushvalue(L, EVENT - 1);
      if (isinf(deadline))
        lua_pushnil(L);
      else
        lua_pushnumber(L, deadline - now);
      lua_callk(L, 2, 0, then, keep_waiting);
      take_interrupt(L);
    }
  }
}

static int begin_wait(lua_State *L, double deadline, wait_mode mode, lua_CFunction then) {
  luaL_checkstack(L, 12, NULL);
  lua_pushlightuserdata(L, get_module(L)->scope);
  get_module(L)->scope = NULL;
  lua_pushnumber(L, deadline);
  lua_pushinteger(L, mode);
  push_suspend(L);
  return keep_waiting(L, LUA_OK, (lua_KContext)then);
}

bool is_turn_over(lua_State *L, double deadline) {
  if (!lua_isyieldable(L)) return false;
  double now = clc_clock();
  return now - get_module(L)->last_suspended > longest_turn && now < deadline;
}

/* The stack ends with the scope, and an event that never ends. */
static int resume_turn(lua_State *L, int status, lua_KContext then) {
  (void)status;
  module *self = get_module(L);
  if (!self->runtime) fail(L, CLOSING);
  self->last_suspended = clc_clock();
  take_interrupt(L);
  release_handle(L, -1);
  self->scope = lua_touserdata(L, -2);
  lua_pop(L, 2);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a continuation's context is an integer
  return ((lua_CFunction)then)(L);
}

int end_turn(lua_State *L, lua_CFunction then) {
  module *self = get_module(L);
  luaL_checkstack(L, 12, NULL);
  lua_pushlightuserdata(L, self->scope);
  self->scope = NULL;
  check(L, clc_event_create_user(self->runtime, NULL, new_handle(L, CLC_EVENT)));
  if (push_suspend(L)) {
    lua_pushvalue(L, -2);
    lua_pushnumber(L, 0);
    lua_callk(L, 2, 0, (lua_KContext)then, resume_turn);
  } else {
    lua_pop(L, 1);
  }
  return resume_turn(L, LUA_OK, (lua_KContext)then);
}

int wait_for(lua_State *L, double deadline, lua_CFunction then) {
  return begin_wait(L, deadline, RAISES, then);
}

int wait_for_end(lua_State *L, double deadline, lua_CFunction then) {
  return begin_wait(L, deadline, IGNORES, then);
}

int wait_until(lua_State *L, double deadline, lua_CFunction then) {
  return begin_wait(L, deadline, GOES_ON, then);
}

int wait_for_read(lua_State *L, double deadline, lua_CFunction then) {
  return begin_wait(L, deadline, READS, then);
}

bool push_abandoned_read(lua_State *L, const clc_queue *queue, double deadline) {
  if (isinf(deadline) || !queue || !clc_queue_abandoned(queue)) return false;
  clc_progress(get_runtime(L));
  const clc_event *event = clc_queue_abandoned(queue);
  if (event) push_own_handle(L, event);
  return event;
}

int return_under_event(lua_State *L) {
  lua_pop(L, 1);
  return 1;
}

int return_timeout(lua_State *L) {
  lua_pushnil(L);
  lua_pushliteral(L, "timeout");
  return 2;
}

/* The stack is the event and the deadline. */
static int keep_awaiting(lua_State *L, int status, lua_KContext context) {
  (void)status;
  lua_settop(L, 2);
  if (!get_runtime(L)) fail(L, CLOSING);
  double deadline = lua_tonumber(L, 2);
  dispatch(L);
  const clc_event *event = check_object(L, 1, CLC_EVENT);
  lua_pushvalue(L, 1);
  if (event->state == CLC_PENDING && clc_clock() < deadline)
    return lua_yieldk(L, 1, context, keep_awaiting);
  return wait_for(L, deadline, return_event_value);
}

int await_event(lua_State *L) {
  check_object(L, 1, CLC_EVENT);
  double deadline = check_deadline(L, 2);
  if (!push_suspend(L) && lua_isyieldable(L)) {
    lua_pushnumber(L, deadline);
    lua_replace(L, 2);
    return keep_awaiting(L, LUA_OK, 0);
  }
  lua_settop(L, 1);
  return wait_for(L, deadline, return_event_value);
}

/* internal.wait(event, timeout) -> whether it has ended */
static int internal_wait(lua_State *L) {
  double deadline = check_deadline(L, 2);
  lua_settop(L, 1);
  return begin_wait(L, deadline, IGNORES, NULL);
}

static int internal_signal(lua_State *L) {
  check(L, clc_event_create_user(get_runtime(L), NULL, new_handle(L, CLC_EVENT)));
  return 1;
}

static int internal_is_event(lua_State *L) {
  lua_pushboolean(L, handle_kind(L, 1) == CLC_EVENT);
  return 1;
}

void open_wait(lua_State *L) {
  static const entry functions[] = {{"scheduler", cl_scheduler, 1}, {0}};
  static const entry internal[] = {{"wait", internal_wait, 2},
                                   {"signal", internal_signal, 0},
                                   {"is_event", internal_is_event, 1},
                                   {0}};
  set_entries(L, functions);
  set_internals(L, internal);
}
