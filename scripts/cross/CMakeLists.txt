# Lua, and for Windows the two modules that the specs need, from the sources under SOURCES. Their own
# build files cannot all cross-compile.
cmake_minimum_required(VERSION 3.18...4.0)
project(lua_for_specs C)

file(GLOB lua_folder ${SOURCES}/lua5.4-*/src)
file(GLOB lua_sources ${lua_folder}/*.c)
list(FILTER lua_sources EXCLUDE REGEX "/luac?\\.c$")
# Debian's patches have luaconf.h include this.
file(WRITE ${lua_folder}/lua5.4-deb-multiarch.h "#define DEB_HOST_MULTIARCH \"\"\n")

add_library(lua54 SHARED ${lua_sources})
target_include_directories(lua54 PUBLIC ${lua_folder})
add_executable(lua ${lua_folder}/lua.c)
target_link_libraries(lua lua54)
install(TARGETS lua54 lua)
install(DIRECTORY ${lua_folder}/ DESTINATION include FILES_MATCHING REGEX "/(lua|laux)[^/]*\\.h$")

if(NOT WIN32)
  target_compile_definitions(lua54 PUBLIC LUA_USE_LINUX)
  return()
endif()

target_compile_definitions(lua54 PRIVATE LUA_BUILD_AS_DLL)
# The stack that Microsoft's linker gives a program, which is half of MinGW's.
target_link_options(lua PRIVATE LINKER:--stack,1048576)
file(GLOB lfs_source ${SOURCES}/lua-filesystem-*/src/lfs.c)
file(GLOB luv_source ${SOURCES}/lua-luv-*/src/luv.c)
add_library(lfs MODULE ${lfs_source})
add_library(luv MODULE ${luv_source})
find_library(UV uv REQUIRED)
target_include_directories(luv PRIVATE ${CMAKE_INSTALL_PREFIX}/include)
target_link_libraries(lfs lua54)
target_link_libraries(luv lua54 ${UV} ws2_32)
set_target_properties(lua54 lfs luv PROPERTIES PREFIX "")
install(TARGETS lfs luv DESTINATION bin)
