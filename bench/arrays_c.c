/* The hand-written baselines of the array suite: plain OpenCL in plain C, as a Lua module so that
 * they are timed in one process with clcore. Its OpenCL objects last until the process ends. */
#include "core/base/opencl.h"

#include <lauxlib.h>
#include <lua.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

enum { GROUP = 256, GROUPS_PER_UNIT = 16, MAX_GROUPS = 8192, MAX_FOUND = 16 };

static const char *source =
    "kernel void fused(global const float4 *a, global const float4 *b, global const float4 *c,\n"
    "                  global float4 *out) {\n"
    "  size_t i = get_global_id(0);\n"
    "  out[i] = a[i] * b[i] + c[i] * 2 - sqrt(a[i]);\n"
    "}\n"
    "void add_up(float4 mine, local float *sums, global float *partials) {\n"
    "  size_t me = get_local_id(0);\n"
    "  sums[me] = mine.x + mine.y + mine.z + mine.w;\n"
    "  for (size_t reach = 128; reach; reach /= 2) {\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    if (me < reach) sums[me] += sums[me + reach];\n"
    "  }\n"
    "  if (me == 0) partials[get_group_id(0)] = sums[0];\n"
    "}\n"
    "#define SUM(term) local float sums[256]; float4 mine = 0; \\\n"
    "  for (uint i = get_global_id(0); i < n; i += get_global_size(0)) mine += term; \\\n"
    "  add_up(mine, sums, partials);\n"
    "kernel void squares(global const float4 *a, global const float4 *b, global float *partials,\n"
    "                    uint n) { SUM((a[i] - b[i]) * (a[i] - b[i])) }\n"
    "kernel void sum(global const float4 *a, global const float4 *b, global float *partials,\n"
    "                uint n) { SUM(a[i]) }\n";

static struct {
  cl_command_queue queue;
  cl_kernel fused, squares, sum;
  cl_mem partials;
  size_t groups;
} c;

static void check(lua_State *L, cl_int code) {
  if (code != CL_SUCCESS) luaL_error(L, "the C baseline failed with OpenCL error %d", (int)code);
}

static cl_kernel kernel_named(lua_State *L, cl_program program, const char *name) {
  cl_int code;
  cl_kernel kernel = clCreateKernel(program, name, &code);
  check(L, code);
  return kernel;
}

/* build(context pointer, device pointer) */
static int build(lua_State *L) {
  cl_context context = lua_touserdata(L, 1);
  cl_device_id device = lua_touserdata(L, 2);
  cl_uint units = 0;
  cl_int code;
  check(L, clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
  c.groups = units * GROUPS_PER_UNIT < MAX_GROUPS ? units * GROUPS_PER_UNIT : MAX_GROUPS;
  c.queue = clCreateCommandQueue(context, device, 0, &code);
  check(L, code);
  c.partials = clCreateBuffer(context, CL_MEM_READ_WRITE, c.groups * sizeof(float), NULL, &code);
  check(L, code);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
  check(L, code);
  check(L, clBuildProgram(program, 1, &device, "", NULL, NULL));
  c.fused = kernel_named(L, program, "fused");
  c.squares = kernel_named(L, program, "squares");
  c.sum = kernel_named(L, program, "sum");
  return 0;
}

/* The Lua arguments are a count of floats, a multiple of 1024, and then buffer pointers. */
static size_t set_buffers(lua_State *L, cl_kernel kernel, cl_uint count) {
  for (cl_uint i = 0; i < count; i++) {
    cl_mem buffer = lua_touserdata(L, (int)i + 2);
    check(L, clSetKernelArg(kernel, i, sizeof(cl_mem), &buffer));
  }
  return (size_t)luaL_checkinteger(L, 1) / 4;
}

/* fused(n, a, b, c, out) */
static int fused(lua_State *L) {
  size_t size = set_buffers(L, c.fused, 4), group = GROUP;
  check(L, clEnqueueNDRangeKernel(c.queue, c.fused, 1, NULL, &size, &group, 0, NULL, NULL));
  check(L, clFinish(c.queue));
  return 0;
}

static int add_up(lua_State *L, cl_kernel kernel) {
  static float partials[MAX_GROUPS];
  cl_uint count = (cl_uint)set_buffers(L, kernel, 2);
  size_t size = c.groups * GROUP, group = GROUP;
  check(L, clSetKernelArg(kernel, 2, sizeof(cl_mem), &c.partials));
  check(L, clSetKernelArg(kernel, 3, sizeof count, &count));
  check(L, clEnqueueNDRangeKernel(c.queue, kernel, 1, NULL, &size, &group, 0, NULL, NULL));
  check(L, clEnqueueReadBuffer(c.queue, c.partials, CL_TRUE, 0, c.groups * sizeof(float), partials,
                               0, NULL, NULL));
  double total = 0;
  for (size_t i = 0; i < c.groups; i++)
    total += partials[i];
  lua_pushnumber(L, total);
  return 1;
}

/* squares(n, a, b) -> number, and sum(n, a, a) -> number */
static int squares(lua_State *L) {
  return add_up(L, c.squares);
}

static int sum(lua_State *L) {
  return add_up(L, c.sum);
}

static bool open_if_named(lua_State *L, cl_device_id device, const char *wanted) {
  char name[256] = "";
  cl_int code;
  check(L, clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
  if (!strstr(name, wanted)) return false;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
  check(L, code);
  c.queue = clCreateCommandQueue(context, device, 0, &code);
  check(L, code);
  return true;
}

/* open(device name): the least that any program does before it can use the device. */
static int open_device(lua_State *L) {
  cl_platform_id platforms[MAX_FOUND];
  cl_uint platform_count = 0;
  check(L, clGetPlatformIDs(MAX_FOUND, platforms, &platform_count));
  for (cl_uint p = 0; p < platform_count && p < MAX_FOUND; p++) {
    cl_device_id devices[MAX_FOUND];
    cl_uint count = 0;
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_FOUND, devices, &count)) continue;
    for (cl_uint d = 0; d < count && d < MAX_FOUND; d++)
      if (open_if_named(L, devices[d], luaL_checkstring(L, 1))) return 0;
  }
  return luaL_error(L, "there is no such device");
}

/* clock() -> monotonic seconds, for a script that has not loaded clcore. */
static int read_clock(lua_State *L) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  lua_pushnumber(L, (double)now.tv_sec + (double)now.tv_nsec * 1e-9);
  return 1;
}

int luaopen_arrays_c(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"build", build},      {"fused", fused},      {"squares", squares}, {"sum", sum},
      {"open", open_device}, {"clock", read_clock}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
