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

supported_platforms = { "linux", "macosx", "windows" }
dependencies = { "lua >= 5.4, < 5.6" }
external_dependencies = {
  OPENCL = { header = "CL/cl.h" },
  PNG = { header = "png.h" },
  ZLIB = { header = "zlib.h" },
  -- On macOS the loader is Apple's OpenCL.framework, which CMake finds. It also knows the several
  -- names that libpng and zlib have on Windows.
  platforms = {
    linux = { OPENCL = { library = "OpenCL" }, PNG = { library = "png" }, ZLIB = { library = "z" } },
    windows = { OPENCL = { library = "OpenCL" } },
  },
}

build = {
  type = "cmake",
  variables = {
    BUILD_TESTING = "OFF",
    CMAKE_BUILD_TYPE = "Release",
    CMAKE_INSTALL_PREFIX = "$(PREFIX)",
    CMAKE_PREFIX_PATH = "$(OPENCL_DIR);$(PNG_DIR);$(ZLIB_DIR)",
    CLCORE_LIBDIR = "$(LIBDIR)",
    CLCORE_LUADIR = "$(LUADIR)",
    LUA = "$(LUA)",
    LUA_INCDIR = "$(LUA_INCDIR)",
    OpenCL_INCLUDE_DIR = "$(OPENCL_INCDIR)",
  },
  platforms = {
    linux = { variables = { OpenCL_LIBRARY = "$(OPENCL_LIBDIR)/libOpenCL.so" } },
    windows = {
      variables = {
        OpenCL_LIBRARY = "$(OPENCL_LIBDIR)/$(OPENCL_LIBDIR_FILE)",
        LUA_LIBRARY = "$(LUA_LIBDIR)/$(LUALIB)",
      },
    },
  },
  copy_directories = { "docs", "examples" },
}

test = { type = "command", command = "scripts/test" }
