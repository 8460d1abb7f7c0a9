/* Stands for other code in the process: it makes and uses OpenCL objects with no help from clcore.
 * Handles go in and out as light userdata. */
#include "core/base/opencl.h"

#include "parts/parts.h"

#include <lauxlib.h>
#include <string.h>

static void *at(lua_State *L, int index) {
  luaL_checktype(L, index, LUA_TLIGHTUSERDATA);
  return lua_touserdata(L, index);
}

static size_t size_at(lua_State *L, int index) {
  return (size_t)luaL_checkinteger(L, index);
}

static int check(lua_State *L, cl_int code) {
  return code ? luaL_error(L, "OpenCL error %d", code) : 0;
}

static int give(lua_State *L, void *handle, const cl_int *code) {
  check(L, *code);
  lua_pushlightuserdata(L, handle);
  return 1;
}

/* context(device) */
static int context(lua_State *L) {
  cl_int code;
  cl_device_id device = at(L, 1);
  return give(L, clCreateContext(NULL, 1, &device, NULL, NULL, &code), &code);
}

/* queue(context, device), with profiling */
static int queue(lua_State *L) {
  cl_int code;
  return give(L, clCreateCommandQueue(at(L, 1), at(L, 2), CL_QUEUE_PROFILING_ENABLE, &code), &code);
}

/* buffer(context, bytes) */
static int buffer(lua_State *L) {
  cl_int code;
  size_t size;
  void *bytes = (void *)luaL_checklstring(L, 2, &size);
  return give(L, clCreateBuffer(at(L, 1), CL_MEM_COPY_HOST_PTR, size, bytes, &code), &code);
}

/* sub_buffer(buffer, origin, size) */
static int sub_buffer(lua_State *L) {
  cl_int code;
  cl_buffer_region region = {size_at(L, 2), size_at(L, 3)};
  return give(L, clCreateSubBuffer(at(L, 1), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code),
              &code);
}

/* image(context, width, height, bytes), in RGBA, for kernels to read */
static int image(lua_State *L) {
  cl_int code;
  cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                         .image_width = size_at(L, 2),
                         .image_height = size_at(L, 3)};
  cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR;
  void *bytes = (void *)luaL_checkstring(L, 4);
  return give(L, clCreateImage(at(L, 1), flags, &format, &shape, bytes, &code), &code);
}

/* pipe(context, packet size, count) */
static int pipe_of(lua_State *L) {
  cl_int code;
  __typeof__(clCreatePipe) *create = loader_function("clCreatePipe");
  return give(L, create(at(L, 1), 0, size_at(L, 2), size_at(L, 3), NULL, &code), &code);
}

/* sampler(context) */
static int sampler(lua_State *L) {
  cl_int code;
  return give(L, clCreateSampler(at(L, 1), CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, &code),
              &code);
}

/* program(context, source, options) */
static int program(lua_State *L) {
  cl_int code;
  const char *source = luaL_checkstring(L, 2);
  cl_program made = clCreateProgramWithSource(at(L, 1), 1, &source, NULL, &code);
  if (!code) code = clBuildProgram(made, 0, NULL, luaL_checkstring(L, 3), NULL, NULL);
  return give(L, made, &code);
}

/* kernel(program, name) */
static int kernel(lua_State *L) {
  cl_int code;
  return give(L, clCreateKernel(at(L, 1), luaL_checkstring(L, 2), &code), &code);
}

/* set_int(kernel, index, value) */
static int set_int(lua_State *L) {
  cl_int value = (cl_int)luaL_checkinteger(L, 3);
  return check(L, clSetKernelArg(at(L, 1), size_at(L, 2), sizeof value, &value));
}

/* event(context) */
static int event(lua_State *L) {
  cl_int code;
  return give(L, clCreateUserEvent(at(L, 1), &code), &code);
}

/* finish(event, status) */
static int finish(lua_State *L) {
  return check(L, clSetUserEventStatus(at(L, 1), (cl_int)luaL_checkinteger(L, 2)));
}

/* status(event) */
static int status(lua_State *L) {
  cl_int value;
  check(L, clGetEventInfo(at(L, 1), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof value, &value, NULL));
  lua_pushinteger(L, value);
  return 1;
}

/* fill(queue, buffer, size, byte) -> event; it is not flushed */
static int fill(lua_State *L) {
  cl_uchar byte = (cl_uchar)luaL_checkinteger(L, 4);
  cl_event done = NULL;
  cl_int code = clEnqueueFillBuffer(at(L, 1), at(L, 2), &byte, 1, 0, size_at(L, 3), 0, NULL, &done);
  return give(L, done, &code);
}

/* read(queue, buffer, size [, event]) -> bytes */
static int read_bytes(lua_State *L) {
  size_t size = size_at(L, 3);
  cl_event after = lua_touserdata(L, 4);
  char *bytes = lua_newuserdatauv(L, size, 0);
  check(L, clEnqueueReadBuffer(at(L, 1), at(L, 2), CL_TRUE, 0, size, bytes, after != NULL,
                               after ? &after : NULL, NULL));
  lua_pushlstring(L, bytes, size);
  return 1;
}

/* peek(memory, size) -> bytes */
static int peek(lua_State *L) {
  lua_pushlstring(L, at(L, 1), size_at(L, 2));
  return 1;
}

/* memory() -> 64 bytes that last for ever */
static int memory(lua_State *L) {
  static _Alignas(16) char bytes[64];
  lua_pushlightuserdata(L, bytes);
  return 1;
}

/* release(kind, handle) */
static int release(lua_State *L) {
  const char *kind = luaL_checkstring(L, 1);
#define RELEASE(name, function)                                                                    \
  if (!strcmp(kind, name)) return check(L, function(at(L, 2)));
  RELEASE("context", clReleaseContext)
  RELEASE("queue", clReleaseCommandQueue)
  RELEASE("sampler", clReleaseSampler)
  RELEASE("program", clReleaseProgram)
  RELEASE("kernel", clReleaseKernel)
  RELEASE("event", clReleaseEvent)
  return check(L, clReleaseMemObject(at(L, 2)));
}

/* excuse_leaks(): LeakSanitizer, if it is there, ignores what this thread allocates from now on. */
static int excuse_leaks(lua_State *L) {
  (void)L;
  void (*disable)(void) = any_function("__lsan_disable");
  if (disable) disable();
  return 0;
}

int luaopen_foreign(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"context", context},
      {"queue", queue},
      {"buffer", buffer},
      {"sub_buffer", sub_buffer},
      {"image", image},
      {"pipe", pipe_of},
      {"sampler", sampler},
      {"program", program},
      {"kernel", kernel},
      {"set_int", set_int},
      {"event", event},
      {"finish", finish},
      {"status", status},
      {"fill", fill},
      {"read", read_bytes},
      {"peek", peek},
      {"memory", memory},
      {"release", release},
      {"excuse_leaks", excuse_leaks},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
