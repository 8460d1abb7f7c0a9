/* A C program that already uses OpenCL, and lets a Lua script join in.
 *
 * The script adopts the program's context, queue, buffer and event. It hands back a buffer and two
 * events of its own. No data is copied between the two sides, and events alone order their work.
 * Run it with clcore on Lua's C path:  LUA_CPATH='build/?.so' build/embed */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 8, MAX_PLATFORMS = 16 };

static const char script[] =
    "local cl = require 'clcore'\n"
    "local context, queue, buffer, uploaded = ...\n"
    "local ctx, q = cl.adopt('context', context), cl.adopt('queue', queue)\n"
    "local numbers = cl.adopt('buffer', buffer, 'int')\n"
    "assert(q.context == ctx and numbers:pointer() == buffer)\n"
    "\n"
    "local step = ctx:kernel [[\n"
    "  kernel void square_and_negate(global int *numbers, global int *squares) {\n"
    "    size_t i = get_global_id(0);\n"
    "    squares[i] = numbers[i] * numbers[i];\n"
    "    numbers[i] = -numbers[i];\n"
    "  }]]\n"
    "local squares, permission = ctx:buffer('int', #numbers), ctx:event()\n"
    "local range = { #numbers, after = cl.adopt('event', uploaded) }\n"
    "local done = q:run(step, range, numbers, squares)\n"
    "\n"
    "-- A pointer is borrowed, so its handle must outlive it: these live in this closure.\n"
    "local function finish()\n"
    "  permission:complete()\n"
    "  done:wait()\n"
    "  print('Lua sees: ' .. table.concat(squares:read(), ' '))\n"
    "end\n"
    "return squares:pointer(), done:pointer(), permission:pointer(), finish\n";

static void check(cl_int code, const char *what) {
  if (code == CL_SUCCESS) return;
  (void)fprintf(stderr, "embed: cannot %s: OpenCL error %d\n", what, code);
  exit(EXIT_FAILURE);
}

static void check_lua(lua_State *L, int status) {
  if (status == LUA_OK) return;
  (void)fprintf(stderr, "embed: %s\n", lua_tostring(L, -1));
  exit(EXIT_FAILURE);
}

/* A GPU if there is one, and otherwise any device. */
static cl_device_id find_device(void) {
  static const cl_device_type preferences[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint count;
  check(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count), "list the platforms");
  cl_device_id device = NULL;
  for (size_t i = 0; i < sizeof preferences / sizeof *preferences; i++)
    for (cl_uint p = 0; p < count && p < MAX_PLATFORMS; p++)
      if (clGetDeviceIDs(platforms[p], preferences[i], 1, &device, NULL) == CL_SUCCESS)
        return device;
  check(CL_DEVICE_NOT_FOUND, "find a device");
  return NULL;
}

static void show(const char *label, const cl_int values[COUNT]) {
  printf("%s:", label);
  for (int i = 0; i < COUNT; i++)
    printf(" %d", values[i]);
  printf("\n");
}

int main(void) {
  cl_int code, numbers[COUNT] = {1, 2, 3, 4, 5, 6, 7, 8}, squares[COUNT];
  cl_device_id device = find_device();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
  check(code, "make a context");
  cl_command_queue shared_queue = clCreateCommandQueue(context, device, 0, &code);
  check(code, "make a queue");
  cl_command_queue own_queue = clCreateCommandQueue(context, device, 0, &code);
  check(code, "make a queue");
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof numbers, NULL, &code);
  check(code, "make a buffer");
  cl_event uploaded;
  check(clEnqueueWriteBuffer(own_queue, buffer, CL_FALSE, 0, sizeof numbers, numbers, 0, NULL,
                             &uploaded),
        "write the buffer");

  /* From C to Lua: handles go in as light userdata. */
  lua_State *L = luaL_newstate();
  if (!L) return EXIT_FAILURE;
  luaL_openlibs(L);
  check_lua(L, luaL_loadbuffer(L, script, sizeof script - 1, "=script"));
  lua_pushlightuserdata(L, context);
  lua_pushlightuserdata(L, shared_queue);
  lua_pushlightuserdata(L, buffer);
  lua_pushlightuserdata(L, uploaded);
  check_lua(L, lua_pcall(L, 4, 4, 0));
  clReleaseEvent(uploaded); /* cl.adopt took a reference of its own */

  /* From Lua to C: this read waits for the script's kernel, and for its user event. */
  cl_mem result = lua_touserdata(L, 1);
  cl_event after[] = {lua_touserdata(L, 2), lua_touserdata(L, 3)}, read;
  check(
      clEnqueueReadBuffer(own_queue, result, CL_FALSE, 0, sizeof squares, squares, 2, after, &read),
      "read the script's buffer");
  check_lua(L, lua_pcall(L, 0, 0, 0)); /* finish() */
  check(clWaitForEvents(1, &read), "wait for the read");
  show("C sees", squares);

  /* Closing the state drops only the script's references. */
  lua_close(L);
  check(
      clEnqueueReadBuffer(shared_queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL),
      "read the buffer");
  show("C's own buffer", numbers);

  clReleaseEvent(read);
  clReleaseMemObject(buffer);
  clReleaseCommandQueue(own_queue);
  clReleaseCommandQueue(shared_queue);
  clReleaseContext(context);
  return EXIT_SUCCESS;
}
