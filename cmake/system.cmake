# What differs between Linux, macOS and Windows. It sets `systems`, the endings of the files that are
# this system's; `system_libraries`; and the targets `opencl` and `lua_module`.

# clcore needs Khronos's headers of OpenCL 3.0 everywhere: Apple's framework has only those of 1.2.
find_path(OpenCL_INCLUDE_DIR CL/cl.h DOC "The folder that holds CL/cl.h" REQUIRED)
# This is libOpenCL.so, Apple's OpenCL.framework, or on Windows libOpenCL.dll.a or OpenCL.lib.
find_library(OpenCL_LIBRARY OpenCL DOC "The OpenCL loader" REQUIRED)
add_library(opencl INTERFACE)
target_include_directories(opencl SYSTEM INTERFACE ${OpenCL_INCLUDE_DIR})
target_link_libraries(opencl INTERFACE ${OpenCL_LIBRARY})

# A module takes Lua's functions from the program that loads it. Only Windows must be told where.
add_library(lua_module INTERFACE)
target_include_directories(lua_module SYSTEM INTERFACE ${LUA_INCDIR})

if(WIN32)
  if(NOT MINGW)
    message(FATAL_ERROR "clcore is written in GNU C. On Windows, build it with MinGW-w64.")
  endif()
  set(systems windows)
  set(system_libraries ws2_32 bcrypt)
  find_lua_library()
  target_link_libraries(lua_module INTERFACE ${LUA_LIBRARY})
  add_compile_definitions(__USE_MINGW_ANSI_STDIO _FILE_OFFSET_BITS=64 _WIN32_WINNT=0x0A00)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.def)
  set(module_options ${exports} -static-libgcc)
elseif(APPLE)
  set(systems posix macos)
  set(system_libraries iconv)
  # VkFFT asks for Apple's header, which must not be mixed with Khronos's.
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/OpenCL/opencl.h CONTENT "#include <CL/opencl.h>\n")
  target_link_options(lua_module INTERFACE LINKER:-undefined,dynamic_lookup)
else()
  set(systems posix linux)
  set(system_libraries ${CMAKE_DL_LIBS} m)
  # A launch makes some forty calls into Lua and the loader.
  add_compile_options(-fno-plt)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  set(module_options LINKER:-z,nodelete LINKER:--version-script=${exports})
endif()

# Takes the other systems' files out of a list.
function(keep_this_system list)
  set(others posix linux macos windows)
  list(REMOVE_ITEM others ${systems})
  list(JOIN others "|" others)
  list(FILTER ${list} EXCLUDE REGEX "_(${others})\\.c$")
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()
