#include "parts.h"

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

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

/* embedder.cap(bytes, seconds): caps the address space, if bytes are given, and the CPU time. The
 * first release's specs use it. */
static int cap(lua_State *L) {
  rlim_t seconds = luaL_checkinteger(L, 2);
  rlim_t bytes = luaL_optinteger(L, 1, 0);
  if (setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds}) ||
      (bytes && setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes})))
    return luaL_error(L, "cannot set a limit: %s", strerror(errno));
  return 0;
}

const luaL_Reg process_functions[] = {{"fork", fork_and_wait},
                                      {"catch", catch_signal},
                                      {"raise", raise_signal},
                                      {"signals", signals},
                                      {"heap", heap},
                                      {"cap", cap},
                                      {"descriptors", descriptors},
                                      {0}};

void *loader_function(const char *name) {
  static void *_Atomic loader;
  if (!loader) loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  return dlsym(loader, name);
}

void *any_function(const char *name) {
  return dlsym(RTLD_DEFAULT, name);
}

long double best_math(const char *name, long double (*own)(long double), double x) {
  (void)name;
  return own(x);
}

/* It works if clcore is loaded later. Unlike LD_PRELOAD, it does not reach a driver's linker. */
bool stand_before_loader(lua_State *L) {
  (void)L;
  Dl_info self;
  return dladdr((const void *)&caught, &self) &&
         dlopen(self.dli_fname, RTLD_NOW | RTLD_GLOBAL | RTLD_NODELETE);
}
