/* The baselines of the launch and transfer suites: what a C programmer would write, as a Lua module
 * so that both are timed in one process. It borrows clcore's context, and has a queue of its own.
 * Its OpenCL objects last until the process ends. */
#include "core/base/opencl.h"

#include <dirent.h>
#include <lauxlib.h>
#include <lua.h>
#include <stdlib.h>
#include <time.h>

static struct {
  cl_context context;
  cl_command_queue queue;
  cl_kernel kernel;
  cl_mem x, y;
  size_t count; /* of floats in each */
  float *ordinary, *pinned;
} c;

static void check(lua_State *L, cl_int code) {
  if (code != CL_SUCCESS) luaL_error(L, "the C baseline failed with OpenCL error %d", (int)code);
}

static size_t nbytes(void) {
  return c.count * sizeof(float);
}

static cl_mem new_buffer(lua_State *L, cl_mem_flags flags) {
  const float zero = 0;
  cl_int code;
  cl_mem buffer = clCreateBuffer(c.context, flags, nbytes(), NULL, &code);
  check(L, code);
  check(L, clEnqueueFillBuffer(c.queue, buffer, &zero, sizeof zero, 0, nbytes(), 0, NULL, NULL));
  check(L, clFinish(c.queue));
  return buffer;
}

/* open(context pointer, device pointer [, source of one kernel]). Launches take it to have the
 * parameters (float, int, float*, float*). */
static int open_device(lua_State *L) {
  cl_device_id device = lua_touserdata(L, 2);
  const char *source = luaL_optstring(L, 3, NULL);
  cl_int code;
  c.context = lua_touserdata(L, 1);
  c.queue = clCreateCommandQueue(c.context, device, 0, &code);
  check(L, code);
  if (!source) return 0;
  cl_program program = clCreateProgramWithSource(c.context, 1, &source, NULL, &code);
  check(L, code);
  check(L, clBuildProgram(program, 1, &device, "", NULL, NULL));
  check(L, clCreateKernelsInProgram(program, 1, &c.kernel, NULL));
  return 0;
}

/* allocate(count): the buffers and host memory that the other functions use. */
static int allocate(lua_State *L) {
  cl_int code;
  c.count = (size_t)luaL_checkinteger(L, 1);
  c.x = new_buffer(L, CL_MEM_READ_WRITE);
  c.y = new_buffer(L, CL_MEM_READ_WRITE);
  c.pinned = clEnqueueMapBuffer(c.queue, new_buffer(L, CL_MEM_ALLOC_HOST_PTR), CL_TRUE,
                                CL_MAP_READ | CL_MAP_WRITE, 0, nbytes(), 0, NULL, NULL, &code);
  check(L, code);
  free(c.ordinary);
  c.ordinary = malloc(nbytes());
  if (!c.ordinary) check(L, CL_OUT_OF_HOST_MEMORY);
  return 0;
}

static void launch_once(lua_State *L, cl_event *event) {
  const float a = 2;
  const cl_int n = (cl_int)c.count;
  check(L, clSetKernelArg(c.kernel, 0, sizeof a, &a));
  check(L, clSetKernelArg(c.kernel, 1, sizeof n, &n));
  check(L, clSetKernelArg(c.kernel, 2, sizeof(cl_mem), &c.x));
  check(L, clSetKernelArg(c.kernel, 3, sizeof(cl_mem), &c.y));
  check(L, clEnqueueNDRangeKernel(c.queue, c.kernel, 1, NULL, &c.count, NULL, 0, NULL, event));
}

/* Each of these three takes the number of launches. */
static int launch(lua_State *L) {
  for (lua_Integer left = luaL_checkinteger(L, 1); left > 0; left--)
    launch_once(L, NULL);
  check(L, clFinish(c.queue));
  return 0;
}

static int launch_with_event(lua_State *L) {
  for (lua_Integer left = luaL_checkinteger(L, 1); left > 0; left--) {
    cl_event event;
    launch_once(L, &event);
    clReleaseEvent(event);
  }
  check(L, clFinish(c.queue));
  return 0;
}

static int launch_and_wait(lua_State *L) {
  for (lua_Integer left = luaL_checkinteger(L, 1); left > 0; left--) {
    cl_event event;
    launch_once(L, &event);
    check(L, clWaitForEvents(1, &event));
    clReleaseEvent(event);
  }
  return 0;
}

/* The same for a kernel (float*, float...), whose other arguments the first call sets for good. */
static int launch_with_one(lua_State *L) {
  static cl_kernel prepared;
  cl_uint count = 0;
  check(L, clGetKernelInfo(c.kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
  for (cl_uint i = 1; i < count && prepared != c.kernel; i++)
    check(L, clSetKernelArg(c.kernel, i, sizeof(float), &(float){1}));
  prepared = c.kernel;
  for (lua_Integer left = luaL_checkinteger(L, 1); left > 0; left--) {
    check(L, clSetKernelArg(c.kernel, 0, sizeof(cl_mem), &c.y));
    check(L, clEnqueueNDRangeKernel(c.queue, c.kernel, 1, NULL, &c.count, NULL, 0, NULL, NULL));
  }
  check(L, clFinish(c.queue));
  return 0;
}

static int write_list(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  for (size_t i = 0; i < c.count; i++) {
    lua_rawgeti(L, 1, (lua_Integer)i + 1);
    c.ordinary[i] = (float)lua_tonumber(L, -1);
    lua_pop(L, 1);
  }
  check(L, clEnqueueWriteBuffer(c.queue, c.x, CL_TRUE, 0, nbytes(), c.ordinary, 0, NULL, NULL));
  return 0;
}

static int read_list(lua_State *L) {
  check(L, clEnqueueReadBuffer(c.queue, c.x, CL_TRUE, 0, nbytes(), c.ordinary, 0, NULL, NULL));
  lua_createtable(L, (int)c.count, 0);
  for (size_t i = 0; i < c.count; i++) {
    lua_pushnumber(L, c.ordinary[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int write_pinned(lua_State *L) {
  check(L, clEnqueueWriteBuffer(c.queue, c.x, CL_TRUE, 0, nbytes(), c.pinned, 0, NULL, NULL));
  return 0;
}

/* thread_times() -> { [thread id] = CPU seconds }, for all the threads of this process. */
static int thread_times(lua_State *L) {
  lua_newtable(L);
  DIR *threads = opendir("/proc/self/task");
  if (!threads) return luaL_error(L, "cannot list the threads in /proc/self/task");
  for (struct dirent *entry; (entry = readdir(threads));) {
    unsigned id = (unsigned)strtoul(entry->d_name, NULL, 10);
    struct timespec time;
    /* Linux's id for a thread's CPU clock: pthread_getcpuclockid needs a pthread_t. */
    if (id == 0 || clock_gettime((clockid_t)(~id << 3 | 6), &time) != 0) continue;
    lua_pushnumber(L, (double)time.tv_sec + (double)time.tv_nsec * 1e-9);
    lua_rawseti(L, -2, id);
  }
  closedir(threads);
  return 1;
}

int luaopen_plain_c(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"open", open_device},
      {"allocate", allocate},
      {"launch", launch},
      {"launch_with_event", launch_with_event},
      {"launch_and_wait", launch_and_wait},
      {"launch_with_one", launch_with_one},
      {"write_list", write_list},
      {"read_list", read_list},
      {"write_pinned", write_pinned},
      {"thread_times", thread_times},
      {0},
  };
  luaL_newlib(L, functions);
  return 1;
}
