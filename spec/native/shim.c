/* A layer between clcore and the ICD loader, and the Lua module that controls it. Require it
 * before clcore, whose OpenCL calls then bind to the functions here.
 *
 * It fails the Nth call, tells the ledger of references, and plays drivers that a machine lacks. */
#include "core/base/opencl.h"

#include "parts/emulator.h"
#include "parts/ledger.h"
#include "parts/parts.h"
#include "shim_calls.h"

#include <assert.h>
#include <lauxlib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

static void *find_real(const char *name) {
  void *function = loader_function(name);
  assert(function);
  return function;
}

#define REAL(name) ((__typeof__(name) *)find_real(#name))

/* What it plays */

#define ROLES(X)                                                                                   \
  X(EMPTY_PLATFORM, "an empty platform")                                                           \
  X(TWICE, "a driver twice")                                                                       \
  X(NAMESAKE, "two platforms of one name")                                                         \
  X(NO_IMAGES, "no images")                                                                        \
  X(NO_DOUBLE, "no double")                                                                        \
  X(NVIDIA, "NVIDIA")                                                                              \
  X(NO_PTX, "an H100 whose driver builds no PTX")                                                  \
  X(EMULATED, "an H100 whose instructions are emulated")                                           \
  X(NO_HOPPER, "a driver that takes no edited PTX")                                                \
  X(COARSE_SIN, "a GPU with a coarse native_sin")                                                  \
  X(OTHER_VENDOR, "another vendor")                                                                \
  X(GPU, "a device of the type GPU")                                                               \
  X(ONE_THREAD, "a driver that refuses other threads' launches")                                   \
  X(LATE_FAILURE, "a late failure")                                                                \
  X(OLD, "OpenCL 1.2")                                                                             \
  X(COPIES, "copies what is shared")                                                               \
  X(SMALL_GROUPS, "groups of 128")                                                                 \
  X(SMALL_LOCAL, "4 KiB of local memory")                                                          \
  X(SMALL_MEMORY, "256 MiB of memory")                                                             \
  X(NO_NULL, "no null buffers")                                                                    \
  X(KEPT_CONTEXT, "contexts that cost nothing")

#define X(id, name) id,
enum { ROLES(X) ROLE_COUNT };
#undef X
#define X(id, name) name,
static const char *const role_names[] = {ROLES(X) NULL};
#undef X

enum { LARGEST_GROUP = 128, LOCAL_BYTES = 4096, GLOBAL_BYTES = 256 << 20, ARM = 0x13B5 };
static atomic_bool playing[ROLE_COUNT];
static char empty_platform;
/* They stand for the first platform and its first device, which then has another name. */
static char namesake_platform, namesake_device;
static atomic_long waits, other_launches;
static pthread_t lua_thread;
static atomic_bool bare_launch_failed;

static bool is_h100(void) {
  return playing[NO_PTX] || playing[EMULATED];
}

typedef void(CL_CALLBACK *listener)(const char *, const void *, size_t, void *);
static listener _Atomic last_listener;
static void *_Atomic last_listener_data;

/* Faults */

static atomic_long countdown;          /* the call that takes it from 1 fails */
static atomic_int fault_code, repeats; /* of the calls after it, that fail too */
static atomic_bool refusing_builds, holding_builds;
static const char *_Atomic failed_call;

/* A driver of OpenCL 1.2 has no entry for these, so the loader would jump to nowhere. */
static const char newer_calls[] =
    "clCreatePipe clCreateProgramWithIL clGetKernelSubGroupInfo clGetPipeInfo clSVMAlloc";

/* A build on the thread that should let it go would wait for ever, so this gives up. */
static void wait_while_held(void) {
  enum { MOST_NAPS = 30000 };
  for (int naps = 0; holding_builds; naps++) {
    assert(naps < MOST_NAPS);
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  }
}

