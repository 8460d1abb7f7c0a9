/* What a program that embeds Lua can do and a script cannot: open and close states, run them on
 * threads, starve their allocator, fork, and look at its own process. */
#include "parts/parts.h"

#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* States */

typedef struct {
  const char *source, *argument;
  pthread_barrier_t *start;
  pthread_t thread;
  bool failed;
  char result[2048];
} guest;

static void *run_guest(void *data) {
  guest *self = data;
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  if (self->start) pthread_barrier_wait(self->start);
  self->failed = luaL_loadstring(L, self->source) != LUA_OK;
  if (!self->failed) {
    lua_pushstring(L, self->argument);
    self->failed = lua_pcall(L, 1, 1, 0) != LUA_OK;
  }
  (void)snprintf(self->result, sizeof self->result, "%s", luaL_tolstring(L, -1, NULL));
  lua_close(L);
  return NULL;
}

static void push_result(lua_State *L, const guest *self) {
  lua_pushstring(L, self->result);
  if (self->failed) lua_error(L);
}

/* embedder.run(source [, text]) -> its result as a string, once its state has been closed */
static int run(lua_State *L) {
  guest self = {.source = luaL_checkstring(L, 1), .argument = luaL_optstring(L, 2, NULL)};
  run_guest(&self);
  push_result(L, &self);
  return 1;
}

/* embedder.threads(count, source) -> the results of that many states, which start together */
static int threads(lua_State *L) {
  int count = (int)luaL_checkinteger(L, 1);
  const char *source = luaL_checkstring(L, 2);
  luaL_checkstack(L, count + 1, NULL);
  guest *guests = lua_newuserdatauv(L, count * sizeof *guests, 0);
  pthread_barrier_t start;
  pthread_barrier_init(&start, NULL, count);
  for (int i = 0; i < count; i++) {
    guests[i] = (guest){.source = source, .start = &start};
    if (pthread_create(&guests[i].thread, NULL, run_guest, &guests[i])) abort();
  }
  for (int i = 0; i < count; i++)
    pthread_join(guests[i].thread, NULL);
  pthread_barrier_destroy(&start);
  for (int i = 0; i < count; i++)
    push_result(L, &guests[i]);
  return count;
}

/* The allocator */

typedef struct {
  lua_Alloc real;
  void *real_data;
  lua_Integer countdown;
  int refusals;
} famine;

/* Lua collects and asks again when it is refused, so one failure takes two refusals. */
static void *allocate(void *data, void *block, size_t old_size, size_t size) {
  famine *self = data;
  if (size > (block ? old_size : 0) && --self->countdown <= 0 && self->refusals < 2) {
    self->refusals++;
    return NULL;
  }
  return self->real(self->real_data, block, old_size, size);
}

/* embedder.starve(n, fn) -> whether fn came to its nth allocation, which fails; pcall's results */
static int starve(lua_State *L) {
  famine self = {.countdown = luaL_checkinteger(L, 1)};
  lua_settop(L, 2);
  self.real = lua_getallocf(L, &self.real_data);
  lua_setallocf(L, allocate, &self);
  int status = lua_pcall(L, 0, 1, 0);
  lua_setallocf(L, self.real, self.real_data);
  lua_pushboolean(L, self.refusals);
  lua_pushboolean(L, status == LUA_OK);
  lua_pushvalue(L, 2);
  return 3;
}

int luaopen_embedder(lua_State *L) {
  static const luaL_Reg functions[] = {{"run", run}, {"threads", threads}, {"starve", starve}, {0}};
  luaL_newlib(L, functions);
  luaL_setfuncs(L, process_functions, 0);
  return 1;
}
