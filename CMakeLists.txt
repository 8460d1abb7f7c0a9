cmake_minimum_required(VERSION 3.18...4.0)
project(clcore VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(OpenCL REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Threads REQUIRED)
find_path(LUA_INCDIR lua.h PATH_SUFFIXES lua5.4 lua54 REQUIRED)

add_compile_options(-Wall -Wextra)
add_compile_definitions(_GNU_SOURCE CLCORE_VERSION="${PROJECT_VERSION}")

# src/array/sort.cl becomes `const char clc_embedded_sort_cl[]`, declared in embedded.h.
file(GLOB embedded CONFIGURE_DEPENDS src/core/*.cl src/array/*.cl src/lua/*.lua)
add_custom_command(
  OUTPUT embedded.c embedded.h
  COMMAND ${CMAKE_COMMAND} "-DFILES=${embedded}" -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${embedded} cmake/embed.cmake
  VERBATIM)

file(GLOB core CONFIGURE_DEPENDS src/core/*.c src/array/*.c)
add_library(clcore_core STATIC ${core} embedded.c)
target_include_directories(clcore_core PUBLIC src ${PROJECT_BINARY_DIR})
target_link_libraries(clcore_core
  PUBLIC OpenCL::OpenCL PNG::PNG ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS} m)

file(GLOB binding CONFIGURE_DEPENDS src/lua/*.c)
add_library(clcore MODULE ${binding})
set_target_properties(clcore PROPERTIES PREFIX "")
target_include_directories(clcore SYSTEM PRIVATE ${LUA_INCDIR})
target_link_libraries(clcore PRIVATE clcore_core)
# A build or watcher thread may still run our code after the Lua state has closed.
target_link_options(clcore PRIVATE -Wl,-z,nodelete)