static cl_int fault(const char *name) {
  assert(!playing[OLD] || !strstr(newer_calls, name));
  if (holding_builds && !strcmp(name, "clBuildProgram")) wait_while_held();
  if (refusing_builds && !strcmp(name, "clBuildProgram")) return CL_OUT_OF_RESOURCES;
  if (countdown <= 0 || atomic_fetch_sub(&countdown, 1) != 1) return CL_SUCCESS;
  failed_call = name;
  if (atomic_fetch_sub(&repeats, 1) > 0) countdown = 1;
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

/* The calls */

static char no_event;

static void *gain(void *handle, const char *maker) {
  ledger_note(handle, maker, 1, false, false);
  return handle;
}

static cl_int enqueued(cl_int code, cl_event *event, const char *name) {
  if (code) return code;
  /* A driver reports a launch that has no event through the next command's. */
  if (event) ledger_note(*event, name, 1, false, atomic_exchange(&bare_launch_failed, false));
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
    if (p1) *p1 = (cl_event)(void *)&no_event;                                                     \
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
    ledger_note(handle, __func__, -1, false, false);                                               \
    cl_int code = REAL(clRelease##name)(handle);                                                   \
    FAIL_HERE();                                                                                   \
    return code;                                                                                   \
  }
COUNTED(X)
#undef X

cl_int clGetEventInfo(cl_event event, cl_uint id, size_t size, void *out, size_t *needed) {
  bool is_poll = id == CL_EVENT_COMMAND_EXECUTION_STATUS && out;
  account before = ledger_note(event, __func__, 0, is_poll, false);
  /* How often an event is polled varies, which must not change the numbers of later calls. */
  if (!is_poll || !before.polled) FAIL_HERE();
  cl_int code = REAL(clGetEventInfo)(event, id, size, out, needed);
  if (!code && is_poll && before.doomed && *(cl_int *)out == CL_COMPLETE)
    *(cl_int *)out = CL_OUT_OF_RESOURCES;
  return code;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
  waits++;
  return REAL(clWaitForEvents)(count, events);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *data,
                      cl_int *code) {
  cl_int failure = fault(__func__);
  if (failure) return refuse(failure, code);
  if (playing[COPIES] && flags & CL_MEM_USE_HOST_PTR)
    flags ^= CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
  return gain(REAL(clCreateBuffer)(context, flags, size, data, code), __func__);
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *region, cl_int *code) {
  cl_int failure = fault(__func__);
  if (failure) return refuse(failure, code);
  cl_mem handle = gain(REAL(clCreateSubBuffer)(parent, flags, type, region, code), __func__);
  if (handle && playing[NVIDIA])
    ledger_watch_region(handle, parent, *(const cl_buffer_region *)region);
  return handle;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_uint id, size_t size,
                                void *out, size_t *needed) {
  FAIL_HERE();
  cl_int code = REAL(clGetKernelWorkGroupInfo)(kernel, device, id, size, out, needed);
  if (!code && out && playing[SMALL_GROUPS] && id == CL_KERNEL_WORK_GROUP_SIZE)
    *(size_t *)out = LARGEST_GROUP;
  return code;
}

/* A null pointer for a buffer is eight zero bytes, as a long may be. */
cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
  FAIL_HERE();
  cl_kernel_arg_address_qualifier space = 0;
  if (playing[NO_NULL] && size == sizeof(cl_mem) && value && !memcmp(value, &(cl_mem){0}, size))
    REAL(clGetKernelArgInfo)
  (kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
  if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL) return CL_INVALID_MEM_OBJECT;
  return REAL(clSetKernelArg)(kernel, index, size, value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t *offset, const size_t *size, const size_t *group,
                              cl_uint count, const cl_event *list, cl_event *event) {
  if (event) *event = (cl_event)(void *)&no_event;
  FAIL_HERE();
  bool is_other = !pthread_equal(pthread_self(), lua_thread);
  other_launches += is_other;
  if (is_other && playing[ONE_THREAD]) return CL_OUT_OF_RESOURCES;
  size_t items = 1;
  for (cl_uint i = 0; group && i < rank; i++)
    items *= group[i];
  if (playing[SMALL_GROUPS] && items > LARGEST_GROUP) return CL_INVALID_WORK_GROUP_SIZE;
  return enqueued(
      REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, size, group, count, list, event),
      event, __func__);
}

static cl_platform_id first_platform(void) {
  cl_platform_id first = NULL;
  REAL(clGetPlatformIDs)(1, &first, NULL);
  return first;
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *out, cl_uint *count) {
  FAIL_HERE();
  enum { MOST = 16 };
  cl_platform_id all[2 + 2 * MOST] = {(cl_platform_id)&empty_platform};
  cl_uint total = playing[EMPTY_PLATFORM];
  for (int round = 0; round <= playing[TWICE]; round++) {
    cl_uint found = 0;
    cl_int code = REAL(clGetPlatformIDs)(MOST, all + total, &found);
    if (code) return code;
    total += found < MOST ? found : MOST;
  }
  if (playing[NAMESAKE]) all[total++] = (cl_platform_id)&namesake_platform;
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
  if (platform == (cl_platform_id)&namesake_platform) platform = first_platform();
  if (platform == (cl_platform_id)&empty_platform)
    return answer(id == CL_PLATFORM_VERSION ? "OpenCL 1.1 Mesa" : "Clover", size, out, needed);
  if (playing[OLD] && id == CL_PLATFORM_VERSION) return answer("OpenCL 1.2 ", size, out, needed);
  if (playing[OTHER_VENDOR] && id == CL_PLATFORM_VENDOR) return answer("Other", size, out, needed);
  if (is_h100() && id == CL_PLATFORM_VENDOR) return answer("NVIDIA", size, out, needed);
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
  if (platform != (cl_platform_id)&namesake_platform)
    return REAL(clGetDeviceIDs)(platform, type, room, out, count);
  if (out) *out = (cl_device_id)&namesake_device;
  if (count) *count = 1;
  return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_uint id, size_t size, void *out, size_t *needed) {
  FAIL_HERE();
  bool is_namesake = device == (cl_device_id)&namesake_device;
  if (is_namesake && id == CL_DEVICE_NAME) return answer("Arc", size, out, needed);
  if (is_namesake) REAL(clGetDeviceIDs)(first_platform(), CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  if (is_h100() && id == CL_DEVICE_EXTENSIONS) {
    char list[8192] = "cl_nv_device_attribute_query ";
    REAL(clGetDeviceInfo)(device, id, sizeof list - strlen(list), list + strlen(list), NULL);
    return answer(list, size, out, needed);
  }
  bool is_major = id == CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV;
  if (is_h100() && (is_major || id == CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV))
    return *(cl_uint *)out = is_major ? 9 : 0, CL_SUCCESS;
  cl_int code = REAL(clGetDeviceInfo)(device, id, size, out, needed);
  if (code || !out) return code;
  if (playing[GPU] && id == CL_DEVICE_TYPE) *(cl_device_type *)out = CL_DEVICE_TYPE_GPU;
  if (playing[COARSE_SIN] && id == CL_DEVICE_VENDOR_ID) *(cl_uint *)out = ARM;
  if (is_namesake && id == CL_DEVICE_PLATFORM) *(void **)out = &namesake_platform;
  if (playing[SMALL_LOCAL] && id == CL_DEVICE_LOCAL_MEM_SIZE) *(cl_ulong *)out = LOCAL_BYTES;
  if (playing[SMALL_MEMORY] && id == CL_DEVICE_GLOBAL_MEM_SIZE) *(cl_ulong *)out = GLOBAL_BYTES;
  if (playing[SMALL_MEMORY] && id == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
    *(cl_ulong *)out = GLOBAL_BYTES / 4;
  if ((playing[NVIDIA] || playing[COARSE_SIN]) && id == CL_DEVICE_HOST_UNIFIED_MEMORY)
    memset(out, 0, size);
  if (playing[NVIDIA] && id == CL_DEVICE_PARTITION_MAX_SUB_DEVICES) memset(out, 0, size);
  if (playing[NO_IMAGES] && id == CL_DEVICE_IMAGE_SUPPORT) memset(out, 0, size);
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
  /* A context takes NVIDIA a fifth of a second, so one stands in for all that are like it. */
  static cl_context kept;
  static cl_device_id kept_device;
  if (playing[KEPT_CONTEXT] && !notify && count == 1 && (!kept || kept_device == *devices)) {
    if (!kept) kept = REAL(clCreateContext)(properties, count, devices, NULL, NULL, code);
    kept_device = *devices;
    if (kept) *code = REAL(clRetainContext)(kept);
    return gain(kept, __func__);
  }
  return gain(REAL(clCreateContext)(properties, count, devices, notify, data, code), __func__);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *code) {
  cl_int failure = fault(__func__);
  if (failure) return refuse(failure, code);
  if (playing[EMULATED])
    return gain(emulator_from_source(context, count, texts, lengths, code), __func__);
  const char *prefix = playing[NO_DOUBLE] ? "#undef cl_khr_fp64\n#define double no_such_type\n"
                       : playing[NO_PTX]  ? "#define __asm__ no_such_instruction\n"
                       : playing[COARSE_SIN]
                           ? "#undef native_sin\n#define native_sin(x) (rint(sin(x) * 256) / 256)\n"
                           : NULL;
  if (!prefix)
    return gain(REAL(clCreateProgramWithSource)(context, count, texts, lengths, code), __func__);
  assert(count == 1);
  const char *both[] = {prefix, texts[0]};
  size_t sizes[] = {strlen(both[0]), lengths && lengths[0] ? lengths[0] : strlen(texts[0])};
  return gain(REAL(clCreateProgramWithSource)(context, 2, both, sizes, code), __func__);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *code) {
  cl_int failure = fault(__func__);
  if (failure) return refuse(failure, code);
  if (playing[NO_HOPPER] && is_for_hopper(binaries[0], sizes[0]))
    return refuse(CL_INVALID_BINARY, code);
  if (!playing[EMULATED] || !emulator_is_binary(binaries[0], sizes[0]))
    return gain(
        REAL(clCreateProgramWithBinary)(context, count, devices, sizes, binaries, statuses, code),
        __func__);
  return gain(REAL(clCreateProgramWithSource)(context, 1, (const char **)binaries, sizes, code),
              __func__);
}

cl_int clGetProgramInfo(cl_program program, cl_uint id, size_t size, void *out, size_t *needed) {
  FAIL_HERE();
  if (playing[EMULATED] && emulator_gives_binary(program, id, out)) return CL_SUCCESS;
  return REAL(clGetProgramInfo)(program, id, size, out, needed);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  if (fault(__func__)) return NULL;
  return gain(REAL(clSVMAlloc)(context, flags, size, alignment), __func__);
}

void clSVMFree(cl_context context, void *data) {
  ledger_note(data, __func__, -1, false, false);
  REAL(clSVMFree)(context, data);
}
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)

/* The module */

/* shim.fail(n, code [, repeats]): the nth call from now fails, and so many after it. */
static int shim_fail(lua_State *L) {
  failed_call = NULL;
  fault_code = (int)luaL_checkinteger(L, 2);
  repeats = (int)luaL_optinteger(L, 3, 0);
  countdown = (long)luaL_checkinteger(L, 1);
  return 0;
}

/* shim.refuse_builds(boolean) */
static int shim_refuse_builds(lua_State *L) {
  refusing_builds = lua_toboolean(L, 1);
  return 0;
}

/* shim.hold_builds(boolean): while it is true, no build ends. */
static int shim_hold_builds(lua_State *L) {
  holding_builds = lua_toboolean(L, 1);
  return 0;
}

/* shim.stop() -> the name of the call that failed, or nil if there were too few */
static int shim_stop(lua_State *L) {
  countdown = 0;
  lua_pushstring(L, failed_call);
  return 1;
}

/* shim.play(role) */
static int shim_play(lua_State *L) {
  playing[luaL_checkoption(L, 1, NULL, role_names)] = true;
  return 0;
}

/* shim.rewrite(old, new): in the sources for an H100 whose instructions are emulated. */
static int shim_rewrite(lua_State *L) {
  emulator_add_rewrite(luaL_checkstring(L, 1), luaL_checkstring(L, 2));
  return 0;
}

/* shim.waits() -> how often clWaitForEvents has been called */
static int shim_waits(lua_State *L) {
  lua_pushinteger(L, waits);
  return 1;
}

/* shim.other_launches() -> how many came from threads other than the one that required it */
static int shim_other_launches(lua_State *L) {
  lua_pushinteger(L, other_launches);
  return 1;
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
  static const luaL_Reg functions[] = {{"fail", shim_fail},
                                       {"stop", shim_stop},
                                       {"rewrite", shim_rewrite},
                                       {"refuse_builds", shim_refuse_builds},
                                       {"hold_builds", shim_hold_builds},
                                       {"held", ledger_held},
                                       {"play", shim_play},
                                       {"notify", shim_notify},
                                       {"waits", shim_waits},
                                       {"other_launches", shim_other_launches},
                                       {0}};
  if (!stand_before_loader(L)) return luaL_error(L, "cannot put the shim before the loader");
  lua_thread = pthread_self();
  luaL_newlib(L, functions);
  return 1;
}
