/* A layer between clcore and the ICD loader, and the Lua module that controls it. Require it
 * before clcore, whose OpenCL calls then bind to the functions here.
 *
 * It fails the Nth call, keeps a ledger of references, and plays drivers that a machine lacks. */
#include "core/opencl.h"

#include "shim_calls.h"

#include <assert.h>
#include <dlfcn.h>
#include <lauxlib.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *find_real(const char *name) {
  static void *_Atomic loader;
  if (!loader) loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  void *function = dlsym(loader, name);
  assert(function);
  return function;
}

#define REAL(name) ((__typeof__(name) *)find_real(#name))

/* What it plays */

enum { EMPTY_PLATFORM, TWICE, NO_DOUBLE, NVIDIA, LATE_FAILURE, OLD, ROLE_COUNT };
static const char *const role_names[] = {
    "an empty platform", "a driver twice", "no double", "NVIDIA",
    "a late failure",    "OpenCL 1.2",     NULL};
static atomic_bool playing[ROLE_COUNT];
static char empty_platform;
static atomic_bool bare_launch_failed;

typedef void(CL_CALLBACK *listener)(const char *, const void *, size_t, void *);
static listener _Atomic last_listener;
static void *_Atomic last_listener_data;

/* Faults */

static atomic_long countdown; /* the call that takes it from 1 fails */
static atomic_int fault_code;
static const char *_Atomic failed_call;

/* A driver of OpenCL 1.2 has no entry for these, so the loader would jump to nowhere. */
static const char newer_calls[] =
    "clCreatePipe clCreateProgramWithIL clGetKernelSubGroupInfo clGetPipeInfo clSVMAlloc";

static cl_int fault(const char *name) {
  assert(!playing[OLD] || !strstr(newer_calls, name));
  if (countdown <= 0 || atomic_fetch_sub(&countdown, 1) != 1) return CL_SUCCESS;
  failed_call = name;
  return fault_code;
}

#define FAIL_HERE()                                                                                \
  do {                                                                                             \
    cl_int failure = fault(__func__);                                                              \
    if (failure) return failure;                                                                   \
  } while (0)

static void *refuse(cl_int failure, cl_int *code) {
  if (code) *code = failure;
  return NULL;
}

/* The ledger */

typedef struct {
  const void *handle;
  const char *maker;
  long references;
  bool polled, doomed; /* of an event */
} account;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *ledger;

static int compare(const void *a, const void *b) {
  return memcmp(a, b, sizeof(void *));
}

/* Returns the account as it was. */
static account note(const void *handle, const char *maker, long change, bool polled, bool doomed) {
  if (!handle) return (account){0};
  pthread_mutex_lock(&lock);
  account **found = tfind(&handle, &ledger, compare);
  account *self = found ? *found : calloc(1, sizeof *self);
  assert(self);
  if (!found) {
    *self = (account){.handle = handle, .maker = maker};
    tsearch(self, &ledger, compare);
  }
  account before = *self;
  self->references += change;
  self->polled |= polled;
  self->doomed |= doomed;
  if (self->references < 0 || (!change && !found)) {
    (void)fprintf(stderr, "shim: %s on an object with no reference\n", maker);
    abort();
  }
  if (!self->references) {
    tdelete(self, &ledger, compare);
    free(self);
  }
  pthread_mutex_unlock(&lock);
  return before;
}

static void *gain(void *handle, const char *maker) {
  note(handle, maker, 1, false, false);
  return handle;
}

/* The calls */

