# Writes array_library.h, from the annotations of the Lua files under FOLDER. It has three things,
# which src/lua/lib/define.lua loads as Lua:
#
#   library_functions   { file, table, name, arity } for each function of F, A, H, P, fft and linalg
#   library_modules     the same for each module that has to be required, such as clcore.nn
#   library_files       each file's text, and by function the list of its parameters. Where the last
#                       one's type is a class of the library, the list has that class's `fields`.
cmake_minimum_required(VERSION 3.18...4.0)
set(modules nn sparse special signal ndimage optimize integrate)
string(REPLACE ";" "|" tables "F;A;H;P;fft;linalg;${modules}")
file(GLOB paths "${FOLDER}/array/*.lua" "${FOLDER}/nn/*.lua" "${FOLDER}/science/*.lua")

# Sets `lines` to the starts of the lines that matter: annotations, and what they are about.
function(read_lines path)
  file(READ "${path}" text)
  # These have a meaning in CMake's lists, and no type that is checked has one.
  string(REGEX REPLACE "[][;\\]" "_" text "${text}")
  string(REPLACE "@class (private) " "@class " text "${text}")
  set(annotation "---@(param|field) [^ \n]+ [^ \n]+|---@class [^ :\n]+")
  string(REGEX MATCHALL "\n(${annotation}|function [^)]+\\)|local )" lines "${text}")
  string(REPLACE "\n" "" lines "${lines}")
  set(lines "${lines}" PARENT_SCOPE)
endfunction()

# Appends the Lua table for a line of @param or @field to a variable.
function(append_parameter variable line)
  string(REGEX MATCH "^[^ ]+ ([^ ?]+)(\\??) (.*)" line "${line}")
  set(name "${CMAKE_MATCH_1}")
  set(optional false)
  if(CMAKE_MATCH_2)
    set(optional true)
  endif()
  string(REPLACE "\"" "" type "${CMAKE_MATCH_3}")
  set(${variable} "${${variable}}{name='${name}',type='${type}',optional=${optional}}," PARENT_SCOPE)
endfunction()

# The classes come first, since a function may use one from any file.
foreach(path IN LISTS paths)
  read_lines("${path}")
  foreach(line IN LISTS lines)
    if(line MATCHES "^---@class (.*)")
      set(class "${CMAKE_MATCH_1}")
    elseif(line MATCHES "^---@field")
      append_parameter(fields_of_${class} "${line}")
    endif()
  endforeach()
endforeach()

set(functions "")
set(files "")
foreach(path IN LISTS paths)
  get_filename_component(stem "${path}" NAME_WE)
  file(RELATIVE_PATH file "${FOLDER}" "${path}")
  string(REGEX REPLACE "^array/|\\.lua$" "" file "${file}")
  string(APPEND files "  {\"${file}\", clc_embedded_${stem}_lua, \"return {\"\n")
  read_lines("${path}")
  foreach(line IN LISTS lines)
    if(line MATCHES "^---@param ([^ ?]+)\\?? (.*)")
      list(APPEND names "${CMAKE_MATCH_1}")
      set(last_type "${CMAKE_MATCH_2}")
      append_parameter(parameters "${line}")
      continue()
    endif()
    if(line MATCHES "^function (${tables})\\.([^(]+)\\((.*)\\)")
      set(table "${CMAKE_MATCH_1}")
      set(name "${CMAKE_MATCH_2}")
      string(REGEX MATCHALL "[^, ]+" declared "${CMAKE_MATCH_3}")
      if(NOT "${declared}" STREQUAL "${names}")
        message(FATAL_ERROR "${path}: ${name} needs one @param for each parameter, in their order")
      endif()
      list(LENGTH names arity)
      set(list functions)
      set(calls_back "")
      if(table IN_LIST modules)
        set(list functions_of_${table})
        if(parameters MATCHES "type='([^']*\\|)?fun")
          string(APPEND parameters "calls_back=true,")
          set(calls_back true)
        endif()
      endif()
      if("..." IN_LIST names)
        set(arity -1)
      else()
        if(DEFINED "fields_of_${last_type}")
          string(APPEND parameters "fields={${fields_of_${last_type}}}")
        endif()
        string(APPEND files "    \"${name}={${parameters}},\"\n")
      endif()
      string(APPEND ${list} "  \"{'${file}','${table}','${name}',${arity},${calls_back}},\"\n")
    endif()
    set(names "")
    set(parameters "")
    set(last_type "")
  endforeach()
  string(APPEND files "    \"}\"},\n")
endforeach()

# The files of these folders define no functions of the library's.
foreach(folder compiler compiler/lanes gradients)
  file(GLOB paths "${FOLDER}/${folder}/*.lua")
  foreach(path IN LISTS paths)
    get_filename_component(file "${path}" NAME_WE)
    string(APPEND files "  {\"${folder}/${file}\", clc_embedded_${file}_lua, \"return {}\"},\n")
  endforeach()
endforeach()

set(by_module "")
foreach(module IN LISTS modules)
  string(APPEND by_module "  \"${module}={\"\n${functions_of_${module}}  \"},\"\n")
endforeach()

file(WRITE array_library.h "#pragma once
#include \"embedded.h\"
static const char library_functions[] = \"return {\"\n${functions}  \"}\";
static const char library_modules[] = \"return {\"\n${by_module}  \"}\";
static const struct { const char *name, *source, *parameters; } library_files[] = {\n${files}};
")
