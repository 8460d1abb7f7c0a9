rockspec_format = "3.0"
package = "clcore"
version = "dev-1"

-- `luarocks make` builds the checkout that it is run in. `luarocks build` clones this instead.
source = { url = "git+file:///usr/local/src/clcore" }

description = {
  summary = "OpenCL for Lua: kernels, arrays, and waits that suspend one coroutine",
  detailed = [[
    Runs kernels on any OpenCL device with plain Lua values as arguments. Handles are collected,
    and waiting never stalls other coroutines. clcore.array adds NumPy-style arrays that fuse an
    expression into one kernel.
  ]],
  license = "MIT",
  labels = { "opencl", "gpu", "math" },
}

supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.6" }
external_dependencies = {
  OPENCL = { header = "CL/cl.h", library = "OpenCL" },
  PNG = { header = "png.h", library = "png" },
  ZLIB = { header = "zlib.h", library = "z" },
}

build = {
  type = "cmake",
  variables = {
    BUILD_TESTING = "OFF",
    CMAKE_BUILD_TYPE = "Release",
    CMAKE_INSTALL_PREFIX = "$(PREFIX)",
    CMAKE_PREFIX_PATH = "$(PNG_DIR);$(ZLIB_DIR)",
    CLCORE_LIBDIR = "$(LIBDIR)",
    CLCORE_LUADIR = "$(LUADIR)",
    LUA = "$(LUA)",
    LUA_INCDIR = "$(LUA_INCDIR)",
    OpenCL_INCLUDE_DIR = "$(OPENCL_INCDIR)",
    OpenCL_LIBRARY = "$(OPENCL_LIBDIR)/libOpenCL.so",
  },
  copy_directories = { "docs", "examples" },
}

test = { type = "command", command = "scripts/test" }