static cl_int enqueued(cl_int code, cl_event *event, const char *name) {
  if (code) return code;
  /* A driver reports a launch that has no event through the next command's. */
  if (event) note(*event, name, 1, false, atomic_exchange(&bare_launch_failed, false));
  if (!event && !strcmp(name, "clEnqueueNDRangeKernel") &&
      atomic_exchange(&playing[LATE_FAILURE], false))
    bare_launch_failed = true;
  return CL_SUCCESS;
}

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
#define X(name, count, ...)                                                                        \
  cl_int name(PARAMETERS(count, __VA_ARGS__)) {                                                    \
    FAIL_HERE();                                                                                   \
    return REAL(name)(ARGUMENTS_##count);                                                          \
  }
PLAIN_CALLS(X)
#undef X

/* Like Intel's, a failed command leaves something in its event. */
#define X(name, count, ...)                                                                        \
  cl_int name(PARAMETERS(count, __VA_ARGS__)) {                                                    \
    if (p1) *p1 = (cl_event)(void *)&ledger;                                                       \
    FAIL_HERE();                                                                                   \
    return enqueued(REAL(name)(ARGUMENTS_##count), p1, #name);                                     \
  }
COMMANDS(X)
#undef X

#define X(name, count, ...)                                                                        \
  void *name(PARAMETERS(count, __VA_ARGS__)) {                                                     \
    cl_int failure = fault(#name);                                                                 \
    if (failure) return refuse(failure, p1);                                                       \
    void *data = REAL(name)(ARGUMENTS_##count);                                                    \
    enqueued(*p1, p2, #name);                                                                      \
    return data;                                                                                   \
  }
MAPS(X)
#undef X

#define X(type, name, count, ...)                                                                  \
  type name(PARAMETERS(count, __VA_ARGS__)) {                                                      \
    cl_int failure = fault(#name);                                                                 \
    return failure ? refuse(failure, p1) : gain(REAL(name)(ARGUMENTS_##count), #name);             \
  }
MAKERS(X)
#undef X

/* Nobody could recover from a release that did not happen, so it happens, and then says no. */
#define X(type, name)                                                                              \
  cl_int clRetain##name(type handle) {                                                             \
    FAIL_HERE();                                                                                   \
    return REAL(clRetain##name)(gain(handle, __func__));                                           \
  }                                                                                                \
  cl_int clRelease##name(type handle) {                                                            \
    note(handle, __func__, -1, false, false);                                                      \
    cl_int code = REAL(clRelease##name)(handle);                                                   \
    FAIL_HERE();                                                                                   \
    return code;                                                                                   \
  }
COUNTED(X)
#undef X

cl_int clGetEventInfo(cl_event event, cl_uint id, size_t size, void *out, size_t *needed) {
  bool is_poll = id == CL_EVENT_COMMAND_EXECUTION_STATUS && out;
  account before = note(event, __func__, 0, is_poll, false);
  /* How often an event is polled varies, which must not change the numbers of later calls. */
  if (!is_poll || !before.polled) FAIL_HERE();
  cl_int code = REAL(clGetEventInfo)(event, id, size, out, needed);
  if (!code && is_poll && before.doomed && *(cl_int *)out == CL_COMPLETE)
    *(cl_int *)out = CL_OUT_OF_RESOURCES;
  return code;
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *out, cl_uint *count) {
  FAIL_HERE();
  enum { MOST = 16 };
  cl_platform_id all[1 + 2 * MOST] = {(cl_platform_id)&empty_platform};
  cl_uint total = playing[EMPTY_PLATFORM];
  for (int round = 0; round <= playing[TWICE]; round++) {
    cl_uint found = 0;
    cl_int code = REAL(clGetPlatformIDs)(MOST, all + total, &found);
    if (code) return code;
    total += found < MOST ? found : MOST;
  }
  if (out) memcpy(out, all, (room < total ? room : total) * sizeof(cl_platform_id));
  if (count) *count = total;
  return CL_SUCCESS;
}

static cl_int answer(const char *text, size_t size, void *out, size_t *needed) {
  if (needed) *needed = strlen(text) + 1;
  if (out && size <= strlen(text)) return CL_INVALID_VALUE;
  if (out) memcpy(out, text, strlen(text) + 1);
  return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_uint id, size_t size, void *out,
                         size_t *needed) {
  FAIL_HERE();
  if (platform == (cl_platform_id)&empty_platform)
    return answer(id == CL_PLATFORM_VERSION ? "OpenCL 1.1 Mesa" : "Clover", size, out, needed);
  if (playing[OLD] && id == CL_PLATFORM_VERSION) return answer("OpenCL 1.2 ", size, out, needed);
  if (playing[NVIDIA] && id == CL_PLATFORM_NAME) {
    /* The real name stays in it: Oclgrind's quirks are still there, and two drivers must differ. */
    char name[256] = "NVIDIA CUDA, played by ";
    char *real_name = name + strlen(name);
    REAL(clGetPlatformInfo)(platform, id, 200, real_name, NULL);
    if (strstr(real_name, "Portable")) real_name[0] = 'p';
    return answer(name, size, out, needed);
  }
  return REAL(clGetPlatformInfo)(platform, id, size, out, needed);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *out,
                      cl_uint *count) {
  FAIL_HERE();
  if (platform == (cl_platform_id)&empty_platform) return CL_DEVICE_NOT_FOUND;
  return REAL(clGetDeviceIDs)(platform, type, room, out, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_uint id, size_t size, void *out, size_t *needed) {
  FAIL_HERE();
  cl_int code = REAL(clGetDeviceInfo)(device, id, size, out, needed);
  if (code || !out) return code;
  if (playing[NVIDIA] && id == CL_DEVICE_HOST_UNIFIED_MEMORY) memset(out, 0, size);
  if (playing[NO_DOUBLE] && id == CL_DEVICE_DOUBLE_FP_CONFIG) memset(out, 0, size);
  if (playing[NO_DOUBLE] && id == CL_DEVICE_EXTENSIONS) {
    char *extension = strstr(out, "cl_khr_fp64");
    if (extension) memset(extension, ' ', strlen("cl_khr_fp64"));
  }
  return CL_SUCCESS;
}

cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property *how,
                          cl_uint room, cl_device_id *out, cl_uint *count) {
  FAIL_HERE();
  cl_uint made = 0;
  cl_int code = REAL(clCreateSubDevices)(device, how, room, out, &made);
  for (cl_uint i = 0; !code && out && i < made; i++)
    gain(out[i], __func__);
  if (count) *count = made;
  return code;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices, listener notify, void *data, cl_int *code) {
  cl_int failure = fault(__func__);
  if (failure) return refuse(failure, code);
  last_listener = notify;
  last_listener_data = data;
  return gain(REAL(clCreateContext)(properties, count, devices, notify, data, code), __func__);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *code) {
  cl_int failure = fault(__func__);
  if (failure) return refuse(failure, code);
  if (!playing[NO_DOUBLE])
    return gain(REAL(clCreateProgramWithSource)(context, count, texts, lengths, code), __func__);
  assert(count == 1);
  const char *both[] = {"#undef cl_khr_fp64\n#define double no_such_type\n", texts[0]};
  size_t sizes[] = {strlen(both[0]), lengths && lengths[0] ? lengths[0] : strlen(texts[0])};
  return gain(REAL(clCreateProgramWithSource)(context, 2, both, sizes, code), __func__);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  if (fault(__func__)) return NULL;
  return gain(REAL(clSVMAlloc)(context, flags, size, alignment), __func__);
}

void clSVMFree(cl_context context, void *data) {
  note(data, __func__, -1, false, false);
  REAL(clSVMFree)(context, data);
}
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)

/* The module */

/* shim.fail(n, code): the nth call from now fails. */
static int shim_fail(lua_State *L) {
  failed_call = NULL;
  fault_code = (int)luaL_checkinteger(L, 2);
  countdown = (long)luaL_checkinteger(L, 1);
  return 0;
}

/* shim.stop() -> the name of the call that failed, or nil if there were too few */
static int shim_stop(lua_State *L) {
  countdown = 0;
  lua_pushstring(L, failed_call);
  return 1;
}

static void list_account(const void *node, VISIT visit, void *list) {
  if (visit == postorder || visit == leaf) (void)fprintf(list, "%s ", (*(account **)node)->maker);
}

/* shim.held() -> for each object with a reference, the call that made it and a space */
static int shim_held(lua_State *L) {
  char *text = NULL;
  size_t length = 0;
  FILE *list = open_memstream(&text, &length);
  assert(list);
  pthread_mutex_lock(&lock);
  twalk_r(ledger, list_account, list);
  pthread_mutex_unlock(&lock);
  (void)fclose(list);
  lua_pushlstring(L, text, length);
  free(text);
  return 1;
}

/* shim.play(role) */
static int shim_play(lua_State *L) {
  playing[luaL_checkoption(L, 1, NULL, role_names)] = true;
  return 0;
}

static void *tell(void *text) {
  last_listener(text, NULL, 0, last_listener_data);
  return NULL;
}

/* shim.notify(text): a driver's thread reports on the latest context. */
static int shim_notify(lua_State *L) {
  const char *text = luaL_checkstring(L, 1);
  pthread_t thread;
  if (!last_listener || pthread_create(&thread, NULL, tell, (void *)text))
    return luaL_error(L, "nothing listens");
  pthread_join(thread, NULL);
  return 0;
}

int luaopen_shim(lua_State *L) {
  static const luaL_Reg functions[] = {{"fail", shim_fail},     {"stop", shim_stop},
                                       {"held", shim_held},     {"play", shim_play},
                                       {"notify", shim_notify}, {0}};
  /* Unlike LD_PRELOAD, this does not reach the linker that a driver starts. */
  Dl_info self;
  if (!dladdr(&ledger, &self) || !dlopen(self.dli_fname, RTLD_NOW | RTLD_GLOBAL | RTLD_NODELETE))
    return luaL_error(L, "cannot make the shim's functions global");
  luaL_newlib(L, functions);
  return 1;
}
