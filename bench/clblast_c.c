/* The baseline of the matmul row: CLBlast called from plain C, as a Lua module. */
#include "core/opencl.h"

#include <dlfcn.h>
#include <lauxlib.h>
#include <lua.h>

enum { ROW_MAJOR = 101, AS_IS = 111 };

typedef int gemm(int, int, int, size_t, size_t, size_t, float, cl_mem, size_t, size_t, cl_mem,
                 size_t, size_t, float, cl_mem, size_t, size_t, cl_command_queue *, cl_event *,
                 cl_mem);

/* multiply(queue, side, a, b, out, scratch), for square matrices; it waits. With scratch memory of
 * the caller's, CLBlast is at its fastest. */
static int multiply(lua_State *L) {
  cl_command_queue queue = lua_touserdata(L, 1);
  size_t n = (size_t)luaL_checkinteger(L, 2);
  gemm *sgemm = (gemm *)lua_touserdata(L, lua_upvalueindex(1));
  int code =
      sgemm(ROW_MAJOR, AS_IS, AS_IS, n, n, n, 1, lua_touserdata(L, 3), 0, n, lua_touserdata(L, 4),
            0, n, 0, lua_touserdata(L, 5), 0, n, &queue, NULL, lua_touserdata(L, 6));
  if (!code) code = clFinish(queue);
  return code ? luaL_error(L, "CLBlast failed with status %d", code) : 0;
}

int luaopen_clblast_c(lua_State *L) {
  void *library = dlopen("libclblast.so.1", RTLD_NOW | RTLD_NODELETE);
  void *sgemm = library ? dlsym(library, "CLBlastSgemmWithTempBuffer") : NULL;
  if (!sgemm) return luaL_error(L, "the matmul row needs CLBlast");
  lua_pushlightuserdata(L, sgemm);
  lua_pushcclosure(L, multiply, 1);
  return 1;
}
