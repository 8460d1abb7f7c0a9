# Finds Lua's headers as LUA_INCDIR, unless that is given, and sets lua_version to "5.4" or "5.5".
# A plain lua.h may be of an older Lua that is installed beside these, so it comes last.
find_path(LUA_INCDIR lua.h DOC "The folder that holds lua.h"
          PATH_SUFFIXES lua5.4 lua54 lua-5.4 lua5.5 lua55 lua-5.5 lua)
if(NOT EXISTS "${LUA_INCDIR}/lua.h")
  message(FATAL_ERROR "lua.h was not found. Install the headers of Lua 5.4 or 5.5 (liblua5.4-dev "
                      "on Debian), or pass -DLUA_INCDIR=FOLDER.")
endif()

# Lua 5.4 gives its minor version as a string, and 5.5 as a number.
file(STRINGS "${LUA_INCDIR}/lua.h" minor REGEX "^#define LUA_VERSION_MINOR(_N)?[ \t]+\"?[0-9]")
string(REGEX MATCH "[0-9]+" minor "${minor}")
if(NOT minor GREATER_EQUAL 4)
  message(FATAL_ERROR "${LUA_INCDIR}/lua.h is older than Lua 5.4. Pass -DLUA_INCDIR=FOLDER.")
endif()
set(lua_version 5.${minor})

# Finds Lua's library as LUA_LIBRARY, unless that is given. On Windows it may be the DLL itself.
function(find_lua_library)
  set(names lua${lua_version} lua5${minor} lua-${lua_version} lua)
  list(APPEND CMAKE_FIND_LIBRARY_SUFFIXES ${CMAKE_SHARED_LIBRARY_SUFFIX})
  find_library(LUA_LIBRARY NAMES ${names} DOC "Lua's library" REQUIRED
               HINTS ${LUA_LIBDIR} ${LUA_INCDIR}/../lib ${LUA_INCDIR}/../bin ${LUA_INCDIR}/..)
endfunction()
