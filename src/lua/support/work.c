#include "lua/support/work.h"

#include "core/base/process.h"
#include "core/runtime/job.h"
#include "lua/support/interrupt.h"

#include <math.h>

/* In seconds. A wait with no time left would not suspend. */
static const double longest_turn = 2e-3, moment = 50e-6;

/* Stands in for Lua's allocator for one call. */
typedef struct {
  lua_State *L;
  lua_Alloc allocate;
  void *data;
  void *block; /* from that allocator, to give if `size` is asked for; or NULL */
  size_t size; /* with no block, it becomes what was asked for */
} detour;

/* The value on the stack. Its user value is the string that it lends. It is no handle, since the
 * release of one may be put off until that string has gone. */
typedef struct {
  work *work;
  detour string;
} owner;

static const char metatable_key;

static int close_owner(lua_State *L) {
  owner *self = lua_touserdata(L, 1);
  if (!self->work || clc_process_forked) return 0;
  clc_cancel(&self->work->cancellation);
  if (self->string.block)
    self->string.allocate(self->string.data, self->string.block, self->string.size, 0);
  if (find_module(L)->runtime) clc_release(self->work);
  self->work = NULL;
  lua_pushnil(L);
  lua_setiuservalue(L, 1, 1);
  return 0;
}

void *push_work(lua_State *L, const clc_class *cls, double deadline) {
  static const luaL_Reg metamethods[] = {{"__close", close_owner}, {"__gc", close_owner}, {0}};
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  owner *self = lua_newuserdatauv(L, sizeof *self, 1);
  *self = (owner){0};
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &metatable_key) == LUA_TNIL) {
    lua_pop(L, 1);
    luaL_newlib(L, metamethods);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &metatable_key);
  }
  lua_setmetatable(L, -2);
  lua_toclose(L, -1);
  self->work = clc_new(NULL, cls);
  if (!self->work) fail_core(L);
  self->work->deadline = deadline;
  return self->work;
}

void *work_at(lua_State *L, int index) {
  return ((owner *)lua_touserdata(L, index))->work;
}

clc_input lend_bytes(lua_State *L, int index, int string, const char *what) {
  if (lua_type(L, string) != LUA_TSTRING)
    fail(L, "%s must be a string of bytes, got %s", what, describe(L, string));
  lua_pushvalue(L, string);
  lua_setiuservalue(L, index, 1);
  return (clc_input){NULL, lua_tostring(L, string), lua_rawlen(L, string)};
}

/* Waiting. The stack ends with the work's index and an event. */

static void run_job(void *data) {
  work *self = data;
  clc_cancel_follow(&self->cancellation);
  if (clc_cancel_check() || self->run(self)) clc_job_fail(clc_error_message(), NULL);
}

static void release_work(void *data) {
  clc_release(data);
}

static work *waiting_work(lua_State *L) {
  return work_at(L, (int)lua_tointeger(L, -2));
}

static int go_on(lua_State *L) {
  const work *self = waiting_work(L);
  recycle_handle(L);
  lua_pop(L, 1);
  return self->then(L);
}

static int after_job(lua_State *L) {
  const clc_event *event = peek_object(L, -1);
  if (event->state == CLC_PENDING && clc_cancel(&waiting_work(L)->cancellation))
    return return_timeout(L);
  return wait_for(L, INFINITY, go_on);
}

int await_work(lua_State *L, int index, clc_status (*run)(void *work), lua_CFunction then) {
  static const clc_job_class job = {"work", run_job, .is_host_work = true, .free = release_work};
  work *self = work_at(L, index);
  if (clc_clock() >= self->deadline) return return_timeout(L);
  self->run = run;
  self->then = then;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_pushinteger(L, index);
  clc_event **event = new_handle(L, CLC_EVENT);
  if (clc_job_start_apart(get_runtime(L), &job, clc_retain(self), event)) {
    clc_release(self);
    fail_core(L);
  }
  return wait_until(L, self->deadline, after_job);
}

bool turn_is_over(lua_State *L, work *self) {
  double now = clc_clock();
  if (self->turn_ends != 0 && now < self->turn_ends) return false;
  bool has_begun = self->turn_ends != 0;
  self->turn_ends = now + longest_turn;
  take_interrupt(L);
  return has_begun && (now >= self->deadline || can_suspend(L));
}

int yield_turn(lua_State *L, int index, lua_CFunction then) {
  work *self = work_at(L, index);
  if (clc_clock() >= self->deadline) return return_timeout(L);
  self->then = then;
  self->turn_ends = 0;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_pushinteger(L, index);
  check(L, clc_event_create(get_runtime(L), NULL, "turn", new_handle(L, CLC_EVENT)));
  return wait_until(L, clc_clock() + moment, go_on);
}

/* Lua copies bytes into a new string at once, which for 200 MB would hold up the other tasks for a
 * tenth of a second. So a long string's memory is taken from Lua's allocator beforehand, and filled
 * on another thread. Lua is then given that block, and copies the bytes onto themselves. C
 * compilers rely on memcpy to allow that, and most libraries return from it at once. */

static void *allocate_once(void *data, void *old, size_t old_size, size_t size) {
  detour *self = data;
  lua_setallocf(self->L, self->allocate, self->data);
  void *block = self->block;
  if (!block) self->size = size;
  if (!block || old || size != self->size) return self->allocate(self->data, old, old_size, size);
  self->block = NULL;
  return block;
}

static void push_by_detour(lua_State *L, detour *through, const char *bytes, size_t size) {
  through->L = L;
  through->allocate = lua_getallocf(L, &through->data);
  lua_setallocf(L, allocate_once, through);
  lua_pushlstring(L, bytes, size);
}

static clc_status fill_string(void *data) {
  const work *self = data;
  return clc_cancel_copy(self->to, self->from, self->size);
}

static int return_filled(lua_State *L) {
  owner *self = lua_touserdata(L, (int)lua_tointeger(L, -1));
  push_by_detour(L, &self->string, self->work->to, self->work->size);
  return 1;
}

int return_bytes(lua_State *L, int index, const void *bytes, size_t size) {
  enum { SAMPLE = 256 }; /* long enough for Lua not to look it up */
  owner *self = lua_touserdata(L, index);
  detour *string = &self->string;
  size_t header = 0;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (size > CLC_CANCEL_STEP && can_suspend(L)) {
    push_by_detour(L, string, bytes, SAMPLE);
    header = string->size - SAMPLE - 1;
    string->size = header + size + 1;
    string->block = string->allocate(string->data, NULL, LUA_TSTRING, string->size);
  }
  if (!string->block) {
    lua_pushlstring(L, bytes, size);
    return 1;
  }
  clc_system_expect_filling(string->block, string->size);
  self->work->from = bytes;
  self->work->to = (char *)string->block + header;
  self->work->size = size;
  lua_pushinteger(L, index);
  return await_work(L, index, fill_string, return_filled);
}
