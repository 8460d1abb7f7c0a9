# Finds Lua's headers as LUA_INCDIR, unless that is given, and sets lua_version to "5.4" or "5.5".
find_path(LUA_INCDIR lua.h PATH_SUFFIXES lua5.4 lua54 lua-5.4 DOC "The folder that holds lua.h")
if(NOT EXISTS "${LUA_INCDIR}/lua.h")
  message(FATAL_ERROR "lua.h was not found. Install Lua 5.4's headers (liblua5.4-dev on Debian), "
                      "or pass -DLUA_INCDIR=FOLDER.")
endif()

# Lua 5.4 gives its minor version as a string, and 5.5 as a number.
file(STRINGS "${LUA_INCDIR}/lua.h" minor REGEX "^#define LUA_VERSION_MINOR(_N)?[ \t]+\"?[0-9]")
string(REGEX MATCH "[0-9]+" minor "${minor}")
if(NOT minor GREATER_EQUAL 4)
  message(FATAL_ERROR "${LUA_INCDIR}/lua.h is older than Lua 5.4. Pass -DLUA_INCDIR=FOLDER.")
endif()
set(lua_version 5.${minor})
