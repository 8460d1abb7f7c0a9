# The C parts of the specs, benchmarks and examples: one target for each file. None is installed.
find_library(LUA_LIBRARY NAMES lua${lua_version} lua-${lua_version} lua
             HINTS ${LUA_INCDIR}/../lib REQUIRED)

add_library(lua_and_opencl INTERFACE)
target_include_directories(lua_and_opencl SYSTEM INTERFACE ${LUA_INCDIR})
target_include_directories(lua_and_opencl INTERFACE src)
target_link_libraries(lua_and_opencl INTERFACE OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS} m)

# Builds each FOLDER/NAME.c that matches GLOB as NAME, or with MODULE as NAME.so.
function(build_each)
  cmake_parse_arguments(arg MODULE "" "GLOB;LINK" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${arg_GLOB})
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    string(MAKE_C_IDENTIFIER ${source} target)
    if(arg_MODULE)
      add_library(${target} MODULE ${source})
    else()
      add_executable(${target} ${source})
    endif()
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} PREFIX "")
    target_link_libraries(${target} PRIVATE ${arg_LINK})
    # These files check with assert, whatever the build type.
    target_compile_options(${target} PRIVATE -UNDEBUG)
  endforeach()
endfunction()

build_each(GLOB spec/core/*_test.c LINK clcore_core)
build_each(MODULE GLOB spec/native/*.c bench/*.c LINK lua_and_opencl)
build_each(GLOB examples/*.c LINK lua_and_opencl ${LUA_LIBRARY})
