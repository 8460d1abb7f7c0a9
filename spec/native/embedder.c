/* What a program that embeds Lua can do and a script cannot: open and close states, run them on
 * threads, starve their allocator, fork, and look at its own process. */
#include <errno.h>
#include <glob.h>
#include <lauxlib.h>
#include <lualib.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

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

/* The process */

/* embedder.fork() -> nil in the child; in the parent, the child's exit status once it has ended */
static int fork_and_wait(lua_State *L) {
  (void)fflush(NULL);
  pid_t child = fork();
  if (child < 0) return luaL_error(L, "cannot fork: %s", strerror(errno));
  if (!child) {
    alarm(120); /* a child that hangs must not outlive the spec */
    return 0;
  }
  int status = 0;
  waitpid(child, &status, 0);
  lua_pushinteger(L, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
  return 1;
}

static volatile sig_atomic_t caught;

static void count_signal(int number) {
  (void)number;
  caught++;
}

/* embedder.catch(signal) */
static int catch_signal(lua_State *L) {
  sigaction((int)luaL_checkinteger(L, 1), &(struct sigaction){.sa_handler = count_signal}, NULL);
  return 0;
}

/* embedder.raise(signal) -> how many signals embedder.catch has caught */
static int raise_signal(lua_State *L) {
  (void)raise((int)luaL_checkinteger(L, 1));
  lua_pushinteger(L, caught);
  return 1;
}

/* embedder.signals() -> for each signal, its handler and whether this thread blocks it */
static int signals(lua_State *L) {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  lua_newtable(L);
  for (int number = 1; number <= SIGSYS; number++) {
    struct sigaction action = {0};
    sigaction(number, NULL, &action);
    lua_pushfstring(L, "%p %d", (void *)action.sa_handler, sigismember(&blocked, number));
    lua_rawseti(L, -2, number);
  }
  return 1;
}

/* embedder.heap() -> the bytes that malloc has given out and not got back */
static int heap(lua_State *L) {
  struct mallinfo2 info = mallinfo2();
  lua_pushinteger(L, (lua_Integer)info.uordblks + (lua_Integer)info.hblkhd);
  return 1;
}

/* embedder.descriptors() -> how many are open */
static int descriptors(lua_State *L) {
  glob_t found = {0};
  glob("/proc/self/fd/*", GLOB_NOSORT, NULL, &found);
  lua_pushinteger(L, (lua_Integer)found.gl_pathc);
  globfree(&found);
  return 1;
}

/* embedder.cap(bytes, seconds): caps the address space, if bytes are given, and the CPU time. */
static int cap(lua_State *L) {
  rlim_t seconds = luaL_checkinteger(L, 2);
  rlim_t bytes = luaL_optinteger(L, 1, 0);
  if (setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds}) ||
      (bytes && setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes})))
    return luaL_error(L, "cannot set a limit: %s", strerror(errno));
  return 0;
}

int luaopen_embedder(lua_State *L) {
  static const luaL_Reg functions[] = {{"run", run},
                                       {"threads", threads},
                                       {"starve", starve},
                                       {"fork", fork_and_wait},
                                       {"catch", catch_signal},
                                       {"raise", raise_signal},
                                       {"signals", signals},
                                       {"heap", heap},
                                       {"cap", cap},
                                       {"descriptors", descriptors},
                                       {0}};
  luaL_newlib(L, functions);
  return 1;
}
