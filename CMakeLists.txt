cmake_minimum_required(VERSION 3.18...4.0)
project(clcore VERSION 0.1.0 LANGUAGES C)

string(COMPARE EQUAL ${CMAKE_SYSTEM_NAME} Linux is_linux)
option(BUILD_TESTING "Build the C programs of the specs, benchmarks and examples" ${is_linux})
option(CLCORE_WERROR "Treat compiler warnings as errors" OFF)
set(CLCORE_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Threads REQUIRED)
include(cmake/lua.cmake)
include(cmake/system.cmake)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${CLCORE_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE CLCORE_VERSION="${PROJECT_VERSION}")
if(CLCORE_SANITIZE)
  add_compile_options(
    -fsanitize=${CLCORE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CLCORE_SANITIZE})
endif()

# src/array/primitives/sort.cl becomes `const char clc_embedded_sort_cl[]`, declared in embedded.h.
# array_library.h lists the functions of src/lua/lib, and their parameters.
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS src/*.cl src/lua/lib/*.lua)
add_custom_command(
  OUTPUT embedded.c
  BYPRODUCTS embedded.h array_library.h
  COMMAND ${CMAKE_COMMAND} "-DFILES=${embedded}" -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/src/lua/lib
          -P ${PROJECT_SOURCE_DIR}/cmake/array_library.cmake
  DEPENDS ${embedded} cmake/embed.cmake cmake/array_library.cmake
  VERBATIM)
add_custom_target(embedded DEPENDS embedded.c)

add_custom_command(
  OUTPUT meta/elementwise.lua meta/queries.lua
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=meta -P ${PROJECT_SOURCE_DIR}/cmake/annotations.cmake
  DEPENDS cmake/annotations.cmake src/lua/meta/elementwise.txt src/core/kernel/info_tables.c
  VERBATIM)
add_custom_target(annotations ALL DEPENDS meta/elementwise.lua meta/queries.lua)

file(GLOB_RECURSE core CONFIGURE_DEPENDS src/core/*.c src/array/*.c)
keep_this_system(core)
add_library(clcore_core STATIC ${core} embedded.c)
add_dependencies(clcore_core embedded)
# Else a square root or a choice between floats would keep a loop from becoming vector code. And
# two operations in one loop must round as they do apart.
file(GLOB host_loops src/array/host/loops*.c)
set_source_files_properties(${host_loops} PROPERTIES COMPILE_OPTIONS
  "-fno-math-errno;-fno-trapping-math;-ffp-contract=off")
target_include_directories(clcore_core PUBLIC src ${PROJECT_BINARY_DIR})
include(cmake/optional.cmake)
target_link_libraries(clcore_core
  PUBLIC opencl PNG::PNG ZLIB::ZLIB Threads::Threads ${system_libraries})

file(GLOB_RECURSE binding CONFIGURE_DEPENDS src/lua/*.c)
add_library(clcore MODULE ${binding})
target_link_libraries(clcore PRIVATE clcore_core lua_module)
target_link_options(clcore PRIVATE ${module_options})
set_target_properties(clcore PROPERTIES PREFIX "" LINK_DEPENDS "${exports}")
set_target_properties(clcore clcore_core PROPERTIES C_VISIBILITY_PRESET hidden)

if(BUILD_TESTING)
  include(cmake/testing.cmake)
endif()

set(CLCORE_LIBDIR lib/lua/${lua_version} CACHE STRING "Where the C module is installed")
set(CLCORE_LUADIR share/lua/${lua_version} CACHE STRING "Where Lua modules are installed")
install(TARGETS clcore LIBRARY DESTINATION ${CLCORE_LIBDIR})
install(DIRECTORY src/lua/clcore/ src/lua/meta ${PROJECT_BINARY_DIR}/meta
  DESTINATION ${CLCORE_LUADIR}/clcore FILES_MATCHING PATTERN *.lua)
# The annotations of the functions that are written in Lua stand beside them.
install(DIRECTORY src/lua/lib/array src/lua/lib/nn src/lua/lib/science
  DESTINATION ${CLCORE_LUADIR}/clcore/meta)

# The installed command names the interpreter that goes with the headers.
find_program(LUA NAMES lua${lua_version} lua HINTS ${LUA_INCDIR}/../bin DOC "The Lua interpreter")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS bin/clcore)
file(READ bin/clcore command)
if(LUA)
  string(REPLACE "#!/usr/bin/env lua5.4" "#!${LUA}" command "${command}")
endif()
file(WRITE ${PROJECT_BINARY_DIR}/bin/clcore "${command}")
install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/clcore DESTINATION bin)
if(WIN32)
  if(NOT LUA)
    set(LUA lua)
  endif()
  file(WRITE ${PROJECT_BINARY_DIR}/bin/clcore.cmd "@\"${LUA}\" \"%~dp0clcore\" %*\n")
  install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/clcore.cmd DESTINATION bin)
endif()
